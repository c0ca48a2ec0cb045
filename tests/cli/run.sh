#!/bin/sh
# What `vklap run` does with the program's streams, status and signals, and with the run's folder.
# shellcheck source=tests/cli/common.sh disable=SC2016
. "$(dirname "$0")/common.sh"
vklap=$1 program=$2
needs jq script

echo "The streams are the program's, and the last line is the next command"
echo typed | exits 0 "$vklap" run -- sh -c 'cat && "$0"' "$program"
is out "typed
computed"
has err first
has err second
exits 0 bash -c "$(tail -n 1 err | sed 's/^Full report: //')"
has out second
exits 0 "$vklap" run -o "$(printf 'it'\''s a\nrun')" "$program"
exits 0 bash -c "$(tail -n 1 err | sed 's/^Full report: //')"
has out second

echo "So is the layer's own line"
exits 0 env XDG_DATA_DIRS="${vklap%/*}/../share" VKLAP_ENABLE=1 VK_VKLAP_PROFILER_OUTPUT_DIR="it's; mine" "$program"
exits 0 env PATH="${vklap%/*}:$PATH" bash -c "$(sed -n 's/^vklap: .*read it with: //p' err)"
has out second

echo "Child processes join the run, also from another folder; report finds the newest run"
exits 3 "$vklap" run -o both -- sh -c '"$0" & (cd / && "$0"); wait; exit 3' "$program"
reports "$vklap" '.dispatches.timed == 4' both
reports "$vklap" '.dispatches.timed == 4'

echo "A run is never written over, nor shared with one that is starting"
before=$(cat both/* | cksum)
exits 2 "$vklap" run -o both -- touch started
has err "already holds a run"
[ ! -e started ] || fail "the program ran"
[ "$(cat both/* | cksum)" = "$before" ] || fail "the run changed"
exits 2 "$vklap" run -o busy -- "$vklap" run -o busy -- true
has err "already holds a run"
ln -s "$(find both -name '*.vklap' | head -n 1)" link.json
exits 2 "$vklap" report both -o link.json
[ "$(cat both/* | cksum)" = "$before" ] || fail "a report replaced a capture"
touch plain
exits 2 "$vklap" run -o plain -- true
has err "Not a directory"

echo "Flags beat variables, which beat the file; quiet prints nothing"
echo 'vklap_profiler.output_dir = from-file' >vk_layer_settings.txt
exits 0 env VK_VKLAP_PROFILER_KERNEL_FILTER=first "$vklap" run --quiet --kernel-filter 'sec*' "$program"
is err ""
reports "$vklap" '[.kernels[].name] == ["second"] and .dispatches.excluded == 1' from-file
echo 'vklap_profiler.output_dir = $HOME/from-home' >vk_layer_settings.txt
exits 0 "$vklap" run "$program"
reports "$vklap" '.dispatches.timed == 2' from-home
echo 'vklap_profiler.output_dir = $NOT_SET/runs' >vk_layer_settings.txt
exits 0 "$vklap" run "$program"
has err "bad value '\$NOT_SET/runs' for output_dir"
rm vk_layer_settings.txt
mkdir 'a$HOME'
exits 0 env -C 'a$HOME' "$vklap" run -o run "$program"
reports "$vklap" '.dispatches.timed == 2' 'a$HOME/run'
exits 0 "$vklap" run --delay 1h "$program"
reports "$vklap" '.dispatches.timed == 0 and .dispatches.excluded == 2'

echo "Exit statuses, and empty runs that say why and leave nothing behind"
runs=$(ls .local/state/vklap)
exits 7 "$vklap" run sh -c 'exit 7'
has err "the layer was not loaded"
exits 1 env VK_DRIVER_FILES=/nonexistent "$vklap" run "$program"
has err "no driver"
exits 7 env --ignore-signal=CHLD "$vklap" run sh -c 'exit 7'
exits 137 "$vklap" run -- sh -c 'kill -KILL $$'
has err "ended by signal 9"
exits 127 "$vklap" run -- no-such-program
is err "vklap: cannot run no-such-program: not found"
exits 126 "$vklap" run -- ./plain
exits 0 env VKLAP_DISABLE=1 "$vklap" run "$program"
has err "VKLAP_DISABLE=1 keeps the layer off"
[ "$(ls .local/state/vklap)" = "$runs" ] || fail "an empty run was kept"

echo "The program inherits no descriptor or signal state of ours"
for observer in "ls /proc/self/fd" "grep ^Sig[BI] /proc/self/status"; do
    exits 0 env -S "$observer"
    alone=$(cat out)
    exits 0 "$vklap" run -o observed -- env -S "$observer"
    is out "$alone"
done

echo "A signal to vklap reaches the program, and the summary follows"
"$vklap" run -- "$program" waiting >/dev/null 2>summary &
await waiting
kill $!
exits 143 wait $!
has summary "Full report"

echo "So does Ctrl-C on a terminal"
export vklap program
(await at-terminal && printf '\003') |
    exits 130 env --default-signal=INT SHELL=/bin/sh script -qec 'exec "$vklap" run -- "$program" at-terminal' /dev/null
has out second
has out "Full report"

echo "A process that outlives the command is mentioned"
exits 0 "$vklap" run -- sh -c '"$0" left >/dev/null 2>&1 & echo $!; until [ -e left ]; do sleep 0.05; done' "$program"
kill "$(cat out)"
has err "still running"

echo "The command works through a link, and explains itself as a lone copy"
ln -s "$vklap" linked
exits 0 ./linked run "$program"
has err "Full report: ./linked report"
mkdir bin
cp "$vklap" bin/copied
exits 2 bin/copied run "$program"
has err "the layer is missing"
