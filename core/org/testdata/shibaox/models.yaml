tiers:
  strong: anthropic/claude-sonnet-4-5
  decision: jev-latest
roles:
  qa: { model: openai/gpt-5 }
