//! The time from the model's answer until a real agent's turn is announced, beside another build's.
//! Run it with `OTHER=/path/to/rekindle cargo bench -p rekindle --bench done`.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rekindle_testkit::{Gate, Instance, MockModel, enter_private_network};

const TURNS: usize = 41;

fn main() {
    enter_private_network();
    let other =
        PathBuf::from(std::env::var_os("OTHER").expect("OTHER names a build to compare with"));
    for agent in ["claude", "codex", "opencode", "gemini", "pi"] {
        let builds = [Some(other.clone()), None].map(|program| Bench::new(program, agent));
        let mut times = [(); 2].map(|()| Vec::new());
        for _ in 0..TURNS {
            times.iter_mut().zip(&builds).for_each(|(times, build)| times.push(build.turn()));
        }
        times.iter_mut().for_each(|times| times.sort());
        let [other, this] = times.map(|times| [times[TURNS / 2], times[TURNS * 9 / 10]]);
        println!("{agent}, median and 90th percentile: other {other:.1?}, this {this:.1?}");
    }
}

struct Bench {
    instance: Instance,
    gate: Gate,
    _model: MockModel,
}

impl Bench {
    fn new(program: Option<PathBuf>, agent: &str) -> Self {
        let mut instance = Instance::default();
        instance.program = program.unwrap_or(instance.program.clone());
        let model = MockModel::serve(&mut instance, &[agent]);
        instance.run("agents install gemini");
        instance.run(&format!("new --name a -- {agent}"));
        instance.run("prompt a hello --wait");
        Self { gate: Gate::new(instance.path("gate")), instance, _model: model }
    }

    fn turn(&self) -> Duration {
        self.instance.run("prompt a '%gate ~/gate'");
        let (mut socket, mut reply) = (self.instance.socket(), String::new());
        let wait = r#"{"v":1,"method":"pane.wait","params":{"pane":"a","until":["done"]}}"#;
        writeln!(socket, "{wait}").expect("the server listens");
        // A real model takes longer than the agent needs to finish starting its turn.
        std::thread::sleep(Duration::from_millis(500));
        self.gate.open("the answer");
        let start = Instant::now();
        BufReader::new(socket).read_line(&mut reply).expect("the server replies");
        assert!(reply.contains(r#""lifecycle":"done""#), "{reply}");
        start.elapsed()
    }
}
