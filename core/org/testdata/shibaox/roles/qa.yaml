role: qa
tools: [read, node]
mcp: [docs]
skills: [checklist]
permissions:
  fs: [workspace]
