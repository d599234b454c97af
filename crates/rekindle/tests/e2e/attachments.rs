//! Files that go with a prompt. `real_agents` shows that they reach the model.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rekindle_testkit::{Fake, Instance, Machine};
use serde_json::json;

use crate::{assert_holds, chat};

#[test]
fn a_large_file_with_an_odd_name_waits_in_private_on_its_panes_machine_and_is_given_once() {
    let here = Instance::default();
    let there = Machine::behind_ssh(Instance::default(), &here, "box");
    let claude = Fake::plain(&there, "bin/claude", 2);
    chat(&there, "a", "claude");
    there.run("prompt a /exit");
    there.run("wait a --until resumable");
    here.run("host add box");
    let bytes = Vec::from_iter((0..1_200_000u32).map(|it| (it % 251) as u8));
    let file = here.write("project/-$(touch x) 'y'\n.BIN", &bytes);
    here.call("prompt box:a look --queue --attach").arg(file).succeed();

    there.reboot();
    let path = there.show("a")["queue"][0]["attachments"][0]["path"].as_str().unwrap().to_owned();
    let stored = Path::new(&path);
    assert!(
        stored.starts_with(there.path("rekindle/state")) && stored.ends_with("touch_x_y.bin"),
        "{path}"
    );
    assert!(fs::read(stored).unwrap() == bytes);
    let modes = stored.ancestors().take(3).map(|it| it.metadata().unwrap().mode() & 0o777);
    assert_eq!(Vec::from_iter(modes), [0o600, 0o700, 0o700]);

    there.run("wait a --until resumable");
    there.run("resume a");
    there.run("prompt a last --wait");
    let prompts = claude.prompts().split_off(2);
    assert!(
        matches!(&prompts[..], [it, _] if it.starts_with("look\n") && it.contains(&path)),
        "{prompts:?}"
    );
}

#[test]
fn what_cannot_be_attached_is_refused_before_anything_is_typed() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    instance.run("new --name shell");
    instance.write("project/small", "");
    instance.write("project/large", vec![0; (20 << 20) + 1]);
    for (status, words, said) in [
        (1, "a hi --attach small --attach large", "larger than the 20 MiB"),
        (1, &format!("a hi{}", " --attach small".repeat(11)), "may have 10 files"),
        (2, "a hi --attach small --attach absent", "cannot attach absent"),
        (2, "a hi --attach .", "cannot attach ."),
    ] {
        assert_holds(
            &instance.error(status, &format!("prompt {words}"))["message"].to_string(),
            said,
        );
    }
    assert!(!instance.path("rekindle/state/attachments").exists());
    assert_holds(
        &instance.error(2, "prompt a '!cat' --attach small").to_string(),
        "takes no files",
    );
    assert_holds(&instance.error(1, "prompt shell cat --attach small").to_string(), "no agent");

    let code = |method: &str, params| instance.ask(method, params)["error"]["code"].take();
    let upload = |id: &str, size: u64| {
        let part = json!({ "pane": "a", "id": id, "name": "n", "size": size, "offset": 0, "data": "YWI=" });
        code("pane.upload", part)
    };
    assert_eq!(
        [upload("../x", 2), upload("x", 1), upload("x", 21 << 20)],
        ["usage", "usage", "too_large"]
    );
    assert!(upload("half", 4).is_null());
    let prompt = json!({ "pane": "a", "text": "hi", "attachments": ["half"] });
    assert_eq!(code("pane.prompt", prompt), "unknown_attachment");
    assert_eq!(claude.prompts(), ["hello"]);
}
