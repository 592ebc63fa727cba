# A system with some country codes of its own. The table replaces those; all others are taken as ISO codes or names.
mappings:
  - { source: land, target: country }
  - { source: land, target: country, lookup: tables/countries.csv }
  - { source: country(targetdoc.country).iso3, target: country }
