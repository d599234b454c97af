//! `usage`, over transcripts from outside. Each agent's own records are in the `conformance` test.

use std::fs;
use std::path::PathBuf;

use rekindle_testkit::Instance;
use serde_json::{Value, json};

use crate::assert_holds;

/// One of Claude Code's. Each reply has an id, an hour in UTC, its tokens of output, and the number
/// of the conversation that it was made in.
pub(crate) fn write_replies(
    instance: &Instance,
    number: u8,
    directory: &str,
    replies: &[(&str, &str, u64, u8)],
) -> PathBuf {
    let id = |number| format!("{number:08}-0000-0000-0000-000000000000");
    let prompt =
        json!({ "uuid": "u", "type": "user", "cwd": directory, "message": { "content": "hi" } });
    let replies = replies.iter().map(|&(reply, hour, output, origin)| {
        let usage =
            json!({ "input_tokens": 90, "cache_read_input_tokens": 10, "output_tokens": output });
        json!({
            "type": "assistant",
            "timestamp": format!("{hour}:00:00Z"),
            "sessionId": id(number),
            "requestSessionId": id(origin),
            "message": { "id": reply, "model": "big\x1b]0;model\x07", "usage": usage },
        })
    });
    let rows = String::from_iter([prompt].into_iter().chain(replies).map(|it| format!("{it}\n")));
    instance.write(&format!("home/.claude/projects/p/{}.jsonl", id(number)), rows)
}

#[test]
fn a_request_counts_once_for_its_first_project_and_on_the_callers_day() {
    let instance = Instance::default();
    assert_holds(&instance.run("usage"), "No agent has recorded tokens yet");
    instance.repository("api");
    let (api, below) = (instance.expand("~/api"), instance.directory("api/src"));
    let (late, early) = (("a", "2020-01-01T23", 1, 2), ("b", "2020-01-02T01", 10, 2));
    write_replies(&instance, 1, "/fork", &[late, early, ("c", "2020-01-03T12", 100, 1)]);
    let original = write_replies(&instance, 2, below.to_str().unwrap(), &[late, late, early]);
    let sums = |zone: &str, facet: &str, more: &str| {
        let line = format!("--json usage --by {facet} {more}");
        let report: Value =
            serde_json::from_str(&instance.call(&line).env("TZ", zone).succeed()).unwrap();
        let row = |it: &Value| format!("{} {}", it[facet].as_str().unwrap(), it["output_tokens"]);
        Vec::from_iter(report["rows"].as_array().unwrap().iter().map(row))
    };
    assert_eq!(sums("UTC0", "day", ""), ["2020-01-03 100", "2020-01-02 10", "2020-01-01 1"]);
    assert_eq!(sums("JST-9", "day", "--until 2020-01-02"), ["2020-01-02 11"]);
    assert_eq!(sums("UTC0", "agent", "--since 2020-01-02"), ["claude 110"]);
    assert_eq!(sums("UTC0", "project", ""), [format!("{api} 11"), "/fork 100".to_owned()]);
    let printed = instance.run("usage");
    assert_holds(&printed, "big ]0;model");
    assert_eq!(
        Vec::from_iter(printed.lines().last().unwrap().split_whitespace()),
        ["total", "300", "30", "111"]
    );

    fs::remove_file(original).unwrap();
    assert_eq!(sums("UTC0", "project", ""), ["/fork 111"]);
    for wrong in ["--by colour", "--since soon"] {
        assert_eq!(instance.error(2, &format!("usage {wrong}"))["code"], "usage");
    }
}
