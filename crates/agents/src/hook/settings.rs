//! Our hooks in a JSON settings file that the user's own hooks share.
//!
//! The manifest's `hooks.file` has a list of entries for each event, and `hooks.entry` is the form
//! of one. The user's comments, order and indentation stay as they are.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::{BadSettings, HookSetup, InstalledFile};
use crate::Adapter;

/// Some of what the parser allows by default would be an error to the agents.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_extended_string_escapes: false,
    allow_non_finite_numbers: false,
};

pub(crate) fn files(adapter: &Adapter) -> Vec<InstalledFile> {
    let file = |path| InstalledFile { path, add, remove };
    Vec::from_iter(adapter.hooks(|it| it.file.clone()).map(file))
}

fn add(
    text: Option<&str>,
    adapter: &Adapter,
    setup: &HookSetup<'_>,
) -> Result<String, BadSettings> {
    let blank = adapter.hooks(|it| it.blank.as_deref()).unwrap_or("{}");
    let (file, settings) = parse(text.filter(|it| !it.trim().is_empty()).unwrap_or(blank))?;
    let before = file.to_serde_value();
    let misshapen =
        |field: &str, expected| BadSettings::Field { field: field.to_owned(), expected };
    let events = match section(adapter) {
        "" => settings,
        name => {
            settings.object_value_or_create(name).ok_or_else(|| misshapen(name, "an object"))?
        }
    };
    drop_ours(&events, adapter);
    let form = adapter.hooks(|it| it.entry.as_ref()).unwrap_or(&Value::Null);
    for event in adapter.settings_events() {
        let list = events.array_value_or_create(event).ok_or_else(|| misshapen(event, "a list"))?;
        list.append(entry(form, &setup.command(adapter, event)));
    }
    Ok(text.filter(|_| file.to_serde_value() == before).map_or(file.to_string(), str::to_owned))
}

fn remove(text: &str, adapter: &Adapter) -> Result<Option<String>, BadSettings> {
    if text.trim().is_empty() {
        return Ok(Some(text.to_owned()));
    }
    let (file, settings) = parse(text)?;
    let events = match section(adapter) {
        "" => Some(settings),
        name => settings.object_value(name),
    };
    let had_ours = events.is_some_and(|events| drop_ours(&events, adapter));
    Ok(Some(if had_ours { file.to_string() } else { text.to_owned() }))
}

fn section(adapter: &Adapter) -> &str {
    adapter.hooks(|it| it.section.as_deref()).unwrap_or("hooks")
}

fn parse(text: &str) -> Result<(CstRootNode, CstObject), BadSettings> {
    let file = CstRootNode::parse(text.trim_start_matches('\u{feff}'), &SYNTAX)?;
    let settings = file.object_value().ok_or(BadSettings::NoObject)?;
    Ok((file, settings))
}

/// `form` with `command` in place of each `"{command}"`.
fn entry(form: &Value, command: &str) -> CstInputValue {
    match form {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.replace("{command}", command).into(),
        Value::Array(items) => {
            CstInputValue::Array(items.iter().map(|item| entry(item, command)).collect())
        }
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, value)| (name.clone(), entry(value, command))).collect(),
        ),
    }
}

/// Returns whether there were any. An event goes with its last entry.
fn drop_ours(events: &CstObject, adapter: &Adapter) -> bool {
    let mut found = false;
    for event in events.properties() {
        let (Some(name), Some(list)) = (event.decoded_name(), event.array_value()) else {
            continue;
        };
        let is_ours = |command: &str| adapter.is_own_hook(command, &name);
        let had_ours = drop_from(list.elements(), &is_ours);
        found |= had_ours;
        if had_ours && list.elements().is_empty() {
            event.remove();
        }
    }
    found
}

/// An entry may be a group with a list of `hooks`, to which the user may have added their own.
fn drop_from(entries: Vec<CstNode>, is_ours: &dyn Fn(&str) -> bool) -> bool {
    let drop = |entry: CstObject| {
        let group = entry.array_value("hooks");
        let had_ours = match &group {
            Some(group) => drop_from(group.elements(), is_ours),
            None => entry.properties().iter().any(|field| {
                let value = field.value().and_then(|it| it.to_serde_value());
                value.as_ref().and_then(Value::as_str).is_some_and(is_ours)
            }),
        };
        if had_ours && group.is_none_or(|group| group.elements().is_empty()) {
            entry.remove();
        }
        had_ours
    };
    entries.iter().filter_map(CstNode::as_object).map(drop).fold(false, |any, this| any | this)
}
