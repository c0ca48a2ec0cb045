#!/bin/sh
# Runs the commands of the tutorial's "Tune a kernel" as they stand there, and checks what it says of the counts.
# shellcheck source=tests/replace/common.sh
. "$(dirname "$0")/common.sh"

ln -s "$here/../../docs" docs
ln -s "$(dirname "$vklap")/.." build
unset VK_VKLAP_PROFILER_ROOFS
PATH=$(dirname "$vklap"):$PATH
# shellcheck disable=SC2016
sed -n '/^## Tune a kernel/,/^## Your/p' docs/tutorial.md | sed -n '/^```sh/,/^```$/p' | grep -v '^```' >commands
exits 0 sh -e commands
[ "$(grep -c 'the host agrees' out)" -eq 3 ] || fail "the program did not run three times"
grep -q '[0-9]/[0-9].* 14 .*result\[x \* side + y\] = value;' out || fail "the store has no counts beside it"
has out '^ scattered_access'
has err 'at transpose_tiled.comp:16'
has err '[bank_conflicts]'
has out 'sectors a request'
has out 'bank turns a request'
cmp transpose.comp docs/demo/transpose.comp
[ -z "$(find padded -name '*.spv')" ] || fail "a plain run holds shader code"

# changes OLD NEW FILTER: the jq filter must hold for the kernel's row.
changes() {
    exits 0 vklap diff "$1" "$2" --format json
    jq -e ".rows[] | select(.name == \"transpose\") | .new.replaced and .change_percent != null and $3" out >/dev/null ||
        fail "the diff does not satisfy $3"
}
changes naive tiled '.old.figures.access_efficiency < 0.3 and .new.figures.access_efficiency == 1 and
    .old.figures.loaded_bytes == 512 * 512 * 4 and (.changed_figures | index("sectors_per_request")) and
    (.changed_figures | index("loaded_bytes") | not)'
changes tiled padded '.old.figures.bank_turns_per_request > 2 and .new.figures.bank_turns_per_request == 1 and
    .new.figures.efficiency > 0'
exits 0 vklap diff tiled padded --format markdown
has out '| bank turns a request |'
exits 0 vklap spirv tiled transpose -o ran.spv
cmp ran.spv tiled.spv
