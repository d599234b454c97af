use std::path::Path;
use std::process::ExitCode;

use rekindle_model::Lifecycle;
use rekindle_protocol::methods::{self, ShowPane, Submitted, TurnEnd, TurnOutcome, WaitTurn};
use rekindle_protocol::{Code, Error};

use super::timeout::Timeout;
use super::{Done, SUCCESS, input};
use crate::session::Session;

const BLOCKED: u8 = 3;

/// Submit a prompt to a pane's agent, once it is ready
#[derive(clap::Args)]
pub(crate) struct Prompt {
    pane: String,
    /// The prompt, or - to read it from stdin
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[command(flatten)]
    follow: Follow,
}

/// Tell an agent to go on with the turn that a crash or a reboot cut short
#[derive(clap::Args)]
pub(crate) struct Continue {
    pane: String,
    #[command(flatten)]
    follow: Follow,
}

/// Stop an agent's turn, with the key that its user would press
#[derive(clap::Args)]
pub(crate) struct Interrupt {
    pane: String,
}

#[derive(clap::Args)]
struct Follow {
    /// Follow the turn: exit 0 when it is done, 1 if it failed, 3 if it is blocked
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    timeout: Timeout,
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
        if self.follow.wait {
            require_turns(session, &pane)?;
        }
        let timeout_ms = self.follow.timeout.left_ms();
        self.follow
            .run(session, &session.call(&methods::Prompt { pane, text, timeout_ms, key: None })?)
    }
}

impl Continue {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (pane, timeout_ms) = (session.pane(&self.pane)?, self.follow.timeout.left_ms());
        self.follow.run(session, &session.call(&methods::Continue { pane, timeout_ms })?)
    }
}

impl Follow {
    fn run(&self, session: &Session, submitted: &Submitted) -> Done {
        let Some(turn) = submitted.turn.filter(|_| self.wait) else {
            session.out.quietly(submitted);
            return SUCCESS;
        };
        let end = session.ask(|| WaitTurn {
            pane: submitted.pane.to_string(),
            turn,
            timeout_ms: self.timeout.left_ms(),
        })?;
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
            session.out.quietly(end);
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
