//! The options by which `ls` and `events` choose panes.

use rekindle_model::{PaneId, WorkspaceId};
use rekindle_protocol::Error;
use rekindle_protocol::view::PaneView;
use wildmatch::WildMatch;

use super::workspace;
use crate::session::Session;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct FilterOptions {
    /// Only these panes, by id, name or a pattern such as 'fix-*' or 'box:*'
    #[arg(long = "pane", value_name = "PANE,...", value_delimiter = ',')]
    panes: Vec<String>,
    /// Only the panes of these agents; '*' is any agent
    #[arg(long, value_name = "AGENT,...", value_delimiter = ',')]
    agent: Vec<String>,
    /// Only the panes of these tasks; '*' is any task
    #[arg(long, value_name = "TASK,...", value_delimiter = ',')]
    task: Vec<String>,
    /// Only the panes in these workspaces, by id or name
    #[arg(long, value_name = "WORKSPACE,...", value_delimiter = ',')]
    workspace: Vec<String>,
}

/// A pane must fit one entry of each list that is not empty.
#[derive(Default, PartialEq)]
pub(super) struct Filter {
    pub(super) panes: Vec<WildMatch>,
    pub(super) agents: Vec<WildMatch>,
    pub(super) tasks: Vec<WildMatch>,
    pub(super) workspaces: Vec<WorkspaceId>,
}

impl FilterOptions {
    pub(super) fn resolve(&self, session: &Session) -> Result<Filter, Error> {
        let patterns = |words: &[String]| words.iter().map(|it| WildMatch::new(it)).collect();
        let panes = self.panes.iter().map(|it| session.pane(it));
        let workspaces = self.workspace.iter().map(|it| Ok(workspace::find(session, it)?.id));
        Ok(Filter {
            panes: patterns(&panes.collect::<Result<Vec<_>, _>>()?),
            agents: patterns(&self.agent),
            tasks: patterns(&self.task),
            workspaces: workspaces.collect::<Result<_, Error>>()?,
        })
    }
}

impl Filter {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn admits(&self, pane: &PaneView) -> bool {
        let agent = pane.agent.iter().flat_map(|it| [it.id.clone(), it.name.clone()]);
        fits(&self.panes, [pane.id.to_string()].into_iter().chain(pane.full_name()))
            && fits(&self.agents, agent)
            && fits(&self.tasks, pane.task.clone())
            && (self.workspaces.is_empty() || self.workspaces.contains(&pane.workspace))
    }

    /// For a pane of which nothing but its id is known.
    pub(super) fn admits_id(&self, pane: PaneId) -> bool {
        let asks_no_more =
            self.agents.is_empty() && self.tasks.is_empty() && self.workspaces.is_empty();
        asks_no_more && fits(&self.panes, [pane.to_string()])
    }
}

fn fits(patterns: &[WildMatch], names: impl IntoIterator<Item = String>) -> bool {
    patterns.is_empty() || names.into_iter().any(|name| patterns.iter().any(|it| it.matches(&name)))
}
