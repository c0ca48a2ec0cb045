#!/bin/sh
# endless.sh VKLAP PROGRAM: a program that never ends is counted again later, and its counts outlast its being killed.
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/cli/common.sh
. "$here/../cli/common.sh"
vklap=$1 program=$2
needs jq glslangValidator

exits 0 glslangValidator -V -o saxpy "$here/saxpy.comp"
# shellcheck disable=SC2016 # the inner shell expands these
"$vklap" inspect -o run --size-cap 20kB -- sh -c 'echo $$ >id; mv id pid; exec "$0" 0 saxpy' "$program" 2>log &
launcher=$!
await pid
trap 'kill -KILL "$(cat pid 2>/dev/null)" 2>/dev/null || true; rm -rf "$private"' EXIT

counted='.kernels[0].inspection | .counted_calls >= 3 and .flops == 2048'
for _ in $(seq 300); do
    if [ ! -e "$(echo run/*.0.vklap)" ] && "$vklap" report run --format json 2>/dev/null | jq "$counted" | grep -q true; then
        break
    fi
    sleep 0.2
done
kill -KILL "$(cat pid)"
exits 137 wait "$launcher"
rm pid
[ ! -e "$(echo run/*.0.vklap)" ] || fail "the size cap removed nothing"
reports "$vklap" "$counted" run
reports "$vklap" '.kernels[0] | .count > .inspection.counted_calls' run
