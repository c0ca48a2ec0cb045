#!/bin/bash
# `vklap diff` as a command: exit statuses, formats and operands.
# shellcheck source=tests/watch/common.sh
source "$(dirname "$0")/common.sh"
needs jq

record old '100 10000 blur' '100 5000 scale' '100 2000 HOSTILE' '10 1000 gone'
record same '100 10100 blur' '100 5000 scale' '100 2000 HOSTILE' '10 1000 gone'
record new '100 11000 blur' '300 5000 scale' '100 3000 HOSTILE' '10 1000 fresh'
record unrelated '100 10000 other'
mkdir empty

exits 0 vklap diff old same --fail-above 5
expect_text out 'blur +10.0 µs +10.1 µs +\+1.0% .* within noise'
exits 0 vklap diff old new
exits 0 vklap diff old new --fail-above 60 --gate kernels
exits 1 vklap diff old new --fail-above 60
exits 1 vklap diff old new --fail-above 5%
expect_text out '^2 regressions above 5.0%: .*blur \(\+10.0%\)'
expect_text out 'scale .* 100 to 300 +\+1.00 ms +within noise'
expect_text out 'fresh .* added'
expect_text out 'gone .* removed'
expect_harmless out
COLUMNS=60 exits 1 vklap diff old new --fail-above 5
[ "$(wc -L <out)" -le 60 ] || fail "wider than the terminal: $(cat out)"
exits 0 vklap diff old new --fail-above 5 --kernel 'sca*' --gate kernels

exits 1 vklap diff old same vs new new --fail-above 5 --format json
expect_harmless out
jq -e '.regressions == 2 and .old.runs == ["old", "same"] and .count_ns == 1000000 and
       (.rows[] | select(.name == "blur") | .regression and .new.call_ns == 11000 and .old.calls == 100)' out >/dev/null ||
    fail "wrong JSON: $(cat out)"

exits 1 vklap diff old new --fail-above 5 -o diff.md
expect_text err 'blur is 10.0% slower'
expect_text diff.md '^\| blur \| 10.0 µs \| 11.0 µs \| \+10.0% \|.* REGRESSION '
expect_harmless diff.md
! grep -qE '<|[^\][`]' diff.md || fail "markup got through: $(cat diff.md)"
[ "$(grep '^|' diff.md | sed 's/\\.//g' | tr -cd '|\n' | sort -u | wc -l)" = 1 ] || fail "a name split a cell"

echo '100 10000 blur' | watch_player elsewhere 0 'Another GPU' >/dev/null
exits 0 vklap diff old elsewhere
expect_text out '^Warning: The device differs.*Synthetic GPU'

exits 0 vklap diff old unrelated
exits 2 vklap diff old unrelated --fail-above 5
exits 0 vklap diff old unrelated --fail-above 5 --gate gpu,step

# With so few calls, one preemption could be behind the rise.
record few '2 100000 blur'
record more '3 100000 blur'
exits 3 vklap diff few more --fail-above 5
expect_text out '^Over the limit of 5.0%, but noise hides the answer: GPU time in a run \(\+50.0%\)'
exits 3 vklap diff few more --fail-above 5 -o diff.json
expect_text err 'GPU time in a run is over the limit, but noise'
jq -e '.outcome == "undecided" and .totals[0].undecided' diff.json >/dev/null || fail "wrong JSON: $(cat diff.json)"

for operands in 'old empty' 'empty old' 'old missing' old 'old same new' 'old same vs' 'old new --fail-above -1' \
    'old new --fail-above nan' 'old new -o /dev/full' 'old new --names missing'; do
    # shellcheck disable=SC2086 # split on purpose
    exits 2 vklap diff $operands
    expect_text err '^vklap: '
done

# What the size cap removed could hide a regression, though one that shows still fails.
for ((i = 0; i < 100; i++)); do echo '100 10000 blur'; done | watch_player capped 8000 >/dev/null
record faster '100 5000 blur'
exits 0 vklap diff old capped
exits 2 vklap diff old capped --fail-above 5
expect_text out '^A run is incomplete, so a regression above 5.0% could be hidden'
exits 2 vklap diff capped old --fail-above 5 -o diff.json
expect_text err 'the size cap removed'
jq -e '.incomplete and .regressions == 0' diff.json >/dev/null || fail "wrong JSON: $(cat diff.json)"
exits 1 vklap diff faster capped --fail-above 5
exits 0 vklap report capped --format csv --per dispatch
expect_text err 'the size cap removed'
