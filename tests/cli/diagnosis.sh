#!/bin/sh
# When `vklap run` gets no capture, it names the true cause, and its remedy works.
# shellcheck source=tests/cli/common.sh disable=SC2016
. "$(dirname "$0")/common.sh"
vklap=$1 program=$2
needs jq setpriv

blames_no_loader() {
    ! grep -q "not loaded" err || fail "the diagnosis is a guess"
}

echo "A 32-bit program, also behind a wrapper"
mkdir bin
printf '\177ELF\1\1\1\0\0\0\0\0\0\0\0\0' >bin/old
chmod +x bin/old
for name in bin/old old; do
    exits 0 env PATH="$PATH:$HOME/bin" "$vklap" run -- sh -c 'test -n "$0"' $name
    has err "$name is a 32-bit program"
    blames_no_loader
done

echo "A cleaned environment, by a known program and by a script: the variables that are printed restore the run"
printf '#!/bin/sh\nexec env -i VK_DRIVER_FILES="$VK_DRIVER_FILES" "$@"\n' >bin/clean
chmod +x bin/clean
cp bin/clean bin/sudo
for cleaner in "env -i VK_DRIVER_FILES=$VK_DRIVER_FILES" bin/sudo bin/clean; do
    # shellcheck disable=SC2086 # it may be several words
    exits 0 "$vklap" run -o "it's here" -k first -- $cleaner HOME="$HOME" "$program"
    if [ "$cleaner" != bin/clean ]; then
        has err "${cleaner%% *} clears the variables"
        blames_no_loader
    fi
    exits 0 bash -c "$cleaner HOME=\"\$HOME\" $(tail -n 1 err) \"\$0\"" "$program"
    reports "$vklap" '.dispatches.timed == 1 and .dispatches.excluded == 1' "it's here"
    rm -r "it's here"
done
exits 0 "$vklap" run -- env A=1 ls -i
has err "the layer was not loaded"

echo "A folder that the layer cannot write to"
touch plain
exits 0 "$vklap" run -- env VK_VKLAP_PROFILER_OUTPUT_DIR=plain/run "$program"
has err "unless it has said above that it cannot write"
has err "Not a directory"

echo "A killed program is not taken for a running one because a helper that it forked lives on"
exits 137 "$vklap" run -o killed -- "$program" --helper
helper=$(cat out)
exits 0 "$vklap" report killed
kill "$helper"
has out "was killed"
! grep -q "still running" out || fail "the program is said to be running"

[ "$(id -u)" = 0 ] || { echo "The rest needs root, who alone can become another user" && exit 0; }

echo "A dropped privilege"
mkdir -p copy/bin
build=${vklap%/*}/..
cp "$vklap" "$program" copy/bin
cp -r "$build/share" "$(dirname "$(find "$build"/lib* -name libVkLayer_vklap_profiler.so | head -n 1)")" copy
as_nobody() {
    exits "$1" copy/bin/vklap run -o "$2" -- setpriv --reuid=65534 --regid=65534 --clear-groups "$3"
}
as_nobody 0 private true
has err "became user 65534, who may not read $HOME/copy/lib"
chmod -R a+rX "$HOME"
as_nobody 0 unwritable "copy/bin/${program##*/}"
has err "became user 65534, who may not write to $HOME/unwritable"
blames_no_loader
install -d -o 65534 theirs
as_nobody 0 theirs "copy/bin/${program##*/}"
reports "$vklap" '.dispatches.timed == 2' theirs

echo "A raised one"
install -g 65534 -m 2755 "$(command -v env)" bin/raised
exits 0 "$vklap" run -- bin/raised
has err "bin/raised is set-user-ID or set-group-ID"
