mappings:
  - { source: body, target: body }
  - { name: only a URL names the issue, source: "string.match(issue_url, '/issues/(%d+)$')", target: issue, type: integer }
