# yaml-language-server: $schema=../../schemas/mapping.schema.json
extends: ./shop/order.read@2

settings:
  tax_rate: { type: number, default: 21, category: Tax, help: "The percentage that the shop's prices include" }

mappings:
  - { source: "'WEB-' .. order_number", target: number }
  - { target: note, enabled: false }
  - name: Net amount of a line
    source: prices{ gross = decimal(line_items[$0].price) * line_items[$0].quantity }.net
    target: lines[$0].net

post: |
  targetdoc.net = sum(targetdoc.lines, function(line) return decimal(line.net) end)
