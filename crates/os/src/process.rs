//! What `/proc` knows about other processes.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::OnceLock;
use std::time::Instant;

use rekindle_agents::environment::Environment;
use rekindle_model::{Exit, ProcessId, text};
use rustix::event::{PollFd, PollFlags};
pub use rustix::process::Signal;
use rustix::process::{Pid, PidfdFlags, pidfd_open, pidfd_send_signal, test_kill_process_group};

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

fn boot() -> io::Result<&'static str> {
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
        boot: boot()?.to_owned(),
        pid,
        started: stat(pid).ok_or(io::ErrorKind::NotFound)?.started,
    })
}

pub fn is_alive(process: &ProcessId) -> bool {
    start_time(process.pid) == Some(process.started) && boot().is_ok_and(|now| now == process.boot)
}

/// A process that was killed may take a while to close its files, and its sockets accept till then.
pub fn is_exiting(pid: i32) -> bool {
    stat(pid).is_some_and(|stat| stat.is_exiting)
}

/// By a signal, or by a debugger.
pub fn is_suspended(pid: i32) -> bool {
    stat(pid).is_some_and(|stat| stat.is_suspended)
}

/// When a running process started, in clock ticks since the boot.
pub fn start_time(pid: i32) -> Option<u64> {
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
pub fn signal_group(leader: Pid, signal: Signal) {
    _ = rustix::process::kill_process_group(leader, signal);
    _ = rustix::process::kill_process_group(leader, Signal::CONT);
}

/// The members of a group whose input is the same as ours. Only a group that has some costs a search.
pub fn sharing_input(group: Pid) -> Vec<ProcessId> {
    let own = descriptor(std::process::id() as i32, 0);
    let all = test_kill_process_group(group).ok().and_then(|()| fs::read_dir("/proc").ok());
    let pids =
        all.into_iter().flatten().flatten().filter_map(|it| it.file_name().to_str()?.parse().ok());
    let members = pids.filter_map(stat).filter(|it| it.group == group.as_raw_pid());
    members
        .filter(|it| descriptor(it.pid, 0) == own)
        .filter_map(|it| identify(it.pid).ok())
        .collect()
}

/// Whether the process has ended by the deadline.
pub fn wait_for_end(process: &ProcessId, deadline: Instant) -> io::Result<bool> {
    let Some(handle) = handle(process)? else { return Ok(true) };
    while is_alive(process) && Instant::now() < deadline {
        super::poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(deadline))?;
    }
    Ok(!is_alive(process))
}

pub fn exit_of(status: ExitStatus) -> Exit {
    status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or_default()), Exit::Code)
}

pub fn directory_of(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok().filter(|path| path.is_dir())
}

/// [`environment_of`] the process that has this id now.
pub fn variables_of(pid: i32) -> Option<Environment> {
    environment_of(&identify(pid).ok()?)
}

/// The environment that a process was started with. It reads as empty once that has begun to exit.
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

/// Empty if the process is gone.
pub fn command_line(pid: i32) -> Vec<String> {
    words_of(pid, "cmdline")
}

fn words_of(pid: i32, file: &str) -> Vec<String> {
    let bytes = read(pid, file).unwrap_or_default();
    let words =
        bytes.split_inclusive(|&byte| byte == 0).map(|it| it.strip_suffix(&[0]).unwrap_or(it));
    words.map(|word| text::from_os(OsStr::from_bytes(word))).collect()
}

/// Whether the process runs Rekindle, under whatever name.
pub fn is_ours(pid: i32) -> bool {
    let file = fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
    file.file_name().is_some_and(|name| name == "rekindle" || name == "rekindle (deleted)")
}

pub fn descriptor(pid: i32, number: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/fd/{number}")).ok()
}

pub fn open_files(pid: i32) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_link(entry.path()).ok())
}

/// `pid` and its descendants, nearest first. Those in a session of their own are tools, not it.
/// The cost does not depend on how many other processes there are.
pub fn family(pid: i32) -> Vec<Stat> {
    below(pid, |parent, child| child.session == parent.session)
}

/// Like [`family`], but in any session.
pub fn descendants(pid: i32) -> Vec<Stat> {
    below(pid, |_, _| true)
}

fn below(pid: i32, counts: fn(&Stat, &Stat) -> bool) -> Vec<Stat> {
    const MOST: usize = 64;
    let mut family = Vec::from_iter(stat(pid));
    for next in 0..MOST {
        let Some(parent) = family.get(next).cloned() else { break };
        let threads =
            fs::read_dir(format!("/proc/{}/task", parent.pid)).into_iter().flatten().flatten();
        let lists: String = threads
            .take(MOST)
            .filter_map(|it| fs::read_to_string(it.path().join("children")).ok())
            .collect();
        let children = lists.split_whitespace().take(MOST).filter_map(|it| stat(it.parse().ok()?));
        family.extend(children.filter(|child| counts(&parent, child) && !child.has_ended));
    }
    family
}

/// `pid` and its ancestors, nearest first.
pub fn lineage(pid: i32) -> impl Iterator<Item = Stat> {
    std::iter::successors(stat(pid), |child| stat(child.parent))
}
