mappings:
  - { source: title, target: title }
  - { source: body, target: body }
  - { source: state, target: state }
  - { source: labels, target: labels }
  - { source: milestone, target: milestone, ref: { from: milestone, to: milestone } }
