#!/bin/sh
# A stand-in for a coding agent. It follows a script: it asks no model, and changes nothing.

hook() {
    "$REKINDLE_PANE_STATE/bin/rekindle" hook demo-agent "$1" <<END
{"session_id":"$conversation","message":"${2:-}"}
END
}

work() {
    for step; do
        printf '\033[2m  · %s\033[m\n' "$step"
        sleep 1.5 || return
    done
}

finish() {
    printf '\n● %s\n\n' "$2"
    echo "$2" >>"$conversation.log"
    hook "$1" "$2"
}

tell() {
    printf '❯ %s\n' "$1"
    shift
    hook begin
    work "$@"
}

play() {
    case $1 in
    release)
        tell 'Release version 1.2' 'Reading the changelog' 'Running the tests'
        printf '\nRun cargo publish? [y/n] '
        read -r reply
        if [ "$reply" = y ]; then
            work Publishing
            finish end 'Version 1.2 is out, or would be.'
        else
            finish end 'Nothing was published.'
        fi
        ;;
    theme)
        tell 'Add a dark theme' 'Reading the styles' 'Choosing colours' 'Editing theme.css' \
            'Editing settings.tsx' 'Checking the contrast' 'Running the tests'
        finish end 'The dark theme is in.'
        ;;
    flaky)
        tell 'Fix the flaky test' 'Running it once' 'Running it again' 'And again' \
            'Reading the log' 'Adding a trace' 'Running it again' 'Thinking' 'Thinking more' \
            'Reading the lock' 'Editing queue.rs' 'Running it again' 'And again'
        finish fail 'A pretended rate limit.'
        ;;
    esac
}

trap : INT
printf '\n\033[1;33mScripted demo agent\033[m\nNo model, no key, no changes.\n\n'
if [ "${1:-}" = --resume ]; then
    conversation=$2
    printf '\033[32mBack in conversation %s.\033[m\n' "$conversation"
    [ ! -f "$conversation.log" ] || printf 'I last said: %s\n' "$(tail -n 1 "$conversation.log")"
    hook ready
else
    conversation=demo-$$
    hook ready
    play "${2:-}"
fi
while printf '❯ ' && read -r prompt; do
    case $prompt in
    '') ;;
    exit) exit 0 ;;
    crash) kill -KILL $$ ;;
    *)
        hook begin
        work Pretending 'Pretending harder'
        finish end 'That would be done by now.'
        ;;
    esac
done
