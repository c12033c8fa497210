<!-- Copy this file to /etc/clickhouse-server/config.d/. -->
<clickhouse>
  <access_control_improvements>
    <!-- Grafana's read-only user needs this setting to change max_execution_time. -->
    <settings_constraints_replace_previous>true</settings_constraints_replace_previous>
    <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
  </access_control_improvements>

  <logger>
    <level>information</level>
    <size>100M</size>
    <count>3</count>
  </logger>

  <!-- By default, system logs are kept forever and grow larger than the data. These are kept for a week. -->
  <query_log replace="replace">
    <partition_by>event_date</partition_by>
    <ttl>event_date + INTERVAL 7 DAY</ttl>
  </query_log>
  <part_log replace="replace">
    <partition_by>event_date</partition_by>
    <ttl>event_date + INTERVAL 7 DAY</ttl>
  </part_log>
  <error_log replace="replace">
    <partition_by>event_date</partition_by>
    <ttl>event_date + INTERVAL 7 DAY</ttl>
  </error_log>
  <crash_log replace="replace">
    <partition_by>event_date</partition_by>
    <ttl>event_date + INTERVAL 7 DAY</ttl>
  </crash_log>
  <backup_log replace="replace">
    <partition_by>event_date</partition_by>
    <ttl>event_date + INTERVAL 7 DAY</ttl>
  </backup_log>

  <aggregated_zookeeper_log remove="remove"/>
  <asynchronous_insert_log remove="remove"/>
  <asynchronous_metric_log remove="remove"/>
  <background_schedule_pool_log remove="remove"/>
  <blob_storage_log remove="remove"/>
  <instrumentation_trace_log remove="remove"/>
  <latency_log remove="remove"/>
  <metric_log remove="remove"/>
  <opentelemetry_span_log remove="remove"/>
  <processors_profile_log remove="remove"/>
  <query_metric_log remove="remove"/>
  <query_thread_log remove="remove"/>
  <query_views_log remove="remove"/>
  <text_log remove="remove"/>
  <trace_log remove="remove"/>
  <zookeeper_connection_log remove="remove"/>
</clickhouse>
