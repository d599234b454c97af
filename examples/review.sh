#!/usr/bin/env bash
# One agent writes, on a branch of its own. Another reviews the diff, and the first gets the review.
#
#     examples/review.sh login "Add a login form"
#
# Run it in a git repository. WRITER and REVIEWER choose the agents.
set -euo pipefail
task=${1:?give a name for the task} prompt=${2:?give a prompt}

# Prints the answer. If the agent asks for permission, this waits for you to give it.
ask() {
    local status=0
    rekindle prompt "$1" - --wait || status=$?
    [ $status = 3 ] || return $status
    [ "$(rekindle wait "$1" --until done,failed,idle --json | jq -r .lifecycle)" = "done" ]
    rekindle chat "$1" --last 1 --json | jq -r .text
}

writer=$(rekindle task new "$task" --agent "${WRITER:-claude}")
ask "$writer" <<<"$prompt"

reviewer=$(rekindle new -- "${REVIEWER:-codex}")
review=$({ echo "Review this diff. Change nothing."; rekindle task diff "$task"; } | ask "$reviewer")
rekindle close "$reviewer"
echo "$review"

printf 'A reviewer says:\n\n%s\n\nFix what is right.' "$review" | ask "$writer"
rekindle task diff "$task" --stat
