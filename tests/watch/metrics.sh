#!/bin/bash
# The Prometheus text file: its format, its bounds, and counters that never go down.
rules=$(realpath "$(dirname "$0")/rules_test.yml")
# shellcheck source=tests/watch/common.sh
source "$(dirname "$0")/common.sh"
needs_prometheus
needs jq

exits 0 promtool test rules "$rules"

# Once, from `vklap report`.
record once '100 10000 blur' '7 3 HOSTILE'
vklap report once --format prometheus >once.prom
check_format once.prom
expect_text once.prom '^vklap_kernel_seconds_total\{run="once",kernel="blur"\} 0.001000000$'
expect_sum once.prom 'vklap_kernel_seconds_total.*script' 0.000000021
expect_sum once.prom 'vklap_dispatches_total.*"timed"' 107

# Kept current: before the run begins, through a new name, roll-over, and restarts with and without a warning.
mkdir text
file=text/service.prom
start_keeper run $file
eventually sum_is $file vklap_running_processes 0
[ "$(stat -c %a $file)" = 644 ] || fail "node_exporter could not read the file"
start_player run 200000
play 100 1000 '?blur'
eventually sum_is $file vklap_kernel_dispatches_total 100
play 100 1000 blur
eventually sum_is $file 'vklap_kernel_dispatches_total.*"blur"' 200
expect_sum $file vklap_kernel_dispatches_total 200
total=200

# burst COUNT
burst() {
    for _ in $(seq "$1"); do
        play 10000 1000 blur
        total=$((total + 10000))
    done
}

expect_totals() {
    eventually sum_is $file 'vklap_dispatches_total.*"timed"' $total
    expect_sum $file 'vklap_dispatches_total.*"dropped"' 0
    expect_sum $file vklap_kernel_dispatches_total $total
    expect_sum $file vklap_kernel_seconds_total "${total}e-6"
    eventually sum_is $file vklap_device_busy_seconds_total "${total}e-6"
    eventually sum_is $file vklap_task_polls_total $((total / 100))
    expect_no_fall $file
}

for _ in $(seq 15); do
    burst 1
    expect_totals
done
[ "$(vklap report run --format json | jq .dispatches.dropped)" -gt 0 ] || fail "the capture did not roll over"
kill -STOP "$keeper"
burst 25
kill -CONT "$keeper"
expect_totals
kill -KILL "$keeper"
wait "$keeper" 2>/dev/null || true
burst 25
start_keeper run $file
expect_totals
burst 1
stop_player
stop_keeper
expect_totals
expect_sum $file vklap_running_processes 0
check_format $file

# Captures that were deleted stay counted, but another folder starts afresh.
rm run/*.vklap
record run '5 1000 blur'
exits 0 vklap metrics run -o $file --once
expect_sum $file vklap_kernel_dispatches_total $((total + 5))
expect_no_fall $file
exits 0 vklap metrics once -o $file --once
expect_sum $file vklap_kernel_dispatches_total 107

# Past the bound, kernels share one series, and stay there however large they grow.
seq -f '1 2000 kernel_%g' 300 | watch_player many >/dev/null
exits 0 vklap metrics many -o many.prom --once
expect_no_fall many.prom
expect_sum many.prom 'vklap_kernel_dispatches_total.*"\(other\)"' 44
seq -f '10 2000 kernel_%g' 300 -1 1 | watch_player many >/dev/null
record many '1000 9000 latecomer'
exits 0 vklap metrics many -o many.prom --once
expect_no_fall many.prom
expect_sum many.prom vklap_kernel_dispatches_total 4300
[ "$(grep -c ^vklap_kernel_seconds_total many.prom)" = 257 ] || fail "the series are not bounded"
check_format many.prom

mkfifo pipe.prom
for target in pipe.prom notes.txt missing/a.prom; do
    exits 2 vklap metrics once -o $target
    expect_text err "$target"
    exits 2 vklap run --prometheus $target -- touch started
done
[ ! -e started ] || fail "the program ran with no file to keep"
