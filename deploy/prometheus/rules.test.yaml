# Run these tests with: promtool test rules deploy/prometheus/rules.test.yaml
# Each case lists every alert that is firing, so it also shows that the other rules stay quiet.
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: a busy collector with a restart, a short backlog and a few bad requests
    interval: 1m
    input_series:
      - { series: 'up{job="runlight", instance="a"}', values: 1x20 0x2 1x40 }
      - { series: 'runlight_lag_seconds{instance="a"}', values: 1x23 400x2 1x40 }
      - { series: 'runlight_spool_bytes{instance="a"}', values: 1x20 0+40x5 1x40 }
      - { series: 'runlight_spool_limit_bytes{instance="a"}', values: 1000x70 }
      - { series: 'runlight_refused_requests_total{instance="a", status="503"}', values: 0x23 500x40 }
      - { series: 'runlight_refused_requests_total{instance="a", status="401"}', values: 0x10 50x50 }
      - { series: 'runlight_accepted_records_total{instance="a", signal="span"}', values: 0+1000x60 }
      - { series: 'runlight_rejected_records_total{instance="a", signal="span"}', values: 0+2x60 }
      - { series: 'runlight_set_aside_records_total{instance="a"}', values: 0x60 }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 60m
        exp_samples: []

  - name: every collector is down
    interval: 1m
    input_series:
      - { series: 'up{job="runlight", instance="a"}', values: 0x20 }
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="RunlightDown"}', value: 1 }

  - name: each collector has one trouble
    interval: 1m
    input_series:
      - { series: 'up{job="runlight", instance="well"}', values: 1x30 }
      - { series: 'up{job="runlight", instance="dead"}', values: 0x30 }
      - { series: 'runlight_lag_seconds{instance="late"}', values: 0+60x30 }
      - { series: 'runlight_spool_bytes{instance="filling"}', values: 0+15x30 }
      - { series: 'runlight_spool_limit_bytes{instance="filling"}', values: 1000x30 }
      - { series: 'runlight_lag_seconds{instance="filling"}', values: 0+8x30 }
      - { series: 'runlight_spool_bytes{instance="busier"}', values: 20x21 300x8 }
      - { series: 'runlight_spool_limit_bytes{instance="busier"}', values: 1000x30 }
      - { series: 'runlight_lag_seconds{instance="busier"}', values: 30x30 }
      - { series: 'runlight_spool_bytes{instance="draining"}', values: 850-10x30 }
      - { series: 'runlight_spool_limit_bytes{instance="draining"}', values: 1000x30 }
      - { series: 'runlight_refused_requests_total{instance="swamped", status="503"}', values: 0+60x30 }
      - { series: 'runlight_refused_requests_total{instance="locked", status="401"}', values: 0+12x30 }
      - { series: 'runlight_accepted_records_total{instance="picky", signal="span"}', values: 0+1000x30 }
      - { series: 'runlight_rejected_records_total{instance="picky", signal="span"}', values: 0+50x30 }
      - { series: 'runlight_set_aside_records_total{instance="lossy"}', values: 0x10 3x20 }
      - { series: 'runlight_spool_damaged_bytes_total{instance="torn"}', values: 0x10 900x20 }
      - { series: 'runlight_analysis_faults_total{instance="buggy", source="loop"}', values: _x10 1x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="RunlightInstanceDown", instance="dead"}', value: 1 }
          - { labels: '{alertname="RunlightLagging", instance="late"}', value: 1 }
          - { labels: '{alertname="RunlightSpoolFilling", instance="filling"}', value: 1 }
          - { labels: '{alertname="RunlightSheddingLoad", instance="swamped"}', value: 1 }
          - { labels: '{alertname="RunlightRefusingRequests", instance="locked"}', value: 1 }
          - { labels: '{alertname="RunlightRejectingRecords", instance="picky"}', value: 1 }
          - { labels: '{alertname="RunlightLostData", instance="lossy"}', value: 1 }
          - { labels: '{alertname="RunlightLostData", instance="torn"}', value: 1 }
          - { labels: '{alertname="RunlightAnalysisFaults", instance="buggy"}', value: 1 }

  - name: short outages and refusals, a large disk with a tenth free, a large merge, and a disk of unknown size
    interval: 1m
    input_series:
      - { series: 'up{job="runlight", instance="a"}', values: 1x120 }
      - { series: 'runlight_condition{instance="a", cause="unreachable", kind="outage"}', values: 0x10 1x3 0x110 }
      - { series: 'runlight_condition{instance="a", cause="too_many_parts", kind="refusal"}', values: 0x30 1x1 0x90 }
      - { series: 'runlight_condition{instance="a", cause="data_disk_low", kind="warning"}', values: 0x40 1x9 0x80 }
      - { series: 'runlight_disk_free_bytes{instance="a", owner="collector", disk="data"}', values: 400e9-1e7x120 }
      - { series: 'runlight_disk_size_bytes{instance="a", owner="collector", disk="data"}', values: 4000e9x120 }
      - {
          series: 'runlight_disk_free_bytes{instance="a", owner="clickhouse", disk="hot"}',
          values: 60e9x30 60e9-1e9x30 60e9x60,
        }
      - { series: 'runlight_disk_size_bytes{instance="a", owner="clickhouse", disk="hot"}', values: 100e9x120 }
      - { series: 'runlight_disk_free_bytes{instance="a", owner="clickhouse", disk="gone"}', values: 60e9x20 stale }
      - { series: 'runlight_disk_size_bytes{instance="a", owner="clickhouse", disk="gone"}', values: 100e9x20 stale }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[2h])
        eval_time: 120m
        exp_samples: []

  - name: each collector has one condition
    interval: 1m
    input_series:
      - { series: 'up{job="runlight", instance="denied"}', values: 1x30 }
      - { series: 'runlight_condition{instance="denied", cause="access_denied", kind="refusal"}', values: 1x30 }
      - { series: 'runlight_condition{instance="denied", cause="unreachable", kind="outage"}', values: 1x30 }
      - { series: 'runlight_condition{instance="cut off", cause="overloaded", kind="outage"}', values: 0x21 1x5 0x2 }
      - { series: 'runlight_condition{instance="cut off", cause="unreachable", kind="outage"}', values: 0x27 1x2 }
      - { series: 'runlight_condition{instance="cut off", cause="access_denied", kind="refusal"}', values: 0x30 }
      - { series: 'runlight_condition{instance="low", cause="clickhouse_disk_low", kind="warning"}', values: 1x30 }
      - { series: 'runlight_condition{instance="low", cause="analysis_failing", kind="warning"}', values: 1x30 }
      - { series: 'runlight_condition{instance="denied", cause="analysis_failing", kind="warning"}', values: 1x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="RunlightWritesRefused", instance="denied"}', value: 1 }
          - { labels: '{alertname="RunlightClickHouseDown", instance="cut off"}', value: 1 }
          - { labels: '{alertname="RunlightDiskLow", instance="low"}', value: 1 }
          - { labels: '{alertname="RunlightAnalysisFailing"}', value: 1 }

  - name: a small disk is nearly full, and two collectors see a large disk of ClickHouse fill quickly
    interval: 1m
    input_series:
      - { series: 'runlight_disk_free_bytes{instance="a", owner="collector", disk="data"}', values: 104857600x30 }
      - { series: 'runlight_disk_size_bytes{instance="a", owner="collector", disk="data"}', values: 4e9x30 }
      - {
          series: 'runlight_disk_free_bytes{instance="a", owner="clickhouse", disk="default"}',
          values: 246960619520-1073741824x30,
        }
      - { series: 'runlight_disk_size_bytes{instance="a", owner="clickhouse", disk="default"}', values: 2000e9x30 }
      - {
          series: 'runlight_disk_free_bytes{instance="b", owner="clickhouse", disk="default"}',
          values: 246960619520-1073741824x30,
        }
      - { series: 'runlight_disk_size_bytes{instance="b", owner="clickhouse", disk="default"}', values: 2000e9x30 }
    alert_rule_test:
      - alertname: RunlightDiskFilling
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, instance: a, owner: collector, disk: data }
            exp_annotations:
              summary: The disk data of a has 100MiB free, and is nearly full or will be within 4 hours.
          - exp_labels: { severity: page, owner: clickhouse, disk: default }
            exp_annotations:
              summary: The disk default of ClickHouse has 200GiB free, and is nearly full or will be within 4 hours.

  - name: one receiver keeps failing, and another failed when it was last needed
    interval: 1m
    input_series:
      - { series: 'runlight_notification_failures_in_a_row{instance="a", receiver="chat"}', values: 0+1x15 }
      - { series: 'runlight_notifications_waiting{instance="a", receiver="chat"}', values: 2x15 }
      - { series: 'runlight_notification_failures_in_a_row{instance="a", receiver="hook"}', values: 3x15 }
      - { series: 'runlight_notifications_waiting{instance="a", receiver="hook"}', values: 0x15 }
    alert_rule_test:
      - alertname: RunlightNotificationsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page, receiver: chat }
            exp_annotations:
              summary: Runlight cannot deliver its alerts to the receiver chat.

  - name: one project floods two collectors, and every project sees the same outage and low disk
    interval: 1m
    input_series:
      - { series: 'up{job="runlight", instance="a"}', values: 1x20 }
      - {
          series: 'runlight_condition{instance="a", project="search", cause="rate_limited", kind="warning"}',
          values: 1x20,
        }
      - {
          series: 'runlight_condition{instance="b", project="search", cause="rate_limited", kind="warning"}',
          values: 1x20,
        }
      - { series: 'runlight_condition{instance="a", cause="unreachable", kind="outage"}', values: 1x20 }
      - {
          series: 'runlight_condition{instance="a", project="search", cause="unreachable", kind="outage"}',
          values: 1x20,
        }
      - { series: 'runlight_condition{instance="a", cause="data_disk_low", kind="warning"}', values: 1x20 }
      - {
          series: 'runlight_condition{instance="a", project="search", cause="data_disk_low", kind="warning"}',
          values: 1x20,
        }
    promql_expr_test:
      - expr: count by (alertname, project) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="RunlightRateLimited", project="search"}', value: 1 }
          - { labels: '{alertname="RunlightClickHouseDown"}', value: 1 }
          - { labels: '{alertname="RunlightDiskLow"}', value: 1 }
