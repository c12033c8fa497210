# Alerts on the collector's own /metrics, scraped as the job "runlight". docs/alerts.md has a runbook for each.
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
          summary: "{{ $labels.instance }} is down, and whatever is in its spool is not being stored."

      - alert: RunlightLagging
        expr: runlight_lag_seconds > 300
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanizeDuration }} behind, so alerts on agents are blind."

      # A busy collector always holds its last 30 seconds, so more traffic alone makes the spool grow.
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
          summary: "{{ $labels.instance }} keeps telling senders to retry, and they will soon give up."

      - alert: RunlightRefusingRequests
        expr: increase(runlight_refused_requests_total{status!="503"}[10m]) > 10
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} keeps refusing exports with {{ $labels.status }}, which no sender retries."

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

      # A source's series begins at its first fault, which increase() alone would miss.
      - alert: RunlightAnalysisFaults
        expr: |
          increase(runlight_analysis_faults_total[1h]) > 0
          or (runlight_analysis_faults_total > 0 unless runlight_analysis_faults_total offset 1h)
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.source }} threw on {{ $labels.instance }}, so some runs lack labels."
