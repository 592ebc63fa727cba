# yaml-language-server: $schema=../../schemas/test.schema.json
mapping: order.yaml
cases:
  - name: a paid order
    source:
      order_number: 1001
      email: " Pia@Example.com"
      note: Ring twice
      financial_status: paid
      line_items: [{ sku: TEA, quantity: 2, price: "6.05" }, { sku: POT, quantity: 1, price: "24.20" }]
    expect:
      number: WEB-1001
      customer: { email: pia@example.com }
      status: complete
      lines: [{ sku: TEA, quantity: 2, net: 10.00 }, { sku: POT, quantity: 1, net: 20.00 }]
      net: 30.00

  - name: another tax rate, and a status that the lookup lacks
    settings: { tax_rate: 10 }
    source: { order_number: 7, email: a@example.com, financial_status: voided, line_items: [{ quantity: 1, price: 11 }] }
    expect:
      number: WEB-7
      customer: { email: a@example.com }
      status: review
      lines: [{ quantity: 1, net: 10.00 }]
      net: 10.00

  - name: an order without an address to write to is held
    source: { order_number: 8, line_items: [] }
    errors: [customer.email, required]
