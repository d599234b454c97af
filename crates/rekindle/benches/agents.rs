//! What Rekindle adds to a real agent's start, to a prompt, and to coming back among many.
//! Run it with `cargo bench -p rekindle --bench agents`, with tmux on the `PATH`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use rekindle_testkit::{Instance, MockModel, enter_private_network, median, until};

/// Each agent's command, and what it shows once it takes a prompt. Under Rekindle, Codex has no daemon.
const AGENTS: [(&str, &str, &str); 2] =
    [("claude", "", "to cycle"), ("codex", "--no-daemon", "mock-model")];
const CROWD: [&str; 5] = ["claude", "codex", "opencode", "gemini", "pi"];
/// An agent stays busy for a moment after a turn or a start.
const REST: Duration = Duration::from_secs(1);

fn main() {
    enter_private_network();
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let is_chosen = |name| chosen.is_empty() || chosen.iter().any(|it| it == name);
    for agent in AGENTS {
        is_chosen("prompt").then(|| Bench::new(agent).prompt());
        is_chosen("start").then(|| Bench::new(agent).start());
        is_chosen("focused").then(|| Bench::new(agent).focused());
    }
}

struct Bench {
    instance: Instance,
    model: MockModel,
    agent: &'static str,
    bare_flags: &'static str,
    ready_sign: &'static str,
}

impl Bench {
    fn new((agent, bare_flags, ready_sign): (&'static str, &'static str, &'static str)) -> Self {
        let mut instance = Instance::default();
        let model = MockModel::serve(&mut instance, &CROWD);
        Self { instance, model, agent, bare_flags, ready_sign }
    }

    /// From the command's start until the model is asked.
    fn prompt(&self) {
        let Self { instance, agent, bare_flags, .. } = self;
        instance.run(&format!("new --name a -- {agent}"));
        instance.run("prompt a hello --wait");
        self.tmux(&format!("new-session -d -x 120 -y 40 {agent} {bare_flags}"));
        until("the agent in tmux is ready", || {
            self.tmux("capture-pane -p").contains(self.ready_sign)
        });
        self.compare("prompt", "a paste and Enter in tmux", 21, |round| {
            let ours = self.until_asked(&format!("ours-{round}."), |text| {
                instance.run(&format!("prompt a {text}"));
            });
            let theirs = self.until_asked(&format!("theirs-{round}."), |text| {
                self.tmux(&format!("set-buffer {text} ; paste-buffer -p ; send-keys Enter"));
            });
            [ours, theirs]
        });
    }

    /// From the command's start until the agent shows that it is ready, with the server running.
    fn start(&self) {
        let Self { instance, agent, bare_flags, ready_sign, .. } = self;
        instance.run("server start");
        self.compare("start", "its bare start", 21, |_| {
            let start = Instant::now();
            instance.run(&format!("new --name a --size 120x40 -- {agent}"));
            instance.run(&format!("wait a --match '{ready_sign}'"));
            let ours = start.elapsed();
            instance.run("close a");
            sleep(REST);

            let start = Instant::now();
            let call = instance.call_program(&instance.path("bin").join(agent), bare_flags);
            let mut terminal = call.in_terminal(120, 40);
            terminal.watch_for(ready_sign);
            let bare = start.elapsed();
            terminal.end_job();
            sleep(REST);
            [ours, bare]
        });
    }

    /// From the server's start after a power cut until the model has the focused agent's next prompt.
    fn focused(&self) {
        let alone = Self::new((self.agent, self.bare_flags, self.ready_sign));
        self.instance.run("agents install gemini");
        for (number, agent) in (1..20).zip(CROWD.iter().cycle()) {
            self.instance.run(&format!("new --name other-{number} -- {agent}"));
            self.instance.run(&format!("prompt other-{number} hello --wait"));
        }
        for bench in [self, &alone] {
            bench.instance.run(&format!("new --name a --focus -- {}", self.agent));
            bench.instance.run("prompt a hello --wait");
            bench.instance.run("server stop");
        }
        self.compare("the focused one of 20", "alone", 7, |round| {
            [self, &alone].map(|bench| {
                let time = bench.until_asked(&format!("back-{round}."), |text| {
                    bench.instance.run("server start");
                    bench.instance.run(&format!("prompt a {text} --wait"));
                });
                bench.instance.power_off();
                sleep(REST);
                time
            })
        });
    }

    fn compare(
        &self,
        what: &str,
        other: &str,
        rounds: usize,
        run: impl Fn(usize) -> [Duration; 2],
    ) {
        let samples = Vec::from_iter((0..rounds).map(run));
        let [ours, theirs] = [0, 1].map(|side| median(samples.iter().map(|it| it[side])));
        let ratio = ours.div_duration_f64(theirs);
        println!("{}: {what} {ours:.1?}, {other} {theirs:.1?}, {ratio:.2} times", self.agent);
    }

    fn until_asked(&self, text: &str, give: impl FnOnce(&str)) -> Duration {
        let start = SystemTime::now();
        give(text);
        // Reading the model's log would take a core from the agent.
        sleep(REST);
        self.model.time_of_request_with(text).duration_since(start).expect("the clock goes on")
    }

    fn tmux(&self, words: &str) -> String {
        let words = format!("-S ~/tmux.sock -f /dev/null {words}");
        self.instance.call_program(&on_path("tmux"), &words).succeed()
    }
}

/// An instance has a `PATH` of its own.
fn on_path(program: &str) -> PathBuf {
    let found = Command::new("which").arg(program).output().expect("`which` runs").stdout;
    Path::new(String::from_utf8_lossy(&found).trim()).to_owned()
}
