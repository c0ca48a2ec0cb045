#!/bin/sh
# `vklap doctor --verify` passes on honest drivers, fails on lying ones, and never names a host, user or path.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"
vklap=$1 part=$2 mock=$3 vk14=$4
mkdir scratch
export TMPDIR="$HOME/scratch" LSAN_OPTIONS=detect_leaks=0 # a driver's leak would pass for a failed worker

is_private() {
    is err ""
    ! grep -qE '(^|[ (])/|[a-z]/[a-z]' out || fail "the table has a path"
    ! grep -qFw -e "$(uname -n)" -e "$(id -un)" out || fail "the table names the host or the user"
    [ -z "$(ls -A scratch)" ] || fail "files were left behind"
    if [ -e .local/state ] || [ -e .cache ]; then fail "a run or a cache was made"; fi
}

# verifies STATUS [VARIABLE]...
verifies() {
    wanted=$1
    shift
    exits "$wanted" env "$@" "$vklap" doctor --verify
    is_private
}

# row MODE CHECK OUTCOME
row() {
    grep -qE "^$1 +$2 +($3) " out || fail "$1 $2 is not $3"
}

is_exact() {
    for mode in auto isolate inside inspect; do
        row $mode results ok
        row $mode dispatches ok
    done
}

case $part in *mock | failures) VK_DRIVER_FILES=$(dirname "$mock")/mock_icd.json ;; esac
# The mock runs no shader, so it can count nothing, and must say that it cannot. Slow barriers make for few dispatches,
# which a sanitizer does not slow down.
honest="lacks=atomics barrier_ns=30000"

case $part in
lavapipe)
    mkdir -p .local/share/vulkan/settings.d
    printf 'vklap_profiler.%s\n' kernel_filter=none replace=main=absent.spv placement=buffer \
        >.local/share/vulkan/settings.d/vk_layer_settings.txt
    verifies 0 VKLAP_DISABLE=1 VK_VKLAP_PROFILER_SAMPLE=10 VK_PROFILER_DELAY=1h VK_VKLAP_PROFILER_MODE=isolate
    is_exact
    has out "device 0   llvmpipe"
    has out "placement end"
    row auto shares "ok|too noisy"
    row inspect counts ok
    ;;
lavapipe_vk14)
    [ -d "$vk14" ] || exit 77
    verifies 0 LD_LIBRARY_PATH="$vk14/lib" VK_DRIVER_FILES="$(echo "$vk14"/share/vulkan/icd.d/lvp_icd*.json)"
    is_exact
    row inspect counts ok
    ;;
honest_mock)
    verifies 0 VKLAP_MOCK="$honest gpus=2"
    is_exact
    has out "device 1   Mock GPU 1"
    row auto short "ok|too noisy"
    row inside times "not offered"
    row inspect counts "not offered"
    exits 0 env VKLAP_MOCK="like=honeykrisp $honest gpus=2" "$vklap" doctor --verify --device 1
    has out "placement before_barrier"
    ! grep -q "^device 0" out || fail "another device was tried"
    verifies 0 VKLAP_MOCK="$honest families=ct/1/0"
    row auto times "not offered"
    ;;
lying_mock)
    verifies 1 VKLAP_MOCK="$honest period_error_percent=-90"
    row auto long FAILED
    verifies 1 VKLAP_MOCK="lacks=atomics top_waits=1" VKLAP_MOCK_LATER=late_stamps=stream
    row auto short FAILED
    verifies 1 VKLAP_MOCK_LATER=lose_after_launch=all
    row auto results FAILED
    row inside results ok
    row inside long "ok|too noisy"
    row inspect counts FAILED
    ;;
failures)
    verifies 1 VKLAP_MOCK_LATER=fail=device
    has out "gave VkResult -4"
    verifies 1 VKLAP_MOCK_LATER=no_such_word=1 ASAN_OPTIONS=handle_abort=0
    has out "Mock GPU 0"
    has out "FAILED       crashed"
    verifies 1 VK_DRIVER_FILES="$HOME/absent.json"
    has out "vkCreateInstance gave"
    exits 1 "$vklap" doctor --verify --device 5
    has out "there is no such device"
    exits 2 "$vklap" doctor --device 0
    exits 2 env TMPDIR="$HOME/absent" "$vklap" doctor --verify
    ! grep -q absent err || fail "the message has a path"
    exits 124 env VKLAP_MOCK_LATER=latency_ns=100000000000 timeout 2 "$vklap" doctor --verify
    is_private
    ;;
esac
