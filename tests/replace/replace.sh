#!/bin/sh
# --replace finds a kernel by each of its names, in each mode, and leaves the others alone.
# shellcheck source=tests/replace/common.sh
. "$(dirname "$0")/common.sh"

compiles ten "$wide" "$adds"
compiles 'a,b=c' "$wide" 'words[gl_GlobalInvocationID.x] += 1u;'

exits 0 "$vklap" run -o plain -- "$program" named
is out 'first=own second=own done'
exits 0 "$vklap" run -o named --replace first=ten.spv -- "$program" named
is out 'first=120 second=own done'
has err 'first was replaced: ten.spv ran in its place.'
reports "$vklap" '.kernels | length == 2' plain
hash=$(jq -r '.kernels[] | select(.name == "first") | .hash' out)
reports "$vklap" "(.kernels[] | select(.name == \"first\") | .hash == \"$hash\") and any(.notes[]; .key == \"replaced\")" named
exits 0 "$vklap" diff plain named --format json
jq -e '[.rows[] | [.name, .rebuilt, .new.replaced]] | sort == [["first", true, true], ["second", false, null]]' out \
    >/dev/null || fail "the diff does not know the replaced kernel"
[ -z "$(find named -name '*.spv')" ] || fail "a plain run holds shader code"
exits 2 "$vklap" spirv named first -o first.spv
has err "only \`vklap inspect -- COMMAND\` stores it"
[ ! -e first.spv ] || fail "a file was written all the same"

exits 0 "$vklap" run --mode isolate --replace first=ten.spv --replace 'second=a,b=c.spv' -- "$program" named
is out 'first=120 second=12 done'
exits 0 "$vklap" run --replace "$(echo "$hash" | cut -c 1-8 | tr a-f A-F)=ten.spv" -- "$program" named
is out 'first=120 second=own done'

# With no debug names, the symbol names both variants, and the constants one.
exits 0 "$vklap" run --replace work=ten.spv -- "$program" unnamed
is out 'first=120 second=120 done'
exits 0 "$vklap" run --replace 'work [1=2]=ten.spv' -- "$program" unnamed
is out 'first=own second=120 done'
echo 'work = stir' >names
exits 0 env VKLAP_NAMES=names "$vklap" run --replace 'stir [1=1]=ten.spv' -- "$program" unnamed
is out 'first=120 second=own done'

# A name that a kernel no longer has when it runs is not its name.
for name in work early; do
    exits 2 "$vklap" run --replace "$name=ten.spv" -- "$program" renamed
    is out 'first=own second=own done'
    has err "nothing was replaced for '$name'"
done

compiles narrow 'layout(local_size_x = 32) in;' "$adds"
exits 0 "$vklap" run --replace first=narrow.spv -- "$program" named
exits 0 env COLUMNS=1000 "$vklap" report --format json
has out 'Its workgroup is 32x1x1, and not 64x1x1'

# The layer alone, from a file.
printf 'vklap_profiler.replace = second = ten.spv, third=ten.spv\r\n' >vk_layer_settings.txt
exits 0 env VKLAP_ENABLE=1 XDG_DATA_DIRS="$(dirname "$vklap")/../share" "$program" named
is out 'first=own second=120 done'
has err "nothing was replaced for 'third'"
rm vk_layer_settings.txt

use_newer_stack
for how in named objects; do
    for mode in auto inside; do
        exits 0 "$vklap" run --mode $mode --replace second=ten.spv -- "$program" $how
        is out 'first=own second=120 done'
    done
    reports "$vklap" 'all(.kernels[]; .running_count > 0) and
        ([.kernels[] | [.name, .inspection.stored_bytes]] | sort == [["first", null], ["second", 1024]])'
done
