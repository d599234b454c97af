//! The workspaces, with each worktree under its repository.

use rekindle_model::Workspace;
use rekindle_protocol::view::GitView;

use crate::app::World;

pub(crate) struct Group<'a> {
    /// `None` if only its worktrees are open.
    pub(super) head: Option<&'a Workspace>,
    pub(super) repository: &'a str,
    pub(super) worktrees: Vec<&'a Workspace>,
}

impl<'a> Group<'a> {
    pub(crate) fn workspaces(&self) -> impl Iterator<Item = &'a Workspace> {
        self.head.into_iter().chain(self.worktrees.iter().copied())
    }
}

pub(crate) fn grouped(world: &World) -> Vec<Group<'_>> {
    let (mut groups, mut nested) = (Vec::new(), Vec::new());
    for workspace in &world.layout.workspaces {
        let repository = git_of(world, workspace).map(|git| git.repository.as_str());
        match repository.filter(|it| !is_within(&workspace.directory, it)) {
            Some(repository) => nested.push((repository, workspace)),
            None => groups.push(Group {
                head: Some(workspace),
                repository: repository.unwrap_or(&workspace.directory),
                worktrees: Vec::new(),
            }),
        }
    }
    for (repository, workspace) in nested {
        match groups.iter_mut().find(|group| group.repository == repository) {
            Some(group) => group.worktrees.push(workspace),
            None => groups.push(Group { head: None, repository, worktrees: vec![workspace] }),
        }
    }
    groups
}

/// As a pane that is still in its directory has it.
pub(super) fn git_of<'a>(world: &'a World, workspace: &Workspace) -> Option<&'a GitView> {
    let mut panes = world.views(workspace.panes());
    panes.retain(|pane| is_within(&pane.cwd, &workspace.directory));
    panes.retain(|pane| {
        let is_below = |git: &GitView| {
            git.repository != workspace.directory
                && is_within(&git.repository, &workspace.directory)
        };
        !pane.git.as_ref().is_some_and(is_below)
    });
    panes.into_iter().min_by_key(|pane| pane.cwd.len())?.git.as_ref()
}

fn is_within(path: &str, directory: &str) -> bool {
    std::path::Path::new(path).starts_with(directory)
}
