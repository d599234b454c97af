use std::fs;
use std::os::fd::OwnedFd;
use std::thread::{self, Scope};
use std::time::Duration;

use fastrand::Rng;
use rekindle_testkit::{Signal, eventually, files_below};
use rustix::process::{Pid, PidfdFlags, kill_process, pidfd_open, pidfd_send_signal};
use serde_json::Value;

use super::{AGENTS, Storm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    Kill(Victim),
    Pause(Victim),
    /// Everything is killed at one instant, and the transcripts lose their ends.
    PowerCut,
    /// Everything is told to end, in any order, and soon afterwards killed.
    Shutdown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Victim {
    Server,
    Keeper,
    Launcher,
    Agent,
}

/// Whatever is still coming back from earlier faults may be struck too.
pub(super) fn strike<'a>(storm: &Storm, scope: &'a Scope<'a, '_>, rng: &mut Rng) -> Fault {
    let victim =
        rng.choice([Victim::Server, Victim::Keeper, Victim::Launcher, Victim::Agent]).unwrap();
    let (pane, lasting) = (rng.usize(..AGENTS), Duration::from_millis(rng.u64(..1500)));
    let (chance, mut order) = (rng.u8(..100), rng.fork());
    match chance {
        ..3 => {
            let _off = storm.power.write().unwrap();
            storm.instance.power_off();
            cut_transcripts(storm, &mut order);
            Fault::PowerCut
        }
        3..6 => {
            let _off = storm.power.write().unwrap();
            let mut all = storm.instance.processes();
            order.shuffle(&mut all);
            all.into_iter().for_each(|pid| _ = kill_process(pid, Signal::TERM));
            thread::sleep(lasting);
            storm.instance.power_off();
            Fault::Shutdown
        }
        6..30 => {
            // A shell would take its agent's pause for a Ctrl-Z, and wait for `fg`.
            let can_pause = |it: &Value| victim != Victim::Agent || it["shell"] == false;
            let process = find(storm, victim, pane, can_pause);
            _ = pidfd_send_signal(&process, Signal::STOP);
            scope.spawn(move || {
                thread::sleep(lasting);
                _ = pidfd_send_signal(&process, Signal::CONT);
            });
            Fault::Pause(victim)
        }
        30.. => {
            _ = pidfd_send_signal(find(storm, victim, pane, |_| true), Signal::KILL);
            Fault::Kill(victim)
        }
    }
}

/// This is harsher than a disk, which would keep what Rekindle has synced.
fn cut_transcripts(storm: &Storm, rng: &mut Rng) {
    let mut transcripts = files_below(&storm.instance.path("home"));
    transcripts.retain(|file| file.extension().is_some_and(|it| it == "jsonl") && rng.bool());
    for file in transcripts {
        let text = fs::read_to_string(&file).unwrap();
        let kept = rng.usize(..=text.lines().count());
        fs::write(file, String::from_iter(text.split_inclusive('\n').take(kept))).unwrap();
    }
}

/// In this pane, or else in the next that has one.
fn find(storm: &Storm, victim: Victim, pane: usize, is_fit: impl Fn(&Value) -> bool) -> OwnedFd {
    eventually("there is something to strike", || {
        let (command, pointer) = match victim {
            Victim::Server => ("server start", "/pid"),
            Victim::Keeper => ("ls", "/keeper_pid"),
            Victim::Launcher => ("ls", "/pid"),
            Victim::Agent => ("ls", "/agent/pid"),
        };
        let found = storm.look(command)?;
        let all = found.as_array().map_or(std::slice::from_ref(&found), Vec::as_slice);
        let own = storm.instance.processes();
        all.iter().cycle().skip(pane).take(all.len()).filter(|it| is_fit(it)).find_map(|it| {
            let pid = Pid::from_raw(it.pointer(pointer)?.as_i64()? as i32)
                .filter(|it| own.contains(it))?;
            pidfd_open(pid, PidfdFlags::empty()).ok()
        })
    })
}
