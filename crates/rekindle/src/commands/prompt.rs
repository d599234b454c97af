use std::path::Path;
use std::process::ExitCode;

use rekindle_model::Lifecycle;
use rekindle_protocol::methods::{
    self, QueuePrompt, ShowPane, Submitted, TurnEnd, TurnOutcome, UnqueuePrompt,
};
use rekindle_protocol::{Code, Error, Remedy};

use super::timeout::Timeout;
use super::{Done, SUCCESS, input};
use crate::output::harmless;
use crate::session::Session;
use crate::session::turns::new_key;

const BLOCKED: u8 = 3;

/// Submit a prompt to a pane's agent, once it is ready
#[derive(clap::Args)]
pub(crate) struct Prompt {
    pane: String,
    /// The prompt, or - to read it from stdin
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Leave it with the server, which gives it to the agent when that is ready; prints its key
    #[arg(long, conflicts_with_all = ["wait", "deadline"])]
    queue: bool,
    /// If the input box holds a draft, keep that with the pane and type in its place
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    pub(crate) follow: Follow,
}

/// Take a queued prompt or a draft back, and print it
#[derive(clap::Args)]
pub(crate) struct Unqueue {
    pane: String,
    /// As `prompt --queue` and `show` print it
    key: String,
}

/// Tell an agent to go on with the turn that a crash or a reboot cut short
#[derive(clap::Args)]
pub(crate) struct Continue {
    pane: String,
    #[command(flatten)]
    pub(crate) follow: Follow,
}

/// Stop an agent's turn, with the key that its user would press
#[derive(clap::Args)]
pub(crate) struct Interrupt {
    pane: String,
}

#[derive(clap::Args)]
pub(crate) struct Follow {
    /// Follow the turn, and print the answer: exit 0 when it is done, 1 if it failed, 3 if it is blocked
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    pub(crate) timeout: Timeout,
}

impl Interrupt {
    pub(crate) fn run(self, session: &Session) -> Done {
        session
            .out
            .quietly(&session.call(&methods::Interrupt { pane: session.pane(&self.pane)? })?);
        SUCCESS
    }
}

impl Prompt {
    pub(crate) fn run(self, session: &Session) -> Done {
        let pane = session.pane(&self.pane)?;
        let text =
            if self.text == "-" { input::read("the prompt", Path::new("-"))? } else { self.text };
        if self.queue {
            let params =
                QueuePrompt { pane, text, key: new_key(), sender: None, replace: self.replace };
            session.out.print(&session.ask(|| params.clone())?, |_| format!("{}\n", params.key));
            return SUCCESS;
        }
        if self.follow.wait {
            require_turns(session, &pane)?;
        }
        self.follow.run(session, &session.prompt(&pane, &text, self.replace, &self.follow.timeout)?)
    }
}

impl Unqueue {
    pub(crate) fn run(self, session: &Session) -> Done {
        let taken =
            session.call(&UnqueuePrompt { pane: session.pane(&self.pane)?, key: self.key })?;
        session.out.print(&taken, |it| harmless_lines(&it.text));
        SUCCESS
    }
}

fn harmless_lines(text: &str) -> String {
    text.trim_end().lines().map(|line| harmless(line) + "\n").collect()
}

impl Continue {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (pane, timeout_ms) = (session.pane(&self.pane)?, self.follow.timeout.left_ms());
        self.follow.run(session, &session.call(&methods::Continue { pane, timeout_ms })?)
    }
}

impl Follow {
    fn run(&self, session: &Session, submitted: &Submitted) -> Done {
        if self.wait && submitted.turn.is_none() && !submitted.is_command {
            let message =
                "the prompt was given, but without hooks nothing tells when its turn ends";
            return Err(Error::new(
                Code::Failed,
                message,
                Remedy::InstallHooks { pane: submitted.pane },
            ));
        }
        let Some(turn) = submitted.turn.filter(|_| self.wait) else {
            session.out.quietly(submitted);
            return SUCCESS;
        };
        let pane = submitted.pane.to_string();
        let end = session.wait_turn(&pane, turn, !submitted.is_command, &self.timeout)?;
        report(session, submitted, &end)
    }
}

fn report(
    session: &Session,
    &Submitted { pane, is_command, .. }: &Submitted,
    end: &TurnEnd,
) -> Done {
    let why = end.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
    let failed = |how| {
        Error::new(
            Code::TurnFailed,
            format!("the turn {how}{why}"),
            format!("see `rekindle read {pane}`"),
        )
    };
    match end.outcome {
        TurnOutcome::Failed => Err(failed("failed")),
        TurnOutcome::Interrupted if !is_command => Err(failed("was interrupted")),
        TurnOutcome::Done | TurnOutcome::Interrupted => {
            session
                .out
                .print(end, |end| end.answer.as_deref().map(harmless_lines).unwrap_or_default());
            SUCCESS
        }
        TurnOutcome::Blocked => {
            session.out.quietly(end);
            if !session.out.json {
                session.out.warn(&format!("{pane} waits for an answer{why}"));
            }
            Ok(ExitCode::from(BLOCKED))
        }
    }
}

fn require_turns(session: &Session, pane: &str) -> Result<(), Error> {
    let pane = session.ask(|| ShowPane { pane: pane.to_owned() })?;
    if pane.agent.is_none() && pane.lifecycle == Lifecycle::Unknown {
        let message = format!(
            "{} runs no agent, so there is no turn to wait for; nothing was typed",
            pane.id
        );
        return Err(Error::new(
            Code::Failed,
            message,
            "leave out --wait, and use `rekindle wait --match`",
        ));
    }
    Ok(())
}
