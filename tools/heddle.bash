# Bash completion for heddle. It asks the command itself for its commands, options and ops.

# A shell under srun has the variables that would make it start MPI.
_heddle_ask() {
    env -u PMIX_RANK -u PMI_RANK -u OMPI_COMM_WORLD_SIZE "$@" 2>/dev/null
}

_heddle() {
    local heddle=${1/#\~/$HOME} word=$2 before=$3 command=${COMP_WORDS[1]} help form words=
    if ((COMP_CWORD == 1)); then
        words="--help --version $(_heddle_ask "$heddle" --help | awk '/^  heddle / { print $2 }')"
    else
        help=$(_heddle_ask "$heddle" "$command" --help)
        [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
        [[ $word == = ]] && word=
        form=$(awk -v option="$before" '$1 == option && /^  --[^ ]+ [^ ]/ { print $2 }' <<<"$help")
        if [[ $form == [a-z]*\|* ]]; then
            words=${form//|/ }
        elif [[ $word == -* ]]; then
            words=$(awk '/^  --/ { print $1 }' <<<"$help")
        elif [[ $command == ops && -z $form ]]; then
            words=$(_heddle_ask "$heddle" ops | sed -n 's/^\([a-z][a-z0-9_]*\)(.*/\1/p')
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _heddle heddle
