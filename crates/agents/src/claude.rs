//! Claude Code. The flags are those of `claude --help` in 2.1.358.

use serde_json::json;

use crate::adapter::{Adapter, Arming, HookSetup, Presence, QuitSign};
use crate::environment::Environment;
use crate::grammar::{Grammar, Invocation, Part, Role, Takes};
use crate::hook::{HookPayload, Meaning, Start};

/// The plugin's directory has this name wherever it is, which tells it from the user's plugins.
const PLUGIN: &str = "rekindle-hooks";

const EVENTS: [&str; 9] = [
    "SessionStart",
    "UserPromptSubmit",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SessionEnd",
];

const FLAGS: &[(Takes, Role, &str)] = &[
    (
        Takes::Nothing,
        Role::Setting,
        "--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --brief --chrome
         --dangerously-skip-permissions --disable-slash-commands --exclude-dynamic-system-prompt-sections
         --forward-subagent-text --ide --include-hook-events --include-partial-messages --no-chrome
         --no-session-persistence --replay-user-messages --restricted --strict-mcp-config --verbose",
    ),
    (
        Takes::One,
        Role::Setting,
        "--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file
         --effort --fallback-model --input-format --json-schema --max-budget-usd --model -n|--name
         --output-format --permission-mode --permission-prompt-tool --permission-prompts
         --remote-control-session-name-prefix --setting-sources --settings --system-prompt
         --system-prompt-file --system-prompt-snapshot",
    ),
    (Takes::Optional, Role::Setting, "-d|--debug --prompt-suggestions --remote-control"),
    (Takes::One, Role::Addition, "--plugin-dir --plugin-url"),
    (
        Takes::Many,
        Role::Addition,
        "--add-dir --allowedTools|--allowed-tools --betas --disallowedTools|--disallowed-tools --file
         --mcp-config --tools",
    ),
    (Takes::Nothing, Role::NoHooks, "--bare --safe-mode"),
    (Takes::Optional, Role::Resume, "-r|--resume"),
    (Takes::Nothing, Role::Fork, "--fork-session"),
    (Takes::Nothing, Role::Selector, "-c|--continue"),
    (Takes::One, Role::Selector, "--session-id"),
    (Takes::Optional, Role::Selector, "--from-pr --teleport"),
    (Takes::Optional, Role::NewDirectory, "-w|--worktree"),
    (Takes::Nothing, Role::NoSession, "--bg|--background --desktop -h|--help -p|--print --tmux -v|--version"),
    (Takes::One, Role::NoSession, "--environment"),
    (Takes::Optional, Role::NoSession, "--cloud"),
];

const SUBCOMMANDS: &str =
    "accept-program agents attach auth auto-mode doctor gateway import install kill logs mcp
    plugin plugins purge respawn rm setup-token stop ultrareview update upgrade";

const VARIABLES: &str = "
    ANTHROPIC_* AWS_BEARER_TOKEN_BEDROCK AWS_CONFIG_FILE AWS_PROFILE AWS_REGION
    AWS_SHARED_CREDENTIALS_FILE CLAUDE_* CLOUD_ML_REGION DISABLE_*
    GOOGLE_APPLICATION_CREDENTIALS VERTEX_REGION_*";

const MARKERS: &str = "
    CLAUDECODE CLAUDE_CODE_CHILD_* CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH
    CLAUDE_CODE_MESSAGING_* CLAUDE_CODE_PERSONS_* CLAUDE_CODE_SESSION_ATTENDED
    CLAUDE_CODE_SESSION_ID CLAUDE_CODE_STARTER_* CLAUDE_EFFORT CLAUDE_ENV_FILE CLAUDE_PID
    CLAUDE_PLUGIN_* CLAUDE_PROJECT_DIR";

pub(crate) static ADAPTER: Adapter = Adapter {
    name: "claude",
    quit_sign: QuitSign::Hook,
    announces_itself: true,
    home: ("CLAUDE_CONFIG_DIR", ".claude"),
    transcripts: "projects",
    presence: Presence::Registry("sessions"),
    config_file: None,
    resume: &["claude", "--resume"],
    worktree_flag: None,
    grammar: Grammar {
        flags: FLAGS,
        subcommands: &[(Role::NoSession, SUBCOMMANDS)],
        latest: None,
        is_injected: |flag, value| flag == "--plugin-dir" && crate::base_name(value) == PLUGIN,
    },
    variables: VARIABLES,
    markers: MARKERS,
    credentials,
    meaning,
    arm,
};

/// Only on Bedrock are the AWS keys the agent's own, and not those of what it works on.
fn credentials(_: &Invocation<'_>, environment: &Environment, _: &str) -> Vec<String> {
    let names =
        ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(str::to_owned);
    if environment.contains_key("CLAUDE_CODE_USE_BEDROCK") { names.into() } else { Vec::new() }
}

fn meaning(event: &str, payload: &HookPayload) -> Meaning {
    match (event, payload.cause.as_deref(), payload.tool.as_deref()) {
        ("SessionStart", Some("fork"), _) => Meaning::Started(Start::MaybeElsewhere),
        ("SessionEnd", Some("prompt_input_exit"), _) => Meaning::Quit,
        ("PermissionRequest", _, Some("AskUserQuestion")) => Meaning::AsksQuestion,
        _ => Meaning::of_common_event(event, payload),
    }
}

/// A plugin, because a second `--settings` would replace the user's, and because an event that
/// this version does not know is skipped in a plugin but stops the launch in settings.
fn arm(invocation: &Invocation<'_>, setup: &HookSetup<'_>) -> Arming {
    let hook = |event| {
        let command = setup.command("claude", event);
        json!([{ "hooks": [{ "type": "command", "command": command }] }])
    };
    let hooks: serde_json::Map<_, _> =
        EVENTS.iter().map(|&event| (event.to_owned(), hook(event))).collect();
    let injected = vec!["--plugin-dir".to_owned(), format!("{}/{PLUGIN}", setup.directory)];
    Arming {
        argv: invocation.with_injected(injected, |item| item.part == Part::Injected),
        files: vec![
            (format!("{PLUGIN}/.claude-plugin/plugin.json"), json!({ "name": PLUGIN }).to_string()),
            (format!("{PLUGIN}/hooks/hooks.json"), json!({ "hooks": hooks }).to_string()),
        ],
    }
}
