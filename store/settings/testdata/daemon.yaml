org: team/org
max_concurrent_runs: 2
listen:
  port: 0
  tls: { cert: tls/cert.pem, key: tls/key.pem }
projects: [shop]
partners:
  higgsfield:
    mode: Account
channels:
  telegram: { chat_id: -1001, bot_token_env: BOT_TOKEN }
