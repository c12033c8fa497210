# This is Runlight's config file. docs/configuration.md lists its sections, all of which are optional.
# After a change, run: docker compose up --detach --force-recreate collector grafana-files grafana
retention:
  content_days: 30
  spans_days: 30
  runs_days: 400

# To be notified in Slack, put SLACK_WEBHOOK=https://hooks.slack.com/… in receivers.env, and uncomment these lines.
# alerting:
#   external_url: http://localhost:4318
#   receivers:
#     chat: { type: slack, url: "${SLACK_WEBHOOK}" }
