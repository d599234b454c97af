//! The launch loop, by the exact commands that a scripted agent is started with.

use rekindle_testkit::{
    Fake, Hangup, Instance, Outer, Run, Signal, eventually, is_running, signal, until,
};

use crate::{conversation, held};

const AGENTS: [(&str, &str); 2] = [("claude", "--resume"), ("codex", "resume")];
const FLAGS: [&str; 2] = ["--model", "m"];

/// A pane whose agent is in a resumed conversation, with a terminal attached.
struct Scene {
    instance: Instance,
    fake: Fake,
    terminal: Outer,
    selector: &'static str,
    first: String,
}

impl Scene {
    /// Each agent twice: with a server, and with none. `later` is the script after the resume.
    fn each(later: &[Run], play: impl Fn(&Self)) {
        for (agent, has_server) in AGENTS.iter().flat_map(|it| [(it, true), (it, false)]) {
            let scene = Self::resumed(*agent, Run::default(), later);
            if !has_server {
                scene.instance.kill_server();
            }
            play(&scene);
        }
    }

    fn resumed((agent, selector): (&str, &'static str), run: Run, later: &[Run]) -> Self {
        let instance = Instance::default();
        let runs = [&[Run::default(), run], later].concat();
        let fake = Fake::install(&instance, &format!("bin/{agent}"), &runs);
        let first = crate::chat(&instance, "a", &format!("{agent} --model m"));
        instance.reboot();
        Self::attach(instance, fake, selector, first)
    }

    fn attach(instance: Instance, fake: Fake, selector: &'static str, first: String) -> Self {
        instance.await_field("a", "/lifecycle", "idle");
        let terminal = instance.call("attach a").in_terminal(100, 50);
        terminal.await_text(&format!("conversation {first}"));
        Self { instance, fake, terminal, selector, first }
    }

    fn quit(&self) {
        self.terminal.type_text("/exit\r");
        self.terminal.await_text("Enter: relaunch fresh");
    }

    fn quit_and_enter(&self) {
        self.quit();
        self.terminal.type_text("\r");
    }

    fn resume(&self, id: &str) -> Vec<String> {
        [self.selector, id].iter().chain(&FLAGS).map(ToString::to_string).collect()
    }

    /// The last of them is still running, or the pane waits, so no other is to come.
    #[track_caller]
    fn assert_invocations(&self, expected: &[Vec<String>]) {
        self.fake.invocation(expected.len());
        eventually("the pane has settled", || {
            let pane = self.instance.show("a");
            (pane["lifecycle"] == "idle" || pane["process"] != "live").then_some(())
        });
        assert_eq!(self.fake.commands()[1..], *expected);
    }
}

fn fresh() -> Vec<String> {
    FLAGS.map(String::from).to_vec()
}

#[test]
fn quit_and_enter_starts_fresh() {
    Scene::each(&[Run::default()], |scene| {
        scene.quit_and_enter();
        scene.assert_invocations(&[scene.resume(&scene.first), fresh()]);
    });
}

#[test]
fn a_crash_resumes() {
    Scene::each(&[Run::default()], |scene| {
        scene.terminal.type_text("@crash\r");
        scene.assert_invocations(&[scene.resume(&scene.first), scene.resume(&scene.first)]);
    });
}

#[test]
fn a_crash_before_a_turn_is_saved_starts_fresh_again() {
    Scene::each(&[Run::exiting(1), Run::default()], |scene| {
        scene.quit_and_enter();
        scene.assert_invocations(&[scene.resume(&scene.first), fresh(), fresh()]);
    });
}

#[test]
fn fresh_leaves_out_the_users_own_resume() {
    for (agent, selector) in AGENTS {
        let instance = Instance::default();
        let fake = Fake::plain(&instance, &format!("bin/{agent}"), 3);
        let first = crate::chat(&instance, "earlier", agent);
        instance.run("close earlier");
        instance.run(&format!("new --name a -- {agent} {selector} {first} --model m"));
        let scene = Scene::attach(instance, fake, selector, first);
        scene.instance.kill_server();
        scene.quit_and_enter();
        scene.assert_invocations(&[scene.resume(&scene.first), fresh()]);
    }
}

#[test]
fn a_crash_resumes_the_conversation_that_followed_a_quit() {
    Scene::each(&[Run::exiting(1).after_a_turn(), Run::default()], |scene| {
        scene.quit_and_enter();
        scene.fake.invocation(3);
        let second = conversation(&scene.instance, "a");
        assert_ne!(second, scene.first);
        scene.assert_invocations(&[scene.resume(&scene.first), fresh(), scene.resume(&second)]);
    });
}

#[test]
fn end_of_input_after_a_quit_ends_the_pane() {
    Scene::each(&[], |scene| {
        scene.quit();
        scene.terminal.type_text("\x04");
        until("the client has left", || !is_running(&scene.terminal.pid()));
        scene.instance.await_field("a", "/process", "exited");
        scene.instance.reboot();
        assert_eq!(scene.instance.show("a")["process"], "exited");
        scene.assert_invocations(&[scene.resume(&scene.first)]);
    });
}

#[test]
fn a_reboot_after_a_quit_waits_at_the_prompt() {
    Scene::each(&[], |scene| {
        scene.quit();
        scene.instance.reboot();
        assert!(held(&scene.instance, "a").starts_with("you quit"));
        until("the offer is made again", || {
            let shown = scene.instance.run("read a --history");
            shown.rsplit_once("── restored").is_some_and(|it| it.1.contains("relaunch fresh"))
        });
        scene.assert_invocations(&[scene.resume(&scene.first)]);
    });
}

#[test]
fn a_shutdown_resumes_whoever_hears_of_it_first() {
    let orders = [["/agent/pid", "/pid"], ["/pid", "/agent/pid"], ["/keeper_pid", "/agent/pid"]];
    for (status, order) in [0, 1].into_iter().flat_map(|it| orders.map(|order| (it, order))) {
        let scene = shut_down(status, order);
        scene.instance.run("server start");
        scene.assert_invocations(&[scene.resume(&scene.first), scene.resume(&scene.first)]);
        assert_eq!(scene.instance.notifications(), ["p1 done: re: hello"], "it is no crash");
    }
}

/// If the agent hears first, the launcher is paused until it has too, so that a busy machine cannot put the signals
/// too far apart to be those of one shutdown.
fn shut_down(status: i32, order: [&str; 2]) -> Scene {
    let run = Run { on_hangup: Hangup::Exit(status), ..Run::default() };
    let scene = Scene::resumed(AGENTS[0], run, &[Run::default()]);
    let pane = scene.instance.show("a");
    let [first, second] = order.map(|pointer| pane.pointer(pointer).unwrap());
    let is_agent_first = order[0] == "/agent/pid";
    if is_agent_first {
        signal(second, Signal::STOP);
    }
    signal(first, Signal::HUP);
    until("the agent has exited", || !is_running(&pane["agent"]["pid"]));
    if is_agent_first {
        signal(second, Signal::HUP);
        signal(second, Signal::CONT);
    }
    scene.instance.run("server stop");
    scene
}
