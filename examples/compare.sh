#!/usr/bin/env bash
# Gives several agents the same job at once, each on a branch of its own, and shows what came of it.
#
#     examples/compare.sh cache "Cache the search results" claude codex
#
# Then merge the best with `rekindle task merge cache-codex`.
set -euo pipefail
name=${1:?give a name for the tasks} prompt=${2:?give a prompt}
shift 2

for agent in "$@"; do
    rekindle task new "$name-$agent" --agent "$agent" --prompt "$prompt" >/dev/null
done
for agent in "$@"; do
    rekindle wait "$name-$agent" --until done,failed
    rekindle show "$name-$agent" --json | jq -r '"== \(.name): \(.lifecycle)\n\(.message)"'
    rekindle task diff "$name-$agent" --stat
done
