# The issues of one Gitea repository.
name: gitea
version: 1
settings:
  url: { help: "https://HOST/api/v1/repos/OWNER/REPOSITORY" }
  token: { secret: true }
  webhook_secret: { secret: true }
base_url: "{settings.url}"
auth: { type: bearer, token: "{settings.token}" }
concurrency: 2
webhook:
  verify: { type: hmac, hash: sha256, encoding: hex, header: X-Gitea-Signature, secret: "{settings.webhook_secret}" }
  datatype: "'issue'"
  id: issue.number
datatypes:
  issue:
    id: number # URLs take the number, not the id
    updated: updated_at
    list:
      path: /issues
      query: { state: all, type: issues, limit: "50", since: "{since}" }
      paginate: { type: link }
    get: { path: "/issues/{id}" }
    insert: { method: POST, path: /issues }
    update: { method: PATCH, path: "/issues/{id}" }
    delete: { method: DELETE, path: "/issues/{id}" }
