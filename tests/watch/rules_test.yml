# For `promtool test rules`: each alert fires for the sick run, and not for the well one.
rule_files:
  - ../../docs/vklap.rules.yml
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'vklap_kernel_dispatches_total{run="sick",kernel="blur"}', values: 0+1000x160}
      - {series: 'vklap_kernel_seconds_total{run="sick",kernel="blur"}', values: 0+10x130 1315+15x29}
      - {series: 'vklap_kernel_shared_seconds_total{run="sick",kernel="blur"}', values: 0+0x160}
      - {series: 'vklap_kernel_dispatches_total{run="well",kernel="blur"}', values: 0+1000x130 132000+2000x29}
      - {series: 'vklap_kernel_seconds_total{run="well",kernel="blur"}', values: 0+10x130 1320+20x29}
      - {series: 'vklap_kernel_shared_seconds_total{run="well",kernel="blur"}', values: 0+0x160}
      - {series: 'vklap_device_window_seconds_total{run="sick",device="gpu"}', values: 0+60x160}
      - {series: 'vklap_device_lost_seconds_total{run="sick",device="gpu",kind="slow_poll"}', values: 0+30x160}
      - {series: 'vklap_device_lost_seconds_total{run="sick",device="gpu",kind="gpu_starved"}', values: 0+3x160}
      - {series: 'vklap_dispatches_total{run="sick",program="p",outcome="timed"}', values: 0+90x100 9000+0x59}
      - {series: 'vklap_dispatches_total{run="sick",program="p",outcome="dropped"}', values: 0+10x100 1000+0x59}
      - {series: 'vklap_dispatches_total{run="well",program="p",outcome="timed"}', values: 0+90x160}
      - {series: 'vklap_dispatches_total{run="well",program="p",outcome="dropped"}', values: 0+0x160}
      - {series: 'vklap_running_processes{run="sick"}', values: 1+0x160}
      - {series: 'vklap_running_processes{run="well"}', values: 1+0x160}
      - {series: 'node_textfile_mtime_seconds{file="/text/sick.prom"}', values: 0+0x160}
      - {series: 'node_textfile_mtime_seconds{file="/text/well.prom"}', values: 0+60x160}
    alert_rule_test:
      - alertname: VklapKernelSlower
        eval_time: 155m
        exp_alerts:
          - exp_labels: {severity: warning, run: sick, kernel: blur}
            exp_annotations: {summary: A call of blur in sick takes over 25% longer than an hour ago.}
      - alertname: VklapTimeLost
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, run: sick, device: gpu, kind: slow_poll}
            exp_annotations: {summary: sick loses 50% of gpu to slow_poll.}
      - alertname: VklapNoProgress
        eval_time: 130m
        exp_alerts:
          - exp_labels: {severity: warning, run: sick}
            exp_annotations: {summary: 'sick is running, but finishes no dispatch.'}
      - alertname: VklapDispatchesMissed
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, run: sick, program: p}
            exp_annotations: {summary: '10% of the dispatches of p have no time: see vklap report.'}
      - alertname: VklapFileStale
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, run: sick, file: /text/sick.prom}
            exp_annotations: {summary: /text/sick.prom has not been updated for five minutes.}
