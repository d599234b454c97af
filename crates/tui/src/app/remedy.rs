//! Words a remedy as the key that is bound to it.

use rekindle_config::Action;
use rekindle_protocol::{Error, Remedy};

use super::{App, label};

impl App {
    pub(crate) fn hint(&self, error: &Error) -> String {
        error.hint_with(|remedy| self.word(remedy))
    }

    /// A remedy that no key carries out here is worded as a command.
    pub(crate) fn word(&self, remedy: &Remedy) -> String {
        match remedy {
            Remedy::Look { pane } | Remedy::Attach { pane } if self.focus() == Some(*pane) => {
                "see its screen".to_owned()
            }
            Remedy::Wait { .. } => "wait for the end of its turn".to_owned(),
            _ if let Some(keys) = self.keys_for(remedy) => format!("{keys} {}", remedy.effect()),
            _ => remedy.as_command(None),
        }
    }

    fn keys_for(&self, remedy: &Remedy) -> Option<String> {
        let (action, pane) = match *remedy {
            Remedy::Resume { pane }
            | Remedy::Rerun { pane }
            | Remedy::Relocate { pane, .. }
            | Remedy::InstallHooks { pane }
            | Remedy::Continue { pane } => (Action::Resume, Some(pane)),
            Remedy::Close { pane } => (Action::ClosePane, Some(pane)),
            Remedy::Answer { .. } => (Action::Inbox, None),
            // The refused task waits there, as the form's draft.
            Remedy::SkipSetup => (Action::NewAgent, None),
            Remedy::Look { .. } | Remedy::Attach { .. } | Remedy::ListPanes => {
                (Action::ChoosePane, None)
            }
            Remedy::ResumeWithout { .. }
            | Remedy::StartFresh { .. }
            | Remedy::Replace { .. }
            | Remedy::Wait { .. }
            | Remedy::Command { .. } => return None,
        };
        let key = self.config.keys.spellings(action).into_iter().next();
        let key = key.filter(|_| self.offers(action))?;
        // A key acts on the pane that has the focus.
        match pane.filter(|&pane| self.focus() != Some(pane)) {
            Some(other) => Some(format!("{key} in {}", label(self.world.panes.get(&other)?))),
            None => Some(key),
        }
    }
}
