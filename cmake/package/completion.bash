# shellcheck shell=bash
# The command knows its own options: see analysis/cli/complete.c.
_vklap() {
    local word=${COMP_WORDS[COMP_CWORD]#=} answer
    answer=$("${COMP_WORDS[0]/#\~/$HOME}" complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    case $answer in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    :command*)
        if declare -F _command_offset >/dev/null; then
            _command_offset $((${answer#* } + 1))
        else
            compopt -o default
        fi
        ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$answer" -- "$word") ;;
    esac
}
complete -F _vklap vklap
