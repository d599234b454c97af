//! What a process runs, and with which directory, variables and files.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;

use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::from_os;
use rekindle_model::sleep::Feed;
use rekindle_model::{ProcessId, text};

use super::{identify, is_alive, is_exiting, read};
use crate::memory::bytes_in;
use crate::program::without_deleted_mark;

pub fn directory_of(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok().filter(|path| path.is_dir())
}

/// [`environment_of`] the process that has this id now.
pub fn variables_of(pid: i32) -> Option<Environment> {
    environment_of(&identify(pid).ok()?)
}

/// The environment that a process was started with. It cannot be read once the process is exiting.
pub fn environment_of(process: &ProcessId) -> Option<Environment> {
    let variables = words_of(process.pid, "environ");
    let pairs = variables.iter().filter_map(|variable| variable.split_once('='));
    let is_whole = is_alive(process) && !is_exiting(process.pid);
    is_whole.then(|| pairs.map(|(name, value)| (name.into(), value.into())).collect())
}

pub fn name(pid: i32) -> Option<String> {
    let name = read(pid, "comm")?;
    Some(text::printable(&String::from_utf8_lossy(&name)))
}

/// The list is empty if the process is gone.
pub fn command_line(pid: i32) -> Vec<String> {
    words_of(pid, "cmdline")
}

fn words_of(pid: i32, file: &str) -> Vec<String> {
    let bytes = read(pid, file).unwrap_or_default();
    let words =
        bytes.split_inclusive(|&byte| byte == 0).map(|it| it.strip_suffix(&[0]).unwrap_or(it));
    words.map(|word| from_os(OsStr::from_bytes(word))).collect()
}

pub fn executable(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe")).ok()
}

/// Whether the process runs Rekindle, under whatever name.
pub fn is_ours(pid: i32) -> bool {
    executable(pid).is_some_and(|file| without_deleted_mark(&file).ends_with("rekindle"))
}

/// Whether the process's standard output is a terminal.
pub fn writes_to_terminal(pid: i32) -> bool {
    descriptor(pid, 1).is_some_and(|it| it.starts_with("/dev/pts") || it.starts_with("/dev/tty"))
}

/// What one of the process's descriptors is open on.
pub fn descriptor(pid: i32, number: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/fd/{number}")).ok()
}

/// What a process has as its standard input and output, where the device `terminal` is a pane's.
pub fn feed_of(pid: i32, terminal: u64) -> Feed {
    let is_channel = |it: &fs::Metadata| it.file_type().is_fifo() || it.file_type().is_socket();
    match [0, 1].map(|number| fs::metadata(format!("/proc/{pid}/fd/{number}"))) {
        [Ok(input), _] if input.rdev() == terminal => Feed::PaneTerminal,
        [Ok(input), Ok(output)] if is_channel(&input) && is_channel(&output) => Feed::Channel,
        _ => Feed::Other,
    }
}

/// The bytes that would be free if the process ended: its own pages, in memory or in swap. The pages
/// of files are left out, since processes share them and the system takes them back when it must.
pub fn own_memory(pid: i32) -> u64 {
    let status = String::from_utf8_lossy(&read(pid, "status").unwrap_or_default()).into_owned();
    ["RssAnon", "RssShmem", "VmSwap"].iter().filter_map(|name| bytes_in(&status, name)).sum()
}

pub fn open_files(pid: i32) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_link(entry.path()).ok())
}
