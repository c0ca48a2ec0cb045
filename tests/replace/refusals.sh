#!/bin/sh
# A file that does not fit is refused with the reason, and the program computes what it always does.
# shellcheck source=tests/replace/common.sh
. "$(dirname "$0")/common.sh"

# never_starts FILE REASON
never_starts() {
    exits 2 "$vklap" run --replace "first=$1" -- "$program" named
    is out ''
    has err "$2"
}

compiles ten "$wide" "$adds"
never_starts absent.spv 'it does not exist'
never_starts ten.comp 'it is text, and not binary SPIR-V'
never_starts "$program" 'it is not SPIR-V'
never_starts . 'it is not a regular file'
: >empty.spv
never_starts empty.spv 'it is empty'
head -c 400 ten.spv >cut.spv
never_starts cut.spv 'cut short'
truncate -s 65M large.spv
never_starts large.spv 'larger than the 64 MiB'
{ head -c 20 ten.spv && tail -c +29 ten.spv; } >invalid.spv # it lacks its capability
never_starts invalid.spv 'it is not valid SPIR-V for Vulkan: '
for value in first =ten.spv first= ''; do
    exits 2 "$vklap" run --replace "$value" -- true
    has err 'expected KERNEL=FILE'
done
exits 2 "$vklap" run --replace first=ten.spv --replace first=ten.spv -- true
has err 'each for another kernel'

says_once() {
    [ "$(grep -cF -e "$1" err)" -eq 1 ] || fail "err does not say just once: $1"
}

# misfits REASON DECLARATIONS BODY [FLAG]...
misfits() {
    reason=$1
    shift
    compiles misfit "$@"
    exits 2 "$vklap" run --quiet --replace first=misfit.spv -- "$program" named
    is out 'first=own second=own done'
    says_once "$reason"
}

misfits "no compute entry point named 'main'" "$wide" "$adds" -e other --source-entrypoint main
reports "$vklap" 'any(.notes[]; .key == "not_replaced" and .is_warning)'
# Both variants are refused. The summary says so, or else the layer does.
exits 2 env COLUMNS=1000 "$vklap" run --replace work=misfit.spv -- "$program" unnamed
says_once 'was refused'
exits 0 env VKLAP_ENABLE=1 VK_VKLAP_PROFILER_REPLACE=work=misfit.spv XDG_DATA_DIRS="$(dirname "$vklap")/../share" \
    "$program" unnamed
says_once 'was refused'
misfits 'set 0, binding 1, which the kernel does not' "$wide layout(binding = 1) buffer B { uint b; };" 'b = 1u;'
misfits 'a uniform buffer at set 0, binding 0, where the kernel has a storage buffer' \
    "$wide layout(binding = 0) uniform U { uint u; };" 'words[0] = u;'
misfits 'array of descriptors' "$wide layout(binding = 0) buffer B { uint b; } two[2];" 'two[1].b = 1u;'
misfits "12 bytes of push constants, and the program's layout has 8" \
    "$wide layout(push_constant) uniform P { uint a, b[2]; };" 'words[0] = b[1];'
misfits 'constant 1 has 8 bytes, and the program gives 4' \
    "$wide layout(constant_id = 1) const double d = 1;" 'words[0] = uint(d);'
misfits 'the capability Float64' "$wide" 'words[0] = uint(double(words[1]) * 0.3);'
misfits "it is SPIR-V 1.6, and the program's version of Vulkan takes up to 1.5" "$wide" "$adds" --target-env vulkan1.3
misfits '256000 bytes of shared memory' \
    "$wide layout(constant_id = 0) const uint n = 1; shared uint s[n * 1000];" 's[words[0]] = 1u; words[1] = s[2];'
misfits 'workgroup of 1024x1024x1 is larger' 'layout(local_size_x = 1024, local_size_y = 1024) in;' "$adds"

# What is declared and never used asks nothing of the program, and every device has these subgroup operations.
compiles idle "#extension GL_KHR_shader_subgroup_basic : require\n$wide layout(binding = 5) buffer B { uint b; };" \
    "subgroupBarrier(); if (gl_SubgroupSize > 0u) $adds" --target-env vulkan1.2
exits 0 "$vklap" run --replace first=idle.spv -- "$program" named
is out 'first=120 second=own done'

# The program's own failure comes first.
exits 7 "$vklap" run --replace first=ten.spv -- sh -c 'exit 7'
has err "nothing was replaced for 'first'"
