# shellcheck shell=bash disable=SC1090,SC1091
# Read by `bash --rcfile`. The functions come before the user's files so that
# no alias is expanded inside them.

# Succeeds if an agent is waiting to be resumed.
__rekindle_report() {
    local path code=0
    [[ -x ${REKINDLE_PANE_STATE-}/bin/rekindle ]] || return 1
    path=$("$REKINDLE_PANE_STATE/bin/rekindle" shell prompt "$1") || code=$?
    # Assigning PATH also forgets hashed commands.
    [[ -z $path ]] || PATH=$path
    ((code == 10))
}

__rekindle_prompt() {
    local __rekindle_code=${__rekindle_status-$?}
    __rekindle_hook
    if __rekindle_report "$__rekindle_code"; then
        __rekindle_code=0
        eval "$("$REKINDLE_PANE_STATE/bin/rekindle" shell resume sh)" || __rekindle_code=$?
        # One resume per prompt, so that a failing agent cannot loop.
        __rekindle_report "$__rekindle_code" || :
    fi
}

if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
    # Each element sees the command's own $?. Element 0 is left to the user,
    # since that is the one `PROMPT_COMMAND=...` overwrites.
    __rekindle_hook() {
        local hook hooks=()
        for hook in "${PROMPT_COMMAND[@]}"; do
            [[ $hook == __rekindle_prompt ]] || hooks+=("$hook")
        done
        # bash-preexec takes whatever follows its last hook for a typed command.
        [[ ${hook-} == __bp_interactive_mode && ${PROMPT_COMMAND[*]} == *__rekindle_prompt* ]] ||
            PROMPT_COMMAND=("${hooks[0]-}" "${hooks[@]:1}" __rekindle_prompt)
    }
else
    __rekindle_keep_status() {
        __rekindle_status=$?
        return "$__rekindle_status"
    }

    # shellcheck disable=SC2128,SC2178 # A plain string before bash 5.1.
    __rekindle_hook() {
        [[ ${PROMPT_COMMAND-} == *__rekindle_prompt* ]] ||
            PROMPT_COMMAND=$'__rekindle_keep_status && :\n'${PROMPT_COMMAND-}$'\n__rekindle_prompt'
        # A child shell would not have the functions.
        export -n PROMPT_COMMAND
    }
fi

__rekindle_rc=${REKINDLE_PANE_RC-plain}
unset REKINDLE_PANE_RC REKINDLE_PANE_SAVED

case $__rekindle_rc in
plain)
    if [[ -r ~/.bashrc ]]; then . ~/.bashrc; fi
    ;;
login)
    if [[ -r /etc/profile ]]; then . /etc/profile; fi
    if [[ -r ~/.bash_profile ]]; then
        . ~/.bash_profile
    elif [[ -r ~/.bash_login ]]; then
        . ~/.bash_login
    elif [[ -r ~/.profile ]]; then
        . ~/.profile
    fi
    ;;
esac

unset __rekindle_rc
__rekindle_hook
