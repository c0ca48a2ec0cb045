#compdef vklap
# The command knows its own options: see analysis/cli/complete.c.
local -a answer
answer=(${(f)"$(${~words[1]} complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
case $answer[1] in
:files) _files ;;
:folders) _files -/ ;;
:command*)
    local -i skipped=$((${answer[1]#* } + 1))
    shift $skipped words
    ((CURRENT -= skipped))
    _normal
    ;;
*) compadd -a answer ;;
esac
