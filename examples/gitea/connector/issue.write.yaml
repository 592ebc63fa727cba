mappings:
  - { source: title, target: title }
  - { source: body, target: body }
  - { source: labels, target: labels }
  - { name: PATCH takes the state, source: state, target: state }
  - { name: POST takes a flag, source: "state and state == 'closed'", target: closed }
  - { name: 0 clears and null is ignored, source: milestone, target: milestone, default: 0, missing: null }
