# The command knows its own options: see analysis/cli/complete.c.
function __vklap_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l answer ($words[1] complete $words[2..] "$word" 2>/dev/null)
    switch "$answer[1]"
        case :files
            __fish_complete_path "$word"
        case :folders
            __fish_complete_directories "$word"
        case ':command*'
            set -l first (math (string split ' ' $answer[1])[2] + 2)
            complete -C (string join ' ' -- (string escape -- $words[$first..]) "$word")
        case '*'
            string join \n -- $answer
    end
end
complete -c vklap -f -a '(__vklap_complete)'
