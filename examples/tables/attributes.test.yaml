mapping: attributes.yaml
cases:
  - name: both fields are filled
    source: { free_1: linen, free_2: "02" }
    expect: { attributes: [{ name: Material, value: linen }, { name: Colour, value: "Red, dark" }] }
  - name: 1 is not 01
    source: { free_2: 1 }
    expect: { attributes: [{ name: Colour, value: Natural }] }
  - name: an unknown code is left out
    source: { free_2: "99" }
    expect: { attributes: [] }
