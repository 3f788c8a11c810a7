# An OpenTelemetry Collector between the fleet and a trace viewer. It takes spans without a login, so it listens on loopback by default.
receivers:
  otlp:
    protocols:
      http: {endpoint: "${env:LISTEN_IP:-127.0.0.1}:4318"}

processors:
  memory_limiter: {check_interval: 1s, limit_mib: 256}
  batch: {}

exporters:
  otlphttp: {endpoint: "${env:TRACE_VIEWER}"}

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, batch]
      exporters: [otlphttp]
