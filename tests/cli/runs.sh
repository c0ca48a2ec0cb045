#!/bin/sh
# `vklap list` and `vklap clean`.
# shellcheck source=tests/cli/common.sh disable=SC2016
. "$(dirname "$0")/common.sh"
vklap=$1 program=$2
needs jq flock
runs=$HOME/.local/state/vklap

# lists FILTER [DIR]...: the jq filter must hold for the runs.
lists() {
    filter=$1
    shift
    exits 0 "$vklap" list --format json "$@"
    jq -e ".runs | $filter" out >/dev/null || fail "the list does not satisfy $filter"
}

newest() {
    "$vklap" list --format json | jq -r '.runs[0].folder'
}

are_there() {
    for path; do
        [ -e "$path" ] || [ -L "$path" ] || fail "$path is gone"
    done
}

are_gone() {
    for path; do
        if [ -e "$path" ] || [ -L "$path" ]; then fail "$path is still there"; fi
    done
}

echo "With no runs, neither makes anything"
lists '. == []'
exits 0 "$vklap" clean --all
is out "Freed 0 B from 0 runs."
are_gone .local
exits 2 "$vklap" list missing
exits 2 "$vklap" clean missing

echo "Each state, newest first"
exits 0 "$vklap" inspect --roofs off -- sh -c '"$0" && "$0"' "$program"
ended=$(newest)
exits 137 "$vklap" run -- "$program" --helper
helper=$(cat out) killed=$(newest)
XDG_DATA_DIRS=${vklap%/*}/../share VKLAP_ENABLE=1 "$program" idle >/dev/null 2>&1 &
idler=$!
await idle
idle=$(newest)
"$vklap" run -q -- sh -c '"$0" && touch between && exec sleep 60' "$program" >/dev/null 2>&1 &
between_pid=$!
await between
between=$(newest)
"$vklap" run -q -- sh -c 'touch early && exec sleep 60' >/dev/null 2>&1 &
early_pid=$!
await early
early=$(newest)
exits 0 "$vklap" run -q -- sh -c '"$0" outlives >/dev/null 2>&1 & echo $!; until [ -e outlives ]; do sleep 0.05; done' \
    "$program"
orphan=$(cat out) orphans=$(newest)
lists 'map(.state) == ["running", "running", "running", "running", "killed", "ended"]'
lists 'map(.processes) == [1, 0, 1, 1, 1, 2] and .[1].program == null and .[5].mode == "inspect"'
lists ".[0].size_bytes == $(cat "$ended"/* | wc -c) and .[0].program == \"cli_program\" and length == 1" "$ended"
lists 'length == 6' "$runs" "$runs/" "${ended##*/}"
exits 0 "$vklap" list
has out "cli_program  killed"
has out "6 runs"
exits 0 "$vklap" stop "$idle"
lists '.[0].state == "paused"' "$idle"

echo "Nothing goes unasked, in a dry run, or while it runs"
exits 0 "$vklap" clean
has out "Nothing was deleted. Ended: 2 runs"
exits 0 "$vklap" clean "$runs"
exits 0 "$vklap" clean --all --dry-run
has out "from 2 runs"
for age in 30 3m 1e3 soon; do
    exits 2 "$vklap" clean --older-than $age
done
exits 0 "$vklap" clean --older-than 1h
exits 1 "$vklap" clean "$idle" "$between" "$early" "$orphans"
[ "$(grep -c "it is running" out)" = 4 ] || fail "a running run was not said to be"
exits 1 flock -s "$ended" "$vklap" clean "$ended" # as a process that is starting in it does
has out "it is in use"
lists 'length == 6'

