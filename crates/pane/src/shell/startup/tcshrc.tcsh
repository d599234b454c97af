# Read as $HOME/.tcshrc. Once HOME is the user's again, tcsh finds their
# history and .login by itself.

if ($?REKINDLE_PANE_SAVED) setenv HOME "$REKINDLE_PANE_SAVED"
unsetenv REKINDLE_PANE_RC REKINDLE_PANE_SAVED
setenv REKINDLE_PANE_STARTING 1

# The hooks are one-line aliases, because each line that is sourced or
# evaluated would set off the user's postcmd.
set __rekindle_bin = "$REKINDLE_PANE_STATE/bin/rekindle" __rekindle_idle = 0
alias __rekindle_call 'if (-x $__rekindle_bin:q) $__rekindle_bin:q shell'

# `glob` flushes what the editor leaves buffered on SIGINT, which would
# otherwise turn up in the next command substitution.
alias __rekindle_keep_status 'set __rekindle_status = $status; glob'
alias __rekindle_restore_status 'set status = $__rekindle_status'

# The reply is the new PATH, if any, and then the exit status.
alias __rekindle_ask '__rekindle_call prompt $__rekindle_status; echo $status'
alias __rekindle_report 'set __rekindle_reply = ("`__rekindle_ask`"); if ($#__rekindle_reply > 1) setenv PATH $__rekindle_reply[1]:q'

# One resume per prompt, so that a failing agent cannot loop.
alias __rekindle_resume 'eval "`__rekindle_call resume tcsh`"; __rekindle_keep_status; __rekindle_report'
alias __rekindle_before '__rekindle_keep_status; set __rekindle_idle = 0; __rekindle_restore_status'
alias __rekindle_prompt 'unsetenv REKINDLE_PANE_STARTING; __rekindle_report; if ($__rekindle_reply[$#__rekindle_reply] == 10) eval __rekindle_resume; set __rekindle_idle = 1'

# Only the first line after a prompt was typed. It may be one that replaces
# the hooks, so they are checked again before the next prompt.
# It goes in a variable, since other users can read a command's arguments.
alias __rekindle_send 'setenv REKINDLE_PANE_LINE "$__rekindle_line:q"; alias | __rekindle_call typed'
alias __rekindle_typed 'set __rekindle_line = (\!#:q); if ($__rekindle_idle) set __rekindle_reply = "`__rekindle_send`"; if ($__rekindle_idle) sched +0:00 __rekindle_hook; set __rekindle_idle = 0'

alias __rekindle_hook_precmd 'set __rekindle_old = "`alias precmd`"; if ("$__rekindle_old" \!~ *__rekindle_prompt*) alias precmd "__rekindle_before; $__rekindle_old; __rekindle_prompt"'
alias __rekindle_hook_postcmd 'set __rekindle_old = "`alias postcmd`"; if ("$__rekindle_old" \!~ *__rekindle_typed*) alias postcmd "$__rekindle_old; __rekindle_typed"'
alias __rekindle_hook '__rekindle_keep_status; __rekindle_hook_precmd; __rekindle_hook_postcmd; __rekindle_restore_status'

# This runs just before the first prompt: after .login, and even if the user's
# file stops on an error.
if ($?prompt) sched +0:00 __rekindle_hook

set __rekindle_rc = ~/.tcshrc
if (! -r $__rekindle_rc:q) set __rekindle_rc = ~/.cshrc
if (-r $__rekindle_rc:q) source $__rekindle_rc:q

# In the first second of a minute, `sched` is not due until the prompt after.
if ($?prompt) eval __rekindle_hook
