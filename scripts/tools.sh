# shellcheck shell=bash
# Sourced by the other scripts, to install what a fresh machine lacks.

PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:/usr/sbin:/sbin"

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Install these with your package manager, then run this again: $*" >&2
        exit 1
    fi
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# need PROGRAM:PACKAGE...: installs the Debian package of each program that is missing.
need() {
    local wanted missing=()
    for wanted in "$@"; do
        command -v "${wanted%%:*}" >/dev/null || missing+=("${wanted#*:}")
    done
    [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

# SQLite is compiled from C, and a part of the terminal emulator from C++.
need_rust() {
    need cc:build-essential c++:build-essential
    if ! command -v cargo >/dev/null; then
        need curl:curl update-ca-certificates:ca-certificates
        curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y
    fi
}
