id: docs
type: mcp
description: "Search the manual"
server:
  transport: http
  url: https://docs.example/mcp
  env_keys: [DOCS_TOKEN]
  headers: { Authorization: 'Bearer ${DOCS_TOKEN}' }
  tools: [search.pages]
