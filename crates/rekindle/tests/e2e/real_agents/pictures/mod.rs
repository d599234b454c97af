//! The README's pictures, which `scripts/screenshot` makes. The agents are real, and the mock model's
//! `scenes.toml` has what they do.

mod xterm;

use std::path::Path;

use rekindle_testkit::{Instance, MockModel, in_private_network, until};

use self::xterm::{Film, Xterm};
use super::page;

const THEME: &str = r##"export interface Theme {
  background: string;
  text: string;
  accent: string;
}

const light: Theme = {
  background: "#ffffff",
  text: "#1c1f24",
  accent: "#2f6feb",
};

export function currentTheme(): Theme {
  return light;
}
"##;

/// Four agents and a dev server, at work on a web shop.
fn stage(name: &str) -> (Instance, MockModel) {
    let mut instance = Instance::in_fixed_place(name);
    let model = MockModel::serve(&mut instance, &["claude", "codex", "opencode", "pi"]);
    instance.repository("project");
    instance.commit("project", "src/theme.ts", THEME);
    // So that the agents call it ~/project.
    instance.set("HOME", instance.expand("~"));
    for name in [".config", ".pi", ".gitconfig"] {
        std::os::unix::fs::symlink(instance.path("home").join(name), instance.path(name)).unwrap();
    }
    instance.write_program("bin/vite", "#!/bin/sh\necho ready; exec sleep 900");
    for command in [
        "new --name ui --size 59x32 -- claude --permission-mode acceptEdits",
        "prompt ui 'Add a dark theme that follows the system' --wait",
        r#"new --name api --split right --size 58x32 -- codex -c 'tui.status_line=["current-dir"]'"#,
        "prompt api 'The orders page is slow. Find out why' --wait",
        "task new login --agent opencode --prompt 'Fix the redirect loop after login'",
        "task new docs --agent pi --prompt 'Document the checkout API'",
        "new --name server --restart -- vite",
        "wait docs --until done",
        "wait login --match 'tick 4'",
    ] {
        instance.run(command);
    }
    (instance, model)
}

#[test]
#[ignore = "it needs a display, and rewrites files in docs"]
fn terminal() {
    in_private_network(|| {
        let (instance, _model) = stage("dev");
        instance.call("prompt api 'Add that index' --wait").finish();
        let xterm = Xterm::open(&instance);
        instance.await_field("ui", "/attention", "none");
        xterm.save_when_still("screenshot.png");

        xterm.press("ctrl+b D");
        xterm.await_text("wantsDark.matches");
        xterm.press("slash");
        xterm.write("matches\r");
        xterm.press("c");
        xterm.write("Also follow a change while the page is open.\r");
        xterm.await_text("1 comment");
        xterm.save_when_still("review.png");
    });
}

#[test]
#[ignore = "it needs a display, and rewrites a file in docs"]
fn reboot() {
    in_private_network(|| {
        let (instance, _model) = stage("me");
        // After a reboot, the agents get their keys from the login shell.
        let keys = instance.env.iter().filter(|(name, _)| name.ends_with("_KEY"));
        let exports = keys.map(|(name, key)| format!("export {name}={}\n", key.display()));
        instance.write(".profile", String::from_iter(exports));
        let mut film = Film::new(&instance);
        let xterm = Xterm::open(&instance);
        instance.await_field("ui", "/attention", "none");
        film.hold(&xterm, "Four agents are at work.");

        let claude = format!("/proc/{}", instance.show("ui")["agent"]["pid"]);
        instance.power_off();
        // Claude Code would take its unreaped predecessor for another terminal's.
        until("the old process is gone", || !Path::new(&claude).exists());
        drop(xterm);
        film.blackout("Every process is killed, as in a power cut.");

        let xterm = Xterm::open(&instance);
        film.roll(&xterm, "Rekindle starts again.", || {
            let is_back = |pane| instance.show(pane)["lifecycle"] != "unknown";
            ["ui", "api", "docs"].into_iter().all(is_back)
                && instance.show("login")["lifecycle"] == "working"
        });
        film.hold(&xterm, "Each agent is back in its conversation, and the task goes on.");
        instance.run("prompt ui 'Which colour did you use for links?' --wait");
        film.hold(&xterm, "You carry on where you were.");
        film.save("reboot.gif");
    });
}

#[test]
#[ignore = "it rewrites a file in docs"]
fn phone() {
    in_private_network(|| {
        let (instance, _model) = stage("work");
        instance.configure("");
        instance.call("prompt ui 'Run the visual tests' --wait").finish();
        page::play_on(&instance, "pictures", |playwright| playwright.arg("/pictures.spec.ts"));
    });
}
