# Completion of nightshift for bash.
# shellcheck shell=bash

_nightshift() {
    local word=${COMP_WORDS[COMP_CWORD]} verb='' choices i

    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        -C | --directory | --config)
            [[ ${COMP_WORDS[i + 1]} == = ]] && ((i++))
            ((++i >= COMP_CWORD)) && return
            ;;
        -*) ;;
        *)
            verb=${COMP_WORDS[i]}
            break
            ;;
        esac
    done
    case $verb in
    '') choices='-C --config --version' ;;
    # @OPTIONS@
    esac
    if [[ $word == -* ]]; then
        choices+=' --help'
    elif [[ -z $verb ]]; then
        choices='@VERBS@'
    else
        return # to the shell's own completion of files
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _nightshift nightshift
