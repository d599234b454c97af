//! Gives a prompt to one pane, and says what has become of it.

use std::process::ExitCode;

use rekindle_model::PaneId;
use rekindle_protocol::methods::{self, QueuePrompt, ShowPane, Submitted, TurnEnd, TurnOutcome};
use rekindle_protocol::view::{PaneView, Process};
use rekindle_protocol::{Code, Error, Remedy};

use super::Follow;
use crate::commands::several::Outcome;
use crate::commands::{Done, SUCCESS};
use crate::output::{BLOCKED, harmless};
use crate::session::Session;
use crate::session::turns::new_key;
use crate::session::uploads::Files;

/// A prompt, and how to give it.
#[derive(Clone)]
pub(super) struct Order {
    pub(super) text: String,
    pub(super) files: Files,
    pub(super) queue: bool,
    pub(super) replace: bool,
    pub(super) follow: Follow,
}

/// What has become of a prompt.
pub(super) enum Given {
    Queued { key: String, view: Box<PaneView> },
    Submitted(Submitted),
    Answered(TurnEnd),
    Blocked(PaneId, TurnEnd),
}

impl Order {
    pub(super) fn give(&self, session: &Session, pane: String) -> Result<Given, Error> {
        let (text, replace) = (self.text.clone(), self.replace);
        let attachments = session.upload(&pane, &self.files)?;
        if self.queue {
            let params =
                QueuePrompt { pane, text, attachments, key: new_key(), sender: None, replace };
            let view = session.ask(|| params.clone())?.into();
            return Ok(Given::Queued { key: params.key, view });
        }
        let prompt = methods::Prompt { pane, text, attachments, replace, ..Default::default() };
        self.follow.after(session, session.prompt(prompt, &self.follow.timeout)?)
    }
}

impl Given {
    /// For a command that was given one pane.
    pub(super) fn print(self, session: &Session) -> Done {
        let out = session.out;
        match self {
            Self::Queued { key, view } => {
                out.print(&view, |_| format!("{key}\n"));
                out.warn_people(why_it_waits(&view).as_slice());
            }
            Self::Submitted(submitted) => out.quietly(&submitted),
            Self::Answered(end) => {
                out.print(&end, |end| {
                    end.answer.as_deref().map(harmless_lines).unwrap_or_default()
                });
            }
            Self::Blocked(pane, end) => {
                out.quietly(&end);
                out.warn_people(&[format!("{pane} waits for an answer{}", reason(&end))]);
                return Ok(ExitCode::from(BLOCKED));
            }
        }
        SUCCESS
    }

    pub(super) fn into_outcome(self) -> Outcome {
        match self {
            Self::Queued { key, view } => {
                let absence = why_it_waits(&view).map(|it| format!("; {it}"));
                Outcome::new(format!("queued as {key}{}", absence.unwrap_or_default()), view)
            }
            Self::Submitted(submitted) => Outcome::new("submitted", submitted),
            Self::Answered(end) => Outcome {
                text: end.answer.clone().unwrap_or_default(),
                ..Outcome::new("done", end)
            },
            Self::Blocked(_, end) => {
                let summary = format!("waits for an answer{}", reason(&end));
                Outcome { status: BLOCKED, ..Outcome::new(summary, end) }
            }
        }
    }
}

fn why_it_waits(pane: &PaneView) -> Option<String> {
    if pane.turn.holds_queue() {
        let go_on = Remedy::Continue { pane: pane.id }.as_command(None);
        return Some(format!("the prompt waits, since the last turn is unfinished; {go_on} now"));
    }
    let is_absent =
        pane.quit_agent.is_some() || matches!(pane.process, Process::Resumable | Process::Exited);
    let resume = Remedy::Resume { pane: pane.id }.as_command(None);
    is_absent.then(|| format!("the prompt waits for its agent; {resume}"))
}

impl Follow {
    pub(super) fn after(&self, session: &Session, submitted: Submitted) -> Result<Given, Error> {
        if self.wait && submitted.turn.is_none() && !submitted.is_command {
            let pane = submitted.pane;
            let remedy = session.ask(|| ShowPane { pane: pane.to_string() })?.remedy;
            let install = remedy.filter(|it| matches!(it, Remedy::InstallHooks { .. }));
            let message = "the prompt was given, but without hooks nothing told of its turn";
            return Err(Error::new(
                Code::Failed,
                message,
                install.unwrap_or(Remedy::Look { pane }),
            ));
        }
        let Some(turn) = submitted.turn.filter(|_| self.wait) else {
            return Ok(Given::Submitted(submitted));
        };
        let Submitted { pane, is_command, .. } = submitted;
        let end = session.wait_turn(&pane.to_string(), turn, !is_command, &self.timeout)?;
        let failed = |how| {
            let message = format!("the turn {how}{}", reason(&end));
            Error::new(Code::TurnFailed, message, format!("see `rekindle read {pane}`"))
        };
        match end.outcome {
            TurnOutcome::Failed => {
                Err(Error { remedy: Some(Remedy::Continue { pane }.into()), ..failed("failed") })
            }
            TurnOutcome::Interrupted if !is_command => Err(failed("was interrupted")),
            TurnOutcome::Done | TurnOutcome::Interrupted => Ok(Given::Answered(end)),
            TurnOutcome::Blocked => Ok(Given::Blocked(pane, end)),
        }
    }
}

fn reason(end: &TurnEnd) -> String {
    end.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default()
}

pub(super) fn harmless_lines(text: &str) -> String {
    text.trim_end().lines().map(|line| harmless(line) + "\n").collect()
}
