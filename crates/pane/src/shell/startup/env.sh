# shellcheck shell=sh disable=SC1090,SC1091
# Read by an interactive sh through ENV.

__rekindle_rc=${REKINDLE_PANE_RC-plain}
if [ -n "${REKINDLE_PANE_SAVED+set}" ]; then
    ENV=$REKINDLE_PANE_SAVED
else
    unset ENV
fi
unset REKINDLE_PANE_RC REKINDLE_PANE_SAVED
export REKINDLE_PANE_STARTING=1

# Succeeds if an agent is waiting to be resumed.
__rekindle_report() {
    [ -x "${REKINDLE_PANE_STATE-}/bin/rekindle" ] || return 1
    __rekindle_code=0
    __rekindle_path=$("$REKINDLE_PANE_STATE/bin/rekindle" shell prompt "$1") || __rekindle_code=$?
    [ -z "$__rekindle_path" ] || PATH=$__rekindle_path
    [ "$__rekindle_code" = 10 ]
}

# A real login shell reads the profile first, and one that sets ENV would
# replace this file. `command` keeps an error in the user's files from ending it.
if [ "$__rekindle_rc" = login ]; then
    if [ -r /etc/profile ]; then command . /etc/profile; fi
    if [ -r ~/.profile ]; then command . ~/.profile; fi
fi
if [ "$__rekindle_rc" != none ]; then
    # The shell expands parameters in ENV.
    command eval "__rekindle_rc=\"${ENV-}\""
    if [ -r "$__rekindle_rc" ]; then command . "$__rekindle_rc"; fi
fi
unset REKINDLE_PANE_STARTING

if [ -n "${BASH_VERSION-}" ]; then
    # bash has a prompt hook under any name.
    REKINDLE_PANE_RC=none
    . "$REKINDLE_PANE_STATE/shell/bashrc"
else
    if __rekindle_report 0; then
        # dash does not restore the terminal after a job that dies in raw mode.
        __rekindle_modes=$(command stty -g)
        __rekindle_code=0
        eval "$("$REKINDLE_PANE_STATE/bin/rekindle" shell resume sh)" || __rekindle_code=$?
        command stty "$__rekindle_modes"
        __rekindle_report "$__rekindle_code" || :
    fi
    unset -f __rekindle_report
    unset __rekindle_rc __rekindle_code __rekindle_path __rekindle_modes
fi
