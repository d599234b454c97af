//! The memory of real agents awake and asleep, and how long a wake takes.
//! Run it with `cargo bench -p rekindle --bench sleep`; `AGENTS=100` starts more than 20, and then
//! times a reboot in place of the wakes.

use std::time::{Duration, Instant};

use rekindle_testkit::{Call, Instance, MockModel, enter_private_network, median, patience};
use rustix::process::Pid;

const KINDS: [&str; 5] = ["claude", "codex", "opencode", "gemini", "pi"];
/// No more than these are awake at once, so that a run with many needs no more memory.
const AT_ONCE: usize = 20;
/// Runtimes give memory back for a while after a turn.
const SETTLING: Duration = Duration::from_secs(30);
const WAKES: usize = 7;
/// What the agents show of their input box, if their resume command takes no prompt.
const INPUT_BOXES: [(&str, &str); 2] = [("gemini", "Type your message"), ("opencode", "ctrl+p")];
const BETWEEN_ENTERS: Duration = Duration::from_millis(50);

fn main() {
    enter_private_network();
    let count = std::env::var("AGENTS").map_or(AT_ONCE, |it| it.parse().expect("a number"));
    let mut instance = Instance::default();
    let _model = MockModel::serve(&mut instance, &KINDS);
    instance.run("agents install gemini");
    let names = Vec::from_iter((0..count).map(|it| format!("{}-{it}", KINDS[it % KINDS.len()])));
    let mut freed = 0.0;
    for group in names.chunks(AT_ONCE) {
        for (name, kind) in group.iter().zip(KINDS.iter().cycle()) {
            instance.run(&format!("new --name {name} -- {kind}"));
            instance.run(&format!("prompt {name} '%say first' --wait"));
        }
        std::thread::sleep(SETTLING);
        let (awake, start) = (mebibytes(&instance), Instant::now());
        instance.run(&format!("sleep {}", group.join(" ")));
        println!("{} fell asleep in {:.1?}", group.len(), start.elapsed());
        freed += awake - mebibytes(&instance);
    }
    let asleep = mebibytes(&instance);
    let awake = asleep + freed;
    println!("{count} agents: {awake:.0} MiB awake, {asleep:.1} asleep, 1/{:.0}", awake / asleep);

    if count > AT_ONCE {
        instance.power_off();
        let start = Instant::now();
        instance.run("server start");
        names.iter().for_each(|name| _ = instance.run(&format!("wait {name} --until live")));
        println!(
            "back from a reboot in {:.1?}, with {:.1} MiB",
            start.elapsed(),
            mebibytes(&instance)
        );
    } else {
        names.iter().zip(KINDS).for_each(|(name, kind)| compare_wakes(&instance, name, kind));
    }
}

/// The proportional set size of all the instance's processes, so that a shared page counts once.
fn mebibytes(instance: &Instance) -> f64 {
    let kibibytes = |pid: &Pid| {
        let rollup = instance.read(&format!("/proc/{}/smaps_rollup", pid.as_raw_pid()))?;
        let line = rollup.lines().find_map(|line| line.strip_prefix("Pss:"))?;
        line.split_whitespace().next()?.parse::<f64>().ok()
    };
    instance.processes().iter().filter_map(kibibytes).sum::<f64>() / 1024.0
}

/// Both times end when the answer is on a terminal's screen.
fn compare_wakes(instance: &Instance, name: &str, kind: &str) {
    let resume = instance.json(&format!("resume {name} --dry-run"))["argv"].take();
    let mut resume: Vec<String> = serde_json::from_value(resume).expect("a command");
    // Its daemon would outlast it, and keep the conversation open.
    resume.extend((kind == "codex").then(|| "--no-daemon".to_owned()));
    let (mut own, mut woken) = (Vec::new(), Vec::new());
    for round in 0..WAKES {
        own.push(own_resume(instance, &resume, round));
        let (terminal, start) =
            (instance.call(&format!("attach {name}")).in_terminal(120, 40), Instant::now());
        let (prompt, answer) = exchange(instance, "woken", round);
        instance.call(&format!("prompt {name}")).arg(prompt).succeed();
        terminal.watch_for(&answer);
        woken.push(start.elapsed());
        instance.run(&format!("wait {name} --until done"));
        instance.run(&format!("sleep {name}"));
    }
    let [own, woken] = [own, woken].map(median);
    println!(
        "{kind}: own resume {own:.2?}, wake {woken:.2?}, {:.2} times",
        woken.div_duration_f64(own)
    );
}

/// The agent's resume command in a bare terminal. The prompt is on its command line if it takes one
/// there, and is otherwise typed as soon as it shows its input box.
fn own_resume(instance: &Instance, resume: &[String], round: usize) -> Duration {
    let (program, arguments) = resume.split_first().expect("a program");
    let agent = instance.path("bin").join(program);
    let input_box = INPUT_BOXES.iter().find(|(kind, _)| agent.ends_with(kind)).map(|it| it.1);
    let (prompt, answer) = exchange(instance, "own", round);
    let arguments = arguments.iter().chain(input_box.is_none().then_some(&prompt));
    let (call, start) =
        (arguments.fold(instance.call_program(&agent, ""), Call::arg), Instant::now());
    let mut terminal = call.in_terminal(120, 40);
    if let Some(text) = input_box {
        terminal.watch_for(text);
        terminal.type_text(&format!("\x1b[200~{prompt}\x1b[201~"));
        terminal.watch_for(&prompt);
        // An agent ignores Enter while it is still loading.
        while !terminal.text().contains(&answer) && start.elapsed() < patience() {
            std::thread::sleep(BETWEEN_ENTERS);
            terminal.type_text("\r");
        }
    }
    terminal.watch_for(&answer);
    let time = start.elapsed();
    // The agent must have saved the turn, and left the conversation.
    std::thread::sleep(Duration::from_secs(2));
    terminal.end_job();
    std::thread::sleep(Duration::from_secs(2));
    time
}

/// A prompt, and an answer that the prompt's own text does not hold.
fn exchange(instance: &Instance, who: &str, round: usize) -> (String, String) {
    let answer = format!("answer {round} to {who}");
    (format!("%gate {}", instance.write(&format!("{who}{round}"), &answer).display()), answer)
}
