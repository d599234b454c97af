//! The search for words in all conversations, which asks again as they are typed.

mod draw;
mod filters;

use std::time::Instant;

use rekindle_protocol::Error;
use rekindle_protocol::methods::{ConversationHits, Hit, ListConversations, Search, SearchResults};
use rekindle_terminal::input::Key;

use self::filters::{Filter, Filters};
use super::{Dialog, Field, Flow, conversation, is_cancel, step_of};
use crate::app::App;
use crate::view::Canvas;

const LIMIT: u16 = 50;
/// The most hits that are listed for a search of one conversation.
const LIMIT_OF_ONE: u16 = 500;
/// While an index is being built, its progress and its new hits are shown this often.
const PROGRESS_MS: u64 = 300;

/// It is the app's, so that it outlasts the list from which a filter is chosen.
#[derive(Default)]
pub(crate) struct Searching {
    words: Field,
    filters: Filters,
    reply: Option<Result<SearchResults, Error>>,
    /// The number of the chosen hit, counted through all conversations.
    selected: usize,
    /// The words or the filters have changed since the last request.
    has_changed: bool,
    /// One request is made at a time, so a fast typist does not pile them up.
    is_asking: bool,
    /// The reply is not for the present words, so Enter waits for the next.
    is_outdated: bool,
    is_enter_held: bool,
}

#[derive(Default)]
struct Panel {
    /// The first row of the list that is in view.
    top: usize,
}

pub(crate) fn open(app: &mut App) {
    app.search = Searching { is_asking: app.search.is_asking, ..Searching::default() };
    // The filters offer the agents and the directories of these.
    let env = Some(app.here.environment.clone());
    let all = ListConversations { env, hosts: true, ..ListConversations::default() };
    app.ask(all, |app, all| app.world.conversations = all);
    come_back(app);
}

fn come_back(app: &mut App) {
    app.open(Panel::default());
}

impl Searching {
    fn results(&self) -> Option<&SearchResults> {
        self.reply.as_ref()?.as_ref().ok()
    }

    fn hits(&self) -> impl Iterator<Item = (&ConversationHits, &Hit)> {
        let all = self.results().into_iter().flat_map(|it| &it.conversations);
        all.flat_map(|found| found.hits.iter().map(move |hit| (found, hit)))
    }

    fn chosen(&self) -> Option<(&ConversationHits, &Hit)> {
        self.hits().nth(self.selected)
    }

    fn change(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        (self.has_changed, self.is_outdated, self.is_enter_held) = (true, true, false);
    }

    fn select(&mut self, hit: usize) {
        self.selected = hit.min(self.hits().count().saturating_sub(1));
    }

    /// The chosen hit stays chosen as an index finds more.
    fn take(&mut self, reply: Option<Result<SearchResults, Error>>) {
        let name = |(found, hit): (&ConversationHits, &Hit)| {
            (found.conversation.id.clone(), hit.message.clone())
        };
        let chosen = self.chosen().filter(|_| !self.is_outdated && self.selected > 0).map(name);
        (self.reply, self.is_asking, self.is_outdated) = (reply, false, self.has_changed);
        let again = self.hits().position(|it| Some(name(it)) == chosen);
        self.selected = again.unwrap_or(0);
    }
}

fn ask(app: &mut App) {
    let search = &mut app.search;
    (search.has_changed, search.is_asking, app.is_dirty) = (false, true, true);
    if search.words.text().trim().is_empty() {
        return search.take(None);
    }
    let filtered = search.filters.apply();
    let params = Search {
        words: search.words.text().to_owned(),
        limit: Some(if filtered.conversation.is_some() { LIMIT_OF_ONE } else { LIMIT }),
        wait_ms: Some(PROGRESS_MS),
        env: Some(app.here.environment.clone()),
        hosts: true,
        ..filtered
    };
    app.attempt(params, |app, reply| {
        app.search.take(Some(reply));
        app.is_dirty = true;
    });
}

fn read_chosen(app: &mut App) {
    app.search.is_enter_held = app.search.is_outdated;
    if let Some((found, hit)) = app.search.chosen().filter(|_| !app.search.is_outdated) {
        conversation::open(app, found.conversation.clone(), Some(hit.clone()));
    }
}

impl Dialog for Panel {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        draw::panel(canvas, app, &mut self.top);
    }

    fn tend(&mut self, _: Instant, app: &mut App) {
        let is_indexing = app.search.results().is_some_and(|it| it.indexing.is_some());
        if app.search.is_enter_held {
            read_chosen(app);
        }
        if !app.search.is_asking && (app.search.has_changed || is_indexing) {
            ask(app);
        }
    }

    fn takes_text(&self) -> bool {
        true
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        match key.to_string().as_str() {
            name if is_cancel(name) => return Flow::Close,
            name if let Some(step) = step_of(name) => return self.wheel(step, app),
            name if let Some(filter) = Filter::with_key(name) => filter.choose(app),
            "Enter" => read_chosen(app),
            _ => {
                let before = app.search.words.text().to_owned();
                app.search.words.key(key);
                if app.search.words.text() != before {
                    app.search.change(|_| {});
                }
            }
        }
        Flow::Stay
    }

    /// The filters are the first items, and the hits follow.
    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        match Filter::ALL.get(item) {
            Some(filter) => filter.choose(app),
            None => {
                app.search.select(item - Filter::ALL.len());
                read_chosen(app);
            }
        }
        Flow::Stay
    }

    fn wheel(&mut self, rows: isize, app: &mut App) -> Flow {
        app.search.select(app.search.selected.saturating_add_signed(rows));
        Flow::Stay
    }

    fn paste(&mut self, text: &str, app: &mut App) -> Flow {
        app.search.change(|it| it.words.paste(text));
        Flow::Stay
    }
}
