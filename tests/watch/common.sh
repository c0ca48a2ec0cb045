# shellcheck shell=bash
# What this folder's scripts share. Each is run as `SCRIPT BUILD_FOLDER [PROMETHEUS_BIN]`, in a folder and HOME of its own.
build=$1
prometheus_bin=${2:-}
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true; wait 2>/dev/null; finish; rm -rf "$private"' EXIT
unset COLUMNS LINES TMUX
export XDG_RUNTIME_DIR=$HOME LC_ALL=C.UTF-8 PATH=$build/bin:$build/tests/bin:$PATH

# A script may define its own, to run on exit.
finish() {
    :
}

needs_prometheus() {
    needs "$prometheus_bin/promtool"
    PATH=$prometheus_bin:$PATH
}

# expect_text FILE PATTERN
expect_text() {
    grep -qE -- "$2" "$1" || fail "no '$2' in $1: $(cat "$1")"
}

expect_harmless() {
    iconv -f UTF-8 -t UTF-8 "$1" >/dev/null || fail "$1 is not UTF-8"
    ! grep -q '[[:cntrl:]]' <(tr -d '\t' <"$1") || fail "$1 holds a control character"
}

# eventually COMMAND...: on a timeout, shows the file `seen`.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        [ "$SECONDS" -lt "$deadline" ] || fail "timed out waiting for: $*"$'\n'"$(cat seen 2>&1)"
        sleep 0.1
    done
}

# start_player DIR [SIZE_CAP_BYTES], then `play COUNT NS NAME` for each burst of dispatches, then stop_player.
start_player() {
    coproc player { exec watch_player "$@"; }
    player_process=$!
}

play() {
    echo "$*" >&"${player[1]}"
    read -r -t 60 <&"${player[0]}" || fail "the player did not answer"
}

stop_player() {
    echo >&"${player[1]}"
    wait "$player_process"
}

# record DIR LINE...: a whole run at once.
record() {
    printf '%s\n' "${@:2}" | watch_player "$1" >/dev/null
}

check_format() {
    expect_harmless "$1"
    exits 0 promtool check metrics <"$1"
    [ -z "$(grep -v '^#' "$1" | sed 's/ [^ ]*$//' | sort | uniq -d)" ] || fail "$1 holds a series twice"
}

# sum_is FILE PATTERN VALUE: over the series that fit the pattern.
sum_is() {
    cp "$1" seen 2>/dev/null && grep -E "^$2" seen | awk -v sum="$3" '{ sum -= $NF } END { exit !NR || sum * sum > 1e-18 }'
}

expect_sum() {
    sum_is "$@" || fail "$2 is not $3 in $(cat "$1")"
}

# Compares each counter with its value at the last call for that file.
expect_no_fall() {
    touch "$1.last"
    grep '^vklap.*_total{' "$1" >now
    awk '{ value = $NF; $NF = "" } FILENAME != "now" { last[$0] = value; next }
         $0 in last && value + 0 < last[$0] + 0 { print; fell = 1 } END { exit fell }' "$1.last" now || fail "a counter fell"
    mv now "$1.last"
}

start_keeper() {
    (umask 077 && exec vklap metrics "$1" -o "$2" --interval 50ms) &
    keeper=$!
}

stop_keeper() {
    kill "$keeper"
    wait "$keeper"
}
