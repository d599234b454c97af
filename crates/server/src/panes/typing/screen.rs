//! A pane's terminal, as a typist sees it and types into it.

use std::time::{Duration, Instant};

use rekindle_agents::Adapter;
use rekindle_agents::composer::{InputBox, KeyMap, Shelving};
use rekindle_model::Pane;
use rekindle_model::typing::{Fault, Input, Look};
use rekindle_pane::evidence;
use rekindle_protocol::stream::{Refusal, Typing};
use rekindle_protocol::{Code, Error};
use rekindle_terminal::input;

use crate::link::{Link, refused};
use crate::panes::Owner;
use crate::{Answer, attachments};

/// The cursor is moved up through this many lines, to reach the start of a draft.
const LONGEST_DRAFT: usize = 1000;
/// Frames may wait unread, so a screen that is older than this is asked for again.
const FRESH: Duration = Duration::from_millis(10);

/// It has a connection to the keeper only while something is to be typed.
pub(in crate::panes) struct Screen<'a> {
    owner: &'a Owner,
    open: Option<Box<Open>>,
}

struct Open {
    link: Link,
    read_at: Instant,
    agent: Adapter,
    key_map: Option<KeyMap>,
}

impl<'a> Screen<'a> {
    pub(in crate::panes) fn new(owner: &'a Owner) -> Self {
        Self { owner, open: None }
    }

    pub(super) fn close(&mut self) {
        self.open = None;
    }

    /// `None` if the keeper has gone, which the pane is about to show.
    pub(in crate::panes) async fn look(&mut self, pane: &Pane) -> Answer<Option<Look>> {
        if let Some(open) = self.open.as_mut().filter(|it| it.read_at.elapsed() > FRESH) {
            open.read_at = Instant::now();
            if open.link.capture().await.is_err() {
                self.close();
            }
        }
        if self.open.is_none() {
            let Some(mut link) = self.owner.link().await? else { return Ok(None) };
            link.watch().await?;
            let agent = self.owner.server.adapter_of(pane).unwrap_or_default();
            let key_map = evidence::key_map(&agent, &pane.agent_launch());
            self.open = Some(Open { link, read_at: Instant::now(), agent, key_map }.into());
        }
        Ok(self.open.as_ref().map(|it| Look::at(&it.link.screen, &it.agent, it.link.drawn)))
    }

    /// It can be cancelled without loss.
    pub(in crate::panes) async fn next_frame(&mut self) {
        let Some(open) = &mut self.open else { return std::future::pending().await };
        match open.link.next_frame().await {
            Ok(()) => open.read_at = Instant::now(),
            Err(_) => self.close(),
        }
    }

    pub(in crate::panes) async fn type_in(&mut self, input: Input) -> Result<(), (Fault, Error)> {
        let id = self.owner.id;
        let lost = || {
            Error::new(Code::NotRunning, format!("lost the terminal of {id}"), "look at the pane")
        };
        if let Input::PasteWithFiles(_, files) = &input {
            attachments::renew(&self.owner.server, files)
                .await
                .map_err(|it| (Fault::Refusal, it))?;
        }
        let open = self.open.as_mut().ok_or_else(|| (Fault::Outage, lost()))?;
        // A request may open at any moment of the turn, and interrupting it denies it.
        let unless_blocked = !matches!(input, Input::Interrupt(_) | Input::InterruptHarder);
        for typing in open.encode(input) {
            let outcome = open.link.try_typing(typing, unless_blocked).await;
            if let Some(refusal) = outcome.map_err(|it| (Fault::Outage, it))? {
                let passes = matches!(refusal, Refusal::Blocked | Refusal::Ended);
                let fault = if passes { Fault::NotNow } else { Fault::Refusal };
                return Err((fault, refused(id, refusal)));
            }
        }
        Ok(())
    }
}

impl Open {
    fn encode(&self, input: Input) -> Vec<Typing> {
        let (agent, key_map) = (&self.agent, self.key_map.as_ref());
        vec![Typing::Keys(match input {
            Input::Paste(text) => return vec![Typing::Paste(agent.as_prompt(text))],
            // The pastes go to the keeper as one, so that no crash can part a prompt from its files.
            Input::PasteWithFiles(text, files) => {
                let (pastes, modes) = (agent.pastes(&text, &files), self.link.screen.modes);
                return vec![Typing::Text(
                    pastes.iter().map(|it| input::paste(it, modes)).collect(),
                )];
            }
            Input::Consent => agent.consent_keys(),
            Input::FocusGained => return vec![Typing::Text(input::FOCUS_GAINED.to_owned())],
            Input::Enter => agent.submit_keys(key_map),
            Input::Interrupt(index) => {
                agent.interrupt_keys(key_map).into_iter().nth(index).unwrap_or_default()
            }
            Input::InterruptHarder => match agent.harder_interrupt_key() {
                Some(key) => vec![key],
                None => return self.encode(Input::Interrupt(0)),
            },
            Input::Erase => agent.erase_keys(),
            Input::Shelve => match agent.shelving() {
                Some(Shelving::Command(command)) => return before_draft(command),
                Some(Shelving::Keys(keys)) => keys.to_vec(),
                None => Vec::new(),
            },
            Input::LeaveMode => match agent.input_box(&self.link.screen) {
                InputBox::Mode(mode) => mode.leave,
                _ => Vec::new(),
            },
        })]
    }
}

/// Puts `line` before the draft. It is pasted, since a user may have bound any key to submitting.
/// An agent may ignore a plain Left that comes before it has drawn the last key.
fn before_draft(line: &str) -> Vec<Typing> {
    let keys = |names: &[&str]| Typing::Keys(names.iter().map(|&it| it.to_owned()).collect());
    let to_start = keys(&["Home", "C-Left"].repeat(LONGEST_DRAFT));
    vec![
        to_start,
        Typing::Paste("\n".to_owned()),
        keys(&["C-Left"]),
        Typing::Paste(line.to_owned()),
    ]
}
