//! Which pane this process runs in, by live evidence. Variables can be inherited from anywhere.

use std::fs;

use rekindle_agents::environment::Variables;
use rekindle_model::PaneId;
use rekindle_os::process::{self, Stat};
use rekindle_protocol::PANE_VARIABLE;

use crate::store::StateDir;
use crate::{STATE_VARIABLE, shell};

pub(crate) struct Whereabouts {
    pub(crate) state: StateDir,
    pub(crate) pane: PaneId,
    /// This process and its ancestors in the pane, nearest first. The last has the pane's terminal.
    pub(crate) lineage: Vec<Stat>,
}

impl Whereabouts {
    pub(crate) fn find() -> Option<Self> {
        let mut lineage = Vec::new();
        for ancestor in process::lineage(std::process::id() as i32) {
            if let Some((state, pane)) = pane_kept_by(&ancestor) {
                shell::cut_at_inner_shell(&state.pane(pane), &mut lineage);
                return Some(Self { state, pane, lineage });
            }
            lineage.push(ancestor);
        }
        // The keeper is out of sight, as it is from a sandbox, but its terminal is not.
        let (state, pane) = StateDir::own_pane()?;
        let terminal: u64 =
            fs::read_to_string(state.pane(pane).terminal_file()).ok()?.parse().ok()?;
        lineage.truncate(lineage.iter().rposition(|it| it.terminal == terminal)? + 1);
        Some(Self { state, pane, lineage })
    }

    /// Whether a process has the pane's own terminal, and not one that runs inside it.
    pub(crate) fn is_on_terminal(&self, process: &Stat) -> bool {
        self.lineage.last().is_some_and(|top| top.session == process.session)
    }
}

fn pane_kept_by(process: &Stat) -> Option<(StateDir, PaneId)> {
    let is_detached = process.session == process.pid && process.terminal == 0;
    if !is_detached || process::command_line(process.pid).get(1)? != "keeper" {
        return None;
    }
    let variables = process::variables_of(process.pid)?;
    let state = StateDir(variables.path(STATE_VARIABLE)?);
    Some((state, variables.get(PANE_VARIABLE)?.parse().ok()?))
}
