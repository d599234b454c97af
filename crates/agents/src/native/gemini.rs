//! Gemini CLI takes hooks from an extension, which is a directory of its own.

use serde_json::{Map, Value, json};

use super::{HookSetup, InstalledFile};
use crate::grammar::{Invocation, Item};
use crate::{Adapter, secret};

const TIMEOUT_MS: u32 = 10_000;

pub(super) const FILES: [InstalledFile; 2] = [
    InstalledFile {
        path: "extensions/rekindle-hooks/hooks/hooks.json",
        add: hooks,
        remove: |_| Ok(None),
    },
    InstalledFile {
        path: "extensions/rekindle-hooks/gemini-extension.json",
        add: |_, _, _| Ok(json!({ "name": super::HOOK_FILES, "version": "1.0.0" }).to_string()),
        remove: |_| Ok(None),
    },
];

fn hooks(_: Option<&str>, adapter: &Adapter, setup: &HookSetup<'_>) -> Result<String, String> {
    let hook = |event: &str| {
        let command = setup.command("gemini", event);
        let hook = json!({ "type": "command", "name": "rekindle", "command": command, "timeout": TIMEOUT_MS });
        (event.to_owned(), json!([{ "hooks": [hook] }]))
    };
    let hooks: Map<_, _> = adapter.events().into_iter().map(hook).collect();
    Ok(format!("{:#}\n", json!({ "hooks": hooks })))
}

/// Given a list of extensions, it loads only those.
pub(super) fn omits_our_extension(invocation: &Invocation<'_>) -> bool {
    let lists = invocation.items.iter().filter(|item| item.is_flag("--extensions"));
    let names: Vec<_> = lists.filter_map(Item::value).flat_map(|list| list.split(',')).collect();
    !names.is_empty()
        && !names.iter().any(|name| name.trim().eq_ignore_ascii_case(super::HOOK_FILES))
}

/// The hook's own copy of the answer repeats its fragments, and has no error.
pub(super) fn last_words(transcript: &str) -> Option<String> {
    let rows = transcript.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut of_turn = rows.take_while(|row| row["type"] != "user");
    let last = of_turn.find(|row| row["type"] == "gemini" || row["type"] == "error")?;
    Some(secret::redact_text(&last["content"].as_str()?.chars().take(500).collect::<String>()))
}
