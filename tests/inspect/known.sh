#!/bin/sh
# known.sh VKLAP PROGRAM: `vklap inspect` gives known answers, from GLSL and HLSL, optimised or not.
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/cli/common.sh
. "$here/../cli/common.sh"
vklap=$1 program=$2
needs jq glslangValidator

exits 0 glslangValidator -V -g -o glsl "$here/saxpy.comp"
exits 0 glslangValidator -V -Os -o glsl_optimised "$here/saxpy.comp"
exits 0 glslangValidator -V -D -S comp -e main -Od -o hlsl "$here/saxpy.hlsl"
exits 0 glslangValidator -V -D -S comp -e main -Os -o hlsl_optimised "$here/saxpy.hlsl"
set -- "$program" 10 glsl glsl_optimised hlsl hlsl_optimised

exits 0 "$vklap" run -o plain -- "$@"
checksum=$(cat out)
[ -z "$(find plain -name '*.spv')" ] || fail "a plain run stored code"

exits 0 "$vklap" inspect -o all -- "$@"
is out "$checksum"
has err "stores the program's shader code"
reports "$vklap" '.kernels | length == 4 and all(.count == 9 and
    (.inspection | [.flops, .loaded_bytes, .stored_bytes, .atomics] == [2048, 8192, 4096, 256]))' all
reports "$vklap" '.kernels[] | select(.name == "glsl").inspection.lines | any(.line == 11 and .stored_bytes == 4096)' all
[ "$(cat all/*.spv | wc -c)" -eq "$(cat glsl* hlsl* | wc -c)" ] || fail "the run lacks code"

exits 0 "$vklap" inspect -o one -k glsl -- "$@"
is out "$checksum"
reports "$vklap" '[.kernels[] | [.name, .inspection.flops]] == [["glsl", 2048]]' one
cmp one/*.spv glsl || fail "the run has other code than the one kernel's"

# A filter that finds nothing gets the kernels that ran, from the layer as from a report.
exits 0 "$vklap" inspect -o none -k typo -- "$@"
has err "These kernels did run"
listed='[.notes[] | select(.key == "filtered_kernels").text | sub(".*: "; "")]'
reports "$vklap" "$listed"' == ["glsl, glsl_optimised, hlsl, hlsl_optimised."]' none
reports "$vklap" "$listed"' == ["glsl, glsl_optimised, hlsl, hlsl_optimised."]' all -k typo
reports "$vklap" "$listed == []" one

# A kernel's only call is counted and not timed, which leaves a diff its counts.
exits 0 "$vklap" inspect -o once -- "$program" 1 glsl
exits 0 "$vklap" diff once one --format json -o diff.json
exits 0 jq -e '.rows | map([.verdict, .old.total_ns, .old.figures.flops, .new.figures.flops]) ==
    [["no_time", null, 2048, 2048]] and .[0].new.total_ns > 0' diff.json
exits 0 "$vklap" diff once once
has out "1 with no time"
exits 2 "$vklap" diff once once --fail-above 5

exits 2 "$vklap" inspect
has err "vklap inspect -- COMMAND"
exits 0 "$vklap" inspect --help
has out "stores the SPIR-V"
