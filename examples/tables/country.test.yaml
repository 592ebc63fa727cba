mapping: country.yaml
cases:
  - name: a code of its own
    source: { land: SF }
    expect: { country: FIN }
  - name: an ISO code
    source: { land: NL }
    expect: { country: NLD }
  - name: a name
    source: { land: Schweden }
    expect: { country: SWE }
  - name: an unknown code holds the record
    source: { land: QQ }
    errors: [is not the code or name of a country]
