#!/bin/bash
# `vklap run --paused`, `vklap start` and `vklap stop`, as a user types them.
# shellcheck source=tests/pause/common.sh
source "$(dirname "$0")/common.sh"

echo "Two stretches"
exits 2 vklap start
has err "no program is running"
launch a vklap run --paused -o two --
says a.log "vklap start $HOME/two"
tell a work 5
exits 0 vklap top two
has out "pause_service: paused"
says out "has not been started. Type \`vklap start two\`"
exits 0 vklap report two --format prometheus
has out 'vklap_paused{run="two"} 1'
exits 0 vklap list
expect_text out ' paused .*two'
sleep 0.3 # the collector falls asleep
exits 0 vklap start
is out "$HOME/two is now recording."
exits 0 vklap start two
is out "two is already recording."
tell a work 10
eventually holds two '.dispatches.timed == 30 and .stretches[0].end_ns == null and (.paused | not)'
sleep 0.3
exits 0 vklap stop two
reports vklap '.paused and .stretches[0].end_ns > .stretches[0].start_ns' two
exits 0 vklap stop two
has out "already paused"
tell a work 7
sleep 0.5
exits 0 vklap start two
tell a work 20
exits 0 vklap stop two
tell a work 1
end a
says a.log "Recorded in 2 stretches"
counts 90 39 two
reports vklap '[.stretches[].dispatches] == [30, 60] and all(.stretches[]; .score != null) and (.paused | not) and
    .paused_ns > 8e8 and .window_ns == ([.stretches[].window_ns] | add) and .submission_count == 30 and
    .tasks[0].count == 30 and all(.stretches[]; .window_ns < .end_ns - .start_ns)' two
/usr/bin/python3 -c 'import json, jsonschema, sys; jsonschema.validate(json.load(open("out")), json.load(sys.stdin))' \
    <"$(dirname "$0")/../../docs/report.schema.json"
