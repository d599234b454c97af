//! Typing a prompt, and seeing that the agent took it.

use std::time::Duration;

use rekindle_agents::screen::{self, Focus};
use rekindle_agents::{Adapter, composer};
use rekindle_model::{Pane, PaneId, ProcessId, text};
use rekindle_protocol::methods::Submitted;
use rekindle_protocol::stream::Typing;
use rekindle_protocol::{Code, Error};
use tokio::time::{Instant, sleep, timeout};

use super::{Answer, REACTION, has_turns};
use crate::fold;
use crate::link::{Link, blocked, not_running};
use crate::server::Shared;

/// More than an input box shows before it folds a paste away.
pub(super) const LONGEST_REMEMBERED: usize = 4096;
/// How long a paste may take to show, and the pause that says it has.
const PASTE_SHOWS: Duration = Duration::from_millis(500);
const PASTE_SETTLES: Duration = Duration::from_millis(50);
/// After each Enter, how many seconds to wait for the turn to begin. An agent may ignore an Enter
/// that comes soon after a paste.
const ENTER_WAITS: [u64; 4] = [2, 2, 3, 5];
/// On a busy machine, an agent may take this long to begin a turn.
const SLOWEST_AGENT: Duration = Duration::from_secs(30);

pub(super) struct Submission {
    pub(super) server: Shared,
    pub(super) id: PaneId,
    pub(super) agent: Option<Adapter>,
    /// The agent's, when it was found ready.
    pub(super) process: Option<ProcessId>,
    /// Already watching.
    pub(super) link: Link,
}

impl Submission {
    /// Refuses to type into a menu or after a draft. Our own last prompt is no draft: the agent
    /// put it back when it was interrupted.
    pub(super) async fn make_room(&mut self, last_prompt: &str) -> Answer<()> {
        if !has_turns(&self.server.pane(self.id)?) {
            return Ok(());
        }
        let letters = |text: &str| text.split_whitespace().collect::<String>();
        if matches!(self.focus().await?, Focus::Draft(draft) if letters(&draft) == letters(last_prompt))
        {
            let erase =
                last_prompt.lines().flat_map(|_| ["C-e", "C-u", "Backspace"]).map(str::to_owned);
            self.link.type_in(Typing::Keys(erase.collect()), true).await?;
        }
        let id = self.id;
        match self.await_room().await? {
            Focus::EmptyBox | Focus::Unknown => Ok(()),
            Focus::Menu(footer) => {
                let message = format!("nothing was typed, because a menu is open ({footer})");
                Err(Error::new(
                    Code::Blocked,
                    message,
                    format!("close it, with `rekindle keys {id} Esc`"),
                ))
            }
            Focus::Draft(draft) => {
                let message = format!(
                    "nothing was typed, because the input box holds {:?}",
                    text::one_line(&draft)
                );
                let hint = format!(
                    "submit that with `rekindle keys {id} Enter`, or erase it with `rekindle keys {id} C-e C-u`"
                );
                Err(Error::new(Code::NotSubmitted, message, hint))
            }
        }
    }

    pub(super) async fn submit(
        mut self,
        text: String,
        turn: u64,
        deadline: Option<Instant>,
    ) -> Answer<Submitted> {
        let is_command = composer::is_command(&text);
        self.paste(text).await?;
        self.enter(is_command, turn, deadline).await
    }

    /// For one that the last server was typing as it died. The text is never typed again.
    pub(super) async fn take_up(
        mut self,
        text: &str,
        turn: u64,
        deadline: Option<Instant>,
    ) -> Answer<Submitted> {
        let is_command = composer::is_command(text);
        if self.begins(turn, 2 * REACTION).await? {
            return Ok(Submitted { pane: self.id, turn: Some(turn), is_command });
        }
        // The box was empty before the paste.
        if self.agent.is_some()
            && let Focus::Draft(_) | Focus::Unknown = self.focus().await?
        {
            return self.enter(is_command, turn, deadline).await;
        }
        Err(cut_short())
    }

