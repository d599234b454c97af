//! Codex. The flags are those of `codex --help` and `codex resume --help` in 0.177.3.

mod arming;

use crate::adapter::{Adapter, Presence, QuitSign};
use crate::environment::Environment;
use crate::grammar::{Grammar, Invocation, Item, Role, Takes};
use crate::hook::{HookPayload, Meaning};

const FLAGS: &[(Takes, Role, &str)] = &[
    (
        Takes::Nothing,
        Role::Setting,
        "--approve-for-me --dangerously-bypass-approvals-and-sandbox|--yolo --dangerously-bypass-hook-trust
         --no-alt-screen --no-daemon --oss --search --strict-config",
    ),
    (
        Takes::One,
        Role::Setting,
        "-a|--ask-for-approval -C|--cd --env --local-provider -m|--model -p|--profile
         --remote-auth-token-env -s|--sandbox",
    ),
    (Takes::One, Role::Addition, "--add-dir -c|--config --disable --enable"),
    (Takes::Nothing, Role::Selector, "--all --include-non-interactive --last"),
    (Takes::Many, Role::Prompt, "-i|--image"),
    (Takes::Nothing, Role::NewDirectory, "--worktree"),
    (Takes::Nothing, Role::NoSession, "--cloud -h|--help -V|--version"),
    (Takes::One, Role::NoSession, "--remote"),
];

const SUBCOMMANDS: &[(Role, &str)] = &[
    (Role::Resume, "resume"),
    (Role::Fork, "fork"),
    (
        Role::NoSession,
        "agents app-server archive completion debug delete doctor e exec exec-server features
         help login logout mcp migrate-nfs-db migrate-rollouts plugin queue remote-control review
         sandbox unarchive update",
    ),
];

const VARIABLES: &str = "CODEX_* OPENAI_* AZURE_OPENAI_*";

const MARKERS: &str = "
    CODEX_APPLY_PATCH_* CODEX_CI CODEX_MANAGED_* CODEX_SANDBOX* CODEX_SESSION_ID
    CODEX_THREAD_ID CODEX_VERSION OSC7577_TOKEN";

pub(crate) static ADAPTER: Adapter = Adapter {
    name: "codex",
    quit_sign: QuitSign::ExitZero,
    announces_itself: false,
    home: ("CODEX_HOME", ".codex"),
    transcripts: "sessions",
    presence: Presence::Locks("thread-writer-locks"),
    config_file: Some("config.toml"),
    resume: &["codex", "resume"],
    worktree_flag: Some("-C"),
    grammar: Grammar {
        flags: FLAGS,
        subcommands: SUBCOMMANDS,
        latest: Some("--last"),
        is_injected: arming::is_injected,
    },
    variables: VARIABLES,
    markers: MARKERS,
    credentials,
    meaning,
    arm: arming::arm,
};

fn meaning(event: &str, payload: &HookPayload) -> Meaning {
    match (event, payload.tool.as_deref()) {
        ("PreToolUse", Some("request_user_input")) => Meaning::AsksQuestion,
        _ => Meaning::of_common_event(event, payload),
    }
}

/// What `-c key=value` sets, as a table. A value that is not TOML is a string, as in Codex.
fn config_override(item: &Item) -> Option<toml::Table> {
    let (key, value) = item.value().filter(|_| item.is_flag("-c"))?.split_once('=')?;
    let as_string = || format!("{key}={}", toml::Value::from(value)).parse().ok();
    format!("{key}={value}").parse().ok().or_else(as_string)
}

/// A model provider may take its key from a variable of any name.
fn credentials(invocation: &Invocation<'_>, _: &Environment, config: &str) -> Vec<String> {
    let file = config.parse::<toml::Table>().ok();
    let tables: Vec<_> =
        file.into_iter().chain(invocation.items.iter().filter_map(config_override)).collect();
    let providers =
        tables.iter().filter_map(|table| table.get("model_providers")?.as_table()).flatten();
    providers
        .filter_map(|(_, provider)| provider.get("env_key")?.as_str().map(str::to_owned))
        .collect()
}
