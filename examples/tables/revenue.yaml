# A business rule: the account depends on the country, on whether the buyer is a company, and on the amount.
mappings:
  - { decide: tables/revenue.csv, target: account }
