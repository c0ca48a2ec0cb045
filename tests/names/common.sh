# shellcheck shell=sh disable=SC2034
# Takes the two arguments of this folder's scripts.
here=$(dirname "$(realpath "$0")")
vklap=$1 program=$2
# shellcheck source=tests/cli/common.sh
. "$here/../cli/common.sh"
needs jq glslangValidator spirv-as spirv-dis
export VK_VKLAP_PROFILER_ROOFS=off # they take a second or two

# compiles FILE RESULT [ENTRY_POINT [FUNCTION [SOURCE_FILE]]]: a kernel that writes RESULT.
compiles() {
    cat >"${5:-main.comp}" <<END
#version 450
layout(constant_id = 0) const float gain = 1;
layout(constant_id = 1) const int shift = 0;
layout(push_constant) uniform Push { float scale; int offset; uint mask; };
layout(binding = 0) buffer Data { uint words[]; };
void main() {
    if (gl_WorkGroupID.x == 0) {
        words[0] = $2;
        words[1] = uint(gain * scale) + uint(shift + offset) + mask;
    }
}
END
    exits 0 glslangValidator -V -g "${5:-main.comp}" -o compiled.bin
    spirv-dis compiled.bin | sed -e "/OpEntryPoint/s/\"main\"/\"${3:-main}\"/" \
        -e "/OpName/s/\"main\"/\"${4:-${3:-main}}\"/" | spirv-as --target-env vulkan1.0 -o "$1" -
}

# shows NAMES [REPORT ARGUMENT]...: the report's kernels are these, in order of name and without their hashes.
shows() {
    wanted=$1
    shift
    reports "$vklap" "[.kernels[].name | sub(\"@.*\"; \"@\") | sub(\"kernel_.*\"; \"?\")] | sort | join(\",\") == \"$wanted\"" "$@"
}

# pairs NAMES DIFF ARGUMENT...: the diff has these rows, and none of them was added or removed.
pairs() {
    wanted=$1
    shift
    exits 0 "$vklap" diff -v "$@"
    has out ' 0 added, 0 removed'
    for name in $wanted; do has out "$name"; done
}
