#!/bin/sh
# Counts stand beside the right line, whichever way a module carries its source, and no file that it names is read.
# shellcheck source=tests/replace/common.sh
. "$(dirname "$0")/common.sh"

echo 'void add(uint i) {
    words[i] += 10u; // included
}' >add.glsl
cat >k.comp <<'END'
#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint words[]; };
#include "add.glsl"
void main() {
    add(gl_GlobalInvocationID.x);
#line 70 "elsewhere.glsl"
    words[gl_GlobalInvocationID.x] ^= 1u; // renumbered
}
END

# shows RUN: both lines have their bytes beside them.
shows() {
    exits 0 "$vklap" inspect -o "$1" --replace first=k.spv -- "$program" named
    exits 0 "$vklap" report "$1" --detail first
    grep -q '1.02 kB  *1.02 kB .* 2  .*// included' out || fail "$1 lacks the included line"
    grep -q '1.02 kB  *1.02 kB .* 70  .*// renumbered' out || fail "$1 lacks the renumbered line"
}

exits 0 glslangValidator -V -g k.comp -o k.spv
shows lines
exits 0 "$vklap" spirv lines first --file ./add.glsl
has out '// included'
exits 0 "$vk14/../glslang16/bin/glslang" -V -gVS k.comp -o k.spv
shows debug_info

# The same lines, with no text.
exits 0 spirv-dis --raw-id lines/"$(cd lines && grep -l renumbered -- *.spv)" -o k.spvasm
sed -i '/OpSource GLSL/,/^"$/d' k.spvasm
exits 0 spirv-as --target-env vulkan1.0 k.spvasm -o k.spv
exits 0 "$vklap" inspect -o textless --replace first=k.spv -- "$program" named
exits 0 "$vklap" report textless --detail first
has out 'By source line'
has out 'OpStore'
! grep -q '// included' out || fail "a file that the run names was read"
