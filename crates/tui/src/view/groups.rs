//! The workspaces, with each worktree under its repository.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use rekindle_model::{Tab, Workspace};
use rekindle_protocol::methods::TaskView;
use rekindle_protocol::view::GitView;

use crate::app::World;

/// A group's name and repository, by which it stays known as its workspaces come and go.
pub(crate) type GroupId = (String, PathBuf);

pub(crate) struct Group<'a> {
    pub(super) name: Cow<'a, str>,
    /// `None` if only its worktrees are open.
    pub(super) head: Option<&'a Workspace>,
    pub(super) repository: &'a Path,
    pub(super) worktrees: Vec<&'a Workspace>,
    /// Those whose pane is closed, and whose work may be waiting.
    pub(super) closed_tasks: Vec<&'a TaskView>,
}

impl<'a> Group<'a> {
    fn new(head: Option<&'a Workspace>, repository: &'a Path) -> Self {
        let last = || repository.file_name().unwrap_or_default().to_string_lossy();
        let name = head.map_or_else(last, |workspace| Cow::from(&workspace.name));
        Self { name, head, repository, worktrees: Vec::new(), closed_tasks: Vec::new() }
    }

    pub(crate) fn id(&self) -> GroupId {
        (self.name.to_string(), self.repository.to_owned())
    }

    /// Those of all its workspaces. The bar and the keys number them in this order.
    pub(crate) fn tabs(&self) -> impl Iterator<Item = (&'a Workspace, &'a Tab)> {
        self.workspaces()
            .flat_map(|workspace| workspace.tabs.iter().map(move |tab| (workspace, tab)))
    }

    pub(super) fn is_head(&self, workspace: &Workspace) -> bool {
        self.head.is_some_and(|head| head.id == workspace.id)
    }

    pub(super) fn branch(&self, world: &'a World) -> Option<&'a str> {
        Some(&git_of(world, self.head?)?.branch)
    }

    pub(crate) fn workspaces(&self) -> impl Iterator<Item = &'a Workspace> {
        self.head.into_iter().chain(self.worktrees.iter().copied())
    }
}

pub(crate) fn grouped(world: &World) -> Vec<Group<'_>> {
    let (mut groups, mut nested) = (Vec::new(), Vec::new());
    for workspace in &world.layout.workspaces {
        let repository = git_of(world, workspace).map(|git| git.repository.as_path());
        match repository.filter(|it| !workspace.directory.starts_with(it)) {
            Some(repository) => nested.push((repository, workspace)),
            None => {
                groups.push(Group::new(Some(workspace), repository.unwrap_or(&workspace.directory)))
            }
        }
    }
    for (repository, workspace) in nested {
        group_of(&mut groups, repository).worktrees.push(workspace);
    }
    for task in &world.tasks {
        if world.panes.values().all(|pane| pane.task.as_ref() != Some(&task.name)) {
            group_of(&mut groups, &task.repository).closed_tasks.push(task);
        }
    }
    groups
}

/// The one that has the focus.
pub(crate) fn current_group(world: &World) -> Option<Group<'_>> {
    let current = world.workspace()?.id;
    grouped(world).into_iter().find(|group| group.workspaces().any(|it| it.id == current))
}

fn group_of<'a, 'b>(groups: &'b mut Vec<Group<'a>>, repository: &'a Path) -> &'b mut Group<'a> {
    match groups.iter().position(|group| group.repository == repository) {
        Some(at) => &mut groups[at],
        None => groups.push_mut(Group::new(None, repository)),
    }
}

/// As a pane that is still in its directory has it.
fn git_of<'a>(world: &'a World, workspace: &Workspace) -> Option<&'a GitView> {
    let directory = &workspace.directory;
    let is_below =
        |git: &GitView| git.repository != *directory && git.repository.starts_with(directory);
    let panes = || {
        let all = workspace.panes().filter_map(|pane| world.panes.get(&pane));
        all.filter(|it| it.cwd.starts_with(directory) && !it.git.as_ref().is_some_and(is_below))
    };
    // Nearly always the first of what may be hundreds.
    let at_top = panes().find(|pane| pane.cwd == *directory);
    at_top.or_else(|| panes().min_by_key(|pane| pane.cwd.as_os_str().len()))?.git.as_ref()
}
