//! Gemini CLI takes hooks from an extension, which is a directory of its own.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::Adapter;
use crate::grammar::{Invocation, Item};
use crate::hook::{BadSettings, Delivery, Dialect, HOOK_FILES, HookSetup, InstalledFile};

const TIMEOUT_MS: u32 = 10_000;

pub(super) const DIALECT: Dialect = Dialect {
    delivery: Delivery::Installed(files),
    omits_hooks,
    plan_file,
    last_words: Some(last_words),
    was_stopped: Some(was_stopped),
    ..Dialect::PLAIN
};

/// The manifest's `hooks.file` is the one that describes an extension.
fn files(adapter: &Adapter) -> Vec<InstalledFile> {
    let file = |name: &str, add| {
        InstalledFile::wholly_ours(format!("extensions/{HOOK_FILES}/{name}"), add)
    };
    let description = adapter.hooks(|it| it.file.as_deref()).unwrap_or_default();
    vec![
        file("hooks/hooks.json", hooks),
        file(description, |_, _, _| {
            Ok(json!({ "name": HOOK_FILES, "version": "1.0.0" }).to_string())
        }),
    ]
}

fn hooks(_: Option<&str>, adapter: &Adapter, setup: &HookSetup<'_>) -> Result<String, BadSettings> {
    let hook = |event: &str| {
        let command = setup.command(adapter, event);
        let hook = json!({ "type": "command", "name": "rekindle", "command": command, "timeout": TIMEOUT_MS });
        (event.to_owned(), json!([{ "hooks": [hook] }]))
    };
    let hooks: Map<_, _> = adapter.events().into_iter().map(hook).collect();
    Ok(format!("{:#}\n", json!({ "hooks": hooks })))
}

/// Given a list of extensions, Gemini CLI loads only those.
fn omits_hooks(invocation: &Invocation<'_>) -> bool {
    let lists = invocation.items.iter().filter(|item| item.is_flag("--extensions"));
    let names: Vec<_> = lists.filter_map(Item::value).flat_map(|list| list.split(',')).collect();
    !names.is_empty() && !names.iter().any(|name| name.trim().eq_ignore_ascii_case(HOOK_FILES))
}

/// A conversation's plans are in a directory of its own, beside the one that has the transcripts.
fn plan_file(payload: &Value) -> Option<PathBuf> {
    let project = Path::new(payload["transcript_path"].as_str()?).parent()?.parent()?;
    let plans = project.join(payload["session_id"].as_str()?).join("plans");
    Some(plans.join(payload["tool_input"]["plan_filename"].as_str()?))
}

/// The hook's own copy of the answer repeats its fragments, and has no error.
fn last_words(transcript: &str) -> Option<String> {
    let last =
        last_turn(transcript).find(|row| row["type"] == "gemini" || row["type"] == "error")?;
    last["content"].as_str().map(str::to_owned)
}

/// An older release runs the hook for a turn's end after Esc too.
fn was_stopped(transcript: &str) -> bool {
    last_turn(transcript).any(|row| row["type"] == "info" && row["content"] == "Request cancelled.")
}

/// The newest row comes first.
fn last_turn(transcript: &str) -> impl Iterator<Item = Value> {
    let rows = transcript.lines().rev().filter_map(|line| crate::parse_object(line.as_bytes()));
    rows.take_while(|row| row["type"] != "user")
}
