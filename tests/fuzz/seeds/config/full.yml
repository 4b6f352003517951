target: main
mode: merge
attempts: 3
stop_on: [question]
protect: ci/**
checks:
  unit: &unit {run: make test, format: tap, rerun: 'make test "$@"', timeout: 1h30m}
  slow: {<<: *unit, future: 30d}
  python: {preset: pytest, runner: uv run pytest, cache: [build]}
repos:
  app: .
  site: {url: "git@example.com:me/site.git", mode: push, protect: [docs], checks: npm test}
agents:
  claude: {lanes: 2, diff: 200KB}
  judge: {url: "http://localhost:8080/v1", model: small, price: {input: 0.5, output: 2}}
roles: {review: judge, work: [claude]}
board: none
budget: {stop_usd: 12.5, overage: false}
heartbeat: {interval: 5s, probes: {vpn: ./vpn-is-up}}
sandbox: {read: [~/data], env: [DATABASE_URL]}
resources: [gpu]
notify: [{ntfy: $NTFY_URL}, ./tell-me]
github: {repo: me/app, project: app}
