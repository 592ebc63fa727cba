mappings:
  - { source: title, target: title }
  - { source: description, target: description }
  - { source: state, target: state }
  - { source: due_on, target: due_on }
