name: gitea
systems:
  ours:
    connector: ./connector
    settings: { url: "${GITEA_FROM}", token: "${GITEA_TOKEN}" }
  theirs:
    connector: ./connector
    settings: { url: "${GITEA_TO}", token: "${GITEA_TOKEN}" }
flows:
  labels:
    match: [name]
    from: { ours.label: }
    to: { theirs.label: { mapping: mappings/label.yaml } }
  milestones:
    match: [title]
    from: { ours.milestone: }
    to: { theirs.milestone: { mapping: mappings/milestone.yaml } }
  issues:
    from: { ours.issue: }
    to: { theirs.issue: { mapping: mappings/issue.yaml } }
  comments:
    deletes: propagate
    from: { ours.comment: { filter: issue } } # those of pull requests have none
    to: { theirs.comment: { mapping: mappings/comment.yaml } }
  attachments:
    from: { ours.attachment: }
    to: { theirs.attachment: { mapping: mappings/attachment.yaml } }
