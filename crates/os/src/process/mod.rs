//! Other processes, as `/proc` shows them. This file tells which process has a pid, and its state.

mod details;
mod ending;
mod relatives;

use std::fs;
use std::io::{self, Read};
use std::sync::OnceLock;

use rekindle_model::ProcessId;
pub use rustix::process::Signal;

pub use self::details::{
    command_line, descriptor, directory_of, environment_of, executable, feed_of, is_ours, name,
    open_files, own_memory, variables_of, writes_to_terminal,
};
pub use self::ending::{
    exit_of, handle, handle_of_child, nudge, signal, signal_group, wait_for_end,
};
pub use self::relatives::{descendants, family, lineage, sharing_input, started_beside};

/// The kernel's `PF_EXITING`.
const EXITING: u32 = 4;

/// A process's place among the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stat {
    pub pid: i32,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// The device number of its controlling terminal, or 0.
    pub terminal: u64,
    /// The group that has that terminal.
    pub foreground: i32,
    /// It runs, or waits for a processor or for the disk.
    pub is_busy: bool,
    has_ended: bool,
    is_suspended: bool,
    is_exiting: bool,
    started: u64,
}

impl Stat {
    pub fn is(&self, process: &ProcessId) -> bool {
        (self.pid, self.started) == (process.pid, process.started)
    }
}

/// `fs::read` asks for a size that these files do not have, and then reads 32 bytes at a time.
fn read(pid: i32, file: &str) -> Option<Vec<u8>> {
    let (file, mut bytes) =
        (fs::File::open(format!("/proc/{pid}/{file}")).ok()?, Vec::with_capacity(1024));
    file.take(u64::MAX).read_to_end(&mut bytes).ok().map(|_| bytes)
}

pub fn boot_id() -> io::Result<&'static str> {
    static BOOT: OnceLock<String> = OnceLock::new();
    if let Some(known) = BOOT.get() {
        return Ok(known);
    }
    let id = fs::read_to_string("/proc/sys/kernel/random/boot_id")?;
    Ok(BOOT.get_or_init(|| id.trim().to_owned()))
}

pub fn stat(pid: i32) -> Option<Stat> {
    let text = read(pid, "stat")?;
    // The name in brackets may hold anything, so the fields are counted from its end.
    let after_name = text.rsplit(|&byte| byte == b')').next()?;
    let fields: Vec<_> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
    let number = |index: usize| fields.get(index)?.parse::<i32>().ok();
    Some(Stat {
        pid,
        is_busy: matches!(*fields.first()?, "R" | "D"),
        has_ended: matches!(*fields.first()?, "Z" | "X"),
        is_suspended: matches!(*fields.first()?, "T" | "t"),
        is_exiting: fields.get(6)?.parse::<u32>().ok()? & EXITING != 0,
        parent: number(1)?,
        group: number(2)?,
        session: number(3)?,
        terminal: number(4)?.cast_unsigned().into(),
        foreground: number(5)?,
        started: fields.get(19)?.parse().ok()?,
    })
}

pub fn own_id() -> io::Result<ProcessId> {
    identify(std::process::id() as i32)
}

pub fn identify(pid: i32) -> io::Result<ProcessId> {
    Ok(ProcessId {
        boot: boot_id()?.to_owned(),
        pid,
        started: stat(pid).ok_or(io::ErrorKind::NotFound)?.started,
    })
}

pub fn is_alive(process: &ProcessId) -> bool {
    start_time(process.pid) == Some(process.started)
        && boot_id().is_ok_and(|now| now == process.boot)
}

/// A process that was killed may take a while to close its files, and its sockets accept till then.
pub fn is_exiting(pid: i32) -> bool {
    stat(pid).is_some_and(|stat| stat.is_exiting)
}

/// Whether a signal or a debugger has stopped the process.
pub fn is_suspended(pid: i32) -> bool {
    stat(pid).is_some_and(|stat| stat.is_suspended)
}

/// When a running process started, in clock ticks since the boot.
pub fn start_time(pid: i32) -> Option<u64> {
    stat(pid).filter(|stat| !stat.has_ended).map(|stat| stat.started)
}
