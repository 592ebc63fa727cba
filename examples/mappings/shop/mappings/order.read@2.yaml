mappings:
  - { source: order_number, target: number, type: string }
  - { source: lower(trim(email)), target: customer.email, require: true }
  - { source: note, target: note }
  - { source: financial_status, target: status, lookup: { paid: complete, pending: open }, missing: review }
  - { source: "line_items:sku", target: "lines:sku" }
  - { source: "line_items:quantity", target: "lines:quantity" }
