//! Claude Code takes hooks from a plugin directory, and reads their decisions as JSON.

use serde_json::{Value, json};

use crate::Choice;
use crate::grammar::Part;
use crate::hook::{Arming, Delivery, Dialect, HOOK_FILES, Unarmed, is_hook_file};

/// How long, in seconds, a request can be answered from elsewhere.
const ANSWERABLE_FOR: u32 = 7 * 86_400;

/// A file with an event that the release does not know is dropped whole, and in settings such an
/// event stops the launch. These are recent.
const RECENT_EVENTS: [&str; 2] = ["Interrupt", "PostModelSwitch"];

pub(super) const DIALECT: Dialect = Dialect {
    delivery: Delivery::PerLaunch(as_plugin),
    fallbacks: &[as_settings],
    is_injected: |adapter, flag, value| {
        (flag == "--settings" && is_hook_file(value))
            || (Dialect::PLAIN.is_injected)(adapter, flag, value)
    },
    confirms_recording: false,
    reply,
    ..Dialect::PLAIN
};

fn as_plugin(launch: &Unarmed<'_>) -> Option<Arming> {
    let apart = RECENT_EVENTS.map(|event| format!("hooks/{event}.json"));
    let plugin = json!({ "name": HOOK_FILES, "hooks": apart.clone().map(|it| format!("./{it}")) });
    let mut files = vec![
        launch.file(".claude-plugin/plugin.json", plugin),
        launch.file("hooks/hooks.json", hooks(launch, is_usual)),
    ];
    for (event, name) in RECENT_EVENTS.into_iter().zip(apart) {
        files.push(launch.file(&name, hooks(launch, |it| it == event)));
    }
    Some(Arming { argv: launch.with_flag(launch.directory())?, files, ..Arming::default() })
}

/// A company may forbid plugins on the command line, and allow hooks. Only one `--settings` counts,
/// so the user's own leaves no room for ours.
fn as_settings(launch: &Unarmed<'_>) -> Option<Arming> {
    let Unarmed { invocation, .. } = launch;
    let flag = vec!["--settings".to_owned(), format!("{}/settings.json", launch.directory())];
    (!invocation.items.iter().any(|item| item.is_flag("--settings"))).then(|| Arming {
        argv: invocation.with_injected(flag, |item| item.part == Part::Injected),
        files: vec![launch.file("settings.json", hooks(launch, is_usual))],
        ..Arming::default()
    })
}

fn is_usual(event: &str) -> bool {
    !RECENT_EVENTS.contains(&event)
}

fn hooks(launch: &Unarmed<'_>, is_wanted: impl Fn(&str) -> bool) -> Value {
    let mut groups = launch.hook_groups();
    groups.retain(|event, _| is_wanted(event));
    if let Some(request) = groups.get_mut("PermissionRequest") {
        request[0]["hooks"][0]["timeout"] = ANSWERABLE_FOR.into();
    }
    json!({ "hooks": groups })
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
