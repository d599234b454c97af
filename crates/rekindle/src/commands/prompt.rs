use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rekindle_model::Lifecycle;
use rekindle_protocol::methods::{
    self, QueuePrompt, ShowPane, Submitted, TurnEnd, TurnOutcome, UnqueuePrompt,
};
use rekindle_protocol::view::Process;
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
    #[arg(allow_hyphen_values = true, required_unless_present = "attach")]
    text: Option<String>,
    /// Send this image or file with it; up to 10 of 20 MiB each
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Leave it with the server, which gives it to the agent when that is ready or is resumed; prints its key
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
    /// As `prompt --queue` and `show` print it; without it, the last prompt that waits
    key: Option<String>,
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
        let text = match self.text.unwrap_or_default() {
            dash if dash == "-" => input::read("the prompt", Path::new("-"))?,
            text => text,
        };
        if self.follow.wait {
            require_turns(session, &pane)?;
        }
        let (attachments, replace) = (session.upload(&pane, &self.attach)?, self.replace);
        if self.queue {
            let params =
                QueuePrompt { pane, text, attachments, key: new_key(), sender: None, replace };
            let view = session.ask(|| params.clone())?;
            session.out.print(&view, |_| format!("{}\n", params.key));
            if view.quit_agent.is_some()
                || matches!(view.process, Process::Resumable | Process::Exited)
            {
                let resume = Remedy::Resume { pane: view.id }.as_command(None);
                session.out.warn_people(&[format!("the prompt waits for its agent; {resume}")]);
            }
            return SUCCESS;
        }
        let prompt = methods::Prompt { pane, text, attachments, replace, ..Default::default() };
        self.follow.run(session, &session.prompt(prompt, &self.follow.timeout)?)
    }
}

impl Unqueue {
    pub(crate) fn run(self, session: &Session) -> Done {
        let pane = session.pane(&self.pane)?;
        let key = self.key.map_or_else(|| last_queued(session, &pane), Ok)?;
        let taken = session.ask(|| UnqueuePrompt { pane: pane.clone(), key: key.clone() })?;
        session.out.print(&taken, |it| harmless_lines(&it.text));
        let files = taken.attachments.iter().map(|it| format!("it had the file {}", it.path));
        session.out.warn_people(&Vec::from_iter(files));
        SUCCESS
    }
}

fn last_queued(session: &Session, pane: &str) -> Result<String, Error> {
    let mut view = session.ask(|| ShowPane { pane: pane.to_owned() })?;
    view.queue.pop().map(|it| it.key).ok_or_else(|| {
        let hint = Remedy::command(format!("chat {}", view.id), "shows those that its agent has");
        Error::new(Code::UnknownPrompt, format!("no prompt waits for {}", view.id), hint)
    })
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
    if pane.agent.is_none() && pane.quit_agent.is_none() && pane.lifecycle == Lifecycle::Unknown {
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
