//! What becomes of a device's prompts when it is revoked. The page's own tests have the rest.

use rekindle_testkit::{Fake, Instance, Machine};
use serde_json::json;

use crate::assert_holds;

#[test]
fn a_prompt_on_another_machine_is_taken_back_or_else_announced() {
    let here = Instance::default();
    let there = Machine::behind_ssh(Instance::default(), &here, "box");
    let ids = ["dev1", "dev2"];
    let devices = ids.map(|id| {
        json!({ "id": id, "name": id, "token_hash": id, "is_read_only": false, "paired": 0, "last_seen": 0 })
    });
    let stored =
        json!({ "format": 1, "is_on": false, "settings": {}, "paired": 2, "devices": devices });
    here.write("rekindle/state/web/state.json", stored.to_string());
    Fake::plain(&there, "bin/codex", 1);
    there.run("new --name api -- codex");
    there.run("prompt api @ask");
    there.run("wait api --until blocked");
    here.run("host add box");
    let machine = rustix::system::uname().nodename().to_string_lossy().to_lowercase();
    for id in ids {
        let (text, sender) = (format!("from {id}"), format!("{id}@{machine}"));
        let params = json!({ "pane": "box:api", "key": id, "text": text, "sender": sender });
        here.ask("pane.queue", params);
    }

    assert_eq!(here.run("web revoke dev1"), "Took back its prompt for box:p1:\n  from dev1\n");
    assert_eq!(there.show("api")["queue"][0]["text"], "from dev2");

    there.cut();
    here.await_field("box:api", "/process", "unreachable");
    assert_holds(&here.run("web revoke dev2"), "Could not take back its prompt for box:p1");
    assert_holds(&here.run("inbox"), "box:p1 may still get a prompt from dev2");
}
