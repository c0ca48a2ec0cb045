# shellcheck shell=bash
# What this folder's scripts share. Each is run as `SCRIPT BUILD_FOLDER`. A step of the service has three dispatches.
# shellcheck source=tests/watch/common.sh
source "$(dirname "$0")/../watch/common.sh"
needs jq

declare -A inputs outputs

# Makes the FIFOs of each service that is named, and keeps them open.
prepare() {
    local name input output
    for name; do
        mkfifo -m 666 "$name.in" "$name.out"
        exec {input}<>"$name.in" {output}<>"$name.out"
        inputs[$name]=$input outputs[$name]=$output
    done
}

# tell NAME LINE: sets `answer`.
tell() {
    echo "${*:2}" >&"${inputs[$1]}"
    read -r -t 60 answer <&"${outputs[$1]}" || fail "$1 did not answer '${*:2}': $(cat ./*.log)"
}

answers() {
    tell "${@:2}"
    [ "$answer" = "$1" ] || fail "${*:2} gave $answer, and not $1"
}

# A service that `vklap run` left behind would outlive the test.
finish() {
    for input in "${inputs[@]}"; do
        echo exit >&"$input"
    done
}

# launch NAME COMMAND...: starts a service under the command, and waits until it has a device. Sets `job`.
launch() {
    prepare "$1"
    "${@:2}" pause_service "$1" 2>"$1.log" &
    job=$!
    tell "$1" pid
}

enabled() {
    exec env XDG_DATA_DIRS="$build/share" VKLAP_ENABLE=1 "$@"
}

end() {
    tell "$1" exit
    wait "${2:-$job}" || fail "$1 failed: $(cat "$1.log")"
}

# counts TIMED EXCLUDED [FOLDER]
counts() {
    reports vklap ".dispatches | .timed == $1 and .excluded == $2 and .untimed + .dropped == 0" "${@:3}"
}

# holds FOLDER FILTER: for `eventually`.
holds() {
    vklap report "$1" --format json >seen 2>&1 && jq -e "$2" seen >/dev/null
}

# says FILE TEXT: wherever its lines were wrapped.
says() {
    tr -s ' \n' ' ' <"$1" | grep -qF -e "$2" || fail "$1 lacks: $2"$'\n'"$(cat "$1")"
}
