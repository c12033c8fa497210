# This is Runlight's config file. docs/configuration.md lists its sections, all of which are optional.
# After a change, run: docker compose up --detach --force-recreate collector grafana-files grafana
retention:
  content_days: 30
  spans_days: 30
  runs_days: 400

# To be notified in Slack, put SLACK_WEBHOOK=https://hooks.slack.com/… in secrets.env, and uncomment these lines.
# alerting:
#   external_url: http://localhost:4318
#   receivers:
#     chat: { type: slack, url: "${SLACK_WEBHOOK}" }

# To let people sign in, put SIGN_IN_CLIENT_SECRET and SIGN_IN_SESSION_SECRET in secrets.env. docs/sign-in.md explains these lines.
# sign_in:
#   url: https://runlight.example.com
#   issuer: https://login.example.com
#   client_id: runlight
#   client_secret: "${SIGN_IN_CLIENT_SECRET}"
#   session_secret: "${SIGN_IN_SESSION_SECRET}"
#   roles:
#     - { group: sre, project: default, role: admin }

# To give a team a project of its own, run: ./add-project payments >> runlight.yaml
projects:
