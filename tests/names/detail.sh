#!/bin/sh
# Constants are spelt by their types, and --detail shows grids and bytes a call.
# shellcheck source=tests/names/common.sh
. "$(dirname "$0")/common.sh"

compiles a.spv 1
compiles new.spv 10
exits 0 "$vklap" run -o run -- "$program" a.spv,main,variants
shows 'variants [0=1.5],variants [0=1e-05]' run
shows 'variants [0=1e-05]' run -k 'variants [0=1e-05]'
exits 0 "$vklap" report run --detail 'variants [0=1.5]'
has out '0=1.5 1=-3'
has out '2x1x1: 4 calls'
has out '3x1x1: 2 calls'
has out 'at most 4.00 kB a call, 24.0 kB in all'
has out 'push @0=100.0|0.1 @4=-2 @8=3221225472'
exits 0 "$vklap" report run --group-by shape -v
has out 'variants [0=1.5] 2x1x1 @0=0.1'

exits 0 "$vklap" run -o only -k 'variants [0=1.5]' -- "$program" a.spv,main,variants
shows 'variants [0=1.5]' only
exits 0 "$vklap" run --replace 'variants [0=1e-05]=new.spv' -- "$program" a.spv,main,variants
is out '1 10 done'
exits 0 "$vklap" run --replace 'variants [0=0x3fc00000]=new.spv' -- "$program" a.spv,main,variants
is out '10 1 done'
