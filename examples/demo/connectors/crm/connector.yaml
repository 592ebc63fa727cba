name: crm
version: 1
settings:
  url: {}
  token: { secret: true }
base_url: "{settings.url}"
auth: { type: bearer, token: "{settings.token}" }
datatypes:
  contact:
    id: id
    insert:
      method: POST
      path: /contacts/batch
      body: { inputs: "{records}" }
      records: results
      batch: { size: 50, match: email }
    update: { method: PATCH, path: "/contacts/{id}" }
