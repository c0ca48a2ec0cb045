#!/bin/bash
# A real Prometheus scrapes, through node_exporter, programs that were profiled on lavapipe. Both listen on loopback.
# shellcheck source=tests/watch/common.sh
source "$(dirname "$0")/common.sh"
needs_prometheus
needs curl jq ss

# The servers pick their own ports, so that the test never talks to anything else.
find_address() {
    address=$(ss -Hltnp | awk -v process="pid=$1," 'index($0, process) { print $4 }')
    [ -n "$address" ]
}

answer_is() {
    curl -sS --noproxy '*' "http://$address/api/v1/query" --data-urlencode "query=$1" >seen &&
        jq -e --argjson wanted "$2" '.data.result | length == 1 and (.[0].value[1] | tonumber - $wanted | fabs < 1e-10)' \
            seen >/dev/null 2>&1
}

mkdir text
prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults --collector.textfile \
    --collector.textfile.directory=text 2>exporter.log &
eventually find_address $!
cat >prometheus.yml <<END
scrape_configs:
  - {job_name: node, scrape_interval: 250ms, static_configs: [{targets: ["$address"]}]}
END
prometheus --config.file=prometheus.yml --web.listen-address=127.0.0.1:0 --storage.tsdb.path=data 2>prometheus.log &
eventually find_address $!

# One program under `vklap run`, and two that are switched on by variables and share a folder. A step has 11 dispatches.
vklap metrics shared -o text/fleet.prom --interval 100ms &
leaky="${ASAN_OPTIONS:-}:detect_leaks=0" # lavapipe leaks
for steps in 5 8; do
    ASAN_OPTIONS=$leaky XDG_DATA_DIRS=$build/share VKLAP_ENABLE=1 VK_VKLAP_PROFILER_OUTPUT_DIR=shared \
        watch_workload $steps 1
done
exits 0 vklap run -o single --prometheus text/single.prom -- env ASAN_OPTIONS="$leaky" watch_workload 20 1
record odd '3 1000 HOSTILE'
vklap metrics odd -o text/odd.prom --once

eventually answer_is 'sum(vklap_dispatches_total{program="watch_workload",outcome="timed"})' $((33 * 11))
eventually answer_is 'vklap_kernel_dispatches_total{kernel=~".*</script>.*"}' 3
eventually answer_is node_textfile_scrape_error 0
eventually answer_is 'sum(vklap_running_processes)' 0
eventually answer_is 'vklap_kernel_dispatches_total{run="fleet",kernel="grids"}' $((13 * 3))
eventually answer_is 'vklap_kernel_dispatches_total{run="single",kernel="grids"}' $((20 * 3))
for pair in fleet:shared single:single; do
    vklap report "${pair#*:}" --format json >report.json
    series="{run=\"${pair%:*}\"}"
    eventually answer_is "sum(vklap_kernel_seconds_total$series)" "$(jq '[.kernels[].total_ns] | add / 1e9' report.json)"
    eventually answer_is "max(vklap_kernel_shared_seconds_total$series)" \
        "$(jq '[.kernels[].shared_ns] | max / 1e9' report.json)"
done
