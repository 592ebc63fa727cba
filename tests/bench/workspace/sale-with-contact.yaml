extends: ./sale.yaml
mappings:
  - { source: customer.id, target: contactId, ref: { from: customer, to: contact } }
