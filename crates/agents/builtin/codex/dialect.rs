//! Codex takes hooks on its command line, and trusts them there by their hash.

use serde_json::json;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use crate::Adapter;
use crate::grammar::{Invocation, Item, Part};
use crate::hook::{Arming, Delivery, Dialect, ReadFile, Unarmed};

/// Each event that Codex has, its name in trust keys, and a timeout in seconds that it will not
/// clamp.
const EVENTS: [(&str, &str, u32); 12] = [
    ("SessionStart", "session_start", 30),
    ("UserPromptSubmit", "user_prompt_submit", 30),
    ("PreToolUse", "pre_tool_use", 30),
    ("PermissionRequest", "permission_request", 30),
    ("PostToolUse", "post_tool_use", 30),
    ("PreCompact", "pre_compact", 30),
    ("PostCompact", "post_compact", 30),
    ("SubagentStart", "subagent_start", 30),
    ("SubagentStop", "subagent_stop", 30),
    ("Stop", "stop", 30),
    ("Interrupt", "interrupt", 3),
    ("SessionEnd", "session_end", 3),
];

/// What Codex calls the source of hooks that came on its command line.
const SOURCE: &str = "/<session-flags>/config.toml";

/// The files that can define a model provider, beside a profile's. A project's own file cannot.
const CONFIG_FILES: [&str; 3] =
    ["/etc/codex/config.toml", "/etc/codex/managed_config.toml", "config.toml"];

const AWS_KEYS: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

pub(super) const DIALECT: Dialect = Dialect {
    delivery: Delivery::PerLaunch(without_daemon),
    fallbacks: &[before_the_daemon],
    is_injected,
    plan,
    credentials,
    ..Dialect::PLAIN
};

/// The plan is an item of its own, and the turn's hook has only the words around it.
fn plan(tail: &str) -> Option<String> {
    let rows = tail.lines().rev().filter_map(|row| crate::parse_object(row.as_bytes()));
    let mut last_turn = rows.take_while(|row| row["payload"]["type"] != "task_started");
    let row = last_turn.find(|row| row["payload"]["item"]["type"] == "Plan")?;
    row["payload"]["item"]["text"].as_str().map(str::to_owned)
}

fn is_injected(adapter: &Adapter, flag: &str, value: &str) -> bool {
    flag == "-c|--config"
        && value.starts_with("hooks.")
        && value.contains("rekindle")
        && value.contains(&format!(" hook {} ", adapter.id))
}

/// The shared daemon would run every pane's hooks with the environment of the first.
fn without_daemon(launch: &Unarmed<'_>) -> Option<Arming> {
    // Codex refuses the flag twice.
    let has_flag = launch.invocation.items.iter().any(|item| item.is_flag("--no-daemon"));
    let flag = (!has_flag).then(|| "--no-daemon".to_owned());
    let added = flag.into_iter().chain(overrides(launch)).collect();
    Some(Arming { argv: launch.invocation.with_injected(added, is_replaced), ..Arming::default() })
}

/// A release that does not know `--no-daemon` has no daemon. There, a `-c` after a subcommand drops
/// every one before it, so ours go beside the user's last.
fn before_the_daemon(launch: &Unarmed<'_>) -> Option<Arming> {
    let mut items = launch.invocation.items.clone();
    items.retain(|item| !is_replaced(item));
    let place = items.iter().rposition(|item| item.is_flag("-c")).unwrap_or(0);
    items.insert(place, Item { part: Part::Injected, words: overrides(launch) });
    Some(Arming { argv: launch.invocation.rebuild(&items), ..Arming::default() })
}

fn is_replaced(item: &Item) -> bool {
    item.part == Part::Injected || user_hooks(item).is_some()
}

fn overrides(Unarmed { adapter, invocation, setup, .. }: &Unarmed<'_>) -> Vec<String> {
    // A later `-c` for the same key would replace ours, so the user's are merged into them.
    let mut hooks: Table = invocation.items.iter().filter_map(user_hooks).flatten().collect();
    let mut trust = match hooks.remove("state") {
        Some(Value::Table(trust)) => trust,
        _ => Table::new(),
    };
    let wanted = adapter.events();
    for (event, key, timeout) in EVENTS.into_iter().filter(|(event, ..)| wanted.contains(event)) {
        let command = setup.command(adapter, event);
        let mut groups = hooks.get(event).and_then(Value::as_array).cloned().unwrap_or_default();
        let hash = trusted_hash(key, &command, timeout);
        trust.insert(
            format!("{SOURCE}:{key}:{}:0", groups.len()),
            toml::toml! { trusted_hash = hash }.into(),
        );
        groups.push(
            toml::toml! { hooks = [{ type = "command", command = command, timeout = timeout }] }
                .into(),
        );
        hooks.insert(event.to_owned(), groups.into());
    }
    hooks.insert("state".to_owned(), trust.into());

    hooks.iter().flat_map(|(key, it)| ["-c".to_owned(), format!("hooks.{key}={it}")]).collect()
}

fn user_hooks(item: &Item) -> Option<Table> {
    config_override(item)?.get("hooks")?.as_table().cloned()
}

/// The hash of the hook as compact JSON with sorted keys.
fn trusted_hash(event: &str, command: &str, timeout: u32) -> String {
    let hook = json!({ "async": false, "command": command, "timeout": timeout, "type": "command" });
    let digest = Sha256::digest(json!({ "event_name": event, "hooks": [hook] }).to_string());
    digest.iter().fold("sha256:".to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
}

/// What `-c key=value` sets, as a table. A value that is not TOML is a string, as in Codex.
fn config_override(item: &Item) -> Option<Table> {
    let (key, value) = item.value().filter(|_| item.is_flag("-c"))?.split_once('=')?;
    let as_string = || format!("{key}={}", Value::from(value)).parse().ok();
    format!("{key}={value}").parse().ok().or_else(as_string)
}

/// A model provider may take its key and its headers from variables of any name.
fn credentials(invocation: &Invocation<'_>, read: ReadFile<'_>) -> Vec<String> {
    let profile = invocation.items.iter().rfind(|item| item.is_flag("-p")).and_then(Item::value);
    let profile = profile.map(|name| format!("{name}.config.toml"));
    let files = CONFIG_FILES.into_iter().chain(profile.as_deref());
    let files = files.filter_map(|name| read(name)?.parse::<Table>().ok());
    let tables = Vec::from_iter(files.chain(invocation.items.iter().filter_map(config_override)));
    let providers =
        tables.iter().filter_map(|table| table.get("model_providers")?.as_table()).flatten();
    let named = providers.flat_map(|(_, provider)| {
        let headers = provider.get("env_http_headers").and_then(Value::as_table);
        provider.get("env_key").into_iter().chain(headers.into_iter().flat_map(Table::values))
    });
    let chosen = tables.iter().rev().find_map(|table| table.get("model_provider")?.as_str());
    let is_on_bedrock = chosen.is_some_and(|provider| provider.starts_with("amazon-bedrock"));
    let aws = AWS_KEYS.into_iter().filter(|_| is_on_bedrock);
    named.filter_map(Value::as_str).chain(aws).map(str::to_owned).collect()
}
