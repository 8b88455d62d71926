# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: errors alert once for all instances, until they are acknowledged
    interval: 1m
    input_series:
      - {series: 'riffle_view_unacknowledged_errors{job="r", instance="a", view="v"}', values: 0 3x5 0x5}
      - {series: 'riffle_view_unacknowledged_errors{job="r", instance="b", view="v"}', values: 0 3x5 0x5}
      - {series: 'riffle_sink_unacknowledged_errors{job="r", instance="a", sink="s"}', values: 0 1x5 0x5}
    alert_rule_test:
      - alertname: RiffleViewErrors
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: r, view: v, severity: warning}
            exp_annotations: {summary: "View v leaves out rows. See riffle_errors, and then ACKNOWLEDGE ERRORS."}
      - {alertname: RiffleViewErrors, eval_time: 9m}
      - alertname: RiffleSinkErrors
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: r, sink: s, severity: warning}
            exp_annotations: {summary: "Sink s leaves out rows. See riffle_errors, and then ACKNOWLEDGE ERRORS."}
      - {alertname: RiffleSinkErrors, eval_time: 9m}

  - name: a view that is behind is stale unless it is paused, also where an instance cannot tell
    interval: 1m
    input_series:
      - {series: 'riffle_view_freshness_seconds{job="r", instance="a", view="slow"}', values: 300x20}
      - {series: 'riffle_view_freshness_seconds{job="r", instance="b", view="slow"}', values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'riffle_view_freshness_seconds{job="r", instance="a", view="paused"}', values: 300x20}
      - {series: 'riffle_view_state{job="r", instance="a", view="paused", state="paused"}', values: 1x20}
      - {series: 'riffle_view_state{job="r", instance="a", view="slow", state="paused"}', values: 0x20}
      - {series: 'riffle_view_freshness_seconds{job="r", instance="a", view="idle"}', values: 0x20}
    alert_rule_test:
      - {alertname: RiffleViewStale, eval_time: 5m}
      - alertname: RiffleViewStale
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: r, view: slow, severity: warning}
            exp_annotations: {summary: "View slow is over a minute behind its input. EXPLAIN ANALYZE says where its time goes."}

  - name: states alert once they have lasted
    interval: 1m
    input_series:
      - {series: 'riffle_view_state{job="r", instance="a", view="f", state="failing"}', values: 1x20}
      - {series: 'riffle_view_state{job="r", instance="a", view="w", state="waiting"}', values: 1x20}
      - {series: 'riffle_view_state{job="r", instance="a", view="s", state="starting"}', values: 1x20}
    alert_rule_test:
      - {alertname: RiffleViewFailing, eval_time: 1m}
      - alertname: RiffleViewFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: r, view: f, severity: critical}
            exp_annotations: {summary: "View f is failing. The column failure of riffle_status says why."}
      - {alertname: RiffleViewWaiting, eval_time: 3m}
      - alertname: RiffleViewWaiting
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: r, view: w, severity: warning}
            exp_annotations: {summary: "View w waits for a transaction. The column waiting_for of riffle_status says which."}
      - {alertname: RiffleViewUnreadable, eval_time: 10m}
      - alertname: RiffleViewUnreadable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: r, view: s, severity: warning}
            exp_annotations: {summary: "View s has been starting for 15 minutes, and cannot be read."}

  - name: a sink is judged by the instance that runs it
    interval: 1m
    input_series:
      - {series: 'riffle_sink_failing{job="r", instance="a", sink="s"}', values: 0x10}
      - {series: 'riffle_sink_failing{job="r", instance="b", sink="s"}', values: 1x10}
      - {series: 'riffle_sink_lag_seconds{job="r", instance="a", sink="s"}', values: NaN NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'riffle_sink_lag_seconds{job="r", instance="b", sink="s"}', values: 1000x10}
    alert_rule_test:
      - alertname: RiffleSinkFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: r, sink: s, severity: critical}
            exp_annotations: {summary: "Sink s is failing. The column failure of riffle_status says why."}
      - alertname: RiffleSinkBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: r, sink: s, severity: warning}
            exp_annotations: {summary: "Sink s is over 15 minutes behind its view."}

  - name: only Riffle's instances are watched
    interval: 1m
    input_series:
      - {series: 'riffle_kafka_reachable{job="r", instance="a"}', values: 1 0x5}
      - {series: 'riffle_instances{job="r", instance="b"}', values: 2 2 stale}
      - {series: 'up{job="r", instance="b"}', values: 1 1 0x20}
      - {series: 'up{job="other", instance="c"}', values: 0x20}
    alert_rule_test:
      - alertname: RiffleKafkaAway
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: r, instance: a, severity: critical}
            exp_annotations: {summary: "Instance a cannot reach Kafka, so its views stand still."}
      - alertname: RiffleInstanceDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: r, instance: b, severity: critical}
            exp_annotations: {summary: "Instance b does not answer."}
