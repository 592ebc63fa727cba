name: shop
version: 1
settings:
  url: {}
base_url: "{settings.url}"
datatypes:
  customer:
    id: id
    updated: updated_at
    list:
      path: /customers
      query: { updated_since: "{since}" }
      records: customers
      paginate: { type: cursor, next: next, param: after }