echo "By age, and by count"
cp -r "$ended" model
touch -d '3 days ago' "$killed"/*
exits 0 "$vklap" clean --older-than 2d --keep 4 # a run with no capture yet is not among them
are_there "$killed"
exits 0 "$vklap" clean --older-than 2d
are_gone "$killed"
bytes=$(cat "$ended"/* | wc -c)
exits 0 "$vklap" clean --keep 3
are_gone "$ended"
has out "Freed $((bytes / 1000))"
exits 0 "$vklap" clean --all
lists 'length == 4'

echo "The ended processes of a running run"
cp model/* "$idle"
exits 2 "$vklap" clean --each-process --all
exits 0 "$vklap" clean --each-process --older-than 1h "$idle"
lists '.[0].processes == 3' "$idle"
exits 0 "$vklap" clean --each-process --all "$idle"
lists '.[0].processes == 1 and .[0].state == "paused"' "$idle"
kill "$helper" "$idler" "$between_pid" "$early_pid" "$orphan"
wait
exits 0 "$vklap" clean "$idle" "$between"
are_gone "$idle" "$between"
rm -r "$runs"

echo "A process that starts in a folder while it is being cleaned keeps its capture"
cp -r model reused
while "$vklap" clean --all reused >/dev/null 2>&1 || true; [ ! -e reusing ]; do sleep 0.01; done &
cleaner=$!
XDG_DATA_DIRS=${vklap%/*}/../share VKLAP_ENABLE=1 VK_VKLAP_PROFILER_OUTPUT_DIR=reused \
    "$program" reusing >/dev/null 2>said &
await reusing
wait "$cleaner"
! grep -v "capturing to" said || fail "the layer met trouble"
reports "$vklap" '.dispatches.timed >= 2' reused
lists '.[0].state == "running"' reused
kill $!

echo "What is not a run stays"
mkdir -p "$runs/prog-20200101-000000-0123abcd" "$runs/fake"
echo text >"$runs/fake/prog-host-1-0123abcd.0.vklap"
echo text >"$runs/file"
ln -s "$HOME/model" "$runs/link"
mixed=$runs/mixed
cp -r model "$mixed"
cp -r model "$mixed/nested"
echo mine | tee "$mixed/notes.txt" >"$mixed/0123456789abcdef.spv"
mkfifo "$mixed/pipe.vklap"
ln -s "$(find "$HOME/model" -name '*.vklap' | head -n 1)" "$mixed/link.vklap"
lists 'length == 1'
before=$(find model "$mixed/nested" | sort)
exits 2 "$vklap" clean "$runs/link"
exits 2 "$vklap" clean link
exits 0 "$vklap" clean --all
has out "and not its 5 other files"
are_there "$runs/prog-20200101-000000-0123abcd" "$runs"/fake/*.vklap "$runs/file" "$runs/link" "$mixed/notes.txt" \
    "$mixed/0123456789abcdef.spv" "$mixed/pipe.vklap" "$mixed/link.vklap"
[ "$(find model "$mixed/nested" | sort)" = "$before" ] || fail "another folder lost files"
rm -r "$runs/link" "$runs/fake" "$mixed"/*.vklap
exits 2 "$vklap" report
has err "no run found"

echo "A capture that was renamed stays, with the code that it needs"
cp -r model renamed
mv "$(find renamed -name '*.vklap' | head -n 1)" renamed/keep.vklap
exits 0 "$vklap" clean renamed
are_there renamed/keep.vklap renamed/*.spv
lists '.[0].processes == 1' renamed

echo "A run elsewhere is listed, goes only by name, and is then no longer the newest; names stay text"
odd=$(printf 'a\033[2J\nb $(c)')
cp "$program" "$odd"
exits 0 "$vklap" run -o "$odd.run" -- "./$odd"
lists '.[0].program == "a\u001b[2J\nb $(c)"'
exits 0 "$vklap" list
has out 'a\x1b[2J\x0ab $(c)'
[ "$(wc -l <out)" = 3 ] || fail "a name broke its line"
exits 0 "$vklap" clean --all
are_there "$odd.run"
exits 0 "$vklap" clean "$odd.run"
! grep -q "$(printf '\033')" out || fail "a name reached the terminal"
are_gone "$odd.run" "$runs/last-elsewhere"

[ "$(id -u)" = 0 ] || { echo "The rest needs root, who alone can give files away" && exit 0; }

echo "Other users' files stay"
cp -r model "$runs/theirs"
cp -r model "$runs/shared"
chown 65534 "$runs/theirs" "$runs/shared"/*
exits 0 "$vklap" clean --all
has out "Freed 0 B"
lists 'map(.processes) == [2, 2]'
