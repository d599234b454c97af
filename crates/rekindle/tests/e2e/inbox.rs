//! The inbox has what is still true.

use rekindle_testkit::{Fake, Instance};

use crate::assert_holds;

fn unread(instance: &Instance) -> Vec<String> {
    let inbox = instance.json("inbox");
    inbox.as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn what_has_passed_is_read_and_what_waits_outlasts_a_look() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 5);
    for (name, prompts) in [("a", "@fail hello"), ("b", "hello @ask"), ("closed", "@ask")] {
        instance.run(&format!("new --name {name} -- claude"));
        for prompt in prompts.split(' ') {
            instance.call(&format!("prompt {name} {prompt} --wait")).finish();
        }
    }
    instance.run("close closed");
    assert_eq!(unread(&instance), ["b needs permission", "a is done"]);

    instance.reboot();
    for pane in ["a", "b"] {
        instance.await_field(pane, "/lifecycle", "idle");
    }
    assert_eq!(unread(&instance), ["b was interrupted", "a is done"]);
    assert_eq!(instance.notifications().len(), 6);

    instance.run("seen --all");
    assert_eq!((unread(&instance).len(), &instance.show("b")["attention"]), (0, &"warning".into()));
    assert_holds(&instance.run("inbox"), "b was interrupted");
    instance.run("continue b --wait");
    assert_eq!(unread(&instance), ["b is done"]);
    assert_eq!(instance.show("b")["attention"], "unread");
}
