# A shop's customers become contacts in a CRM. ./dev demo starts both APIs and runs this workspace.
name: demo
systems:
  shop:
    connector: ./connectors/shop
    settings: { url: "${SHOP_URL}" }
  crm:
    connector: ./connectors/crm
    settings: { url: "${CRM_URL}", token: "${CRM_TOKEN}" }
flows:
  customers:
    from:
      shop.customer: { every: 30s, filter: verified_email }
    to:
      crm.contact: { mapping: mappings/contact.yaml }
