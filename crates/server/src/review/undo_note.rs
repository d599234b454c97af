//! Telling an agent that its changes were taken back, so that it does not build on them.

use rekindle_agents::Catalog;
use rekindle_model::Pane;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::Undone;

use crate::Answer;
use crate::background::blocking;
use crate::panes::Owner;
use crate::server::Shared;

/// How many files the agent is told of by name.
const MOST_NAMED: usize = 20;

/// Keeps the note for the agent's next prompt. Gives a warning if it may not get there.
pub(super) async fn leave(
    server: &Shared,
    owner: &Owner,
    undone: &Undone,
    is_redo: bool,
) -> Answer<Option<String>> {
    let (note, (sentence, opposite)) = (server.files.pane(owner.id).note(), news(undone, is_redo));
    let add = move || note.add(&sentence, &opposite).map(|()| note.read());
    Ok(match blocking(add).await? {
        Ok(untold) => untold.and(owner.pane().ok()).and_then(|it| told_late(&it, &server.agents())),
        Err(cause) => Some(format!("the agent cannot be told of it: {cause}")),
    })
}

/// The warning for an agent to which no hook can hand the note.
fn told_late(pane: &Pane, agents: &Catalog) -> Option<String> {
    let agent = pane.agent.as_ref()?;
    let why = match agents.of(&agent.profile).takes_notes() {
        true if agent.is_armed() || pane.is_asleep() => return None,
        true => "runs without hooks",
        false => "has no hook that adds to a prompt",
    };
    Some(format!(
        "{} {why}, so it is told of this with the next prompt that you send through Rekindle, and not with one typed in its terminal",
        agent.profile.name
    ))
}

/// What the agent is told, and how the sentence starts that would say the opposite.
fn news(Undone { turn, files, .. }: &Undone, is_redo: bool) -> (String, String) {
    let start = |is_redo| {
        let verb = if is_redo { "put back" } else { "undid" };
        format!("[Rekindle] The user {verb} the file changes of an earlier turn (number {turn})")
    };
    let mut named =
        Vec::from_iter(files.iter().take(MOST_NAMED).map(|it| format!("`{}`", one_line(it))));
    named.extend(
        (files.len() > MOST_NAMED).then(|| format!("and {} more", files.len() - MOST_NAMED)),
    );
    let sentence = format!(
        "{}, in {}. Read those files again before you rely on them.",
        start(is_redo),
        named.join(", ")
    );
    (sentence, start(!is_redo))
}
