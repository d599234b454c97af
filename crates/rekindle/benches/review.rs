//! What reviewing costs in a repository of 50,000 files, beside git's own commands.
//! "Reviewing" in bench/README.md has the command.

use std::time::{Duration, Instant};

use rekindle_os::clock;
use rekindle_tasks::{Checkpoints, WorkingTree};
use rekindle_testkit::{Fake, Instance, median};

const ROUNDS: usize = 21;
const IDLE: Duration = Duration::from_secs(30);

fn main() {
    let instance = Instance::default();
    instance.repository("project");
    (0..50_000).for_each(|file| write(&instance, file, "old"));
    instance.git("project", "add --all");
    instance.git("project", "-c gc.auto=0 commit --quiet --message all");
    instance.git("project", "gc --quiet");
    instance.git("project", "status");
    checkpoint(&instance);
    first_screen(&instance);
    idle_tasks();
}

/// The first 50 files have 100 lines each, so a change to them all makes a diff of 10,000 lines.
fn write(instance: &Instance, file: usize, word: &str) {
    let lines =
        (0..if file < 50 { 100 } else { 5 }).map(|it| format!("value_{file}_{it} = '{word}'\n"));
    let path = format!("project/{}/{}/{file}.py", file / 1000, file / 20 % 50);
    instance.write(&path, String::from_iter(lines));
}

fn checkpoint(instance: &Instance) {
    let variables =
        instance.env.iter().map(|(name, it)| (name.clone(), it.to_string_lossy().into()));
    let (environment, checkpoints) =
        (variables.collect(), Checkpoints(instance.path("checkpoints")));
    let tree =
        || WorkingTree::around(&instance.path("project"), &environment, None).expect("a checkout");
    compare("a checkpoint", instance, "status", |round| {
        checkpoints.begin(&tree(), round as u64 + 1, clock::now_ms(), &[]).expect("it begins");
        write(instance, 0, &round.to_string());
        timed(|| checkpoints.end(&tree(), clock::now_ms(), &[]).expect("it ends"))
    });
}

fn first_screen(instance: &Instance) {
    (0..50).for_each(|file| write(instance, file, "new"));
    instance.run("new --name shell");
    compare("the first screen of a diff", instance, "diff", |_| {
        // A new server has nothing left over from the last round.
        instance.run("server restart");
        let terminal = instance.call("").in_terminal(200, 50);
        terminal.await_text("shell");
        timed(|| {
            terminal.type_text("\x02D");
            while !terminal.text().contains("value_0_0") {
                std::thread::sleep(Duration::from_millis(1));
            }
        })
    });
}

fn idle_tasks() {
    let instance = Instance::default();
    instance.repository("project");
    Fake::plain(&instance, "bin/claude", 20);
    for task in 0..20 {
        instance
            .run(&format!("task new t{task} --agent claude --prompt '@tool echo {task} >work'"));
        instance.run(&format!("wait t{task} --until done"));
    }
    let terminal = instance.call("").in_terminal(200, 50);
    terminal.await_text("t19");
    // The saves that follow a turn have to end first.
    std::thread::sleep(Duration::from_secs(10));
    let ticks = || {
        let stats =
            instance.processes().into_iter().map(|pid| format!("/proc/{}/stat", pid.as_raw_pid()));
        let own_and_childrens = |stat: String| -> Option<u64> {
            stat.rsplit_once(") ")?
                .1
                .split(' ')
                .skip(11)
                .take(4)
                .map(|it| it.parse::<u64>().ok())
                .sum()
        };
        stats.filter_map(|it| own_and_childrens(std::fs::read_to_string(it).ok()?)).sum::<u64>()
    };
    let before = ticks();
    std::thread::sleep(IDLE);
    println!("20 idle tasks and a TUI: {} ms of CPU in {IDLE:?}", (ticks() - before) * 10);
}

/// The two take turns, so that both meet the same load.
fn compare(what: &str, instance: &Instance, git: &str, ours: impl Fn(usize) -> Duration) {
    let round = |round| (ours(round), timed(|| drop(instance.git("project", git))));
    let [ours, gits] = <[Vec<_>; 2]>::from((0..ROUNDS).map(round).unzip()).map(median);
    println!("{what}: {ours:.1?}; git {git}: {gits:.1?}; ratio {:.2}", ours.div_duration_f64(gits));
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
