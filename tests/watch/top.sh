#!/bin/bash
# `vklap top` in a real terminal, from before a run begins until after it ends.
# shellcheck source=tests/watch/common.sh
source "$(dirname "$0")/common.sh"
needs tmux jq

terminal() {
    tmux -u -f /dev/null -S "$HOME/tmux" "$@"
}

finish() {
    terminal kill-server 2>/dev/null || true
}

shows() {
    terminal capture-pane -p >seen && grep -qE -- "$1" seen
}

last_line_is() {
    shows . && [ "$(wc -l <seen)" = "$1" ] && tail -n 1 seen | grep -qE "$2"
}

first_row_is() {
    shows . && grep -A 1 '^ *kernel ' seen | tail -n 1 | grep -qE "^ *$1 "
}

read_bytes() {
    awk '/^rchar/ { print $2 }' "/proc/$(cat top.pid)/io"
}

cat >watch.sh <<'END'
before=$(stty -g)
sh -c 'echo $$ >top.pid; exec vklap top run --interval 50ms'
echo "status $?, terminal $([ "$(stty -g)" = "$before" ] && echo restored)"
read -r _
END
terminal new-session -d -x 110 -y 30 'sh watch.sh'
eventually shows '^Waiting for a capture in run'

start_player run 400000
play 1000 9000 blur
eventually shows 'watch_player: running, score [0-9]+/100'
eventually shows '^ *blur .* 100.0% .* 9.00 ms +1,000 +9.00 µs +9.00 µs'
shows '^1\. .* \[gpu_starved\]' || fail "no finding: $(cat seen)"

play 500 5000 HOSTILE
eventually shows '^1,500 dispatches timed'
eventually shows '^ *="q" \\ </script> \\x1b\[31m.* \\xff end .* 2.50 ms +500 '
expect_harmless seen
terminal send-keys s
eventually shows 'sort \(total time\)'
eventually first_row_is blur

for number in $(seq 10 49); do
    play 2 "$((100 * number))" "kernel_$number"
done
eventually shows 'of 42\)'
terminal resize-window -x 50 -y 14
eventually last_line_is 14 '^q quit'
! shows p95 || fail "too many columns: $(cat seen)"
terminal send-keys End
eventually shows '^ *kernel_10 '
terminal resize-window -x 8 -y 3
eventually last_line_is 3 '^q quit'
terminal resize-window -x 120 -y 60
eventually last_line_is 60 '^q quit.*time\)$'
shows p95 || fail "too few columns: $(cat seen)"

for burst in $(seq 12); do
    play 20000 "$((1000 * burst))" blur
    eventually shows "^$((20 * burst + 1)),580 dispatches timed"
done
[ "$(vklap report run --format json | jq .dispatches.dropped)" -gt 0 ] || fail "the capture did not roll over"

# Until the program counts as idle, top has updated many times, and read no records again.
before=$(read_bytes)
eventually shows 'busy 0.0% now'
[ "$(($(read_bytes) - before))" -lt "$((10 * $(cat run/*.vklap | wc -c)))" ] || fail "top reads the run again and again"

stop_player
eventually shows 'watch_player: ended'
terminal send-keys q
eventually shows '^status 0, terminal restored'

# With no terminal it prints the table once.
exits 0 vklap top run
expect_text out '^ *blur '
expect_harmless out
exits 2 vklap top missing

# It does not outlive its terminal, even if it never gets the signal.
terminal new-window "trap '' HUP; vklap top run; touch gone"
eventually shows '^q quit'
terminal kill-window
eventually test -e gone
