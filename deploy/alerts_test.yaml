# promtool test rules deploy/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a busy fleet with a failing app raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="phonefleet"}', values: 1x120}
      - {series: 'phonefleet_host_up{host="a"}', values: 1x120}
      - {series: 'phonefleet_phones{state="leased"}', values: 9x120}
      - {series: 'phonefleet_phones{state="offline"}', values: 1x120}
      - {series: phonefleet_queue_length, values: 50x120}
      - {series: phonefleet_storage_full, values: 0x120}
      - {series: phonefleet_disk_free_bytes, values: 1e11-1e6x120}
      - {series: 'phonefleet_tasks_finished_total{category="CHECK_FAILED"}', values: 0+10x120}
      - {series: 'phonefleet_tasks_finished_total{category="DEVICE_UNAVAILABLE"}', values: 0+0.5x120}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 2h, exp_samples: []}
  - name: each trouble raises its alert, and a silent host only one
    interval: 1m
    input_series:
      - {series: 'up{job="phonefleet"}', values: 0x120}
      - {series: 'phonefleet_host_up{host="a"}', values: 0x120}
      - {series: 'phonefleet_alerts_open{scope="host",host="a"}', values: 1x120}
      - {series: 'phonefleet_alerts_open{scope="hub",host="b",hub="1-4"}', values: 1x120}
      - {series: 'phonefleet_phones{state="leased"}', values: 0x120}
      - {series: 'phonefleet_phones{state="offline"}', values: 8x120}
      - {series: phonefleet_queue_length, values: 3x120}
      - {series: phonefleet_storage_full, values: 1x120}
      - {series: phonefleet_disk_free_bytes, values: 1e10-5e7x120}
      - {series: 'phonefleet_tasks_finished_total{category="DEVICE_UNAVAILABLE"}', values: 0+1x120}
      - {series: 'phonefleet_tasks_finished_total{category="OUTCOME_UNKNOWN"}', values: _x100 1x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="FleetdDown"}', value: 1}
          - {labels: '{alertname="FleetStorageFull"}', value: 1}
          - {labels: '{alertname="FleetDiskFilling"}', value: 1}
          - {labels: '{alertname="FleetHostDown"}', value: 1}
          - {labels: '{alertname="FleetPhonesLostTogether"}', value: 1}
          - {labels: '{alertname="FleetPhonesOutOfService"}', value: 1}
          - {labels: '{alertname="FleetQueueStuck"}', value: 1}
          - {labels: '{alertname="FleetFailsTasks"}', value: 1}
          - {labels: '{alertname="FleetOutcomeUnknown"}', value: 1}
