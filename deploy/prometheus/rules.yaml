# These alerts watch the collector's /metrics, scraped as the job "runlight". docs/alerts.md has a runbook for each.
# The series of every project but default have the label `project`. What all projects share raises one alert.
groups:
  - name: runlight-collector
    rules:
      - alert: RunlightDown
        expr: absent(up{job="runlight"} == 1)
        for: 5m
        labels: { severity: page }
        annotations:
          summary: No collector is up, so senders are dropping their spans.

      - alert: RunlightInstanceDown
        expr: up{job="runlight"} == 0 and on (job) max by (job) (up) == 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} is down, so the spans in its spool are not being stored."

      - alert: RunlightLagging
        expr: runlight_lag_seconds > 300
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanizeDuration }} behind, so the alerts on agents cannot see recent runs."

      # A busy collector always has some traffic in its spool, so growth counts only if the collector also lags.
      - alert: RunlightSpoolFilling
        expr: |
          runlight_spool_bytes / runlight_spool_limit_bytes > 0.25
          and (
            runlight_spool_bytes / runlight_spool_limit_bytes > 0.9
            or (
              predict_linear(runlight_spool_bytes[15m], 3600) > runlight_spool_limit_bytes
              and runlight_lag_seconds > 90
            )
          )
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "The spool of {{ $labels.instance }} is {{ $value | humanizePercentage }} full, with under an hour left."

      - alert: RunlightSheddingLoad
        expr: rate(runlight_refused_requests_total{status="503"}[2m]) > 0.1
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} keeps answering 503, so senders will soon drop their spans."

      - alert: RunlightRateLimited
        expr: max without (instance, pod) (runlight_condition{cause="rate_limited"}) == 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: 'The project {{ or $labels.project "default" }} keeps exceeding its rate limit, so its senders are dropping spans.'

      - alert: RunlightRefusingRequests
        expr: increase(runlight_refused_requests_total{status!="503"}[10m]) > 10
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} keeps rejecting export requests with status {{ $labels.status }}, which senders do not retry."

      - alert: RunlightRejectingRecords
        expr: |
          increase(runlight_rejected_records_total[15m]) > 10
          and increase(runlight_rejected_records_total[15m]) > 0.01 * increase(runlight_accepted_records_total[15m])
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} rejects more than 1 in 100 {{ $labels.signal }} records."

      - alert: RunlightLostData
        expr: increase(runlight_set_aside_records_total[1h]) > 0 or increase(runlight_spool_damaged_bytes_total[1h]) > 0
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} has data in its spool that it could not store."

      # A source has no series before its first fault, so increase() alone would miss that fault.
      - alert: RunlightAnalysisFaults
        expr: |
          increase(runlight_analysis_faults_total[1h]) > 0
          or (runlight_analysis_faults_total > 0 unless runlight_analysis_faults_total offset 1h)
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.source }} threw an exception on {{ $labels.instance }}, so some runs lack labels."

      # A full disk or a replica without its Keeper can refuse writes for a moment and then recover.
      - alert: RunlightWritesRefused
        expr: runlight_condition{kind="refusal"} == 1
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot store spans until a person fixes the cause: {{ $labels.cause }}."

      # One outage can change its cause as it goes on. The alerts above cover a full spool.
      - alert: RunlightClickHouseDown
        expr: |
          max without (cause, kind, project) (runlight_condition{kind="outage", cause!="spool_full"}) == 1
          unless min without (project) (max without (cause, kind) (runlight_condition{kind="refusal"})) == 1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot use ClickHouse, so nothing is stored and the alerts on agents are blind."

      - alert: RunlightDiskLow
        expr: max without (project) (runlight_condition{cause=~"data_disk_low|clickhouse_disk_low"}) == 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} reports a disk with little free space: {{ $labels.cause }}."

      # Every collector reports ClickHouse's disks, so those are merged to page once. A large merge takes space and
      # gives it back, so a trend counts only on a disk that is already three quarters full.
      - record: disk:runlight_disk_free_bytes:min
        expr: |
          min without (project) (runlight_disk_free_bytes{owner="collector"})
          or min without (instance, pod, project) (runlight_disk_free_bytes{owner="clickhouse"})
      - record: disk:runlight_disk_size_bytes:max
        expr: |
          max without (project) (runlight_disk_size_bytes{owner="collector"})
          or max without (instance, pod, project) (runlight_disk_size_bytes{owner="clickhouse"})
      - alert: RunlightDiskFilling
        expr: |
          disk:runlight_disk_free_bytes:min < disk:runlight_disk_size_bytes:max / 4
          and (
            predict_linear(disk:runlight_disk_free_bytes:min[1h], 4 * 3600) < 0
            or disk:runlight_disk_free_bytes:min < clamp_max(disk:runlight_disk_size_bytes:max / 20, 2^30)
          )
        for: 10m
        labels: { severity: page }
        annotations:
          summary: 'The disk {{ $labels.disk }} of {{ or $labels.instance "ClickHouse" }} has {{ $value | humanize1024 }}B free, and is nearly full or will be within 4 hours.'

      - alert: RunlightAnalysisFailing
        expr: max without (instance, pod) (runlight_condition{cause="analysis_failing"}) == 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: The analysis of some traces keeps failing, so their runs are missing or out of date.

      - alert: RunlightNotificationsFailing
        expr: |
          max without (instance, pod) (runlight_notification_failures_in_a_row > 0 and runlight_notifications_waiting > 0)
        for: 10m
        labels: { severity: page }
        annotations:
          summary: Runlight cannot deliver its alerts to the receiver {{ $labels.receiver }}.
