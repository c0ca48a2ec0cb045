#!/bin/sh
# Completion in each shell.
# shellcheck disable=SC2016
scripts=$(realpath "$(dirname "$0")/../../cmake/package")
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"
PATH=$(dirname "$1"):$PATH
needs bash fish zsh

# answers EXPECTED WORD...
answers() {
    answer=$1
    shift
    exits 0 vklap complete "$@"
    is out "$answer"
}
answers ":folders" run -o ""
answers ":folders" report ""
answers ":files" report -o ""
answers ":command 3" run --mode auto ff
answers ":command 3" run -q -- ffmpeg --mo
answers "" doctor ""
answers "" nonsense ""

in_bash() {
    exits 0 bash -c '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _vklap; echo "${COMPREPLY[*]}"' \
        "$scripts/completion.bash" vklap "$@"
}
in_bash r
is out "run report"
in_bash run --d
is out "--delay --duration"
in_bash run --mode i
is out "isolate inside"
in_bash diff --gate k
is out "kernels"
in_bash diff --gate kernels,g
is out "kernels,gpu"
in_bash run --mode =
is out "auto isolate inside"
in_bash run --mode = a
is out "auto"

# fish would start indexing the man pages in the background.
mkdir -p .local/share/fish/generated_completions
in_fish() {
    exits 0 fish -c 'source $argv[1]; complete -C $argv[2] | cut -f 1' "$scripts/completion.fish" "vklap $1"
}
in_fish "doc"
is out "doctor"
in_fish "run --mode is"
is out "isolate"
in_fish "run -- vkla"
has out "vklap"

# zsh completes only on a terminal. Each line is completed by its tabs, and then run by a stand-in that notes it.
mkdir functions
cp "$scripts/completion.zsh" functions/_vklap
cat >.zshrc <<'END'
fpath=(~/functions $fpath)
autoload -U compinit && compinit -u
vklap() { if [[ $1 == complete ]]; then command vklap "$@"; else echo "$*" >>~/typed; fi }
END
exits 0 timeout 60 zsh -f -c 'zmodload zsh/zpty; zpty shell zsh -d -i; zpty -w shell "$1"; zpty -w shell "$2"
    zpty -w shell exit; zpty -r shell; true' - "$(printf 'vklap ru\t--mo\tin\t')" "$(printf 'vklap run -- vkla\t')"
is typed "run --mode inside
run -- vklap"
