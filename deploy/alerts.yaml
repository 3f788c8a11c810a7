# Prometheus rules for a job named phonefleet. A failing app raises none: that is a verdict.
groups:
  - name: phonefleet
    rules:
      - alert: FleetdDown
        expr: max(up{job="phonefleet"}) == 0 or absent(up{job="phonefleet"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: fleetd does not answer, so nothing runs
          remedy: Read its log. Open tasks go on when it is back.
      - alert: FleetStorageFull
        expr: max(phonefleet_storage_full) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The fleet refuses new work for lack of disk
          remedy: Run `fleetctl storage`, then prune or add room.
      - alert: FleetDiskFilling
        expr: predict_linear(phonefleet_disk_free_bytes[6h], 86400) < 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: fleetd's disk will be full within a day
          remedy: Shorten `retention`, or add room.
      - alert: FleetHostDown
        expr: max by (host) (phonefleet_host_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Host {{ $labels.host }} is silent
          remedy: Start fleethost there, or run `fleetctl host drain` if it is gone for good.
      # A silent host has its own alert.
      - alert: FleetPhonesLostTogether
        expr: max by (scope, host, hub) (phonefleet_alerts_open) > 0 unless on (host) phonefleet_host_up == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Several phones of host {{ $labels.host }} were lost together
          remedy: Run `fleetctl doctor`, which names the hub.
      - alert: FleetPhonesOutOfService
        expr: sum(phonefleet_phones{state=~"offline|unauthorized|quarantined"}) / sum(phonefleet_phones) > 0.25
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the phones cannot take work"
          remedy: Run `fleetctl doctor`.
      - alert: FleetQueueStuck
        expr: max(phonefleet_queue_length) > 0 unless sum(phonefleet_phones{state="leased"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Tasks wait, and no phone works
          remedy: Run `fleetctl list --status queued`, which says why each waits.
      - alert: FleetFailsTasks
        expr: >
          sum(increase(phonefleet_tasks_finished_total{category=~".*_UNAVAILABLE|AGENT_BUG"}[30m]))
          > clamp_min(0.1 * sum(increase(phonefleet_tasks_finished_total[30m])), 3)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the tasks fail by the fleet's fault
          remedy: Run `fleetctl doctor` and `fleetctl list --status failed`.
      # A counter's first value is no increase, so that case is matched apart.
      - alert: FleetOutcomeUnknown
        expr: >
          sum(increase(phonefleet_tasks_finished_total{category="OUTCOME_UNKNOWN"}[1h])) > 0
          or sum(phonefleet_tasks_finished_total{category="OUTCOME_UNKNOWN"} unless phonefleet_tasks_finished_total offset 1h) > 0
        labels: {severity: warning}
        annotations:
          summary: An action with outside effects got no answer, and may have happened
          remedy: Find the task with `fleetctl list --status failed`, and check the effect before you submit it again.
