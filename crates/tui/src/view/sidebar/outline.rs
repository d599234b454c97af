//! Which rows the sidebar has, and in what order. They get denser until they fit.

use std::cmp::Reverse;

use rekindle_config::Order;
use rekindle_protocol::methods::TaskView;
use rekindle_protocol::view::{PaneView, Status, Tone};

use crate::app::{App, World, heading};
use crate::view::doing;
use crate::view::groups::Group;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Density {
    /// Below each name are what it does and where its task stands.
    Roomy,
    /// A row for each.
    Compact,
    /// And no gap between the groups.
    Tight,
    /// And no headings: each row names its group.
    Flat,
}

/// A pane, or a task whose pane is closed.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) group: &'a Group<'a>,
    pub(super) pane: Option<&'a PaneView>,
    pub(super) task: Option<&'a TaskView>,
    pub(super) name: &'a str,
    pub(super) status: Status,
    /// The number of its tab in its group, if that has several.
    pub(super) tab: Option<usize>,
    /// It is in another checkout than the group's own.
    pub(super) is_nested: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Name,
    Doing,
    Standing,
}

pub(super) enum Row<'a> {
    /// With the entries that it stands for, if it is folded.
    Heading(&'a Group<'a>, Option<Vec<Entry<'a>>>),
    Label(&'static str),
    Entry {
        entry: Entry<'a>,
        part: Part,
        limb: &'static str,
    },
    Gap,
}

pub(super) struct Outline<'a> {
    pub(super) rows: Vec<Row<'a>>,
    pub(super) density: Density,
    pub(super) is_by_need: bool,
}

/// The variants are in order, most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// Of two that are as urgent, the one that has waited longer comes first.
    User(Reverse<Status>, i64),
    /// It has a conflict or a failure that the user knows of.
    Repair,
    Time,
    Nothing,
}

