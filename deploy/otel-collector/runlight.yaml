# Adds Runlight to an OpenTelemetry Collector that already has a receiver named `otlp`:
#   RUNLIGHT_URL=http://runlight:4318 RUNLIGHT_API_KEY=… otelcol --config your.yaml --config runlight.yaml
exporters:
  # Older Collectors know this exporter as `otlphttp`.
  otlp_http/runlight:
    endpoint: ${env:RUNLIGHT_URL}
    headers:
      Authorization: Bearer ${env:RUNLIGHT_API_KEY}
    compression: gzip
    retry_on_failure:
      # Retry forever, because Runlight answers 503 for as long as its spool is full.
      max_elapsed_time: 0s

service:
  # Runlight gets separate pipelines, so that your samplers and filters do not remove steps from a run. They have no
  # batch processor, because spans with prompts are large, and a batch could exceed the request limit of 64 MiB.
  pipelines:
    traces/runlight:
      receivers: [otlp]
      exporters: [otlp_http/runlight]
    logs/runlight:
      receivers: [otlp]
      exporters: [otlp_http/runlight]