    async fn enter(
        mut self,
        is_command: bool,
        turn: u64,
        deadline: Option<Instant>,
    ) -> Answer<Submitted> {
        let (id, pane) = (self.id, self.server.pane(self.id)?);
        let submitted = |turn| Ok(Submitted { pane: id, turn, is_command });
        self.press_enter().await?;
        if !has_turns(&pane) {
            return submitted(None);
        }

        for (attempt, wait) in (1..).zip(ENTER_WAITS.map(Duration::from_secs)) {
            if self.begins(turn, if is_command { REACTION } else { wait }).await? {
                return submitted(Some(turn));
            }
            let is_late = deadline.is_some_and(|deadline| deadline <= Instant::now());
            // A command may have ended the agent, and the terminal with it.
            match self.focus().await.unwrap_or(Focus::Unknown) {
                _ if is_command && !self.has_agent(&self.pane_now()?) => return submitted(None),
                // The first Enter may only have completed it.
                Focus::Draft(_) if is_command && attempt == 1 => self.press_enter().await?,
                Focus::Draft(_) if is_command => {
                    return Err(left_in_box(id, "the agent did not take the command"));
                }
                _ if is_command => return submitted(None),
                _ if is_late => return Err(Error { code: Code::Timeout, ..self.no_turn().await }),
                Focus::Draft(_) | Focus::Unknown if attempt < ENTER_WAITS.len() => {
                    self.press_enter().await?
                }
                _ => {}
            }
        }
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let patience = left.unwrap_or(SLOWEST_AGENT).min(SLOWEST_AGENT);
        if matches!(self.focus().await, Ok(Focus::EmptyBox)) && self.begins(turn, patience).await? {
            return submitted(Some(turn));
        }
        Err(self.no_turn().await)
    }

    async fn paste(&mut self, text: String) -> Answer<()> {
        self.link.type_in(Typing::Paste(text), true).await?;
        let shown = async {
            if self.link.next_frame().await.is_ok() {
                self.link.until_still(PASTE_SETTLES).await;
            }
        };
        _ = timeout(PASTE_SHOWS, shown).await;
        sleep(self.agent.as_ref().map(Adapter::enter_delay).unwrap_or_default()).await;
        Ok(())
    }

    /// The keeper knows of the dialogs that the terminal reports, and we of those that hooks do.
    async fn press_enter(&mut self) -> Answer<()> {
        let pane = self.pane_now()?;
        let pressed = match pane.status.decisions().first() {
            Some(decision) => Err(blocked(self.id, &decision.prompt)),
            None if !self.has_agent(&pane) => return Err(not_running(&pane)),
            None => self.link.type_in(Typing::Keys(vec!["Enter".to_owned()]), true).await,
        };
        pressed.map_err(|error| left_in_box(self.id, &error.message))
    }

    async fn begins(&self, turn: u64, patience: Duration) -> Answer<bool> {
        // A program may go straight to a request, with no report that it is working.
        let has_begun =
            |pane: &Pane| pane.status.turns >= turn || !pane.status.decisions().is_empty();
        let reacted = |pane: &Pane| (has_begun(pane) || !self.has_agent(pane)).then_some(());
        _ = timeout(patience, self.server.until(self.id, reacted)).await;
        Ok(has_begun(&self.pane_now()?))
    }

    async fn no_turn(&mut self) -> Error {
        let error = left_in_box(self.id, "the agent began no turn");
        match self.focus().await {
            Ok(Focus::EmptyBox | Focus::Menu(_)) => {
                let hint = format!("see what became of it with `rekindle read {}`", self.id);
                Error::new(
                    error.code,
                    "the prompt has left the input box, but the agent began no turn",
                    hint,
                )
            }
            _ => error,
        }
    }

    /// The caller may have closed a menu or erased a draft a moment ago.
    async fn await_room(&mut self) -> Answer<Focus> {
        let deadline = Instant::now() + REACTION;
        loop {
            let focus = self.focus().await?;
            let is_free = matches!(focus, Focus::EmptyBox | Focus::Unknown);
            if is_free || Instant::now() >= deadline {
                return Ok(focus);
            }
            tokio::time::timeout_at(deadline, self.link.next_frame()).await.unwrap_or(Ok(()))?;
        }
    }

    async fn focus(&mut self) -> Answer<Focus> {
        Ok(screen::focus(&self.link.capture().await?.screen, self.agent.as_ref()))
    }

    /// Once it has left, the keys would go to a shell.
    fn has_agent(&self, pane: &Pane) -> bool {
        let has_quit =
            self.process.is_some() && pane.agent.as_ref().is_some_and(|agent| agent.quit);
        pane.is_agent_running() && pane.agent_process() == self.process.as_ref() && !has_quit
    }

    fn pane_now(&self) -> Answer<Pane> {
        fold::catch_up(&self.server, self.id)?;
        self.server.pane(self.id)
    }
}

pub(super) fn cut_short() -> Error {
    let message = "the server ended while it typed this prompt, and no turn has begun";
    Error::new(Code::NotSubmitted, message, "look whether it arrived, before you send it again")
}

fn left_in_box(id: PaneId, cause: &str) -> Error {
    let hint = format!(
        "do not send it again: look with `rekindle read {id}`, and submit with `rekindle keys {id} Enter`"
    );
    Error::new(Code::NotSubmitted, format!("the prompt is still in the input box: {cause}"), hint)
}
