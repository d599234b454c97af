//! A whole state directory, with the config and the agents' files, as a power cut left it.

use std::io::{Read, Write};

use rekindle_testkit::{Fake, Instance, Signal, in_private_network, signal, until};
use serde_json::{Value, json};

use super::{fixture, tar};
use crate::{assert_holds, chat, held, type_agent};

const FORMATS: [u32; 1] = [1];
/// What these printed then, they must still print. They may print more.
const QUESTIONS: [&str; 7] =
    ["ls", "inbox --all", "workspace ls", "task ls", "web devices", "host ls", "chat api"];
/// Except for what changes with a reboot.
const PASSING: [&str; 10] = [
    "job",
    "pid",
    "keeper_pid",
    "since",
    "process",
    "lifecycle",
    "message",
    "origin",
    "problem",
    "armed",
];

fn programs(instance: &Instance) -> [Fake; 2] {
    instance.write_program("bin/ssh", "#!/bin/sh\nexit 255\n");
    ["bin/claude", "bin/codex"].map(|name| Fake::plain(instance, name, 9))
}

#[track_caller]
fn assert_includes(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(fields) => {
            let lasting = fields.iter().filter(|(name, _)| !PASSING.contains(&name.as_str()));
            lasting
                .for_each(|(name, it)| assert_includes(&now[name], it, &format!("{place}/{name}")));
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{place}: {now}");
            (0..)
                .zip(items)
                .for_each(|(at, it)| assert_includes(&now[at], it, &format!("{place}/{at}")));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn answers(instance: &Instance) -> Value {
    let answer = |question| {
        let printed = instance.run(&format!("--json {question}"));
        Value::from_iter(printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()))
    };
    Value::from_iter(QUESTIONS.map(|question| (question, answer(question))))
}

#[test]
fn it_opens_whole_and_its_agents_return() {
    in_private_network(|| {
        for format in FORMATS {
            let instance = Instance::in_fixed_place("dev");
            tar(&instance, "--extract --no-same-owner", &format!("state-{format}.tar.gz"));
            let [claude, codex] = programs(&instance);
            assert_eq!(instance.json("server start")["problems"], json!([]));
            for pane in ["api", "shell", "fix"] {
                instance.await_field(pane, "/lifecycle", "idle");
            }
            held(&instance, "left");
            let then: Value =
                serde_json::from_str(&instance.read("answers.json").unwrap()).unwrap();
            assert_includes(&answers(&instance), &then, "");

            let conversation =
                |index: usize| then["ls"][0][index]["agent"]["conversation"].as_str().unwrap();
            assert_eq!(codex.commands(), [["resume", conversation(0), "-m", "m"]]);
            let mut resumed = Vec::from_iter(claude.commands().into_iter().map(|it| it[1].clone()));
            resumed.sort_by_key(|it| it != conversation(1));
            assert_eq!(resumed, [conversation(1), conversation(4)]);
            let history = instance.run("read log --history --ansi");
            assert_holds(&history, &String::from_iter((1..=3000).map(|it| format!("{it}\n"))));
            assert_holds(&history, "\x1b[0;32m日本");
            assert_holds(&instance.run("task diff fix"), "+fixed");
            assert_eq!(instance.run("prompt api again --wait"), "re: again\n");
        }
    });
}

#[test]
#[ignore = "makes a fixture"]
fn record_the_state() {
    in_private_network(|| {
        let format = FORMATS[FORMATS.len() - 1];
        assert!(!fixture(&format!("state-{format}.tar.gz")).exists());
        let mut instance = Instance::in_fixed_place("dev");
        instance.set("SHELL", "/bin/bash");
        instance.configure("history_lines = 5000\n[[on]]\nevent = 'pane.*'\ncommand = ['true']\n");
        instance.write(
            "rekindle/config/agents/work.toml",
            "[agent]\nkind = 'codex'\ndisplay_name = 'Work'\n",
        );
        instance.write("home/.bashrc", "PS1='$ '");
        instance.repository("project");
        programs(&instance);
        chat(&instance, "api", "codex -m m");
        instance.run("seen api");
        instance.run("prompt api /clear");
        instance.run("prompt api second --wait");
        instance.run("new --name shell --split right --beside api");
        type_agent(&instance, "shell", "claude");
        chat(&instance, "left", "claude");
        instance.run("prompt left /exit");
        held(&instance, "left");
        instance
            .run(r#"new --name log --workspace logs -- sh -c 'seq 3000; printf "\033[32m日本"'"#);
        instance.run("wait log --until exited");
        instance.run("task new fix --agent claude");
        instance.run("prompt fix '@tool echo fixed >work' --wait");
        chat(&instance, "closed", "claude");
        instance.run("close closed");
        instance.run("notify title body");
        instance.run("host add box --force");
        pair_a_device(&instance);
        until("all is delivered", || {
            !instance.run("--json inbox --all").contains(r#""delivery":[]"#)
        });
        instance.write("answers.json", answers(&instance).to_string());
        // So that a journal has something that the database lacks.
        signal(&instance.json("server status")["pid"], Signal::STOP);
        instance.call("hook codex PostToolUse").env("REKINDLE_PANE", "p1").stdin("{}").succeed();
        instance.power_off();
        tar(
            &instance,
            "--create --exclude rekindle/state/bin answers.json home project rekindle/config rekindle/state",
            &format!("state-{format}.tar.gz"),
        );
    });
}

fn pair_a_device(instance: &Instance) {
    let link = instance.json("web")["link"].as_str().unwrap().to_owned();
    let (address, code) = link.trim_start_matches("http://").split_once("/#pair=").unwrap();
    let body = json!({ "code": code, "name": "phone" }).to_string();
    let mut stream = std::net::TcpStream::connect(address).unwrap();
    let head =
        format!("POST /api/pair HTTP/1.1\r\nHost: {address}\r\nOrigin: http://{address}\r\n");
    let kind = "Content-Type: application/json\r\nConnection: close\r\n";
    write!(stream, "{head}{kind}Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert_holds(&reply, "200 OK");
}
