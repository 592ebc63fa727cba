mappings:
  - { source: name, target: name }
  - { source: color, target: color }
  - { source: description, target: description }
