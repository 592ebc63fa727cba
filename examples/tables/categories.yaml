# Two ways to a category's levels, the root first.
mappings:
  # Each field is a level, and blank ones are skipped.
  - source: filter({ department, aisle, shelf }, function(level) return level and level ~= "" end)
    target: category

  # Or a table names the levels for a pair of codes, which then wins.
  - { decide: tables/departments.csv, target: category }
post: |
  if type(targetdoc.category) == "string" then targetdoc.category = split(targetdoc.category, " > ") end
