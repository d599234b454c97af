//! Cursor takes hooks from one file, which the user's own hooks share.

use serde_json::{Map, Value, json};

use crate::Adapter;
use crate::hook::{BadSettings, Delivery, Dialect, HookSetup, InstalledFile};

const TIMEOUT_SECONDS: u32 = 10;

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::Installed(files), ..Dialect::PLAIN };

fn files(adapter: &Adapter) -> Vec<InstalledFile> {
    Vec::from_iter(adapter.hooks(|it| it.file.clone()).map(|path| InstalledFile {
        path,
        add,
        remove,
    }))
}

/// Only built-in events are added, because one that Cursor does not know would turn off the whole file.
fn add(
    text: Option<&str>,
    adapter: &Adapter,
    setup: &HookSetup<'_>,
) -> Result<String, BadSettings> {
    let text = text.filter(|text| !text.trim().is_empty()).unwrap_or(r#"{"version":1}"#);
    let mut file = parse(text)?;
    let misshapen =
        |field: &str, expected| BadSettings::Field { field: field.to_owned(), expected };
    let hooks = file.entry("hooks").or_insert(json!({}));
    let hooks = hooks.as_object_mut().ok_or_else(|| misshapen("hooks", "an object"))?;
    drop_ours(hooks, adapter);
    for event in adapter.events().into_iter().filter(|event| adapter.is_built_in_event(event)) {
        let entries = hooks.entry(event).or_insert(json!([])).as_array_mut();
        let entry = json!({ "command": setup.command(adapter, event), "timeout": TIMEOUT_SECONDS });
        entries.ok_or_else(|| misshapen(event, "a list"))?.push(entry);
    }
    Ok(format!("{:#}\n", Value::from(file)))
}

fn remove(text: &str, adapter: &Adapter) -> Result<Option<String>, BadSettings> {
    let mut file = parse(text)?;
    let hooks = file.get_mut("hooks").and_then(Value::as_object_mut);
    let had_ours = hooks.is_some_and(|hooks| drop_ours(hooks, adapter));
    Ok(Some(if had_ours { format!("{:#}\n", Value::from(file)) } else { text.to_owned() }))
}

fn parse(text: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(&rekindle_userfile::plain(text))
}

/// Returns whether there were any. An event goes with its last entry.
fn drop_ours(hooks: &mut Map<String, Value>, adapter: &Adapter) -> bool {
    let mut found = false;
    hooks.retain(|event, entries| {
        let Some(entries) = entries.as_array_mut() else { return true };
        let is_ours = |entry: &mut Value| {
            let words = entry["command"].as_str().and_then(shlex::split).unwrap_or_default();
            matches!(&words[..], [program, rest @ ..]
                if program.ends_with("/bin/rekindle") && rest == ["hook", &adapter.id, event])
        };
        let dropped = entries.extract_if(.., is_ours).count() > 0;
        found |= dropped;
        !(dropped && entries.is_empty())
    });
    found
}
