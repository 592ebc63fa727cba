mappings:
  - { source: body, target: body }
  - { source: issue, target: issue, ref: { from: issue, to: issue } }
