//! The searchable lists: commands, panes, past conversations, and places to move a pane to.

use rekindle_config::Action;
use rekindle_model::text::short_id;
use rekindle_protocol::methods::{ConversationView, ListConversations, TaskView};
use rekindle_protocol::view::PaneView;

use super::picker::{Item, Picker};
use super::{conversation, diff};
use crate::app::{App, callback, heading};
use crate::view::doing;

pub(crate) fn everything(app: &mut App) {
    fetch_conversations(app);
    app.refresh_tasks();
    app.open(Picker::new("Find", |app| {
        let commands =
            app.config.actions().filter(|it| !matches!(it.0, Action::Tab(_) | Action::Palette));
        let (commands, tasks) = (
            commands.map(|(action, label)| command(app, action, label, action.in_tmux())),
            app.world.tasks.iter().map(task),
        );
        other_panes(app).chain(commands).chain(tasks).chain(past(app)).collect()
    }));
}

pub(crate) fn keys(app: &mut App) {
    app.open(Picker::new("Keys, and their names in config.toml", |app| {
        app.config
            .actions()
            .map(|(action, label)| command(app, action, label, action.name()))
            .collect()
    }));
}

pub(crate) fn panes(app: &mut App) {
    app.preview = Default::default();
    app.open(Picker::new("Panes", |app| other_panes(app).collect()).with_preview());
}

pub(crate) fn conversations(app: &mut App) {
    fetch_conversations(app);
    app.open(Picker::new("Past conversations", |app| {
        let open = app.world.conversations.iter().filter(|it| it.pane.is_some());
        past(app).chain(open.map(|it| conversation_item(app, it))).collect()
    }));
}

pub(crate) fn destinations(app: &mut App) {
    app.open(Picker::new("Move the pane", |app| {
        let mut items = Vec::new();
        for workspace in &app.world.layout.workspaces {
            for (number, tab) in
                (1..).zip(&workspace.tabs).filter(|it| Some(it.1) != app.world.tab())
            {
                let (beside, name) = (app.world.pane_of(tab), app.world.tab_label(tab));
                let choose = callback(move |app| app.move_to(None, beside));
                items.push(Item::new(
                    format!("Into tab {number}, {name}"),
                    &workspace.name,
                    choose,
                ));
            }
            let id = workspace.id.to_string();
            let choose = callback(move |app| app.move_to(Some(id.clone()), None));
            items.push(Item::new("To a new tab", &workspace.name, choose));
        }
        items
    }));
}

fn fetch_conversations(app: &mut App) {
    let env = Some(app.here.environment.clone());
    let all = ListConversations { env, hosts: true, ..ListConversations::default() };
    app.ask_and_wait(all, |app, all| app.world.conversations = all);
}

fn command(app: &App, action: Action, label: String, detail: &str) -> Item {
    let keys = app.config.keys.spellings(action).join(", ");
    Item { keys, ..Item::new(label, detail, callback(move |app| app.act(action))) }
}

/// The one that was last in use comes first, and this one last.
fn other_panes(app: &App) -> impl Iterator<Item = Item> {
    let mut recent = app.world.layout.recent.clone();
    recent.rotate_left(usize::from(app.focus().is_some()));
    let item = |pane: &PaneView| {
        let (id, name) = (pane.id, heading(pane));
        let workspace = app.world.layout.workspace_of(id).map(|it| it.name.clone());
        let agent = pane.agent.as_ref().map(|it| it.name.clone());
        let branch = pane.git.as_ref().map(|git| git.branch.clone());
        let mut details: Vec<_> =
            [workspace, branch, agent, Some(doing(pane))].into_iter().flatten().collect();
        details.retain(|it| !it.is_empty() && it != name);
        let item = Item::new(name, details.join(" · "), callback(move |app| app.go_to(id)));
        let status = Some(app.world.status_of(pane));
        Item { status, pane: Some(id), keys: id.to_string(), id: id.to_string(), ..item }
    };
    app.world.views(recent).into_iter().map(item)
}

fn task(task: &TaskView) -> Item {
    let name = task.name.clone();
    Item::new(format!("Diff of {name}"), "task", callback(move |app| diff::open(app, name.clone())))
}

fn past(app: &App) -> impl Iterator<Item = Item> {
    let closed = app.world.conversations.iter().filter(|it| it.pane.is_none());
    closed.map(|it| conversation_item(app, it))
}

fn conversation_item(app: &App, it: &ConversationView) -> Item {
    let verb = if it.pane.is_some() { "Go to" } else { "Reopen" };
    let place = conversation::whereabouts(app, it);
    let prompt = it.title.as_ref().and(it.prompt.as_deref());
    let detail = Vec::from_iter([&it.agent, &place, short_id(&it.id)].into_iter().chain(prompt));
    let (chosen, read) = (it.clone(), it.clone());
    let choose = callback(move |app| conversation::go_on_with(app, &chosen));
    Item {
        time: Some(it.time),
        read: Some(callback(move |app| conversation::open(app, read.clone(), None))),
        ..Item::new(format!("{verb} {}", conversation::name(it)), detail.join(" · "), choose)
    }
}
