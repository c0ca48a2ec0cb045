#!/bin/bash
# The gate of `vklap diff`, on whole programs. The mock's GPU times are exact, but a busy host stretches elapsed time,
# so that is held only where a change dwarfs the host's delays. test_gate.c has the rest.
# shellcheck source=tests/watch/common.sh
source "$(dirname "$0")/common.sh"
needs jq
export VK_ICD_FILENAMES=$build/tests/lib/mock_icd.json COLUMNS=200
export VK_DRIVER_FILES=$VK_ICD_FILENAMES

# profile NAME STEPS [CHANGE]
profile() {
    exits 0 vklap run -o "$1" -- watch_workload "$2" 100 "${@:3}"
}

# gate STATUS OLD NEW OPTION...
gate() {
    exits "$1" vklap diff "${@:2}" --fail-above 5
}

expect_json() {
    jq -e "$1" out >/dev/null || fail "not $1: $(cat out)"
}

profile old 24
gate 0 old old
expect_text out '^  Steps: [0-9]+ of 11 dispatches to [0-9]+ of 11 dispatches'
profile longer 60
gate 0 old longer --gate kernels,gpu
expect_text out '^  GPU time a step: .*\(\+0.0%'
expect_text out '^  Elapsed time a step: .*not held to the limit'

profile calls 24 calls
gate 1 old calls --format json
expect_json '.outcome == "regression" and .regressions == 0 and .gates == ["kernels", "gpu", "step"] and
    (.totals[0] | .gate == "gpu" and .per == "step" and .regression and (.change_percent | round) == 200)'
gate 0 old calls --gate kernels
gate 1 old calls --gate ' GPU, Step' -o diff.md
expect_text err 'regression: GPU time a step is (199|200)\..% longer'
expect_text diff.md '^- GPU time a step: .*REGRESSION'
gate 1 old calls --kernel large
gate 0 calls old --gate kernels,gpu

profile replaced 24 replaced
gate 1 old replaced --gate kernels,gpu
expect_text out '^A regression above 5.0%: GPU time a step'
expect_text out 'successor .* added'
gate 0 old replaced --gate kernels

profile wide 24 wide
profile wider 24 wider
gate 0 wide wider --gate kernels
expect_text out 'large .* more work'
gate 1 wide wider --gate gpu --format json
expect_json '.speed_ns == 0 and .work_ns > 0'

# The steps of these are long, so that the stalls outlast any delay.
exits 0 vklap run -o steady -- watch_workload 8 2000
exits 0 vklap run -o stalls -- watch_workload 8 2000 stalls
gate 1 steady stalls --format json
expect_json '(.totals | map(.regression)) == [false, true] and .new.score < .old.score and
    (.findings[0] | .kind == "gpu_starved" and .new_points > 50)'
gate 1 steady stalls
expect_text out '^A regression above 5.0%: elapsed time a step'
expect_text out '^  Score: [0-9]+ to [0-9]+\.$'
expect_text out 'inding.* gpu_starved'
gate 0 steady stalls --gate kernels,gpu
gate 0 steady stalls --kernel large
gate 0 steady stalls --label '*'
gate 1 steady stalls --label '*' --gate step

# Counted calls have no time, and what counting takes is not the program's. The stamps that part them from the
# other calls stay in a reused command buffer, and cost 2% here.
exits 0 vklap run --mode inside -o inside -- watch_workload 24 100
exits 0 vklap inspect -o inspected -- watch_workload 24 100
gate 0 inspected inside --gate gpu --format json
expect_json '.totals[0] | .per == "step" and (.change_percent | fabs) < 3'

for options in '--gate gpu' '--fail-above 5 --gate steps' '--fail-above 5 --gate ,' '--fail-above 5 --gate='; do
    # shellcheck disable=SC2086 # split on purpose
    exits 2 vklap diff old old $options
    expect_text err '^vklap: .*--gate'
done
