#!/bin/sh
# A name that kernels share gives way, and the name that is shown works in -k, in --replace and in a diff.
# shellcheck source=tests/names/common.sh
. "$(dirname "$0")/common.sh"

# works NAMES FIRST SECOND: the two kernels get these names. The first is made before any other can share its name, and
# new.spv is an edited copy of it.
works() {
    rm -rf all only counted replaced
    exits 0 "$vklap" run -o all -- "$program" "$2" "$3"
    shows "$1" all
    shown=$(jq -r '.kernels[].name | select(startswith("blur"))' out)
    shows "${1%,*}" all -k "$shown"
    exits 0 "$vklap" run -o only -k "$shown" -- "$program" "$2" "$3"
    shows "${1%,*}" only
    exits 0 "$vklap" inspect -o counted -k "$shown" -- "$program" "$2" "$3"
    reports "$vklap" '.kernels | length == 1 and .[0].inspection != null' counted
    exits 0 "$vklap" run -o replaced --replace "$shown=new.spv" -- "$program" "$2" "$3"
    is out '10 2 done'
}

# three ENTRY_POINT FUNCTION FILE FUNCTION FILE
three() {
    compiles a.spv 1 "$1" "$2" "$3"
    compiles new.spv 10 "$1" "$2" "$3"
    compiles b.spv 2 "$1" "$4" "$5"
}

three dawn_entry_point blur main.comp sharpen main.comp
works blur,sharpen a.spv,dawn_entry_point b.spv,dawn_entry_point
three CSMain CSMain blur.comp CSMain sharpen.comp
works blur,sharpen a.spv,CSMain b.spv,CSMain
three main blur filters.comp sharpen filters.comp
works blur,sharpen a.spv,main b.spv,main
three filter filter blur.comp filter sharpen.comp
works blur,sharpen a.spv,filter b.spv,filter

# Alone, a kernel keeps the name that it would have had to share. Edited, it still finds its partner.
exits 0 "$vklap" run -o alone -- "$program" new.spv,filter
shows filter alone
exits 0 "$vklap" diff -v alone all
has out ' 1 added, 0 removed'
grep -q 'blur.*rebuilt' out || fail "blur has no partner"

three computeMain computeMain main.comp computeMain main.comp
works 'blur @,sharpen @' a.spv,computeMain,,blur b.spv,computeMain,,sharpen
exits 0 "$vklap" report all
hinted=$(sed -n "s/.*vklap inspect -k '\(.*\)' --.*/\1/p" out)
reports "$vklap" '.kernels | length > 0' all -k "${hinted:?}"

compiles a.spv 1 blur
compiles new.spv 10 blur
compiles b.spv 2 sharpen
works blur,sharpen 'a.spv,blur,my pipeline' 'b.spv,sharpen,my pipeline'

# A file that is named after one of its kernels does not lend that name to the others.
compiles a.spv 1 clear clear blur.comp
compiles b.spv 2 blur blur blur.comp
compiles new.spv 10 blur blur blur.comp
exits 0 "$vklap" run -o lent --replace blur=new.spv -- "$program" a.spv,clear b.spv,blur
is out '1 10 done'
shows blur lent -k blur
