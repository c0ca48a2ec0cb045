# Example alerts on the file that `vklap metrics` or `vklap run --prometheus` keeps. Set the thresholds to your work.
groups:
  - name: vklap
    rules:
      - alert: VklapKernelSlower
        # Time per call, for kernels that take at least 1% of the time and mostly run alone.
        expr: |
          (rate(vklap_kernel_seconds_total[10m]) / rate(vklap_kernel_dispatches_total[10m])
            > 1.25 * rate(vklap_kernel_seconds_total[1h] offset 1h) / rate(vklap_kernel_dispatches_total[1h] offset 1h))
          and rate(vklap_kernel_seconds_total[10m]) > 0.01
          and rate(vklap_kernel_shared_seconds_total[10m]) < 0.1 * rate(vklap_kernel_seconds_total[10m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "A call of {{ $labels.kernel }} in {{ $labels.run }} takes over 25% longer than an hour ago."

      - alert: VklapTimeLost
        expr: |
          rate(vklap_device_lost_seconds_total[10m])
            / ignoring (kind) group_left rate(vklap_device_window_seconds_total[10m]) > 0.3
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.run }} loses {{ $value | humanizePercentage }} of {{ $labels.device }} to {{ $labels.kind }}."

      - alert: VklapNoProgress
        expr: |
          sum without (program, outcome) (rate(vklap_dispatches_total[5m])) == 0 and vklap_running_processes > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.run }} is running, but finishes no dispatch."

      - alert: VklapDispatchesMissed
        expr: |
          sum without (outcome) (rate(vklap_dispatches_total{outcome=~"untimed|dropped"}[10m]))
            / sum without (outcome) (rate(vklap_dispatches_total[10m])) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the dispatches of {{ $labels.program }} have no time: see vklap report."

      - alert: VklapFileStale
        # A file that is no longer kept goes on saying that its processes are running.
        expr: |
          time() - label_replace(node_textfile_mtime_seconds, "run", "$1", "file", "(?:.*/)?([^/]*)\\.prom") > 300
            and on (instance, run) vklap_running_processes > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.file }} has not been updated for five minutes."
