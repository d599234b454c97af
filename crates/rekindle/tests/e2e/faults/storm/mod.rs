//! Twenty agents are put to work while their processes, and Rekindle's, are killed and paused.
//! They are started by `new`, typed in shells and run as tasks.
//!
//! The seed chooses the faults and the work, but not how the two interleave. For a long run:
//! `FAULTS=1000 cargo test --workspace storm -- --nocapture`.

mod faults;
mod judge;
mod user;

use std::collections::BTreeMap;
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use rekindle_testkit::{Fake, Finished, Instance, Run, files_below, until};
use serde_json::Value;

use self::faults::Fault;
use self::judge::Tally;
use self::user::{Seat, Start};
use super::{seeded, setting};

const AGENTS: usize = 20;
/// After so many faults, every agent must finish a turn before the next.
const BETWEEN_CALMS: u64 = 25;

struct Storm {
    instance: Instance,
    /// Written while the machine is down, so that no command starts then.
    power: RwLock<()>,
    is_over: AtomicBool,
}

/// Lets the users go, also when a check has failed.
struct Ending<'a>(&'a Storm);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::SeqCst);
    }
}

impl Storm {
    /// It may fail, or be killed.
    fn attempt(&self, line: &str) -> Finished {
        let running = {
            let _on = self.power.read().unwrap();
            self.instance.call(&format!("--json {line}")).start()
        };
        running.finish()
    }

    fn look(&self, line: &str) -> Option<Value> {
        serde_json::from_str(&self.attempt(line).stdout).ok()
    }

    /// Old notifications are dropped, so they are gathered as they come.
    fn gather(&self, inbox: &mut BTreeMap<String, Value>) {
        let all = self.instance.json("inbox --all");
        inbox.extend(all.as_array().unwrap().iter().map(|it| (it["id"].to_string(), it.clone())));
    }
}

fn seat(instance: &Instance, number: usize) -> Seat {
    let (name, kind) = (format!("a{number}"), ["claude", "codex"][number % 2]);
    let run = Run { is_watched: true, hooks_only: number % 5 == 4, ..Run::default() };
    let fake = Fake::install(instance, &format!("{name}/{kind}"), &vec![run; 400]);
    let start = [Start::New, Start::New, Start::Typed, Start::Task][number / 2 % 4];
    let command = match start {
        Start::New => format!("new --name {name} -- {kind}"),
        Start::Typed => format!("new --name {name} -- bash"),
        Start::Task => format!("task new {name} --agent {kind}"),
    };
    let path = instance.expand(&format!("~/{name}:~/bin:/usr/bin:/bin"));
    Seat::new(instance.call(&command).env("PATH", path).succeed().trim(), fake, start)
}

#[test]
fn nothing_is_lost_doubled_or_revived() {
    let (mut rng, instance) = (seeded(), Instance::default());
    instance.repository("project");
    let seats = Vec::from_iter((0..AGENTS).map(|number| seat(&instance, number)));
    let storm = &Storm { instance, power: RwLock::default(), is_over: AtomicBool::default() };
    let (mut inbox, mut struck) = (BTreeMap::new(), BTreeMap::<Fault, usize>::new());
    thread::scope(|scope| {
        let _ending = Ending(storm);
        for seat in &seats {
            let rng = rng.fork();
            scope.spawn(move || seat.work(storm, rng));
        }
        await_a_turn_of_each(storm, &seats);
        for count in 1..=setting("FAULTS", BETWEEN_CALMS) {
            thread::sleep(Duration::from_millis(rng.u64(..400)));
            *struck.entry(faults::strike(storm, scope, &mut rng)).or_default() += 1;
            if count % BETWEEN_CALMS == 0 {
                await_a_turn_of_each(storm, &seats);
                storm.gather(&mut inbox);
            }
        }
        await_a_turn_of_each(storm, &seats);
    });

    let instance = &storm.instance;
    until("no turn is under way, or due", || {
        let is_busy = |pane: &Value| {
            let is_due = pane["queue"].as_array().unwrap().iter().any(|it| it["problem"].is_null());
            let needs_resume = ["resumable", "exited"].iter().any(|it| pane["process"] == *it)
                || pane["quit_agent"].is_object();
            (is_due && !needs_resume) || pane["lifecycle"] == "working"
        };
        !instance.json("ls").as_array().unwrap().iter().any(is_busy)
    });
    storm.gather(&mut inbox);
    let mut tally = Tally::default();
    seats.iter().for_each(|seat| tally.judge(seat, instance, &inbox));
    println!("{struck:?}\n{tally:#?}");
    assert_eq!(tally.wrongs, [""; 0]);
    assert!(
        tally.resumes > 0 && tally.sleeps > 0 && tally.turns > 2 * AGENTS,
        "the faults struck nothing"
    );

    let closing =
        Vec::from_iter(seats.iter().map(|it| instance.call(&format!("close {}", it.pane)).start()));
    closing.into_iter().for_each(|it| assert_eq!(it.finish().status, 0));
    until("only the server is left", || instance.processes().len() == 1);
    let names = |directory| {
        let entries = std::fs::read_dir(instance.path(directory)).unwrap();
        Vec::from_iter(entries.map(|it| it.unwrap().file_name()))
    };
    assert_eq!([names("rekindle/run"), names("rekindle/state/panes")].concat(), ["server.sock"]);
}

/// Describes a pane if the wait for it fails, since the next run would not repeat the failure.
struct Awaited<'a>(&'a Storm, &'a str);

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        let Self(storm, pane) = self;
        if thread::panicking() {
            for line in [format!("show {pane}"), format!("read {pane}"), "doctor --log".to_owned()]
            {
                eprintln!("{}", storm.attempt(&line).stdout);
            }
            for segment in
                files_below(&storm.instance.path(format!("rekindle/state/panes/{pane}/journal")))
            {
                eprintln!("{}", std::fs::read_to_string(segment).unwrap_or_default());
            }
        }
    }
}

fn await_a_turn_of_each(storm: &Storm, seats: &[Seat]) {
    let before = Vec::from_iter(seats.iter().map(Seat::turns));
    for (seat, before) in seats.iter().zip(before) {
        let _awaited = Awaited(storm, &seat.pane);
        until(&format!("{} is back, and finishes a turn", seat.pane), || seat.turns() > before);
    }
}
