//! Agents that the user's manifests describe or change, and Cursor, whose hooks are installed.

use std::fs;

use rekindle_testkit::{Fake, Instance};
use serde_json::{Value, json};

use crate::{assert_holds, chat, conversation, held, type_agent};

fn manifest(instance: &Instance, name: &str, text: &str) {
    instance.write(&format!("rekindle/config/agents/{name}.toml"), text);
}

fn entry(instance: &Instance, command: &str, name: &str) -> Value {
    let agents = instance.json(command);
    agents.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
}

#[test]
fn a_wrapper_that_a_manifest_declares_resumes_on_its_own_account() {
    let instance = Instance::default();
    let codex = Fake::plain(&instance, "bin/codex", 6);
    instance.write_program("bin/codex-work", "#!/bin/sh\nACCOUNT=work exec codex \"$@\"\n");
    instance.write_program("bin/jail", "#!/bin/sh\nshift 2\nACCOUNT=jail \"$@\"\n");
    let work = "\u{feff}[agent]\r\nkind = \"Codex\"\r\ndisplay_name = \"Codex (work)\"\r\nbinaries = [\"codex-work\"]\r\n";
    manifest(&instance, "work", work);
    let resume = r#"resume = ["jail", "run", "--", "codex", "resume", "{session_id}"]"#;
    manifest(
        &instance,
        "jail",
        &format!("agent = {{ kind = 'codex', binaries = ['jail'] }}\n[session]\n{resume}"),
    );
    instance.run("new --name work -- bash");
    let ids = [
        type_agent(&instance, "work", "codex-work -m m"),
        chat(&instance, "jail", "jail run -- codex -m m"),
        chat(&instance, "plain", "codex -m m"),
    ];
    let names = ["work", "jail", "plain"].map(|pane| instance.show(pane)["agent"]["name"].take());
    assert_eq!(instance.json("new -- jail run -- true")["agent"], Value::Null);
    assert_eq!(names, ["Codex (work)", "codex", "codex"]);

    instance.reboot();
    let resumed = [3, 4, 5].map(|run| codex.invocation(run));
    for (id, account) in ids.iter().zip([Some("work"), Some("jail"), None]) {
        let run = resumed.iter().find(|run| run.args.contains(id)).unwrap();
        assert_eq!(run.own_args(), ["resume", id, "-m", "m"]);
        assert_eq!(run.env.get("ACCOUNT").map(String::as_str), account);
    }
}

/// Its worker reports a turn, and so does a second one that the first has started, as a tool might.
const BOT_WITH_WORKER: &str = r#"#!/bin/sh
turn() {
    for event in begin end; do echo "{\"session_id\":\"$1\"}" | rekindle hook bot $event; done
}
case $* in
'work own') turn own; "$0" work nested; echo ended ;;
'work nested') turn nested ;;
*) echo | "$0" work own | cat; read -r _ ;;
esac
"#;

#[test]
fn the_hooks_of_a_worker_are_its_agents_own() {
    let instance = Instance::default();
    instance.write_program("bin/bot", BOT_WITH_WORKER);
    let lifecycle = "lifecycle = { begin.lifecycle = 'working', end.lifecycle = 'done' }";
    manifest(
        &instance,
        "bot",
        &format!("agent.kind = 'generic'\nhooks.worker = ['work']\n{lifecycle}"),
    );
    instance.run("new --name a -- bot");
    instance.await_text("a", "ended");
    instance.run("wait a --until done");
    assert_eq!((&*conversation(&instance, "a"), instance.notifications().len()), ("own", 1));
}

const BOT: &str = r#"#!/bin/sh
echo "$@ $BOT_ACCOUNT" >> ~/runs
hook() { echo '{"chat":{"id":"c-7"}}' | rekindle hook bot "$1"; }
hook hello
while read -r line; do
    case $line in
    sure) printf 'Proceed? [y/n] '; read -r key; echo "$key" > ~/key ;;
    *) hook begin; hook "$line" ;;
    esac
done
"#;

const BOT_MANIFEST: &str = r#"
agent = { kind = "generic", colour = "not a field" }
session = { key = "chat.id", resume = ["bot", "open", "{session_id}"] }
environment.keep = ["BOT_*"]
flags = [{ names = ["--mood"], takes = "one" }]

