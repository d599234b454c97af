# Read as $ZDOTDIR/.zshenv. Once ZDOTDIR is the user's again, zsh finds their
# other files by itself.

# With `none`, it is sourced in a shell that has read them already.
__rekindle_rc=${REKINDLE_PANE_RC-plain}
if (( ${+REKINDLE_PANE_SAVED} )); then
    ZDOTDIR=$REKINDLE_PANE_SAVED
elif [[ $__rekindle_rc != none ]]; then
    unset ZDOTDIR
fi
unset REKINDLE_PANE_RC REKINDLE_PANE_SAVED

# An overdue `sched` entry runs before the next prompt, after every precmd
# hook, and no assignment to the hook arrays can remove it. `&& :` hands on $?
# without setting off ERR_EXIT or a ZERR trap.
__rekindle_schedule() {
    emulate -L zsh
    (( ${zsh_scheduled_events[(I)*__rekindle_prompt*]} )) || sched 1 '__rekindle_prompt $? && :'
}

# Succeeds if an agent is waiting to be resumed.
__rekindle_report() {
    emulate -L zsh
    local new code=0
    [[ -x $REKINDLE_PANE_STATE/bin/rekindle ]] || return 1
    new=$("$REKINDLE_PANE_STATE/bin/rekindle" shell prompt $1) || code=$?
    # Assigning PATH also forgets hashed commands.
    [[ -z $new ]] || PATH=$new
    (( code == 10 ))
}

__rekindle_prompt() {
    emulate -L zsh
    (( ${precmd_functions[(I)__rekindle_schedule]} )) || precmd_functions+=(__rekindle_schedule)
    (( ${preexec_functions[(I)__rekindle_preexec]} )) || preexec_functions+=(__rekindle_preexec)
    # Entries also fire while `vared` waits inside a file or a command.
    [[ $zsh_eval_context[1] == sched ]] || return $1
    unset REKINDLE_PANE_STARTING

    # One resume per prompt, so that a failing agent cannot loop.
    if __rekindle_report $1 && [[ $2 != resumed ]]; then
        local line=$("$REKINDLE_PANE_STATE/bin/rekindle" shell resume sh)
        [[ -n $line ]] || return $1
        # Instant prompts keep the standard streams redirected until they draw.
        [[ -t 0 && -t 1 ]] || line+=' <>$TTY >&0 2>&0'
        # Only outside a function is it a plain job with a name.
        sched 1 "$line && :; __rekindle_prompt \$? resumed && :"
    fi
    return $1
}

__rekindle_preexec() {
    emulate -L zsh
    # The command may be one that resets the hook arrays.
    __rekindle_schedule
    [[ -x $REKINDLE_PANE_STATE/bin/rekindle ]] || return 0
    local -a names=(${(k)functions} ${(k)aliases})
    # In a variable, since other users can read a command's arguments.
    REKINDLE_PANE_LINE=$3 "$REKINDLE_PANE_STATE/bin/rekindle" shell typed <<<${(F)names} || :
}

if [[ -o interactive ]] && zmodload zsh/sched 2>/dev/null; then
    export REKINDLE_PANE_STARTING=1
    __rekindle_schedule
fi

if [[ $__rekindle_rc != none && -r ${ZDOTDIR-$HOME}/.zshenv ]]; then
    source "${ZDOTDIR-$HOME}/.zshenv"
fi
unset __rekindle_rc
