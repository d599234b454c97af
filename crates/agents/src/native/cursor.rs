//! Cursor takes hooks from one file, which the user's own hooks share.

use serde_json::{Map, Value, json};

use super::{HookSetup, InstalledFile};
use crate::Adapter;

const TIMEOUT_SECONDS: u32 = 10;

pub(super) const FILES: [InstalledFile; 1] = [InstalledFile { path: "hooks.json", add, remove }];

/// Only the built-in events: one that Cursor does not know would turn off the whole file.
fn add(text: Option<&str>, adapter: &Adapter, setup: &HookSetup<'_>) -> Result<String, String> {
    let text = text.filter(|text| !text.trim().is_empty()).unwrap_or(r#"{"version":1}"#);
    let mut file = parse(text)?;
    let hooks = file.entry("hooks").or_insert(json!({}));
    let hooks = hooks.as_object_mut().ok_or("its \"hooks\" is not an object")?;
    drop_ours(hooks);
    for event in adapter.built_in().iter().flat_map(|manifest| manifest.lifecycle.keys()) {
        let entries = hooks.entry(event).or_insert(json!([])).as_array_mut();
        let entry =
            json!({ "command": setup.command("cursor", event), "timeout": TIMEOUT_SECONDS });
        entries.ok_or_else(|| format!("its {event:?} is not a list"))?.push(entry);
    }
    Ok(format!("{:#}\n", Value::from(file)))
}

fn remove(text: &str) -> Result<Option<String>, String> {
    let mut file = parse(text)?;
    let had_ours = file.get_mut("hooks").and_then(Value::as_object_mut).is_some_and(drop_ours);
    Ok(Some(if had_ours { format!("{:#}\n", Value::from(file)) } else { text.to_owned() }))
}

fn parse(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| format!("it is not a JSON object: {cause}"))
}

/// Returns whether there were any. An event goes with its last entry.
fn drop_ours(hooks: &mut Map<String, Value>) -> bool {
    let mut found = false;
    hooks.retain(|event, entries| {
        let Some(entries) = entries.as_array_mut() else { return true };
        let is_ours = |entry: &mut Value| {
            let words = entry["command"].as_str().and_then(shlex::split).unwrap_or_default();
            matches!(&words[..], [program, rest @ ..]
                if program.ends_with("/bin/rekindle") && rest == ["hook", "cursor", event])
        };
        let dropped = entries.extract_if(.., is_ours).count() > 0;
        found |= dropped;
        !(dropped && entries.is_empty())
    });
    found
}
