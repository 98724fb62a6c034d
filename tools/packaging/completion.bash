# shellcheck shell=bash
# Bash completion for smemwatch. The words come from its own help, so they cannot fall behind.

_smemwatch_values() { # the command, and the form of a flag's value
    case $2 in
    GPU | GPUS) "$1" gpus | sed -n 's/^\(sm_[0-9]*\) .*/\1/p' ;;
    CODES | CHANGES)
        if [ "$2" = CODES ]; then echo no-launch; else echo growth occupancy carveout new lost-target; fi
        echo error warning
        "$1" --finding-codes
        ;;
    *[a-z\|]*) echo "${2//|/ }" ;;
    esac
}

_smemwatch() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words='' help form
    local command=${1/#\~/$HOME} head=''
    # Bash splits --flag=value into three words.
    [ "$word" != = ] || word=''
    [ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}
    if [ "$COMP_CWORD" = 1 ] || [ "${COMP_WORDS[1]}" = help ]; then
        words=$("$command" --help | sed -n 's/^  \([a-z-]*\)   .*/\1/p')
    elif [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " != *' -- '* ]]; then
        help=$("$command" "${COMP_WORDS[1]}" --help 2>/dev/null)
        if [[ $before =~ ^--?[a-z-]+$ ]]; then
            form=$(sed -nE "s/^  (-., |    )?$before(, --[a-z-]+)? ([^ ]+).*/\3/p" <<<"$help")
        fi
        if [ -n "${form:-}" ]; then
            words=$(_smemwatch_values "$command" "$form")
            [[ $word != *,* ]] || head=${word%,*},
        elif [[ $word == -* ]]; then
            words=$(sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help")
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -P "$head" -W "$words" -- "${word#"$head"}")
}

complete -o default -F _smemwatch smemwatch
