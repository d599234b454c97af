//! A turn that has failed or has met a limit is taken up again.

use rekindle_model::continuing::CONTINUE_AFTER_FAILURE as GO_ON;
use rekindle_testkit::{Fake, Instance};

use crate::{assert_holds, chat};

const LIMIT: &str = "@fail usage limit; it resets in 2h";

#[test]
fn a_limit_holds_the_queue_through_sleep_and_a_reboot_until_the_time_that_was_set() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    instance.error(1, &format!("prompt a '{LIMIT}' --wait"));
    instance.run("prompt a later --queue");
    let reset = instance.show("a")["limited_until"].take();
    assert_eq!(instance.json("continue a --at reset")["continues_at"], reset);

    instance.run("sleep a");
    instance.reboot();
    let pane = instance.await_field("a", "/process", "live");
    assert_eq!(pane["asleep"], true);
    assert_eq!((&pane["status"]["words"], &pane["continues_at"]), (&"limited".into(), &reset));
    assert!(instance.json("continue a --cancel")["continues_at"].is_null());
    assert_eq!(claude.prompts(), ["hello", LIMIT]);

    assert_holds(&instance.run("continue --limited --at 1s"), "a: goes on at ");
    instance.await_field("a", "/message", "re: later");
    assert_eq!(claude.prompts(), ["hello", LIMIT, GO_ON, "later"]);
}

#[test]
fn one_key_continues_a_failed_turn_and_a_limited_one_at_its_reset() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    assert_eq!(instance.error(1, "continue a --at 1h")["code"], "not_interrupted");
    instance.error(1, "prompt a @fail --wait");
    assert_holds(&instance.error(1, "continue a --at reset").to_string(), "--at 30m");
    let terminal = instance.call("").in_terminal(160, 24);
    terminal.await_text("r: continue");
    terminal.type_text("\x02r");
    instance.await_field("a", "/lifecycle", "done");

    instance.error(1, &format!("prompt a '{LIMIT}' --wait"));
    terminal.await_text("r: continue then");
    terminal.type_text("\x02r");
    terminal.await_text("r: change");
    terminal.type_text("\x02r");
    terminal.await_text("Not by itself");
    terminal.type_text("y");
    instance.await_field("a", "/lifecycle", "done");
    assert_eq!(claude.prompts(), ["hello", "@fail", GO_ON, LIMIT, GO_ON]);
}
