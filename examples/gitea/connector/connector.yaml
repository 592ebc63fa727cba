# The issues of one Gitea repository, with their labels, milestones, comments and attachments.
name: gitea
version: 1
settings:
  url: { help: "https://HOST/api/v1/repos/OWNER/REPOSITORY" }
  token: { secret: true }
  webhook_secret: { secret: true, default: "" }
base_url: "{settings.url}"
auth: { type: bearer, token: "{settings.token}" }
concurrency: 2
webhook:
  verify: { type: hmac, hash: sha256, encoding: hex, header: X-Gitea-Signature, secret: "{settings.webhook_secret}" }
  datatype: "'issue'"
  id: issue.number
datatypes:
  label:
    id: id
    list:
      path: /labels
      paginate: { type: page, param: page, size_param: limit, size: 50, total: { header: X-Total-Count } }
    get: { path: "/labels/{id}" }
    insert: { path: /labels }
    update: { path: "/labels/{id}" }
    delete: { path: "/labels/{id}" }

  milestone:
    id: id
    list:
      path: /milestones
      query: { state: all }
      paginate: { type: page, param: page, size_param: limit, size: 50, total: { header: X-Total-Count } }
    get: { path: "/milestones/{id}" }
    insert: { path: /milestones }
    update: { path: "/milestones/{id}" }
    delete: { path: "/milestones/{id}" }

  issue:
    id: number # URLs take the number, not the id
    updated: updated_at
    read: issue.read.yaml
    write: issue.write.yaml
    refs:
      labels: { to: label, by: name, many: true, create: true, body: { color: "cccccc" } }
    list:
      path: /issues
      query: { state: all, type: issues, limit: "50", since: "{since}" }
      paginate: { type: link }
    get: { path: "/issues/{id}" }
    insert: { path: /issues }
    update:
      path: /issues/{id}
      apart:
        labels: { method: PUT, path: "/issues/{id}/labels" } # PATCH ignores them
    delete: { path: "/issues/{id}" }

  comment:
    id: id
    updated: updated_at
    read: comment.read.yaml
    list: # of the whole repository, since an edited comment leaves its issue's update time alone
      path: /issues/comments
      query: { since: "{since}" }
      paginate: { type: page, param: page, size_param: limit, size: 50 }
    get: { path: "/issues/comments/{id}" }
    insert: { path: "/issues/{record.issue}/comments", body: { body: "{record.body}" } }
    update: { path: "/issues/comments/{id}", body: { body: "{record.body}" } }
    delete: { path: "/issues/comments/{id}" }

  attachment:
    id: id
    list: { for_each: issue, path: "/issues/{parent.number}/assets" }
    add: { issue: "{parent.number}" }
    file: { url: "{record.browser_download_url}", name: "{record.name}" }
    insert: { path: "/issues/{record.issue}/assets", multipart: { attachment: "{file}" } }
    update: { path: "/issues/{record.issue}/assets/{id}", body: { name: "{record.name}" } }
