# Prometheus rules for Riffle; see docs/monitoring.md. Every instance reports each whole view, so the rules take the worst that any says.
groups:
  - name: riffle
    rules:
      - alert: RiffleViewFailing
        expr: max by (job, view) (riffle_view_state{state="failing"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "View {{ $labels.view }} is failing. The column failure of riffle_status says why."

      - alert: RiffleViewUnreadable
        expr: min by (job, view) (riffle_view_state{state="starting"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "View {{ $labels.view }} has been starting for 15 minutes, and cannot be read."

      - alert: RiffleViewWaiting
        expr: max by (job, view) (riffle_view_state{state="waiting"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "View {{ $labels.view }} waits for a transaction. The column waiting_for of riffle_status says which."

      - alert: RiffleViewStale
        expr: >
          max by (job, view) (riffle_view_freshness_seconds) > 60
          unless max by (job, view) (riffle_view_state{state=~"paused|failing|waiting"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "View {{ $labels.view }} is over a minute behind its input. EXPLAIN ANALYZE says where its time goes."

      - alert: RiffleViewErrors
        expr: max by (job, view) (riffle_view_unacknowledged_errors) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "View {{ $labels.view }} leaves out rows. See riffle_errors, and then ACKNOWLEDGE ERRORS."

      - alert: RiffleSinkErrors
        expr: max by (job, sink) (riffle_sink_unacknowledged_errors) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} leaves out rows. See riffle_errors, and then ACKNOWLEDGE ERRORS."

      - alert: RiffleSinkFailing
        expr: max by (job, sink) (riffle_sink_failing) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Sink {{ $labels.sink }} is failing. The column failure of riffle_status says why."

      - alert: RiffleSinkBehind
        expr: max by (job, sink) (riffle_sink_lag_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} is over 15 minutes behind its view."

      - alert: RiffleKafkaAway
        expr: riffle_kafka_reachable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Instance {{ $labels.instance }} cannot reach Kafka, so its views stand still."

      - alert: RiffleInstanceDown
        expr: up == 0 and on (job, instance) last_over_time(riffle_instances[1d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Instance {{ $labels.instance }} does not answer."
