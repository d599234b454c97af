mod continuing;
mod giving;
mod words;

use std::path::{Path, PathBuf};

use rekindle_model::Lifecycle;
use rekindle_protocol::methods::{self, ShowPane, UnqueuePrompt};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error, Remedy};

pub(crate) use self::continuing::Continue;
use self::giving::{Given, Order, harmless_lines};
use self::words::{Addressees, HOW_TO_QUOTE};
use super::several::{self, Named};
use super::timeout::Timeout;
use super::{Done, SUCCESS, completions, input};
use crate::session::Session;
use crate::session::uploads::Files;

/// Submit a prompt to the agent of a pane, or of several, once it is ready
#[derive(clap::Args)]
#[command(override_usage = "rekindle prompt [OPTIONS] <PANE> [PANE]... [TEXT]")]
pub(crate) struct Prompt {
    pane: String,
    /// The prompt in quotes, or - to read it from stdin
    #[arg(value_name = "TEXT", allow_hyphen_values = true, add = completions::pane_names(),
        required_unless_present_any = ["attach", "text"])]
    second: Option<String>,
    // A list that allowed hyphens would take the options after it too.
    #[arg(hide = true, add = completions::pane_names())]
    rest: Vec<String>,
    /// The prompt, where all other words are panes
    #[arg(long, allow_hyphen_values = true)]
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

/// Stop an agent's turn, with the key that its user would press
#[derive(clap::Args)]
pub(crate) struct Interrupt {
    pane: String,
}

#[derive(Clone, Copy, clap::Args)]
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
        let Self { pane, second, rest, text, attach, queue, replace, follow } = self;
        let words = [pane].into_iter().chain(second).chain(rest).collect();
        let (addressees, text) = words::split(words, text);
        let order = || {
            let text =
                if text == "-" { input::read("the prompt", Path::new("-"))? } else { text.clone() };
            Ok::<_, Error>(Order { text, files: Files::read(&attach)?, queue, replace, follow })
        };
        let panes = match addressees {
            Addressees::One(pane) => {
                let (pane, order) = (session.pane(&pane)?, order()?);
                if follow.wait {
                    require_turns(&session.ask(|| ShowPane { pane: pane.clone() })?)?;
                }
                return order.give(session, pane)?.print(session);
            }
            Addressees::Several(names) => several::find_all(session, &names)?,
            Addressees::Presumed(_) if session.ask(|| ShowPane { pane: text.clone() }).is_ok() => {
                let message =
                    format!("the last word, {text}, is a pane and no prompt; nothing was sent");
                return Err(Error::new(Code::Usage, message, HOW_TO_QUOTE));
            }
            Addressees::Presumed(names) => several::find_all(session, &names).map_err(as_usage)?,
        };
        panes.iter().filter(|_| follow.wait).try_for_each(|pane| require_turns(&pane.view))?;
        let order = order()?;
        let give = move |session: &Session, pane: &Named| {
            order.give(session, pane.id()).map(Given::into_outcome)
        };
        Ok(several::report_all(session, session.at_once(panes, give)))
    }
}

/// A word that is no pane's name is more likely a part of the text.
fn as_usage(error: Error) -> Error {
    match error.code {
        Code::UnknownPane => Error { code: Code::Usage, ..error }.advise(HOW_TO_QUOTE),
        _ => error,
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

fn require_turns(pane: &PaneView) -> Result<(), Error> {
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