mkdir copied && cp two/*.vklap copied
reports vklap '[.stretches[] | select(.end_ns).dispatches] == [30, 60]' copied

echo "What cannot be started"
exits 2 vklap start two
has err "the run has ended"
exits 2 vklap stop missing
has err "No such file"
[ ! -e missing ] || fail "stop made a folder"
exits 2 vklap start a.log
has err "not a file"
exits 2 vklap start two copied

exits 0 vklap clean two
[ ! -e two ] || fail "clean left $(ls two)"

echo "Never started"
launch b vklap run --paused -o never --
tell b work 4
end b
says b.log "was never started. Next time, type \`vklap start\`"
reports vklap '.empty == "paused" and .dispatches.excluded == 12 and .stretches == []' never

echo "Recorded once"
launch c vklap run --paused -o once --
tell c record
tell c again 2
exits 0 vklap start
tell c again 5
eventually holds once '.empty == "recorded_paused"'
exits 0 vklap top once
says out "run it without --paused, and type \`vklap stop\`"
tell c work 1
end c
counts 3 21 once
says c.log "Warning: 15 dispatches ran after \`vklap start\` in command buffers that were recorded while paused"
launch d vklap run -o remedy --
tell d record
exits 0 vklap stop
tell d again 4
exits 0 vklap start
tell d again 6
end d
counts 18 12 remedy
[ ! -e remedy/vklap.switch ] || fail "the switch was left"

echo "Several processes: one that starts later, and a forked one"
prepare late forked
mkfifo go
# shellcheck disable=SC2016
launch e vklap run --paused -o several -- sh -c '(read -r _ <go; exec pause_service late) & "$0" "$@" && wait $!'
exits 0 vklap start
tell e work 1
echo >go
tell late work 2
exits 0 vklap stop
tell e fork forked
for name in e late forked; do tell "$name" work 1; done
exits 0 vklap start
for name in e late forked; do tell "$name" work 10; done
tell late exit
tell forked exit
end e
counts 99 9 several
reports vklap '[.stretches[].dispatches] == [9, 90] and (.processes | length) == 3' several

for flag in --mode=inside --mode=isolate --sample=3 --inspect; do
    echo "With $flag"
    name=${flag#*=}
    name=with${name#--}
    launch "$name" vklap run --paused --roofs off "$flag" -o "$name" --
    for verb in start stop start; do
        tell "$name" work 4
        exits 0 vklap "$verb"
    done
    tell "$name" work 4
    end "$name"
    reports vklap '.miss_reasons.paused == 24 and .dispatches.timed + .dispatches.excluded == 48 and .stretch_count == 2' "$name"
done

echo "With --replace, which holds in a pause too"
exits 0 vklap spirv withinspect withinspect -o same.spv
rm withinspect.in withinspect.out
launch withinspect vklap run --paused --replace withinspect=same.spv -o replaced --
tell withinspect work 2
tell withinspect exit
exits 2 wait "$job"
says withinspect.log "cannot tell whether 'withinspect' was replaced"
counts 0 6 replaced

echo "Started before the program has begun"
prepare f
for folder in early ""; do
    (sleep 0.1 && exec vklap run --paused ${folder:+-o "$folder"} -- sh -c 'read -r _ <go; exec pause_service f') 2>f.log &
    exits 0 vklap start ${folder:+"$folder"}
    echo >go
    tell f work 2
    end f $!
    counts 6 0 ${folder:+"$folder"}
done

echo "VKLAP_ENABLE, with two runs at once"
launch g enabled VK_VKLAP_PROFILER_PAUSED=1
paused_job=$job
exits 0 vklap start
folder=$(sed 's/ is now recording.//' out)
tell g work 2
launch h enabled
tell h work 3
exits 2 vklap stop
has err "2 runs are running"
has err "vklap stop $folder"
end g "$paused_job"
counts 6 0 "$folder"
exits 0 vklap stop
tell h work 1
end h
counts 9 3

echo "Two runs in folders of their own"
launch left vklap run -o left --
left_job=$job
launch right vklap run -o right --
exits 2 vklap stop
has err "vklap stop $HOME/left"
end right
exits 0 vklap stop
is out "$HOME/left is now paused."
end left "$left_job"

echo "One folder, one life after another"
launch i enabled VK_VKLAP_PROFILER_OUTPUT_DIR=lives
tell i work 1
VK_VKLAP_PROFILER_OUTPUT_DIR=lives exits 0 vklap stop
tell i work 1
end i
launch j enabled VK_VKLAP_PROFILER_OUTPUT_DIR=lives
tell j work 2
end j
reports vklap '[.stretches[].dispatches] == [3, 6] and .paused_ns > 0' lives

echo "A paused process that does no work leaves nothing"
launch k enabled VK_VKLAP_PROFILER_PAUSED=1 VK_VKLAP_PROFILER_OUTPUT_DIR=deep/down
end k
[ ! -e deep ] || fail "it left $(find deep)"
launch n enabled VK_VKLAP_PROFILER_PAUSED=1
exits 0 vklap list
expect_text out ' paused '
kill -KILL "$job"
wait "$job" || true
exits 0 vklap list
! grep -qE '^\S+ \S+  - ' out || fail "a folder with only a switch is listed"
mkdir .local/state/vklap/notes && echo mine >.local/state/vklap/notes/vklap.switch
exits 0 vklap clean --keep 3
has out "from 1 run."
[ "$(find .local/state/vklap -name '*.vklap' | wc -l)" = 3 ] || fail "a switch took the place of a run"
[ -e .local/state/vklap/notes/vklap.switch ] || fail "clean took a file that is no switch"

echo "The C API"
launch l enabled VK_VKLAP_PROFILER_OUTPUT_DIR=api
answers 0 l paused
answers 1 l stop
answers 1 l paused
answers 1 l session
tell l work 2
answers 1 l start
answers 1 l start
answers 1 l session
tell l work 1
exits 0 vklap stop api
answers 1 l session
tell l turns 300
end l
counts 903 6 api
reports vklap '.stretch_count == 301 and all(.stretches[]; .dispatches == 3) and .sessions[0].count == 1 and
    [.tasks[] | select(.name == "reply").count] == [1]' api
launch m env
answers 0 m start
end m
