//! Which conversation a pane holds, and the command that returns to it.

use rekindle_testkit::{Fake, Instance, Run, Signal, signal, until};
use serde_json::{Value, json};

use crate::{assert_holds, chat, conversation, held};

const ID: &str = "01a2ab7f-a9db-7861-9622-c68e1c98bb77";

#[test]
fn after_clear_the_new_conversation_returns() {
    for (agent, selector) in [("claude", "--resume"), ("codex", "resume")] {
        let instance = Instance::default();
        let fake = Fake::plain(&instance, &format!("bin/{agent}"), 2);
        let first = chat(&instance, "a", agent);
        instance.run("prompt a /clear");
        instance.run("prompt a more --wait");
        let second = conversation(&instance, "a");
        assert_ne!(first, second);
        instance.reboot();
        assert_eq!(fake.invocation(1).own_args(), [selector, &second]);
        assert_eq!(instance.show("a")["agent"]["earlier"], json!([first]));
    }
}

#[test]
fn a_background_fork_and_a_nested_agent_neither_move_the_pane_nor_finish_its_turn() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    let id = chat(&instance, "a", "claude");
    instance.run("prompt a /fork");
    instance.run("prompt a @nested --wait");
    assert_eq!(conversation(&instance, "a"), id);
    assert_eq!(
        instance.notifications(),
        ["p1 done: re: hello", "p1 done: the nested agent has finished"]
    );
}

#[test]
fn the_hook_and_report_session_both_keep_the_executable() {
    let instance = Instance::default();
    let codex = Fake::plain(&instance, "project/tools/codex", 1);
    let id = chat(&instance, "a", "./tools/codex -m m");
    let pane = instance.show("a");
    assert_eq!(pane["argv"], json!([codex.path, "-m", "m"]));
    assert_eq!(
        (&pane["agent"]["origin"], &pane["agent"]["resume"]),
        (&"hook".into(), &json!([codex.path, "resume", id]))
    );

    let agent = instance.json(&format!("report-session --pane a codex {ID}"))["agent"].take();
    assert_eq!(
        (&agent["origin"], &agent["resume"]),
        (&"report".into(), &json!([codex.path, "resume", ID]))
    );
}

#[test]
fn a_link_to_an_agent_is_kept_as_a_link() {
    let instance = Instance::default();
    Fake::plain(&instance, "v1/claude", 1);
    std::os::unix::fs::symlink(instance.path("v1"), instance.path("current")).unwrap();
    let id = chat(&instance, "a", "~/current/claude");
    assert_eq!(
        instance.show("a")["agent"]["resume"],
        json!([instance.path("current/claude"), "--resume", id])
    );
}

/// Stops the instance, and makes its stored resume command name no path.
fn store_bare_command(instance: &Instance) {
    instance.run("server stop");
    let database = rusqlite::Connection::open(instance.path("rekindle/state/rekindle.db")).unwrap();
    let sql = "UPDATE panes SET state = json_set(state, '$.agent.conversation.resume[0]', 'codex')";
    assert_eq!(database.execute(sql, []).unwrap(), 1);
}

#[test]
fn a_stored_bare_command_is_repaired_once_a_spawn_succeeds() {
    let instance = Instance::default();
    let (codex, decoy) =
        (Fake::plain(&instance, "opt/codex", 2), Fake::plain(&instance, "bin/codex", 0));
    let id = chat(&instance, "a", "~/opt/codex");
    store_bare_command(&instance);

    std::fs::rename(&codex.path, instance.path("working")).unwrap();
    instance.write_program("opt/codex", "#!/no/such/interpreter\n");
    instance.run("server start");
    assert_holds(&held(&instance, "a"), "its interpreter is missing");
    let before = instance.show("a")["agent"].take();
    assert_eq!(
        (&before["resume"], &before["origin"]),
        (&json!(["codex", "resume", id]), &"hook".into())
    );
    assert_eq!(instance.error(1, "resume a")["code"], "launch_failed");
    assert_eq!(instance.show("a")["agent"], before, "a failed spawn changes nothing");

    std::fs::rename(instance.path("working"), &codex.path).unwrap();
    instance.run("resume a");
    let after = instance.show("a")["agent"].take();
    assert_eq!(
        (&after["resume"], &after["origin"]),
        (&json!([codex.path, "resume", id]), &"launch".into())
    );
    assert_eq!(
        (codex.invocation(1).own_args(), decoy.invocations().len()),
        (&["resume".to_owned(), id][..], 0)
    );
}

#[test]
fn a_resume_that_the_user_starts_names_its_conversation_at_once_and_only_once() {
    let instance = Instance::default();
    let codex = Fake::plain(&instance, "bin/codex", 2);
    let id = chat(&instance, "a", "codex");
    assert_holds(
        instance.error(1, &format!("new -- codex resume {id}"))["message"].as_str().unwrap(),
        "is running in pane p1",
    );
    assert_eq!(
        (instance.error(1, "resume a")["code"].take(), codex.invocations().len()),
        ("already_running".into(), 1)
    );

    instance.run("close a");
    let pane = instance.json(&format!("new -- codex resume {id}"));
    assert_eq!(
        (&pane["agent"]["conversation"], &pane["agent"]["origin"]),
        (&id.into(), &"launch".into())
    );
    assert_eq!(
        (&pane["attention"], instance.json("ls").as_array().unwrap().len()),
        (&"none".into(), 1)
    );
}

