//! Claude Code takes hooks from a plugin directory, and reads their decisions as JSON.

use serde_json::{Value, json};

use crate::grammar::Part;
use crate::hook::{Arming, Delivery, Dialect, HOOK_FILES, Unarmed, is_hook_file};
use crate::request::{Answer, Means};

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
    means,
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

fn means(payload: &Value) -> Means {
    let always = suggestions(payload).map(|(_, words)| words).reduce(|all, it| all + "; " + &it);
    Means { always, reason: true, ..Means::plain() }.with_any_answer()
}

/// A question or a plan ignores an `allow` that does not give its input back.
fn reply(payload: &Value, answer: &Answer) -> Value {
    let mut input = payload["tool_input"].as_object().cloned().unwrap_or_default();
    let mut decision = json!({ "behavior": "allow" });
    match answer {
        Answer::Allow => {}
        Answer::Always(_) => {
            decision["updatedPermissions"] = suggestions(payload).map(|it| it.0.clone()).collect();
        }
        Answer::Deny { reason } => {
            let reason =
                reason.as_ref().map(|it| format!(" Their reason: {it}")).unwrap_or_default();
            decision =
                json!({ "behavior": "deny", "message": format!("The user said no.{reason}") });
        }
        Answer::Questions(answers) => {
            let questions = items(&payload["tool_input"]["questions"]);
            let texts = questions.map(|it| it["question"].as_str().unwrap_or_default());
            let given = texts.zip(answers.iter().map(|it| it.words().join(", ")));
            input.insert("answers".to_owned(), given.collect());
        }
    }
    let is_plan = payload["tool_name"] == "ExitPlanMode" && decision["behavior"] == "allow";
    if is_plan || matches!(answer, Answer::Questions(_)) {
        decision["updatedInput"] = input.into();
    }
    json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": decision } })
}

/// The changes to its permissions that it suggests, each with its words. One that cannot be put in
/// words is never made.
fn suggestions(payload: &Value) -> impl Iterator<Item = (&Value, String)> {
    items(&payload["permission_suggestions"]).filter_map(|it| Some((it, in_words(it)?)))
}

fn in_words(suggestion: &Value) -> Option<String> {
    let rule = |it: &Value| match (it["toolName"].as_str()?, it["ruleContent"].as_str()) {
        (tool, Some(content)) => Some(format!("{tool}({content})")),
        (tool, None) => Some(format!("every use of {tool}")),
    };
    let what = match suggestion["type"].as_str()? {
        "addRules" if suggestion["behavior"] == "allow" => {
            items(&suggestion["rules"]).map(rule).collect::<Option<Vec<_>>>()?.join(", ")
        }
        "addDirectories" => {
            let directories = items(&suggestion["directories"]).map(Value::as_str);
            format!("access to {}", directories.collect::<Option<Vec<_>>>()?.join(", "))
        }
        "setMode" if suggestion["mode"] == "acceptEdits" => "all edits".to_owned(),
        _ => return None,
    };
    let scope = match suggestion["destination"].as_str()? {
        "session" => "until Claude Code ends",
        "localSettings" => "in this project from now on",
        "projectSettings" => "in this project from now on, for all who work on it",
        "userSettings" => "in every project from now on",
        _ => return None,
    };
    Some(format!("{what} {scope}"))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
