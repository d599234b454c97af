//! Finds the first prompt of each agent whose pane has no name, by which clients tell it from others.

use std::collections::BTreeMap;

use rekindle_agents::secret;
use rekindle_chat::Transcript;
use rekindle_model::text::{fit, one_line};
use rekindle_model::{Agent, Lifecycle, Pane, PaneId};
use rekindle_pane::evidence::AgentHome;

use crate::background::blocking;
use crate::server::Shared;
use crate::store::Entry;

const WIDEST: usize = 60;

pub(super) async fn follow(server: Shared) {
    let (mut changes, mut looks) = (server.store.changes(), BTreeMap::<PaneId, Look>::new());
    loop {
        let world = server.world();
        looks.retain(|&id, _| world.entry(id).is_ok());
        for pane in world.entries() {
            let look = Look::at(pane);
            if !looks.get(&pane.id).is_none_or(|last| last.is_outdated_by(&look, pane)) {
                continue;
            }
            looks.insert(pane.id, look);
            let (reader, copy) = (server.clone(), pane.pane.clone());
            let found = match unnamed_agent(pane) {
                Some(_) => blocking(move || find(&reader, &copy)).await.unwrap_or_default(),
                None => None,
            };
            if found != pane.findings.first_prompt {
                server.store.find_out(pane.id, |findings| findings.first_prompt = found).await;
            }
        }
        drop(world);
        _ = changes.changed().await;
    }
}

/// How a pane stood when its prompt was looked for.
#[derive(PartialEq)]
struct Look {
    /// Its agent's id, and that one's conversation.
    subject: Option<(String, Option<String>)>,
    /// It changes whenever a prompt may have been written down.
    progress: (bool, u64, Lifecycle),
}

impl Look {
    fn at(pane: &Pane) -> Self {
        let agent = unnamed_agent(pane);
        let conversation = agent.and_then(Agent::last_conversation);
        let has_past = conversation.is_some_and(|it| it.has_past);
        Self {
            subject: agent.map(|it| (it.profile.id.clone(), conversation.map(|it| it.id.clone()))),
            progress: (has_past, pane.status.turns, pane.lifecycle()),
        }
    }

    fn is_outdated_by(&self, next: &Self, pane: &Entry) -> bool {
        self.subject != next.subject || (self != next && pane.findings.first_prompt.is_none())
    }
}

fn unnamed_agent(pane: &Pane) -> Option<&Agent> {
    pane.shown_agent().filter(|_| pane.place.name.is_none())
}

fn find(server: &Shared, pane: &Pane) -> Option<String> {
    let (agent, launch) = (unnamed_agent(pane)?, pane.agent_launch());
    let adapter = server.agents().of(&agent.profile);
    let said = agent.last_conversation().and_then(|conversation| {
        let (id, named) = (&conversation.id, conversation.transcript.as_deref());
        let copies = server.files.archive().of(&adapter.id, id);
        // The hook's copy is dropped once the transcript has the prompt, so it is read first.
        copies.prompt().or_else(|| {
            let home = AgentHome::of(&adapter, &launch).directory;
            let own = Transcript::find(&adapter, &home, id, named);
            copies.stand_in(&adapter, id, own)?.first_prompt()
        })
    });
    let given = || adapter.read(&launch.argv).prompt().map(str::to_owned);
    said.or_else(|| given().filter(|_| agent.earlier.is_empty())).as_deref().and_then(shorten)
}

/// Secrets go before the last cut, since a part of one may not look like one.
fn shorten(prompt: &str) -> Option<String> {
    Some(fit(&secret::redact_text(&one_line(prompt)), WIDEST)).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_becomes_one_short_line_without_its_secrets() {
        let prompt = "deploy\r\nwith\nAPI_KEY=hunter2hunter2\n\x1b[31mnow";
        assert_eq!(shorten(prompt).unwrap(), "deploy with API_KEY=<redacted> [31mnow");
        let at_the_cut = format!("{} ghp_{}", "a".repeat(48), "Z9".repeat(18));
        assert!(!shorten(&at_the_cut).unwrap().contains("Z9"));
        assert_eq!(shorten(&"漢".repeat(99)).unwrap(), "漢".repeat(29) + "…");
        assert_eq!(shorten(" \n"), None);
    }
}
