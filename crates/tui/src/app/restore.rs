//! Follows the panes that a new server brings back, and says how that went.

use std::collections::BTreeSet;

use rekindle_agents::Kind;
use rekindle_config::Action;
use rekindle_model::{Lifecycle, PaneId};
use rekindle_protocol::methods::TakeRestored;
use rekindle_protocol::view::{PaneView, Process};

use super::{App, Link, label};
use crate::view::{counted, fit};

const MOST_NAMED: usize = 5;
/// The pane itself has the whole reason.
const LONGEST_LINE: usize = 60;

#[derive(Default)]
pub(crate) struct Restore {
    panes: BTreeSet<PaneId>,
}

impl App {
    pub(super) fn ask_about_restore(&mut self) {
        // Another client may be the one that the server tells.
        let coming = self.world.panes.values().filter(|pane| pane.process == Process::Restoring);
        let coming: Vec<_> = coming.filter(|it| it.keeper_pid.is_none()).map(|it| it.id).collect();
        self.fetch(TakeRestored {}, |app, panes| {
            app.restore.panes.extend(panes.into_iter().chain(coming))
        });
    }

    /// How many are back, of how many.
    pub(crate) fn restore_progress(&self) -> Option<(usize, usize)> {
        let panes = self.world.views(self.restore.panes.iter().copied());
        let back = panes.iter().filter(|pane| !is_on_its_way(pane)).count();
        (!panes.is_empty()).then_some((back, panes.len()))
    }

    pub(super) fn follow_restore(&mut self) {
        if self.link != Link::Up || self.restore_progress().is_none_or(|(back, all)| back < all) {
            return;
        }
        let panes = self.world.views(std::mem::take(&mut self.restore.panes));
        let all = counted(panes.len(), "pane");
        let (live, waiting): (Vec<&PaneView>, Vec<_>) =
            panes.into_iter().partition(|pane| pane.process == Process::Live);
        let resumed =
            live.iter().filter(|it| it.agent.as_ref().is_some_and(|it| it.conversation.is_some()));
        let part = if waiting.is_empty() { String::new() } else { format!("{} of ", live.len()) };
        let mut title = format!("Restored {part}{all}");
        if let count @ 1.. = resumed.count() {
            title += &format!(", with {}", counted(count, "conversation"));
        }
        let cut = live.iter().filter(|pane| pane.interrupted && pane.task.is_none());
        let cut = cut.map(|pane| format!("{}: its turn was interrupted", label(pane)));
        let why = |it: &&PaneView| {
            format!("{} waits: {}", label(it), it.message.as_deref().unwrap_or("?"))
        };
        let mut lines: Vec<_> =
            waiting.iter().map(why).chain(cut).map(|it| fit(&it, LONGEST_LINE)).collect();
        if lines.len() > MOST_NAMED {
            let rest = lines.split_off(MOST_NAMED).len();
            lines.push(format!("and {rest} more"));
        }
        let key = self.config.keys.spellings(Action::Resume).into_iter().next();
        lines.extend(
            key.filter(|_| !lines.is_empty()).map(|key| format!("{key} in a pane goes on.")),
        );
        self.report(title, lines.join("\n"));
    }
}

/// An agent that runs and has yet to speak may still fail to open its conversation.
fn is_on_its_way(pane: &PaneView) -> bool {
    let is_silent = pane.lifecycle == Lifecycle::Unknown;
    let will_speak = pane.agent.as_ref().is_some_and(|it| it.armed && it.kind != Kind::Generic);
    pane.process == Process::Restoring || (pane.process == Process::Live && is_silent && will_speak)
}