impl<'a> Outline<'a> {
    pub(super) fn fitting(app: &'a App, groups: &'a [Group<'a>], height: usize) -> Self {
        let densities = [Density::Roomy, Density::Compact, Density::Tight, Density::Flat];
        let mut outlines = densities.into_iter().map(|density| Self::at(density, app, groups));
        // A list that has to scroll anyway is easier to read with its headings.
        let scrolling = || Self::at(Density::Tight, app, groups);
        outlines.find(|it| it.rows.len() <= height).unwrap_or_else(scrolling)
    }

    fn at(density: Density, app: &'a App, groups: &'a [Group<'a>]) -> Self {
        let is_by_need = match app.sidebar.order.unwrap_or(app.config.tui.sidebar_order) {
            Order::Auto => density != Density::Roomy,
            order => order == Order::Need,
        };
        let mut sections = Vec::from_iter(groups.iter().map(|it| (it, entries(&app.world, it))));
        if is_by_need {
            sections.iter_mut().for_each(|(_, entries)| entries.sort_by_key(Entry::need));
            // A group moves only for the user's sake, and not each time that work starts in it.
            sections.sort_by_key(|(_, all)| {
                all.first().map_or(Need::Repair, |it| it.need().min(Need::Repair))
            });
        }
        let mut rows = Vec::new();
        for (group, entries) in sections {
            if !rows.is_empty() && matches!(density, Density::Roomy | Density::Compact) {
                rows.push(Row::Gap);
            }
            if app.sidebar.folded.contains(&group.id()) {
                rows.push(Row::Heading(group, Some(entries)));
                continue;
            }
            rows.extend((density != Density::Flat).then_some(Row::Heading(group, None)));
            match density {
                Density::Roomy if !is_by_need => rows.extend(tree(&entries)),
                Density::Roomy => rows.extend(entries.iter().flat_map(|it| it.rows(["", ""]))),
                _ => rows.extend(entries.iter().flat_map(|it| it.rows(["", ""]).take(1))),
            }
        }
        if is_by_need && density == Density::Flat {
            rows.sort_by_key(|row| row.entries().iter().map(Entry::need).min());
        }
        Self { rows, density, is_by_need }
    }
}

impl<'a> Row<'a> {
    /// Those that have their name or their folded heading in this row.
    pub(super) fn entries(&self) -> &[Entry<'a>] {
        match self {
            Self::Heading(_, Some(entries)) => entries,
            Self::Entry { entry, part: Part::Name, .. } => std::slice::from_ref(entry),
            _ => &[],
        }
    }

    pub(super) fn has_focus(&self, app: &App) -> bool {
        let is_focused = |it: &Entry<'_>| it.pane.is_some_and(|pane| Some(pane.id) == app.focus());
        match self {
            Self::Entry { entry, .. } => is_focused(entry),
            _ => self.entries().iter().any(is_focused),
        }
    }
}

impl<'a> Entry<'a> {
    pub(super) fn needs_you(&self) -> bool {
        self.pane.is_some_and(PaneView::needs_you)
    }

    fn need(&self) -> Need {
        match (self.pane, self.status.view().tone) {
            (Some(pane), _) if pane.needs_you() => Need::User(Reverse(pane.status), pane.since),
            (_, Tone::Blocked | Tone::Failed) => Need::Repair,
            (_, Tone::Working) => Need::Time,
            (_, Tone::Done | Tone::Quiet) => Need::Nothing,
        }
    }

    /// The first of `limbs` begins the row of its name, and the second those below.
    fn rows(self, limbs: [&'static str; 2]) -> impl Iterator<Item = Row<'a>> {
        let has = move |part: &Part| match part {
            Part::Name => true,
            Part::Doing => self.pane.is_some_and(|pane| !doing(pane).is_empty()),
            Part::Standing => self.task.is_some_and(|task| !task.badges.is_empty()),
        };
        let row = move |part| Row::Entry {
            entry: self,
            part,
            limb: limbs[usize::from(part != Part::Name)],
        };
        [Part::Name, Part::Doing, Part::Standing].into_iter().filter(has).map(row)
    }
}

/// In the order of the tabs.
fn entries<'a>(world: &'a World, group: &'a Group<'a>) -> Vec<Entry<'a>> {
    let (mut entries, has_tabs) = (Vec::new(), group.tabs().nth(1).is_some());
    for (number, (workspace, tab)) in (1..).zip(group.tabs()) {
        entries.extend(world.views(tab.tree.panes()).into_iter().map(|pane| Entry {
            group,
            pane: Some(pane),
            task: world.task_of(pane),
            name: heading(pane),
            status: world.status_of(pane),
            tab: has_tabs.then_some(number),
            is_nested: !group.is_head(workspace),
        }));
    }
    entries.extend(group.closed_tasks.iter().map(|&task| Entry {
        group,
        pane: None,
        task: Some(task),
        name: &task.name,
        status: World::status_with(Status::Ended, Some(task)),
        tab: None,
        is_nested: true,
    }));
    entries
}

/// The group's own panes, and then a limb for each of its other checkouts.
fn tree<'a>(entries: &[Entry<'a>]) -> Vec<Row<'a>> {
    let (own, nested) = entries.split_at(entries.partition_point(|it| !it.is_nested));
    let mut rows = Vec::from_iter(own.iter().flat_map(|it| it.rows(["", ""])));
    let workspace = |entry: &Entry<'_>| entry.pane.map(|pane| pane.workspace);
    let limbs =
        Vec::from_iter(nested.chunk_by(|a, b| a.pane.is_some() && workspace(a) == workspace(b)));
    let is_task = |entry: &Entry<'_>| entry.pane.is_none_or(|pane| pane.task.is_some());
    let are_tasks = limbs.iter().all(|limb| limb.iter().any(is_task));
    rows.extend((!limbs.is_empty()).then_some(Row::Label(if are_tasks {
        "tasks"
    } else {
        "worktrees"
    })));
    for (number, limb) in (1..).zip(&limbs) {
        let [fork, stem] = if number == limbs.len() { ["└ ", "  "] } else { ["├ ", "│ "] };
        for (index, entry) in limb.iter().enumerate() {
            rows.extend(entry.rows([if index == 0 { fork } else { stem }, stem]));
        }
    }
    rows
}
