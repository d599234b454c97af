#![allow(clippy::unwrap_used)]

mod answering;
mod guests;
mod identity;
mod inbox;
mod properties;
mod relaunch;
mod restoring;
mod resuming;
mod setbacks;
mod sleep;
mod status;
mod supervision;
mod typing;

use rekindle_agents::environment::{Environment, Remembered};
use rekindle_agents::{Adapter, Catalog, Choices};
use rekindle_model::ending::{Ending, judge};
use rekindle_model::plan::{Stored, Wish, plan};
use rekindle_model::*;
use rekindle_terminal::{Report, Size};
use serde_json::{Value, json};

const A: &str = "aaaaaaaa-0000-0000-0000-000000000000";
const B: &str = "bbbbbbbb-0000-0000-0000-000000000000";

/// A pane, and the notifications that it has raised.
struct Story {
    kind: &'static str,
    pane: Pane,
    notices: Vec<String>,
    /// The notices that are unread.
    inbox: Vec<Notice>,
    effects: Vec<Effect>,
}

impl Story {
    fn new(kind: &'static str) -> Self {
        let launch = Launch {
            program: Program::Agent,
            argv: rekindle_agents::secret::redact(&[kind.to_string(), "first prompt".into()], None),
            executable: format!("/opt/a/{kind}").into(),
            cwd: "/work".into(),
            cwd_stamp: None,
            environment: Remembered::default(),
        };
        let pane = Pane::new(
            PaneId::new(1),
            WorkspaceId::new(1),
            launch,
            Some(adapter(kind).profile()),
            Size::default(),
        );
        let (notices, inbox, effects) = Default::default();
        let mut story = Self { kind, pane, notices, inbox, effects };
        story.apply(Record::KeeperStarted { keeper: process() }).launch(None);
        story
    }

    /// With an archive that saves each turn at once.
    fn apply(&mut self, record: Record) -> &mut Self {
        self.apply_unsaved(record);
        match self.pane.unsaved.last().map(|it| it.number) {
            Some(turn) => self.apply_unsaved(Record::Saved(Saved { turn, ..Saved::default() })),
            None => self,
        }
    }

    fn apply_unsaved(&mut self, record: Record) -> &mut Self {
        for effect in self.pane.apply(record) {
            inbox::follow(&mut self.inbox, &effect);
            match effect {
                Effect::Notify(notice) => {
                    self.notices.push(format!("{:?}: {}", notice.kind, notice.body))
                }
                Effect::TurnBegan(_) | Effect::TurnEnded(_) | Effect::Superseded(_) => {}
                other => self.effects.push(other),
            }
        }
        self
    }

    fn launching(&mut self, conversation: Option<&str>) -> &mut Self {
        let conversation = conversation.map(Into::into);
        self.apply(Record::Launching(Launching { conversation, ..launching(self.kind) }))
    }

    fn launched(&mut self) -> &mut Self {
        self.apply(Record::Launched { process: process(), resume: Vec::new() })
    }

    fn launch(&mut self, conversation: Option<&str>) -> &mut Self {
        self.launching(conversation).launched()
    }

    fn hook(&mut self, event: &str, id: &str, mut payload: Value) -> &mut Self {
        payload["session_id"] = id.into();
        self.apply(Record::Hook(call(self.kind, event, &payload)))
    }

    fn start(&mut self, id: &str, source: &str) -> &mut Self {
        self.hook("SessionStart", id, json!({ "source": source }))
    }

    /// Hooks by their names and reports by their states, all in conversation A.
    fn play(&mut self, steps: &str) -> &mut Self {
        for step in steps.split_whitespace() {
            match Report::parse(&format!("state={step}")) {
                Some(report) => self.apply(Record::Status { report }),
                None => self.hook(step, A, json!({})),
            };
        }
        self
    }

    fn turn(&mut self, id: &str) -> &mut Self {
        self.hook("UserPromptSubmit", id, json!({})).hook("Stop", id, json!({}))
    }

    fn agent(&self) -> &Agent {
        self.pane.agent.as_ref().unwrap()
    }

    fn identity(&self) -> Option<(&str, Origin)> {
        self.agent().conversation().map(|it| (it.id.as_str(), it.origin))
    }

    fn restore(&self, has_transcript: bool) -> Result<String, HoldKind> {
        let stored = if has_transcript { Stored::Unknown } else { Stored::Missing };
        let find = |_: &_, _: &_| (stored.clone(), Choices::default());
        let plan = plan(&self.pane, &Catalog::default(), &Wish::Restore, &Environment::new(), find);
        plan.map(|plan| plan.command.argv.join(" ")).map_err(|hold| hold.kind)
    }
}

fn adapter(kind: &'static str) -> Adapter {
    Catalog::default().named(kind, kind).unwrap()
}

fn call(kind: &'static str, event: &str, payload: &Value) -> HookCall {
    let (cue, payload) = (adapter(kind).cue(event, payload), adapter(kind).trim(payload));
    HookCall { agent: kind.to_string(), event: event.into(), cue, payload, ..HookCall::default() }
}

fn launching(kind: &'static str) -> Launching {
    Launching {
        agent: adapter(kind).profile(),
        conversation: None,
        forks: None,
        unarmed: None,
        remedy: None,
        prompted: false,
        typed_prompt: None,
        is_fresh: false,
        launcher: None,
        repeats: None,
        choices: Choices::default(),
        lacks: Vec::new(),
        guest: None,
    }
}

fn process() -> ProcessId {
    ProcessId { boot: "boot".into(), pid: 7, started: 1 }
}
