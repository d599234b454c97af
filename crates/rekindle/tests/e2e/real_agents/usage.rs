//! A pane's usage. The `usage` check in `tests/agents` goes further, with every agent.

use rekindle_testkit::MockModel;
use serde_json::{Value, json};

use super::{CLAUDE, with_agents};
use crate::tui::{chord, open};

real! {
    claude: has_its_turn_at_once_and_with_no_process(CLAUDE, None);
    codex: has_its_turn_at_once_and_with_no_process("codex", Some("40% of 7d used"));
}

/// Input, cached and output of the request that has offered tools, and so was not for a title.
fn logged(model: &MockModel) -> Value {
    let log = model.requests();
    let mut all = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let tokens = all.find(|it| it["body"]["tools"][0].is_object()).unwrap()["tokens"].take();
    json!([tokens["input"], tokens["cached"], tokens["output"]])
}

fn has_its_turn_at_once_and_with_no_process(command: &str, quota: Option<&str>) {
    let (instance, model) = with_agents();
    let counts = |it: &Value| json!([it["input_tokens"], it["cached_tokens"], it["output_tokens"]]);
    instance.run(&format!("new --name a -- {command}"));
    assert_eq!(instance.show("a")["usage"], Value::Null);
    instance.run("prompt a hello --wait");
    assert_eq!(counts(&instance.show("a")["usage"]), logged(&model));
    assert_eq!(counts(&instance.json("usage")["total"]), logged(&model));

    let percent = rekindle_testkit::eventually("its window is known", || {
        instance.show("a")["usage"]["context_percent"].as_u64()
    });
    instance.configure("restore = 'ask'");
    instance.reboot();
    instance.await_field("a", "/process", "resumable");
    let pane = instance.await_field("a", "/usage/context_percent", percent);
    assert_eq!(counts(&pane["usage"]), logged(&model));

    let terminal = open(&instance);
    terminal.await_text(&format!("context {percent}%"));
    chord(&terminal, "U");
    terminal.await_text("total");
    terminal.type_text("b");
    terminal.await_text("by project");
    quota.into_iter().for_each(|words| terminal.await_text(words));
}
