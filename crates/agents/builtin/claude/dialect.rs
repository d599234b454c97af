//! Claude Code takes hooks from a plugin directory, and reads their decisions as JSON.

use serde_json::{Map, Value, json};

use crate::Choice;
use crate::hook::{Arming, Delivery, Dialect, HOOK_FILES, Unarmed};

/// How long, in seconds, a request can be answered from elsewhere.
const ANSWERABLE_FOR: u32 = 7 * 86_400;

pub(super) const DIALECT: Dialect = Dialect {
    delivery: Delivery::PerLaunch(arm),
    confirms_recording: false,
    reply,
    ..Dialect::PLAIN
};

/// The hooks go in a plugin, because a second `--settings` would replace the user's, and because an
/// event that this version does not know is skipped in a plugin but stops the launch in settings.
fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    let hook = |event: &str| {
        let command = launch.setup.command(launch.adapter, event);
        let mut hook = json!({ "type": "command", "command": command });
        if event == "PermissionRequest" {
            hook["timeout"] = ANSWERABLE_FOR.into();
        }
        (event.to_owned(), json!([{ "hooks": [hook] }]))
    };
    let hooks: Map<_, _> = launch.adapter.events().into_iter().map(hook).collect();
    Some(Arming {
        argv: launch.with_flag(launch.directory())?,
        files: vec![
            launch.file(".claude-plugin/plugin.json", json!({ "name": HOOK_FILES })),
            launch.file("hooks/hooks.json", json!({ "hooks": hooks })),
        ],
        ..Arming::default()
    })
}

/// A question or a plan ignores an `allow` that does not give its input back.
fn reply(payload: &Value, choice: &Choice) -> Value {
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