[lifecycle]
hello.lifecycle = "idle"
begin = { lifecycle = "working", message = "thinking" }
end = { lifecycle = "done", attention = "warning", message = "all set" }
ask = { lifecycle = "blocked", attention = "permission_required", message = "may I?" }

[[screen]]
text = ["Proceed? [y/n]"]
lifecycle = "blocked"
attention = "permission_required"
keys = { allow = ["y", "Enter"], deny = ["n", "Enter"] }
"#;

#[test]
fn a_generic_agent_needs_only_a_manifest() {
    let instance = Instance::default();
    instance.write_program("bin/bot", &instance.expand(BOT));
    instance.run("new --name a -- bash");
    manifest(&instance, "bot", BOT_MANIFEST);
    assert_eq!(entry(&instance, "agents reload", "bot")["kind"], "generic");
    instance.enter("a", "");
    instance.enter("a", "BOT_ACCOUNT=work bot --mood calm 'the prompt'");
    let agent = instance.await_field("a", "/lifecycle", "idle")["agent"].take();
    assert_eq!((&agent["name"], &agent["conversation"]), (&"bot".into(), &"c-7".into()));

    instance.enter("a", "other");
    assert_eq!(instance.await_field("a", "/lifecycle", "working")["message"], "thinking");
    instance.enter("a", "ask");
    assert_eq!(instance.await_field("a", "/attention", "permission_required")["message"], "may I?");
    instance.enter("a", "end");
    assert_eq!(instance.await_field("a", "/lifecycle", "done")["attention"], "warning");
    instance.enter("a", "sure");
    instance.run("wait a --until blocked");
    instance.run("answer a deny");
    assert_eq!(fs::read_to_string(instance.path("key")).unwrap(), "n\n");
    assert_eq!(
        instance.notifications(),
        ["p1 blocked: may I?", "p1 done: all set", "p1 blocked: Proceed? [y/n]"]
    );

    assert_eq!(instance.error(1, "answer a allow")["code"], "stale_decision");

    instance.reboot();
    instance.run("wait a --until idle");
    let runs = fs::read_to_string(instance.path("runs")).unwrap();
    assert_eq!(runs, "--mood calm the prompt work\nopen c-7 --mood calm work\n");
}

#[test]
fn a_bad_manifest_is_listed_and_logged_and_harms_no_other() {
    let mut instance = Instance::default();
    instance.set("REKINDLE_AGENTS_DIR", "../moved");
    Fake::plain(&instance, "bin/claude", 1);
    instance.write(
        "moved/a.toml",
        "[agent]\nkind = 'claude'\n\n[lifecycle.Stop]\nlifecycle = 'asleep'\n",
    );
    instance
        .write("moved/b.toml", "[agent]\nkind = 'claude'\n[lifecycle.Stop]\nmessage = 'mine'\n");
    instance.write("moved/c.toml", b"[agent]\n\xff");
    let error = entry(&instance, "agents", "a")["error"].take();
    assert_eq!(
        (&error["line"], &entry(&instance, "agents", "c")["error"]["line"]),
        (&5.into(), &2.into())
    );
    for report in [
        instance.run("agents"),
        fs::read_to_string(instance.path("rekindle/state/server.log")).unwrap(),
    ] {
        assert_holds(&report, "a.toml: line 5: unknown variant `asleep`");
    }
    chat(&instance, "a", "claude");
    assert_eq!(instance.notifications(), ["p1 done: mine"]);
}

const OWN_HOOKS: &str =
    "{ \"version\": 1,\n\t\"hooks\": {\"stop\": [{\"command\": \"touch ~/own\"}]} }";

