# Labels and the milestone are read as objects, and written as ids.
mappings:
  - { source: title, target: title }
  - { source: body, target: body }
  - { source: state, target: state }
  - { source: "labels[$0].id", target: "labels[$0]" }
  - { source: milestone.id, target: milestone, default: null }
