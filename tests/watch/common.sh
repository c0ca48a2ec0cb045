# shellcheck shell=bash
# What this folder's scripts share. Each is run as `SCRIPT BUILD_FOLDER [PROMETHEUS_BIN]`, in a folder and HOME of its own.
set -euo pipefail
build=$1
prometheus_bin=${2:-}
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true; wait 2>/dev/null; finish; rm -rf "$scratch"' EXIT
cd "$scratch"
unset "${!XDG_@}" "${!VKLAP_@}" "${!VK_@}" COLUMNS LINES TMUX
export HOME=$scratch XDG_RUNTIME_DIR=$scratch LC_ALL=C.UTF-8 PATH=$build/bin:$build/tests/bin:$PATH

# A script may define its own, to run on exit.
finish() {
    :
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

need() {
    command -v "$1" >/dev/null && return
    echo "skipped: $1 is missing; ./dev test installs it"
    exit 77
}

need_prometheus() {
    need "$prometheus_bin/promtool"
    PATH=$prometheus_bin:$PATH
}

# expect_status STATUS COMMAND...: leaves the output in `out` and `err`.
expect_status() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    [ "$status" = "$1" ] || fail "${*:2} ended with $status, not $1: $(cat out err)"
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
