# An ERP's free fields become a shop's attributes. A table spells out the coded one.
mappings:
  - { source: free_1, target: material }
  - { source: free_2, target: colour, lookup: tables/colours.csv }
post: |
  local attributes = { { name = "Material", value = targetdoc.material }, { name = "Colour", value = targetdoc.colour } }
  targetdoc.attributes = filter(attributes, function(attribute) return attribute.value end)
  targetdoc.material, targetdoc.colour = nil, nil
