//! What the state directory holds, and what happens when it is taken away.

use rekindle_testkit::{Fake, Instance, until};
use serde_json::Value;

use crate::{assert_holds, chat, conversation};

#[test]
fn a_long_first_prompt_is_in_the_pane_whole_and_in_no_event() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    let prompt = String::from_iter((0..18_000).map(|it| format!("{it} ")));
    instance.call("new --name a --prompt").arg(&prompt).arg("claude").succeed();
    instance.run("wait a --until done");
    instance.run("prompt a again --wait");

    let database = rusqlite::Connection::open(instance.path("rekindle/state/rekindle.db")).unwrap();
    let longest =
        "SELECT max(length(event), (SELECT length(state) FROM panes)) FROM events ORDER BY 1 DESC";
    assert!(database.query_row(longest, [], |row| row.get::<_, i64>(0)).unwrap() < 4000);
    drop(database);
    instance.reboot();
    assert_eq!(instance.show("a")["argv"].as_array().unwrap().last(), Some(&Value::from(prompt)));
}

#[test]
fn a_conversations_claim_goes_when_its_pane_leaves_it() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    let claims = || {
        let files = std::fs::read_dir(instance.path("rekindle/state/claims")).unwrap();
        Vec::from_iter(files.map(|it| it.unwrap().file_name().into_string().unwrap()))
    };
    chat(&instance, "a", "claude");
    instance.run("prompt a /clear");
    instance.run("prompt a again --wait");
    assert_eq!(claims(), [format!("claude-{}", conversation(&instance, "a"))]);
    instance.run("close a");
    assert_eq!(claims(), [""; 0]);
}

#[test]
fn a_state_directory_that_is_deleted_is_reported_and_written_again() {
    for deleted in ["state", "state/panes", "state/rekindle.db"] {
        let instance = Instance::default();
        let claude = Fake::plain(&instance, "bin/claude", 2);
        let id = chat(&instance, "a", "claude");
        let pid = instance.show("a")["agent"]["pid"].take();
        // In one step, so that the test does not race with the server.
        std::fs::rename(instance.path("rekindle").join(deleted), instance.path("trash")).unwrap();
        until("it is reported", || {
            instance.run("inbox").contains("The state directory was deleted")
        });
        assert_eq!(instance.run("prompt a again --wait"), "re: again\n");

        instance.run("server restart");
        assert_eq!(instance.show("a")["agent"]["pid"], pid, "{deleted}");
        instance.reboot();
        assert_holds(&claude.invocation(1).own_args().join(" "), &id);
    }
}
