mapping: revenue.yaml
cases:
  - name: a Dutch company
    source: { billing: { country: NL, company: Rietgors BV }, total: 40 }
    expect: { account: "8005" }
  - name: a Dutch consumer, whatever the amount
    source: { billing: { country: NL, company: "" }, total: 2500 }
    expect: { account: "8000" }
  - name: the first row that holds wins
    source: { billing: { country: BE, company: Lindehof NV }, total: 2500 }
    expect: { account: "8015" }
  - name: a large export, its total sent as text
    source: { billing: { country: SE }, total: "1000.00" }
    expect: { account: "8090" }
  - name: anything else
    source: { billing: { country: SE }, total: 999.99 }
    expect: { account: "8099" }
