#!/bin/sh
# Help, and the answers to a mistyped command line.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"
vklap=$1

exits 0 "$vklap" --version
has out "vklap 0."
exits 2 "$vklap"
has err "Usage: vklap COMMAND"
exits 2 "$vklap" ffmpeg
has err "unknown command 'ffmpeg'"

exits 0 "$vklap" --help
commands=$(sed -n 's/^  \([a-z]\+\)  .*/\1/p' out)
for command in run inspect report diff top doctor; do
    has out "  $command  "
done
for command in $commands; do
    exits 0 "$vklap" "$command" --help
    has out "Usage: vklap $command"
    exits 2 "$vklap" "$command" --no-such-option
    is err "vklap: unknown option --no-such-option (see \`vklap $command --help\`)"
done

exits 2 "$vklap" run
has err "name a program"
exits 2 "$vklap" run --mode
has err "--mode needs a value"
exits 2 "$vklap" run -xq true
has err "unknown option -x"
exits 2 "$vklap" run --quiet=yes true
has err "--quiet takes no value"
exits 2 "$vklap" run --mode fast -- true
has err "bad value 'fast' for --mode: expected auto|isolate"
exits 2 "$vklap" run -o '' -- true
has err "bad value '' for --output-dir"
exits 2 "$vklap" doctor now
has err "unexpected argument 'now'"
exits 2 "$vklap" report
has err "no run found"

# shellcheck disable=SC2016 # the inner shell expands it
exits 2 sh -c '"$0" --help >/dev/full' "$vklap"
has err "cannot write the output"
