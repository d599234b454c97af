//! Claude Code.

use serde_json::{Map, Value, json};

use super::{AWS_KEYS, Arming, HOOK_FILES, HookSetup};
use crate::environment::Environment;
use crate::grammar::{Invocation, Part};
use crate::{Adapter, Choice};

/// How long, in seconds, a request can be answered from elsewhere.
const ANSWERABLE_FOR: u32 = 7 * 86_400;

/// A plugin, because a second `--settings` would replace the user's, and because an event that
/// this version does not know is skipped in a plugin but stops the launch in settings.
pub(super) fn arm(adapter: &Adapter, invocation: &Invocation<'_>, setup: &HookSetup<'_>) -> Arming {
    let hook = |event: &str| {
        let mut hook = json!({ "type": "command", "command": setup.command("claude", event) });
        if event == "PermissionRequest" {
            hook["timeout"] = ANSWERABLE_FOR.into();
        }
        (event.to_owned(), json!([{ "hooks": [hook] }]))
    };
    let hooks: Map<_, _> = adapter.events().into_iter().map(hook).collect();
    let plugin = format!("claude/{HOOK_FILES}");
    let injected = vec!["--plugin-dir".to_owned(), format!("{}/{plugin}", setup.directory)];
    Arming {
        argv: invocation.with_injected(injected, |item| item.part == Part::Injected),
        files: vec![
            (
                format!("{plugin}/.claude-plugin/plugin.json"),
                json!({ "name": HOOK_FILES }).to_string(),
            ),
            (format!("{plugin}/hooks/hooks.json"), json!({ "hooks": hooks }).to_string()),
        ],
        ..Arming::default()
    }
}

/// Only with that provider are a cloud's keys the agent's own, and not those of what it works on.
pub(super) fn credentials(environment: &Environment) -> Vec<String> {
    let clouds: [(_, &[_]); 2] = [
        ("CLAUDE_CODE_USE_BEDROCK", &AWS_KEYS),
        ("CLAUDE_CODE_USE_FOUNDRY", &["AZURE_CLIENT_SECRET", "AZURE_PASSWORD"]),
    ];
    let used = clouds.into_iter().filter(|(switch, _)| environment.contains_key(*switch));
    used.flat_map(|(_, names)| names).map(|&name| name.to_owned()).collect()
}

/// A question or a plan ignores an `allow` that does not give its input back.
pub(super) fn reply(payload: &Value, choice: &Choice) -> Value {
    let mut input = payload["tool_input"].as_object().cloned().unwrap_or_default();
    let decision = match choice {
        Choice::Deny => json!({ "behavior": "deny", "message": "The user said no." }),
        Choice::Allow if payload["tool_name"] != "ExitPlanMode" => json!({ "behavior": "allow" }),
        Choice::Allow => json!({ "behavior": "allow", "updatedInput": input }),
        Choice::Option(label) => {
            let question = payload["tool_input"]["questions"][0]["question"].as_str();
            input.insert("answers".to_owned(), json!({ question.unwrap_or_default(): label }));
            json!({ "behavior": "allow", "updatedInput": input })
        }
    };
    json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": decision } })
}
