# A revenue account for each country, and one for all others.
mappings:
  - { source: shipping.country, target: account, lookup: tables/accounts.csv, default: "8099" }
