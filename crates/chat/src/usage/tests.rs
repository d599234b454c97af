use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use rekindle_protocol::usage::Money;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::backwards::LONGEST_LINE;

fn transcript(home: &TempDir, format: &'static str, name: &str) -> Transcript {
    let file = home.path().join(name);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    Transcript { format: Some(format), id: "one".to_owned(), file }
}

fn append(file: &Path, text: &str) {
    let mut file = OpenOptions::new().create(true).append(true).open(file).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

/// One of Claude Code's, at that second.
fn reply(id: &str, second: i64, output: u64) -> Value {
    let usage = json!({ "input_tokens": 100, "output_tokens": output });
    json!({ "type": "assistant", "timestamp": second * 1000, "message": { "id": id, "usage": usage } })
}

fn outputs(meter: &mut Meter, transcript: &Transcript) -> Vec<u64> {
    let mut all = Vec::new();
    meter.read(transcript, |it| all.push(it.spent.output_tokens));
    // The index stores it between two readings.
    *meter = serde_json::from_value(json!(meter)).unwrap();
    all
}

#[test]
fn only_what_was_added_is_read_until_the_log_is_written_anew() {
    let (home, mut meter) = (TempDir::new().unwrap(), Meter::default());
    let log = transcript(&home, "claude", "one.jsonl");
    let text = lines([reply("a", 1, 1), reply("b", 2, 2)]);
    let (start, rest) = text.split_at(text.len() - 9);
    append(&log.file, start);
    assert_eq!(outputs(&mut meter, &log), [1]);
    append(&log.file, rest);
    assert_eq!(outputs(&mut meter, &log), [2]);
    assert_eq!(outputs(&mut meter, &log), [0; 0]);

    let too_long = "\"usage\"".repeat(LONGEST_LINE as usize / 6);
    append(&log.file, &format!("{too_long}\n\"usage\" is damaged\n{}\n", reply("c", 3, 3)));
    assert_eq!(outputs(&mut meter, &log), [3]);
    fs::write(&log.file, lines([reply("d", 4, 4)])).unwrap();
    assert_eq!(outputs(&mut meter, &log), [4]);
}

#[test]
fn a_streamed_reply_counts_once_and_a_compaction_empties_the_context() {
    let (home, mut tally) = (TempDir::new().unwrap(), Tally::default());
    let log = transcript(&home, "claude", "one.jsonl");
    let mut after = |rows: &[Value]| {
        append(&log.file, &lines(rows.iter().cloned()));
        tally.read(&log);
        let usage = tally.usage(Some(1000)).unwrap();
        assert_eq!(tally.usage(None).unwrap().context_percent, None);
        (usage.spent.tokens(), usage.context_percent)
    };
    assert_eq!(after(&[reply("a", 1, 1)]), (101, Some(10)));
    assert_eq!(after(&[reply("a", 1, 200), reply("a", 2, 200)]), (300, Some(30)));
    let boundary = |about| json!({ "type": "system", "subtype": "compact_boundary", "compactMetadata": about });
    assert_eq!(after(&[boundary(json!({ "postTokens": 50 }))]), (300, Some(5)));
    assert_eq!(after(&[boundary(json!({}))]), (300, None));
}

#[test]
fn a_cost_that_is_stated_at_each_exit_is_not_shown_while_it_is_behind() {
    let (home, mut tally) = (TempDir::new().unwrap(), Tally::default());
    let log = transcript(&home, "claude", "one.jsonl");
    let exit = |cost| json!({ "type": "cost-state", "modelUsage": { "m": { "costUSD": cost } } });
    let mut cost_after = |rows: &[Value]| {
        append(&log.file, &lines(rows.iter().cloned()));
        tally.read(&log);
        tally.usage(None).unwrap().spent.cost_usd
    };
    assert_eq!(cost_after(&[reply("a", 1, 1), exit(0.25), exit(0.25)]), Some(Money::from(0.25)));
    assert_eq!(cost_after(&[reply("b", 2, 1)]), None);
    assert_eq!(cost_after(&[exit(0.75)]), Some(Money::from(0.75)));
}

#[test]
fn an_older_codex_has_only_running_counts_and_its_rewound_turns_count_too() {
    let count = |total: u64, output: u64| {
        let last = json!({ "output_tokens": output, "total_tokens": output });
        let info =
            json!({ "total_token_usage": { "total_tokens": total }, "last_token_usage": last });
        json!({ "type": "event_msg", "payload": { "type": "token_count", "info": info } })
    };
    let start = |base: Value| json!({ "type": "session_meta", "payload": { "id": "one", "history_base": base } });
    let home = TempDir::new().unwrap();
    let first = transcript(&home, "codex", "sessions/2026/01/01/rollout-one.jsonl");
    append(&first.file, &lines([start(Value::Null), count(1, 1), count(1, 1), count(11, 10)]));
    let rewound = transcript(&home, "codex", "sessions/2026/01/02/rollout-one_two.jsonl");
    append(&rewound.file, &lines([start(json!({})), count(1, 1), count(101, 100)]));
    assert_eq!(outputs(&mut Meter::default(), &rewound), [100, 1, 10]);
}
