# shellcheck shell=sh
# For tests that use vklap as a user does: a private HOME as the current folder, lavapipe, and a few assertions.
set -eu

for variable in $(env | sed -n 's/^\(\(VK\|VKLAP\|XDG\)_[A-Za-z0-9_]*\)=.*/\1/p'); do
    unset "$variable"
done
private=$(mktemp -d)
trap 'rm -rf "$private"' EXIT
HOME=$(realpath "$private")
cd "$HOME"
VK_DRIVER_FILES=$(find /usr/share/vulkan/icd.d -name 'lvp_icd*.json' | head -n 1)
export HOME VK_DRIVER_FILES LC_ALL=C

fail() {
    echo "FAILED: $*"
    tail -n 40 "$HOME/out" "$HOME/err" || true
    exit 1
}

needs() {
    for tool; do
        command -v "$tool" >/dev/null || { echo "$tool is not installed" && exit 77; }
    done
}

# exits STATUS COMMAND...: leaves what it printed in ~/out and ~/err.
exits() {
    expected=$1 status=0
    shift
    "$@" >"$HOME/out" 2>"$HOME/err" || status=$?
    [ "$status" -eq "$expected" ] || fail "$* gave $status, and not $expected"
}

# has out|err TEXT
has() {
    grep -qF -e "$2" "$HOME/$1" || fail "$1 lacks: $2"
}

# is out|err TEXT
is() {
    [ "$(cat "$HOME/$1")" = "$2" ] || fail "$1 is not: $2"
}

# Waits up to a minute for a file to appear.
await() {
    for _ in $(seq 1200); do
        [ ! -e "$1" ] || return 0
        sleep 0.05
    done
    fail "$1 never came"
}

# reports VKLAP FILTER [REPORT ARGUMENT]...: the jq filter must hold for the JSON report.
reports() {
    reader=$1 filter=$2
    shift 2
    exits 0 "$reader" report --format json "$@"
    jq -e "$filter" "$HOME/out" >/dev/null || fail "the report does not satisfy $filter"
}
