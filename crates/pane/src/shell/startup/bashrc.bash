# shellcheck shell=bash disable=SC1090,SC1091
# Read by `bash --rcfile`. The functions come before the user's files so that
# no alias is expanded inside them.

# A DEBUG trap that stands in for preexec would take a plain call of ours for the
# command that the user typed. A subshell does not set it off, so the hook only
# asks there, and acts if it must. In a child shell that inherits it, it does nothing.
# shellcheck disable=SC2016
__rekindle_entry='(${__rekindle_ask-:} $?) || __rekindle_act'
# shellcheck disable=SC2016
__rekindle_first='(${__rekindle_note-exit} $?) && (:)'
# shellcheck disable=SC2034
__rekindle_ask=__rekindle_is_settled __rekindle_note=__rekindle_pass_status

# Prints a new PATH if one is needed, and returns 10 if something waits to be resumed.
__rekindle_call() {
    [[ ! -x ${REKINDLE_PANE_STATE-}/bin/rekindle ]] || "$REKINDLE_PANE_STATE/bin/rekindle" shell "$@"
}

__rekindle_pass_status() {
    __rekindle_call prompt "$1" >/dev/null || :
    return "$1"
}

__rekindle_is_settled() {
    local path before="${#PROMPT_COMMAND[@]} ${PROMPT_COMMAND[*]}"
    path=$(__rekindle_call prompt "$1") && __rekindle_hook &&
        [[ -z $path && "${#PROMPT_COMMAND[@]} ${PROMPT_COMMAND[*]}" == "$before" ]]
}

# Succeeds if something waits to be resumed.
__rekindle_report() {
    local path code=0
    path=$(__rekindle_call prompt "$1") || code=$?
    # Assigning PATH also forgets hashed commands.
    PATH=${path:-$PATH}
    ((code == 10))
}

__rekindle_act() {
    local __rekindle_code=0 __rekindle_each
    [[ -z ${__rekindle_is_acting-} ]] || return 0
    local __rekindle_is_acting=yes
    __rekindle_hook
    if __rekindle_report -; then
        eval "$(__rekindle_call resume sh)" || __rekindle_code=$?
        # One resume per prompt, so that a failing agent cannot loop.
        __rekindle_report "$__rekindle_code" || :
    fi
    # This call has set off the user's trap, which their hooks arm again.
    if [[ -n $(trap -p DEBUG) ]]; then
        for __rekindle_each in "${PROMPT_COMMAND[@]}"; do
            eval "${__rekindle_each/"$__rekindle_entry"/:}"
        done
    fi
}
# Without this, the function would not see the trap.
declare -ft __rekindle_act

__rekindle_hook() {
    local hook hooks=() is_exported=
    [[ $(declare -p PROMPT_COMMAND 2>/dev/null) =~ ^declare\ -[a-z]*x ]] && is_exported=yes
    for hook in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
        [[ $hook == "$__rekindle_entry" ]] || hooks+=("$hook")
    done
    if [[ ${hooks[*]-} == *"$__rekindle_entry"* ]]; then
        return 0
    elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)) || [[ $is_exported && ${#hooks[@]} -le 1 ]]; then
        # No array is exported, and before bash 5.1 none is run.
        unset PROMPT_COMMAND
        # shellcheck disable=SC2178
        PROMPT_COMMAND=$__rekindle_first$'\n'${hooks[0]-}$'\n'$__rekindle_entry
        [[ -z $is_exported ]] || export PROMPT_COMMAND
    elif [[ ${hook-} != __bp_interactive_mode || ${PROMPT_COMMAND[*]} != *"$__rekindle_entry"* ]]; then
        # Each element sees the command's own $?. Element 0 is left to the user,
        # since that is the one `PROMPT_COMMAND=...` overwrites, and the last to bash-preexec.
        PROMPT_COMMAND=("${hooks[0]-}" "${hooks[@]:1}" "$__rekindle_entry")
    fi
}

__rekindle_rc=${REKINDLE_PANE_RC-plain}
unset REKINDLE_PANE_RC REKINDLE_PANE_SAVED
export REKINDLE_PANE_STARTING=1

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

unset __rekindle_rc REKINDLE_PANE_STARTING
# Once it has reported, the shell may be interrupted to bring it to its hook.
__rekindle_hook
__rekindle_report - || :
