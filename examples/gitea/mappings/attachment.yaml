mappings:
  - { source: name, target: name }
  - { source: issue, target: issue, ref: { from: issue, to: issue } }