#[test]
fn installing_adds_only_our_entries_and_uninstalling_removes_only_those() {
    let instance = Instance::default();
    let file = instance.write("dotfiles/hooks.json", OWN_HOOKS);
    std::os::unix::fs::symlink(&file, instance.directory("home/.cursor").join("hooks.json"))
        .unwrap();
    let read = || serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(instance.json("agents install cursor").as_array().unwrap().len(), 1);
    assert_eq!(instance.json("agents install cursor"), json!([]));
    assert_eq!(read()["hooks"]["stop"].as_array().unwrap().len(), 2);
    instance.run("agents uninstall cursor");
    assert_eq!(fs::read_to_string(&file).unwrap(), OWN_HOOKS);

    instance.run("agents install cursor");
    let mut edited = read();
    edited["hooks"]["preToolUse"] = json!([{ "command": "added since" }]);
    fs::write(&file, edited.to_string()).unwrap();
    instance.run("agents uninstall cursor");
    assert_eq!(
        read()["hooks"],
        json!({ "stop": [{ "command": "touch ~/own" }], "preToolUse": [{ "command": "added since" }] })
    );

    fs::write(&file, "{ broken").unwrap();
    assert_holds(
        instance.error(1, "agents install cursor")["message"].as_str().unwrap(),
        "not a JSON object",
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), "{ broken");

    instance.run("agents install gemini");
    assert_eq!(entry(&instance, "agents", "gemini")["installed"], true);
    instance.run("agents uninstall gemini");
    assert_eq!(fs::read_dir(instance.path("home/.gemini")).unwrap().count(), 0);
}

#[test]
fn cursor_has_a_true_status_and_is_never_resumed_into_an_empty_chat() {
    let instance = Instance::default();
    let cursor = Fake::plain(&instance, "bin/cursor-agent", 2);
    instance.run("agents install cursor");
    let id = chat(&instance, "a", "cursor-agent --model m");
    assert_eq!(instance.call("prompt a @ask --wait").finish().status, 3);
    instance.run("answer a allow");
    instance.run("wait a --until done");
    assert_eq!(instance.error(1, "prompt a @fail --wait")["code"], "turn_failed");
    let told = [
        "p1 done: re: hello",
        "p1 blocked: @ask $ rm x Run this command? Run (once) (y) Skip (esc or n)",
        "p1 done: removed",
        "p1 failed: the turn ended in an error",
    ];
    assert_eq!(instance.notifications(), told);

    instance.reboot();
    assert_eq!(
        (cursor.invocation(1).args, conversation(&instance, "a")),
        (["--resume", &id, "--model", "m"].map(String::from).into(), id)
    );
    instance.power_off();
    fs::remove_dir_all(instance.path("home/.cursor/chats/0123abcd")).unwrap();
    instance.lose_copies();
    instance.reboot();
    assert_holds(&held(&instance, "a"), "is missing");
}

#[test]
fn when_another_tool_rewrites_the_settings_the_pane_still_notifies_or_says_that_it_cannot() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/cursor-agent", 1);
    Fake::plain(&instance, "bin/claude", 1);
    instance.run("agents install cursor");
    let files = ["home/.cursor/hooks.json", "home/.claude/settings.json"]
        .map(|name| instance.write(name, "{}"));
    chat(&instance, "claude", "claude");
    assert_eq!(instance.notifications(), ["p1 done: re: hello"]);
    let pane = instance.json("new -- cursor-agent");
    assert_eq!(pane["agent"]["armed"], false);
    assert_eq!(pane["message"], "no hooks: none were installed when it started");
    assert_holds(&instance.run("ls"), "`rekindle agents install --pane p2` adds them");
    assert_eq!(files.map(|file| fs::read_to_string(file).unwrap()), ["{}", "{}"]);
}

#[test]
fn a_fork_gets_status_and_chat_by_naming_a_dialect_and_a_format() {
    let instance = Instance::default();
    // The fake takes any program whose name starts like this for a kind of Claude Code.
    let fork = Fake::plain(&instance, "bin/claudette", 2);
    let text = r#"
        agent = { kind = "generic", home = ["$HOME/.claude"] }
        hooks.dialect = "claude"
        transcript.format = "claude"

        [session]
        resume = ["claudette", "--resume", "{session_id}"]
        store = { directory = "projects", ending = "{session_id}.jsonl" }
    "#;
    manifest(&instance, "claudette", text);
    let id = chat(&instance, "a", "claudette");
    let agent = instance.show("a")["agent"].take();
    assert_eq!((&agent["kind"], &agent["armed"]), (&"generic".into(), &true.into()));
    assert_eq!(instance.notifications(), ["p1 done: re: hello"]);
    assert_holds(&instance.run("chat a"), "re: hello");
    assert_eq!(instance.json("conversations")[0]["prompt"], "hello");

    instance.power_off();
    fs::remove_dir_all(instance.path("home/.claude/projects")).unwrap();
    instance.reboot();
    assert_eq!(fork.invocation(1).own_args(), ["--resume", &id]);
    assert_holds(&instance.run("chat a"), "re: hello");
}
