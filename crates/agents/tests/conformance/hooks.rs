//! `recordings/hooks` has what an agent reported in a session. The reducer is given its hooks and
//! its terminal's reports, together and each alone.

use std::path::Path;

use rekindle_agents::environment::{Environment, Remembered};
use rekindle_agents::{Adapter, Brief, Catalog, Choices, secret};
use rekindle_model::plan::{Stored, Wish, plan};
use rekindle_model::*;
use rekindle_terminal::{Report, Size};
use serde::Deserialize;
use serde_json::{Value, json};

/// One line of a recording.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Hook {
        event: String,
        payload: Value,
    },
    /// The body of an OSC 7501 sequence.
    Report(String),
    Bell,
    /// What the user did, as a note for the reader.
    User(serde::de::IgnoredAny),
}

#[test]
fn each_session_makes_one_notification_for_each_thing_that_happened() {
    crate::play_each("hooks", play);
}

fn play(agent: &Adapter, file: &Path) -> String {
    let text = std::fs::read_to_string(file).unwrap();
    let steps = text.lines().map(|line| serde_json::from_str(line).unwrap());
    let records = Vec::from_iter(steps.filter_map(|step| record(agent, step)));
    let without = |source: fn(&Record) -> bool| {
        outcome(agent, records.iter().filter(|it| !source(it)).cloned())
    };
    let is_report = |it: &Record| matches!(it, Record::Status { .. });
    let mut parts = vec![format!("# Hooks alone\n{}", without(is_report))];
    if records.iter().any(is_report) {
        parts.push(format!("# Reports alone\n{}", without(|it| matches!(it, Record::Hook(_)))));
        parts.push(format!("# Hooks and reports\n{}", without(|_| false)));
    }
    parts.join("\n")
}

fn record(agent: &Adapter, step: Step) -> Option<Record> {
    Some(match step {
        Step::Hook { event, payload } => {
            let (cue, payload) = (agent.cue(&event, &payload), agent.trim(&payload));
            Record::Hook(HookCall {
                agent: agent.id.clone(),
                event,
                cue,
                payload,
                ..HookCall::default()
            })
        }
        Step::Report(body) => Record::Status { report: Report::parse(&body).unwrap() },
        Step::Bell => Record::Bell,
        Step::User(_) => return None,
    })
}

/// The notifications, and what a reboot would then restore. Each turn is saved at once.
fn outcome(agent: &Adapter, records: impl Iterator<Item = Record>) -> String {
    let (mut pane, mut text) = (launched(agent), String::new());
    for record in records {
        let mut effects = pane.apply(record);
        if let Some(turn) = pane.unsaved.last().map(|it| it.number) {
            effects.extend(pane.apply(Record::Saved(Saved { turn, ..Saved::default() })));
        }
        for effect in effects {
            if let Effect::Notify(notice) = effect {
                text += &format!("{:?}: {:?}\n", notice.kind, notice.body);
            }
        }
    }
    let find = |_: &_, _: &_| (Stored::Unknown, Choices::default());
    let restored = plan(&pane, &Catalog::default(), &Wish::Restore, &Environment::new(), find);
    let restored = restored.map(|it| it.command.argv.join(" ")).map_err(|hold| hold.kind);
    format!("{text}armed: {}\nrestored: {restored:?}\n", pane.agent.unwrap().is_armed())
}

fn launched(agent: &Adapter) -> Pane {
    // Some agents take a word that stands alone for a subcommand.
    let mut argv = vec![agent.binary.clone(), "first prompt".into()];
    if !agent.read(&argv).is_session() {
        argv = Brief { role: None, prompt: argv.pop() }.for_start(agent, &argv);
    }
    let launch = Launch {
        program: Program::Agent,
        argv: secret::redact(&argv, None),
        executable: format!("/opt/{}", agent.binary).into(),
        cwd: "/project".into(),
        cwd_stamp: None,
        environment: Remembered::default(),
    };
    let (profile, process) =
        (agent.profile(), ProcessId { boot: "boot".into(), pid: 7, started: 1 });
    let launching = json!({ "agent": profile, "prompted": false, "is_fresh": false });
    let mut pane =
        Pane::new(PaneId::new(1), WorkspaceId::new(1), launch, Some(profile), Size::default());
    pane.apply(Record::KeeperStarted { keeper: process.clone() });
    pane.apply(Record::Launching(serde_json::from_value(launching).unwrap()));
    pane.apply(Record::Launched { process, resume: Vec::new() });
    pane
}