#[test]
fn the_warning_of_a_shared_conversation_ends_when_either_pane_leaves_it() {
    let instance = Instance::default();
    let _codex = Fake::plain(&instance, "bin/codex", 2);
    let (shared, other) = (chat(&instance, "a", "codex"), chat(&instance, "b", "codex"));
    let open_in_b = |id: &str| {
        let moved = json!({ "session_id": id, "source": "resume" }).to_string();
        instance.call("hook codex SessionStart").env("REKINDLE_PANE", "p2").stdin(moved).succeed();
    };
    let await_warning = |wanted: bool| {
        until("the warning is as wanted", || {
            instance.show("b")["message"].to_string().contains("also running") == wanted
        });
    };
    for (id, is_shared) in [(&shared, true), (&other, false), (&shared, true)] {
        open_in_b(id);
        await_warning(is_shared);
    }
    instance.run("close a");
    await_warning(false);
    assert_eq!(instance.show("b")["attention"], "unread");
}

#[test]
fn of_two_panes_in_one_conversation_only_one_returns_to_it() {
    let instance = Instance::default();
    let codex = Fake::plain(&instance, "bin/codex", 3);
    let id = chat(&instance, "a", "codex");
    chat(&instance, "b", "codex");
    let refusal = instance.error(1, &format!("report-session --pane b codex {id}"));
    assert_holds(refusal["message"].as_str().unwrap(), "is running in pane p1");
    let moved = json!({ "session_id": id, "source": "resume" }).to_string();
    instance.call("hook codex SessionStart").env("REKINDLE_PANE", "p2").stdin(moved).succeed();
    assert_holds(
        instance.await_field("b", "/attention", "warning")["message"].as_str().unwrap(),
        "also running in pane p1",
    );
    instance.reboot();
    let mut states = ["a", "b"].map(|name| {
        instance.json(&format!("wait {name} --until idle,resumable"))["process"].to_string()
    });
    states.sort();
    assert_eq!(
        (states, codex.invocations().len()),
        (["\"live\"", "\"resumable\""].map(String::from), 3)
    );
}

#[test]
fn an_agent_under_an_unknown_wrapper_waits_for_a_key() {
    let instance = Instance::default();
    let codex = Fake::plain(&instance, "bin/codex", 2);
    let id = chat(&instance, "first", "codex");
    instance.run("close first");
    instance.run("new --name a -- /bin/sh -c cat");
    instance.run(&format!("report-session --pane a codex {id}"));
    instance.reboot();
    assert_holds(&held(&instance, "a"), "ran under sh");
    instance.run("keys a Enter");
    assert_eq!(codex.invocation(1).own_args(), ["resume", &id]);
}

#[test]
fn an_earlier_conversation_can_be_resumed_and_a_dry_run_explains_the_command() {
    let instance = Instance::default();
    let claude = Fake::install(&instance, "bin/claude", &[Run::default(), Run::default()]);
    instance.run("new --name a --no-restart -- claude --model m 'the prompt'");
    instance.run("prompt a hello --wait");
    let first = conversation(&instance, "a");
    instance.run("prompt a /clear");
    instance.run("prompt a more --wait");

    let dry_run = instance
        .call(&format!("resume a --conversation {first} --dry-run"))
        .env("CLAUDE_CONFIG_DIR", "/b")
        .succeed();
    assert!(
        dry_run.starts_with(&format!("{} --resume {first} --model m\n", claude.path.display())),
        "{dry_run}"
    );
    assert_holds(&dry_run, "the prompt: it is part of the first prompt");
    assert_holds(&dry_run, "$CLAUDE_CONFIG_DIR: it was not set at launch");

    signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
    held(&instance, "a");
    assert_holds(
        instance.error(1, &format!("resume a --conversation {ID}"))["message"].as_str().unwrap(),
        "is missing",
    );
    instance.run(&format!("resume a --conversation {first}"));
    assert_eq!(claude.invocation(1).own_args(), ["--resume", &first, "--model", "m"]);
    assert_ne!(instance.show("a")["agent"]["earlier"][0], Value::Null);
}

#[test]
fn a_resume_of_a_conversation_that_runs_elsewhere_changes_nothing() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/codex", 2);
    let id = chat(&instance, "a", "codex");
    chat(&instance, "b", "codex");
    instance.run("prompt b /exit");
    let before = instance.await_field("b", "/process", "resumable");
    let refusal = instance.error(1, &format!("resume b --conversation {id}"));
    assert_eq!(refusal["code"], "already_running");
    for field in ["message", "attention", "keeper_pid"] {
        assert_eq!(instance.show("b")[field], before[field]);
    }
}
