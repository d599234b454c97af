//! What `/proc` knows about other processes.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Instant;

use rekindle_agents::environment::Environment;
use rekindle_model::{Exit, ProcessId, text};
use rustix::event::{PollFd, PollFlags};
pub use rustix::process::Signal;
use rustix::process::{Pid, PidfdFlags, pidfd_open, pidfd_send_signal};

struct Stat {
    has_ended: bool,
    parent: i32,
    session: i32,
    started: u64,
}

fn stat(pid: i32) -> Option<Stat> {
    let text = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name in brackets may hold anything, so the fields are counted from its end.
    let after_name = text.rsplit(|&byte| byte == b')').next()?;
    let fields: Vec<_> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
    Some(Stat {
        has_ended: matches!(*fields.first()?, "Z" | "X"),
        parent: fields.get(1)?.parse().ok()?,
        session: fields.get(3)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
    })
}

pub fn identify(pid: i32) -> io::Result<ProcessId> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id")?.trim().to_owned();
    Ok(ProcessId { boot, pid, started: stat(pid).ok_or(io::ErrorKind::NotFound)?.started })
}

pub fn is_alive(process: &ProcessId) -> bool {
    start_time(process.pid).is_some() && identify(process.pid).is_ok_and(|now| now == *process)
}

/// When a running process started, in clock ticks since the boot.
pub(crate) fn start_time(pid: i32) -> Option<u64> {
    stat(pid).filter(|stat| !stat.has_ended).map(|stat| stat.started)
}

/// A descriptor that becomes readable when the process ends; `None` if it has.
pub fn handle(process: &ProcessId) -> io::Result<Option<OwnedFd>> {
    let Some(pid) = Pid::from_raw(process.pid.max(0)) else { return Ok(None) };
    // Checked after opening, so that the descriptor cannot be of a process that reused the pid.
    let opened = pidfd_open(pid, PidfdFlags::empty());
    if is_alive(process) { Ok(Some(opened?)) } else { Ok(None) }
}

/// A process that has ended is left alone, and one that is stopped stays so.
pub fn nudge(process: &ProcessId, signal: Signal) {
    if let Ok(Some(handle)) = handle(process) {
        _ = pidfd_send_signal(&handle, signal);
    }
}

/// Like [`nudge`], but a stopped process is woken to act on it.
pub fn signal(process: &ProcessId, signal: Signal) {
    nudge(process, signal);
    nudge(process, Signal::CONT);
}

/// Like [`signal`], for the group that our child `leader` leads.
pub(crate) fn signal_group(leader: Pid, signal: Signal) {
    _ = rustix::process::kill_process_group(leader, signal);
    _ = rustix::process::kill_process_group(leader, Signal::CONT);
}

/// Whether the process has ended by the deadline.
pub fn wait_for_end(process: &ProcessId, deadline: Instant) -> io::Result<bool> {
    let Some(handle) = handle(process)? else { return Ok(true) };
    while is_alive(process) && Instant::now() < deadline {
        super::poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(deadline))?;
    }
    Ok(!is_alive(process))
}

pub(crate) fn exit_of(status: ExitStatus) -> Exit {
    status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or_default()), Exit::Code)
}

pub(crate) fn directory_of(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok().filter(|path| path.is_dir())
}

/// The environment that a process was started with.
pub fn environment_of(process: &ProcessId) -> Option<Environment> {
    let bytes =
        fs::read(format!("/proc/{}/environ", process.pid)).ok().filter(|_| is_alive(process))?;
    let variables =
        bytes.split(|&byte| byte == 0).map(|variable| text::from_os(OsStr::from_bytes(variable)));
    Some(
        variables
            .filter_map(|it| it.split_once('=').map(|(name, value)| (name.into(), value.into())))
            .collect(),
    )
}

pub(crate) fn open_files(pid: i32) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_link(entry.path()).ok())
}

/// `pid` and its descendants, nearest first. Those in a session of their own are tools, not it.
pub(crate) fn family(pid: i32) -> Vec<i32> {
    const MOST: usize = 32;
    let session = |pid| stat(pid).map(|stat| stat.session);
    let mut family = vec![pid];
    for next in 0..MOST {
        let Some(parent) = family.get(next) else { break };
        let children = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children"))
            .unwrap_or_default();
        let children = children.split_whitespace().filter_map(|child| child.parse().ok());
        family.extend(children.filter(|&child| session(child) == session(pid)));
    }
    family
}

/// The sessions of this process and its ancestors below `ancestor`, without repeats.
/// `None` if it does not descend from there.
pub(crate) fn sessions_below(ancestor: i32) -> Option<Vec<i32>> {
    let (mut pid, mut sessions) = (std::process::id() as i32, Vec::new());
    while pid != ancestor {
        let stat = stat(pid)?;
        sessions.push(stat.session);
        pid = stat.parent;
    }
    sessions.dedup();
    Some(sessions)
}
