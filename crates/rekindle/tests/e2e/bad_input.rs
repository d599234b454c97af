//! Mistakes get a clear error, and harm nothing.

use std::io::{BufRead, BufReader, Write};

use rekindle_testkit::{Fake, Instance};
use serde_json::{Value, json};

use crate::{assert_holds, chat};

#[test]
fn a_launch_that_cannot_work_leaves_no_pane() {
    let instance = Instance::default();
    instance.write("project/notes.txt", "");
    instance.write_program("bin/claude", "#!/no/such/interpreter\n");
    instance.write_program("bin/tool", "#!/no/such/interpreter\n");
    for (line, cause) in [
        ("new -- no-such-program", "no program \"no-such-program\" on PATH"),
        ("new -- ./missing", "project/missing"),
        ("new -- ''", "no program"),
        ("new -- ./notes.txt", "not an executable file"),
        ("new --cwd /no/such/place", "/no/such/place"),
        ("new --cwd notes.txt", "no directory"),
        ("new --workspace w9", "no workspace"),
        ("new -- claude", "its interpreter is missing"),
        ("new -- tool", "its interpreter is missing"),
    ] {
        assert_holds(instance.error(1, line)["message"].as_str().unwrap(), cause);
    }
    assert_eq!((instance.json("ls"), instance.json("inbox --all")), (json!([]), json!([])));
}

#[test]
fn unknown_panes_and_wrong_usage_have_their_exit_statuses() {
    let instance = Instance::default();
    instance.run("new --name a");
    for line in [
        "show p9",
        "read .",
        "send b x",
        "keys b Up",
        "prompt b x",
        "wait b --until idle",
        "seen b",
        "resume b",
        "close b",
        "rename b c",
        "notify --pane b x",
    ] {
        assert_eq!(instance.error(1, line)["code"], "unknown_pane", "{line}");
    }
    assert_eq!(instance.error(1, "new --name a")["code"], "name_taken");
    for line in [
        "frobnicate",
        "new --size 0x0",
        "new --name p7",
        "rename a .",
        "keys a Entre",
        "wait a",
        "wait a --until asleep",
        "wait a --match (",
        "wait a --until idle --timeout soon",
        "prompt a ' '",
        "report-session --pane a cursed x",
        "report-session --pane a codex x",
        "notify ''",
    ] {
        assert_eq!(instance.error(2, line)["code"], "usage", "{line}");
    }
    assert_eq!(
        instance.call("show p9").finish().stderr,
        "error: there is no pane \"p9\"\nhint: `rekindle ls` lists the panes\n"
    );
}

#[test]
fn a_malformed_or_oversized_request_is_refused_and_the_connection_goes_on() {
    let instance = Instance::default();
    instance.run("new --name a");
    let mut socket = instance.socket();
    let mut replies = BufReader::new(socket.try_clone().unwrap()).lines();
    let huge = format!(
        r#"{{"v":1,"method":"pane.send","params":{{"pane":"a","text":"{}"}}}}"#,
        "x".repeat(20 << 20)
    );
    for (request, code) in [
        (&b"not json"[..], "usage"),
        (b"\xff\xfe", "usage"),
        (br#"{"v":1,"method":"pane.show"}"#, "usage"),
        (br#"{"v":1,"method":"pane.explode"}"#, "unknown_method"),
        (br#"{"v":99,"method":"pane.list"}"#, "unsupported_version"),
        (huge.as_bytes(), "too_large"),
    ] {
        socket.write_all(&[request, b"\n"].concat()).unwrap();
        assert_eq!(
            serde_json::from_str::<Value>(&replies.next().unwrap().unwrap()).unwrap()["error"]["code"],
            code
        );
    }
    socket.write_all(br#"{"v":1,"id":7,"method":"pane.wait","params":{"pane":"a","until":["live"],"new":1}}"#).unwrap();
    socket.shutdown(std::net::Shutdown::Write).unwrap();
    let reply: Value = serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap();
    assert_eq!((&reply["id"], &reply["result"]["name"]), (&json!(7), &json!("a")));
    assert_holds(&instance.call("prompt a -").stdin(huge).finish().stderr, "longer than 8 MiB");
}

#[test]
fn a_hook_never_fails_and_a_bad_payload_changes_nothing() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let before = (instance.show("a"), instance.notifications());
    let huge = json!({ "last_assistant_message": "x".repeat(20 << 20) }).to_string();
    for (line, pane, payload) in [
        ("hook", "p1", "{}"),
        ("--json hook", "p1", "{}"),
        ("hook --nonsense", "p1", "{}"),
        ("hook nobody Stop", "p1", "{}"),
        ("hook codex Stop", "p1", "{}"),
        ("hook claude Nonsense", "p1", "{}"),
        ("hook claude Stop", "p9", "{}"),
        ("hook claude Stop", "../p1", "{}"),
        ("hook claude Stop", "p1", "{\"session_id\":"),
        ("hook claude Stop", "p1", "[]"),
        ("hook claude Stop", "p1", ""),
        ("hook claude Stop", "p1", &huge),
    ] {
        let finished = instance.call(line).env("REKINDLE_PANE", pane).stdin(payload).finish();
        assert_eq!(
            (finished.status, finished.stdout + &finished.stderr),
            (0, String::new()),
            "{line}"
        );
    }
    assert_eq!((instance.show("a"), instance.notifications()), before);
    assert!(!instance.path("rekindle/state/panes/p9").exists());
}

#[test]
fn a_torn_last_journal_line_is_skipped() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    let id = chat(&instance, "a", "claude");
    instance.power_off();
    let mut journal = std::fs::File::options()
        .append(true)
        .open(instance.path("rekindle/state/panes/p1/journal/00000000"))
        .unwrap();
    journal.write_all(b"\n1 0badc0de {\"type\":\"hook\",\"agent\":\"cla\0\0\0").unwrap();

    instance.run("prompt a again --wait");
    assert_eq!(claude.invocation(1).own_args(), ["--resume", &id]);
    assert_eq!(instance.notifications(), ["p1 done: re: hello", "p1 done: re: again"]);
}

#[test]
fn a_broken_config_names_its_line() {
    let instance = Instance::default();
    instance.configure("history_lines = 100\nrestore = ask\n");
    assert_holds(&instance.call("server start").finish().stderr, "config.toml: line 2");
}

#[test]
fn random_output_and_unread_input_leave_the_keeper_answering() {
    let instance = Instance::default();
    instance.run(r"new --name a -- sh -c 'stty raw -echo; head -c 2000000 /dev/urandom; printf \\030\\033csurvived; sleep 600'");
    instance.run("wait a --match survived");
    let text = "x".repeat(7 << 20);
    let send = || instance.ask("pane.send", json!({ "pane": "a", "text": text }));
    assert_eq!(send().get("result"), Some(&Value::Null));
    assert_holds(send()["error"]["message"].as_str().unwrap(), "is not reading its input");
    assert_holds(&instance.run("read a"), "survived");
}

#[test]
fn a_state_directory_that_no_hook_could_name_is_refused() {
    let mut instance = Instance::default();
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"\xff");
    instance.set("REKINDLE_HOME", instance.directory(name));
    assert_holds(instance.error(1, "new")["message"].as_str().unwrap(), "is not UTF-8");
}
