#!/bin/bash
# Counters stay right, and `vklap metrics` stays the same size, while processes come and go and their captures are deleted.
# shellcheck source=tests/watch/common.sh
source "$(dirname "$0")/common.sh"
needs_prometheus
needs jq

# expect_dispatches FILE COUNT: each took a microsecond.
expect_dispatches() {
    eventually sum_is "$1" 'vklap_dispatches_total.*"timed"' "$2"
    expect_sum "$1" vklap_kernel_dispatches_total "$2"
    expect_sum "$1" vklap_kernel_seconds_total "$2e-6"
    expect_no_fall "$1"
}

# keep_newest FOLDER COUNT: of the captures that `job` left.
keep_newest() {
    find "$1" -name 'job-*.vklap' | sort -V | head -n "-$2" | xargs -r rm
}

# job FOLDER LINE...: a whole process, whose capture is named so that it can be told from a service's.
job() {
    record scratch "${@:2}"
    mkdir -p "$1"
    job_count=$((${job_count:-0} + 1))
    mv scratch/*.vklap "$1/job-$job_count.vklap"
}

# From a timer, with only the newest three captures kept.
for round in $(seq 8); do
    job timer '1000 1000 blur'
    keep_newest timer 3
    exits 0 vklap metrics timer -o timer.prom --once
    expect_dispatches timer.prom $((round * 1000))
    expect_sum timer.prom vklap_device_busy_seconds_total "${round}e-3"
    expect_sum timer.prom vklap_task_polls_total $((round * 10))
done
[ "$(grep -c '^# vklap retired' timer.prom)" = 3 ] || fail "deleted captures are still remembered"
rm timer/*.vklap
exits 0 vklap metrics timer -o timer.prom --once
expect_dispatches timer.prom 8000
check_format timer.prom

# The score is the report's, though the captures have been retired.
job scored '3000 1000 blur'
exits 0 vklap metrics scored -o scored.prom --once
reports vklap "(.score - $(awk '/^vklap_score/ { print $NF }' scored.prom)) | fabs < 0.01" scored

# The same beside a service whose parts roll over unread, and whose kernel gains a name that a job's had too.
start_player mixed 200000
play 100 1000 '?blur'
total=100
for round in $(seq 6); do
    job mixed '1000 1000 blur' '10 1000 ?blur'
    keep_newest mixed 1
    play $((round % 2 ? 100 : 150000)) 1000 "$([ "$round" -lt 3 ] && echo '?')blur"
    total=$((total + 1010 + (round % 2 ? 100 : 150000)))
    exits 0 vklap metrics mixed -o mixed.prom --once
    expect_dispatches mixed.prom $total
    expect_sum mixed.prom vklap_running_processes 1
done

# A capture that was deleted before its end was seen hides none of a new one's work.
stop_player
rm mixed/*.vklap
job mixed '7 1000 blur'
exits 0 vklap metrics mixed -o mixed.prom --once
expect_dispatches mixed.prom $((total + 7))

# killed_jobs COUNT: processes that leave no end mark.
killed_jobs() {
    for _ in $(seq "$1"); do
        start_player fleet
        play 10 1000 blur
        kill -KILL "$player_process"
        wait "$player_process" 2>/dev/null || true
    done
    total=$((total + 10 * $1))
}

holds_no_deleted_file() {
    [ -z "$(find "/proc/$keeper/fd" -lname '*.vklap (deleted)' 2>/dev/null)" ]
}

# Left running beside a service, as more processes end than a reader keeps files open.
mkfifo service
watch_player fleet <service >/dev/null &
exec 7>service
echo 100 1000 blur >&7
total=100
start_keeper fleet fleet.prom
expect_dispatches fleet.prom $total
service_capture=$(echo fleet/*.vklap)
for round in 1 2 3; do
    killed_jobs 140
    echo 100 1000 blur >&7
    total=$((total + 100))
    expect_dispatches fleet.prom $total
    find fleet -name '*.vklap' ! -path "$service_capture" -delete
    eventually holds_no_deleted_file
    eventually sum_is fleet.prom vklap_running_processes 1
    [ "$(grep -c '^# vklap reading' seen)" -le 65 ] || fail "ended processes are kept in memory"
    expect_dispatches fleet.prom $total
done

# It is killed, and before it is back one capture is deleted, another process ends, and the service works on.
killed_jobs 1
expect_dispatches fleet.prom $total
kill -KILL "$keeper"
wait "$keeper" 2>/dev/null || true
find fleet -name '*.vklap' ! -path "$service_capture" -delete
killed_jobs 1
echo $'100 1000 blur\n' >&7
wait
exits 0 vklap metrics fleet -o fleet.prom --once
expect_dispatches fleet.prom $((total + 100))
expect_sum fleet.prom vklap_running_processes 0
