organization: sample
adapter: direct
budgets: { per_run_usd: 5 }
teams: [web]
