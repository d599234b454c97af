//! The README's picture, which `scripts/screenshot` takes: real agents, in a real xterm.

use std::process::Command;

use rekindle_testkit::{in_private_network, until};

use super::{CLAUDE, with_agents};

const XTERM: &str = "-fa DejaVuSansMono -fs 13 -geometry 150x34+0+0 -b 10 -bg #16181d -fg #d8dee9";

#[test]
#[ignore = "it needs a display, and rewrites a file in docs"]
fn screenshot() {
    in_private_network(|| {
        let (mut instance, _model) = with_agents();
        instance.repository("project");
        // So that the agents call it ~/project.
        instance.set("HOME", instance.expand("~"));
        for name in [".config", ".pi", ".gitconfig"] {
            std::os::unix::fs::symlink(instance.path("home").join(name), instance.path(name))
                .unwrap();
        }
        instance.run(&format!("new --name ui --size 59x32 -- {CLAUDE}"));
        instance.run("prompt ui '%say The dark theme is in.' --wait");
        instance.run("new --name api --split right --size 58x32 -- codex");
        instance.call("prompt api '%run cargo publish' --wait").finish();
        instance.run("task new login --agent opencode --prompt '%slow 600'");
        instance.run("task new docs --agent pi --prompt '%say The guide is up to date.'");
        instance.directory("blog");
        instance.run("new --name server --cwd ~/blog --restart -- sleep 600");
        instance.run("wait docs --until done");
        instance.run("wait login --match 'tick 20'");

        for name in ["DISPLAY", "XAUTHORITY"] {
            instance.set(name, std::env::var_os(name).unwrap());
        }
        let mut xterm = Command::new("xterm");
        xterm.args(XTERM.split(' ')).args(["-T", "picture", "-xrm", "*allowTitleOps: false", "-e"]);
        let mut xterm =
            xterm.arg(&instance.program).env_clear().envs(&instance.env).spawn().unwrap();
        instance.await_field("ui", "/attention", "none");
        // Two alike in a row show that it has been drawn.
        let (file, mut last) =
            (concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/screenshot.png"), None);
        until("the picture is still", || {
            let mut import = Command::new("import");
            assert!(
                import.args(["-window", "picture", "-strip", file]).status().unwrap().success()
            );
            let picture = std::fs::read(file).unwrap();
            last.replace(picture.clone()) == Some(picture)
        });
        xterm.kill().and_then(|()| xterm.wait()).unwrap();
    });
}
