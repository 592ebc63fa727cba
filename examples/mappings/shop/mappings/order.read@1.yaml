mappings:
  - { source: order_number, target: number, type: string }
  - { source: email, target: customer.email }
  - { source: note, target: note }
  - { source: "line_items:sku", target: "lines:sku" }
  - { source: "line_items:quantity", target: "lines:quantity" }
