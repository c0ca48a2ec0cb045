#!/bin/sh
# `vklap doctor` on a healthy machine, and with one thing wrong at a time.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"
vklap=$1 mock=$3
data=$(realpath "$(dirname "$vklap")/../share")
mkdir scratch
export TMPDIR="$HOME/scratch" XDG_DATA_DIRS=/nonexistent

exits 0 "$vklap" doctor
is err ""
has out "loader 1."
has out "\`vklap run\` loads $(dirname "$data")/lib"
has out "VKLAP_ENABLE=1 loads no layer"
has out "put $data in XDG_DATA_DIRS"
has out "Device llvmpipe"
has out "queue family 0: 64-bit timestamps; the self-check"
has out "so end stamps are used"
has out "All is well"
[ -z "$(ls scratch)" ] || fail "a trial capture was left behind"
[ ! -e .local/state ] || fail "a run was made"

exits 0 env XDG_DATA_DIRS="$data" "$vklap" doctor
has out "VKLAP_ENABLE=1 loads it too"

printf 'vklap_profiler.placement = end\nvklap_profiler.mode = \033[31m\n' >mine.txt
touch vk_layer_settings.txt
exits 1 env VK_LAYER_SETTINGS_PATH=mine.txt VK_VKLAP_PROFILER_DELAY=2s "$vklap" doctor
is err ""
has out "placement     = end      (mine.txt:1)"
has out "delay         = 2s       (VK_VKLAP_PROFILER_DELAY)"
has out "PROBLEM  mine.txt:2: bad value '\\x1"
has out "$HOME/vk_layer_settings.txt is not read"
has out "1 problem found"
! grep -q "did not run" out || fail "placement=end kept the self-check from running"

# sick VARIABLE TEXT
sick() {
    exits 1 env "$1" "$vklap" doctor
    has out "PROBLEM  $2"
}
sick VKLAP_DISABLE=1 "VKLAP_DISABLE=1 keeps the layer off"
sick VKLAP_ENABLE=true "VKLAP_ENABLE=true does nothing"
sick VK_LAYER_SETTINGS_PATH=absent "VK_LAYER_SETTINGS_PATH names absent"
sick VK_VKLAP_PROFILER_OUTPUT_DIR=mine.txt/run "cannot write to $HOME/mine.txt/run"
sick VK_DRIVER_FILES=absent.json "no driver offers a device"
mkdir broken
touch broken/libvulkan.so.1
sick LD_LIBRARY_PATH="$HOME/broken" "no loader"
# A library that is no loader lacks every function.
ln -sf "$mock" broken/libvulkan.so.1
ASAN_OPTIONS=handle_segv=0 sick LD_LIBRARY_PATH="$HOME/broken" "trying Vulkan crashed"

VK_DRIVER_FILES=$(dirname "$mock")/mock_icd.json
exits 0 env VKLAP_MOCK="gpus=2 families=gct/1/64,ct/1/36,ct/1/0" "$vklap" doctor
[ "$(grep -c '^Device ' out)" -eq 2 ] || fail "a device is missing"
has out "queue family 1: 36-bit timestamps; the self-check"
has out "queue family 2: no timestamps"
has out "It has the features for \`--mode inside\`"
exits 0 env VKLAP_MOCK=lacks=clock "$vklap" doctor
has out "falls back to stamps: the device lacks a feature"
export VK_VKLAP_PROFILER_MODE=inside
exits 0 "$vklap" doctor
has out "\`--mode inside\` works"
sick VKLAP_MOCK="driver_version=77 clock_skew_ns=100000" "\`--mode inside\` falls back to stamps: the kernels' clock differs"
unset VK_VKLAP_PROFILER_MODE
sick VKLAP_MOCK=families=ct/1/0 "no compute queue has timestamps"
