mappings:
  - { source: email, target: email, require: true }
  - { source: "first_name .. ' ' .. last_name", target: name }
  - { source: address.city, target: city }
  - { source: total_spent, target: revenue, type: number }
  - { source: state, target: stage, lookup: { enabled: customer, invited: lead }, missing: other }
