# Read by `fish --init-command`, which comes after the user's configuration.

set -e REKINDLE_PANE_RC
set -e REKINDLE_PANE_SAVED
set -e REKINDLE_PANE_STARTING

# A job started by an event handler never gets the terminal, so the line editor
# has to run it.
function __rekindle_submit --argument-names line
    if string match --quiet '3.*' $version
        # Here only a key binding can set the editor's text, but anything can
        # queue a yank. A `read` that ends at once fills the kill ring.
        read --local --command $line --prompt 'commandline --function kill-whole-line execute' discarded
        commandline --function cancel-commandline yank execute
    else
        commandline --replace -- $line
        commandline --function execute
    end
end

function __rekindle_report --argument-names last
    test -x "$REKINDLE_PANE_STATE/bin/rekindle"; or return 0
    set -l path ("$REKINDLE_PANE_STATE/bin/rekindle" shell prompt $last)
    set -l code $status
    test -n "$path"; and set -gx PATH (string split : -- $path)

    # One resume per prompt, so that a failing agent cannot loop.
    if test $code = 10; and not set -q __rekindle_resumed
        set -l line ("$REKINDLE_PANE_STATE/bin/rekindle" shell resume fish)
        test -n "$line"; or return 0
        # The leading space keeps it out of the history.
        set -g __rekindle_line " $line"
        __rekindle_submit $__rekindle_line
    end
end

# Handlers run in the order of their definition, so this keeps ours last.
function __rekindle_hook --on-event fish_postexec
    function __rekindle_prompt --on-event fish_prompt
        __rekindle_report $status
        set -e __rekindle_resumed
        set -g __rekindle_idle
    end
end

function __rekindle_preexec --on-event fish_preexec
    set -e __rekindle_idle
    if test "$argv" = "$__rekindle_line"
        set -g __rekindle_resumed
    else if test -x "$REKINDLE_PANE_STATE/bin/rekindle"
        # In a variable, since other users can read a command's arguments.
        set --local --export REKINDLE_PANE_LINE "$argv"
        functions --all --names | "$REKINDLE_PANE_STATE/bin/rekindle" shell typed
    end
end

# fish fires no prompt event on SIGINT. SIGURG is ignored where unhandled.
function __rekindle_wake --on-signal SIGURG
    set -l last $status
    set -q __rekindle_idle; and __rekindle_report $last
end

__rekindle_hook
