//! Keeps what is particular to Linux out of the other crates.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

/// Code that holds one of these words belongs in this crate. Comments may use them.
const LINUX_ONLY: &str = r#"
    "/proc "/sys "/run/ /dev/fd /dev/pts /dev/shm /etc/passwd (deleted) procfs cgroup
    libc:: os::linux linux_ target_os
    inotify fanotify epoll eventfd signalfd timerfd memfd pidfd prctl death_signal subreaper gettid
    renameat_with RenameFlags syncfs statx OFlags::PATH TMPFILE close_range tiocgptpeer
    socket_peercred abstract_name
    systemd systemctl loginctl journalctl busctl freedesktop
    notify-send xdg-open wl-copy xclip xsel
"#;

/// The crates that may use them.
const EXEMPT: [&str; 2] = ["os", "testkit"];

#[test]
fn no_other_crate_uses_what_only_linux_has() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let (mut leaks, mut files_read) = (Vec::new(), 0);
    let members = fs::read_dir(crates).unwrap().map(Result::unwrap);
    let others = members.filter(|it| !EXEMPT.iter().any(|name| it.file_name() == *name));
    for entry in others.flat_map(|it| WalkDir::new(it.path().join("src"))).flatten() {
        let file = entry.path().strip_prefix(crates).unwrap().to_str().unwrap();
        if !file.ends_with(".rs") {
            continue;
        }
        files_read += 1;
        let text = fs::read_to_string(entry.path()).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = (1..).zip(product.lines());
        for (number, line) in lines.filter(|(_, line)| !line.trim_start().starts_with("//")) {
            let words = LINUX_ONLY.split_whitespace().filter(|word| line.contains(word));
            leaks.extend(words.map(|word| format!("{file}:{number}: {word}")));
        }
    }
    assert!(files_read > 0, "no source was found under {}", crates.display());
    assert!(leaks.is_empty(), "move these behind a function of `os`:\n{}", leaks.join("\n"));
}
