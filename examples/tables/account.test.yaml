mapping: account.yaml
cases:
  - name: a listed country has its own account
    source: { shipping: { country: BE } }
    expect: { account: "8010" }
  - name: any other takes the default
    source: { shipping: { country: NO } }
    expect: { account: "8099" }
  - name: so does an order that is not shipped
    source: {}
    expect: { account: "8099" }
