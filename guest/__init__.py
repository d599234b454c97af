"""Hold Rekindle to its promise in a real Linux guest: a logout, reboots and power cuts.

    sudo python3 -m guest [--binary target/release/rekindle] [--reboots 3] [--cuts 20] [--seed N]

The guest is Debian 12 with systemd and ext4. In it, the user `dev` runs `rekindle service install`,
and real Claude Code and Codex against the mock model, with dummy keys. It can reach no network.
The host keeps a ledger of the turns that were announced as done. After each fault, every pane
must come back by itself, in its conversation, with all of those turns in `rekindle chat` and in
what the model is next sent. A conversation that was left must have them in its transcript.

It exits with 0 if all of that holds, with 1 if not, and with 2 if the guest could not be run.

It needs root on x86-64, `npm ci --prefix crates/testkit/agents`, a binary that runs on Debian 12,
and the packages debootstrap, qemu-system-x86, e2fsprogs, iproute2 and openssh-client.
A cut loses the guest's page cache, but no write that reached its disk, flushed or not.
Without KVM, give it two idle cores: a starved agent takes longer than `rekindle prompt` allows.
"""
