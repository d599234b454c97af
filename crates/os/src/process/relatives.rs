//! Finds a process's ancestors, its descendants and the other members of its group.

use std::fs;

use rekindle_model::ProcessId;
use rustix::process::{Pid, test_kill_process_group};

use super::{Stat, descriptor, identify, stat};

/// `pid` and its descendants, nearest first. It leaves out those in another session, as an
/// agent's tools are.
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

/// The members of a group that have the same standard input as this process. All processes are
/// searched, unless the group is empty.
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
