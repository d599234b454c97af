#!/bin/sh
# Stands in for gh. It notes each call in ~/gh/calls, and answers with the files beside that.
cd "$HOME/gh" || exit
echo "$*" >>calls
case "$1 $2" in
"pr create") touch opened && echo http://github.localhost/o/r/pull/7 ;;
"pr view")
    [ -e opened ] || { echo 'no pull requests found for branch "fix"' >&2 && exit 1; }
    cat view
    ;;
"run view") cat log ;;
api*) cat comments ;;
esac
