//! Agents whose account meets a usage limit. Their recordings have the retries.

use rekindle_testkit::{Instance, eventually};

use super::{CLAUDE, with_agents};
use crate::assert_holds;

const HOURS: i64 = 2 * 3600;

fn start(instance: &Instance, command: &str, prompt: &str) {
    instance.call(&format!("new --name a -- {command}")).within(instance.path("project")).succeed();
    instance.run(&format!("prompt a '{prompt}'"));
}

/// Agents give the time to the minute.
fn await_limit(instance: &Instance) {
    let pane = instance.await_field("a", "/status/words", "limited");
    let reset = eventually("its reset is known", || instance.show("a")["limited_until"].as_i64());
    assert!((reset - pane["since"].as_i64().unwrap() - HOURS).abs() < 600, "{pane}");
}

fn meets_a_limit_and_goes_on(command: &str, prepare: impl FnOnce(&mut Instance)) {
    let (mut instance, model) = with_agents();
    instance.set("TZ", "Asia/Kolkata");
    prepare(&mut instance);
    start(&instance, command, &format!("%limit {HOURS} on my task"));
    await_limit(&instance);
    assert_eq!(instance.notifications().len(), 1);

    let refused = model.requests().len();
    model.lift_limits();
    instance.run("continue a --wait");
    assert_holds(&model.requests()[refused..], "my task");
    assert!(instance.show("a")["setback"].is_null());
}

fn subscribe(instance: &mut Instance) {
    instance.set("ANTHROPIC_API_KEY", "");
    instance.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
}

real! {
    claude_meets_a_limit: meets_a_limit_and_goes_on(CLAUDE, subscribe);
    codex_meets_a_limit: meets_a_limit_and_goes_on("codex", |_| {});
    gemini_meets_a_limit: meets_a_limit_and_goes_on("gemini", |it| _ = it.run("agents install gemini"));
    opencode_waits_for_a_limit_in_its_turn: {
        let (instance, _model) = with_agents();
        start(&instance, "opencode", &format!("%limit {HOURS}"));
        await_limit(&instance);
        assert_holds(&instance.error(1, "continue a").to_string(), "tries again by itself");
    };
}
