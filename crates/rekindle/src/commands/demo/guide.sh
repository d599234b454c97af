#!/bin/sh
# What the demo's first pane says, before it becomes a shell.

cat <<END
$(printf '\033[1mA demo of Rekindle\033[m')

The agents are scripts. Watch
them in the sidebar, and try:

C-b j   go to the one that
        needs you, and answer
crash   type it to an agent:
        it comes back
C-b ?   list every key
C-b d   leave, which ends and
        deletes all of this

For a reboot, run this here,
and then press Enter:

  rekindle server stop

END
PATH=$REKINDLE_PANE_STATE/bin:$PATH PS1='demo$ ' exec sh -i
