//! Links the program so that a process of it is cheap: there is one for every pane and every hook.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    let flags = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if !target.ends_with("linux-gnu") || flags.contains("crt-static") {
        return;
    }
    // At a fixed address nothing is relocated, which would cost each process 600 KiB of its own.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if env::var("HOST").is_ok_and(|host| host == target) {
        // Loading these would take longer than all else that a hook does.
        ["stdc++", "gcc_eh"].into_iter().for_each(link_statically);
        // The program would otherwise export all of the C++ library, and so have to keep it.
        println!("cargo::rustc-link-arg-bins=-Wl,--exclude-libs,ALL");
    }
}

/// Where the archive is not installed, the shared library is used.
fn link_statically(library: &str) {
    let answer = Command::new("cc").arg(format!("-print-file-name=lib{library}.a")).output();
    let path = answer.map(|it| PathBuf::from(String::from_utf8_lossy(&it.stdout).trim()));
    if path.is_ok_and(|path| path.is_absolute()) {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
}
