//! What narrows a search, and the lists from which that is chosen.

use std::collections::HashSet;

use rekindle_protocol::methods::{ConversationView, Search};

use super::come_back;
use crate::app::{App, callback};
use crate::dialogs::picker::{Item, Picker};
use crate::view::home_as_tilde;

const DAY: i64 = 24 * 60 * 60;
const PERIODS: [(&str, i64); 4] =
    [("past day", DAY), ("past week", 7 * DAY), ("past month", 30 * DAY), ("past year", 365 * DAY)];

#[derive(Clone, Default)]
pub(super) struct Filters {
    agent: Option<String>,
    project: Option<String>,
    /// Its name, and its length in seconds.
    period: Option<(&'static str, i64)>,
    conversation: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Filter {
    Agent,
    Project,
    Period,
    Conversation,
}

impl Filters {
    pub(super) fn apply(&self) -> Search {
        let Self { agent, project, period, conversation } = self.clone();
        let since = period.map(|(_, length)| rekindle_os::clock::now() - length);
        Search { agent, project, since, conversation, ..Search::default() }
    }
}

impl Filter {
    pub(super) const ALL: [Self; 4] =
        [Self::Agent, Self::Project, Self::Period, Self::Conversation];

    pub(super) fn with_key(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.key() == name)
    }

    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Agent => "C-t",
            Self::Project => "C-r",
            Self::Period => "C-l",
            Self::Conversation => "C-o",
        }
    }

    /// `None` while it has nothing to do.
    pub(super) fn label(self, app: &App) -> Option<String> {
        let Filters { agent, project, period, conversation } = &app.search.filters;
        let label = match self {
            Self::Agent => agent.as_deref().unwrap_or("any agent"),
            Self::Project => project.as_deref().map_or("any project", rekindle_agents::base_name),
            Self::Period => period.map_or("any time", |it| it.0),
            Self::Conversation if conversation.is_some() => "all conversations",
            Self::Conversation => {
                app.search.chosen().filter(|it| it.0.has_more).map(|_| "more of this one")?
            }
        };
        Some(label.to_owned())
    }

    pub(super) fn choose(self, app: &mut App) {
        let picker = match self {
            Self::Agent => Picker::new("Search which agent", agents),
            Self::Project => Picker::new("Search which project", projects),
            Self::Period => Picker::new("Search how far back", periods),
            Self::Conversation => return toggle_conversation(app),
        };
        app.open(picker.on_cancel(come_back));
    }
}

fn toggle_conversation(app: &mut App) {
    let chosen = app.search.chosen().map(|(found, _)| found.conversation.id.clone());
    let only = chosen.filter(|_| app.search.filters.conversation.is_none());
    app.search.change(|it| it.filters.conversation = only);
}

fn choice(label: impl Into<String>, set: impl Fn(&mut Filters) + 'static) -> Item {
    let choose = callback(move |app| {
        app.search.change(|it| set(&mut it.filters));
        come_back(app);
    });
    Item::new(label, "", choose)
}

/// Each value of that field once: those of the hits, and then those of the latest conversations.
fn values(app: &App, field: fn(&ConversationView) -> Option<&String>) -> Vec<String> {
    let all = app.search.hits().map(|it| &it.0.conversation).chain(&app.world.conversations);
    let mut seen = HashSet::new();
    all.filter_map(field).filter(|it| seen.insert(*it)).cloned().collect()
}

fn agents(app: &App) -> Vec<Item> {
    let each = values(app, |it| Some(&it.agent)).into_iter();
    let each = each.map(|name| choice(name.clone(), move |it| it.agent = Some(name.clone())));
    [choice("any agent", |it| it.agent = None)].into_iter().chain(each).collect()
}

fn projects(app: &App) -> Vec<Item> {
    let each = values(app, |it| it.reopens_in.as_ref().or(it.directory.as_ref())).into_iter();
    let each = each
        .map(|path| choice(home_as_tilde(app, &path), move |it| it.project = Some(path.clone())));
    [choice("any project", |it| it.project = None)].into_iter().chain(each).collect()
}

fn periods(_: &App) -> Vec<Item> {
    let each = PERIODS.map(|period| choice(period.0, move |it| it.period = Some(period)));
    [choice("any time", |it| it.period = None)].into_iter().chain(each).collect()
}
