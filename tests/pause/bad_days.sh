#!/bin/bash
# A paused service that runs long, is killed, loses its switch, or meets another user.
# shellcheck source=tests/pause/common.sh
source "$(dirname "$0")/common.sh"

capture_bytes() {
    cat "$1"/*.vklap | wc -c
}

echo "A pause is a trickle, and a killed program's last work is paused too"
launch a enabled VK_VKLAP_PROFILER_OUTPUT_DIR=killed
tell a work 2
exits 0 vklap stop killed
tell a work 1
eventually holds killed '.dispatches.excluded == 3'
before=$(capture_bytes killed) began=$SECONDS
tell a flood 1000
[ "$(($(capture_bytes killed) - before))" -lt "$((300 * (SECONDS - began + 1)))" ] || fail "the capture grew"
kill -KILL "$job"
wait "$job" || true
counts 6 "$((3 + 3 * answer))" killed
reports vklap '(.paused | not) and .stretches[0].end_ns != null' killed
exits 2 vklap start killed
has err "the run has ended"

echo "Roll-over"
launch b vklap run --paused --size-cap 8kB -o capped --
tell b turns 400
# Those may be written at once, and so all be over the cap together.
eventually holds capped '.dispatches | .timed + .dropped == 1200'
tell b turns 2
tell b work 5
end b
reports vklap '.dispatches | .timed + .dropped == 1206 and .timed >= 3 and .dropped > 0 and .excluded == 15' capped
reports vklap '.stretch_count < 400 and .dispatches.timed == ([.stretches[].dispatches] | add) and
    all(.stretches[1:][]; .dispatches == 3)' capped

echo "The switch is deleted, cut short or overwritten"
switch=damaged/vklap.switch
launch c vklap run --paused -o damaged --
steps=0
# A step, and the wait until the collector has seen it.
settle() {
    tell c work 1
    steps=$((steps + 1))
    eventually holds damaged ".dispatches | .timed + .excluded == 3 * $steps"
}
is_mended() {
    settle && grep -qs VKSWTCH1 "$switch"
}
for damage in "rm -f $switch" "truncate -s 0 $switch" "cp c.log $switch"; do
    for verb in start stop; do
        settle
        chmod u+w "$switch"
        $damage
        eventually is_mended
        exits 0 vklap "$verb" damaged
        has out "is now"
    done
done
exits 0 vklap start damaged
tell c work 2
end c
reports vklap ".dispatches | .timed + .excluded == 3 * $steps + 6" damaged
reports vklap '.stretch_count == 4 and all(.stretches[]; .dispatches >= 3) and .stretches[3].dispatches == 6' damaged

echo "An idle program's switch is cut short"
launch d vklap run --paused -o idle --
tell d work 1
eventually holds idle '.dispatches.excluded == 3'
chmod u+w idle/vklap.switch && : >idle/vklap.switch
exits 0 vklap start idle
tell d work 2
end d
counts 6 3 idle

[ "$(id -u)" = 0 ] || { echo "The rest needs root, who alone can become another user" && exit 0; }

echo "Another user"
launch e vklap run --paused -o mine --
cp "$build/bin/vklap" copy
chmod a+rx "$HOME" copy
for mode in 700 777; do
    chmod "$mode" mine
    exits 2 setpriv --reuid=65534 --regid=65534 --clear-groups ./copy start mine
    has err "only the run's owner can"
done
tell e work 1
end e
counts 0 3 mine
