//! Finds a process's ancestors, its descendants and the other members of its group.

use std::fs;

use rekindle_model::ProcessId;
use rustix::process::{Pid, test_kill_process_group};

use super::{Stat, descriptor, identify, stat};

/// No more processes or threads than this are looked at.
const MOST: usize = 64;
/// In clock ticks, which are hundredths of a second.
const SAME_MOMENT: u64 = 10;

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
    let mut family = Vec::from_iter(stat(pid));
    for next in 0..MOST {
        let Some(parent) = family.get(next).cloned() else { break };
        family.extend(children(parent.pid).into_iter().filter(|child| counts(&parent, child)));
    }
    family
}

fn children(pid: i32) -> Vec<Stat> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String = threads
        .take(MOST)
        .filter_map(|it| fs::read_to_string(it.path().join("children")).ok())
        .collect();
    let children = lists.split_whitespace().take(MOST).filter_map(|it| stat(it.parse().ok()?));
    children.filter(|child| !child.has_ended).collect()
}

/// The other processes that were started at the same moment as this one, by whoever started it. A
/// shell that was started only to run it counts as a part of it.
pub fn started_beside(pid: i32) -> Vec<ProcessId> {
    let Some(own) = stat(pid) else { return Vec::new() };
    let is_as_old = |it: &Stat| it.started.abs_diff(own.started) <= SAME_MOMENT;
    let Some(top) = lineage(pid).take_while(is_as_old).last() else { return Vec::new() };
    let others = children(top.parent).into_iter().filter(|it| it.pid != top.pid && is_as_old(it));
    others.filter_map(|it| identify(it.pid).ok()).collect()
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
