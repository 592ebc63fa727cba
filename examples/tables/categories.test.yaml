mapping: categories.yaml
cases:
  - name: a level from each field
    source: { department: Home, aisle: "", shelf: Towels }
    expect: { category: [Home, Towels] }
  - name: levels from the table
    source: { department: Other, group: 10, subgroup: 12 }
    expect: { category: [Home, Textile, Bedding] }
  - name: an unlisted subgroup goes to its group
    source: { group: 10, subgroup: 19 }
    expect: { category: [Home] }
