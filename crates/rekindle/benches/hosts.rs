//! The time that `ls` takes for 200 panes: on 10 hosts behind a real `sshd`, and on this machine.
//! Run it with `cargo bench -p rekindle --bench hosts`.

use std::time::{Duration, Instant};

use rekindle_testkit::{Instance, Machine};

const HOSTS: usize = 10;
const PANES_EACH: usize = 20;
const RUNS: usize = 101;

fn main() {
    let (local, hub) = (Instance::default(), Instance::default());
    fill(&local, HOSTS * PANES_EACH);
    let add = |number| {
        let name = format!("host{number}");
        let machine = Machine::behind_ssh(Instance::default(), &hub, &name);
        fill(&machine, PANES_EACH);
        hub.run(&format!("host add {name}"));
        machine
    };
    let machines: Vec<_> = (0..HOSTS).map(add).collect();
    let compare = |case| {
        let mut times = [(); 2].map(|()| Vec::new());
        for _ in 0..RUNS {
            times.iter_mut().zip([&local, &hub]).for_each(|(times, it)| times.push(list(it)));
        }
        let [local, hub] = times.map(|mut times| *times.select_nth_unstable(RUNS / 2).1);
        println!(
            "{case}: local {local:.2?}, hosts {hub:.2?}, ratio {:.2}",
            hub.div_duration_f32(local)
        );
    };
    compare("all up");
    machines[..HOSTS / 2].iter().for_each(Machine::cut);
    compare("half down");
}

fn fill(instance: &Instance, panes: usize) {
    (0..panes).for_each(|_| _ = instance.run("new -- sleep 3600"));
}

fn list(instance: &Instance) -> Duration {
    let mut command = std::process::Command::new(&instance.program);
    command.arg("ls").env_clear().envs(&instance.env);
    let start = Instant::now();
    let lines = command.output().expect("it runs").stdout.split(|&it| it == b'\n').count();
    assert_eq!(lines, HOSTS * PANES_EACH + 2);
    start.elapsed()
}
