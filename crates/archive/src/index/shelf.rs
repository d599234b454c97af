//! The conversations of one agent's home, and which of them differ from what the index has.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rekindle_agents::Adapter;
use rekindle_chat::{Found, Index, Stamp, Transcript};
use rekindle_model::text::one_line;
use rekindle_os::{Trigger, Watcher, clock};
use rekindle_protocol::methods::ConversationView;
use rusqlite::Connection;
use walkdir::WalkDir;

use super::reading::Due;
use super::{Indexed, MOST_WATCHES, Result};
use crate::Archive;

/// A watch misses what another machine writes to a shared disk, so it is trusted only this long.
const LONGEST_TRUST: Duration = Duration::from_secs(10 * 60);
/// In seconds. A database gives a conversation's time too roughly to show each change, so one that
/// was in use this lately is looked at whenever the database has changed.
const RECENT: i64 = 24 * 60 * 60;

/// An agent's home, as one caller sees it.
#[derive(Clone)]
pub struct Shelf {
    pub agent: Adapter,
    pub home: PathBuf,
    /// The caller's environment leads the agent there, so all of it is wanted, and not only `held`.
    pub is_own: bool,
    /// The conversations that panes have had there, by their ids.
    pub held: HashMap<String, Held>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    /// Where a hook said that its transcript is.
    pub named: Option<PathBuf>,
    pub directory: String,
}

impl Shelf {
    /// Whether the caller may see that conversation of the index.
    pub fn shows(&self, Indexed { home, view, .. }: &Indexed) -> bool {
        view.agent == self.agent.id
            && *home == self.home
            && (self.is_own || self.held.contains_key(&view.id))
    }

    /// For a conversation of a pane that the agent does not list: its own file, or else our copy.
    fn unlisted(&self, id: &str, held: &Held, archive: &Archive) -> Option<Found> {
        let named = held.named.clone().filter(|_| self.agent.database().is_none());
        let own = named.map(|file| Transcript::at(&self.agent, id, file));
        let transcript = archive.of(&self.agent.id, id).stand_in(&self.agent, id, own)?;
        let view = ConversationView {
            id: id.to_owned(),
            time: Stamp::of(&transcript.file)?.seconds(),
            prompt: transcript.first_prompt().as_deref().map(one_line),
            ..ConversationView::default()
        };
        Some(Found { view, file: transcript.file })
    }
}

/// How a shelf differs from the index.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) due: Vec<Due>,
    /// The keys of the conversations that it no longer has.
    pub(super) gone: Vec<i64>,
}

/// What the thread remembers of a shelf between two updates.
#[derive(Default)]
pub(super) struct Followed {
    listing: Option<Index>,
    last: Option<Look>,
    /// How many conversations it has for its caller.
    pub(super) count: usize,
}

/// Nothing waits on its watches. They are asked at the next update, which they spare a listing.
struct Look {
    shelf: Shelf,
    time: Instant,
    watcher: Watcher,
}

impl Followed {
    pub(super) fn changes(
        &mut self,
        db: &Connection,
        shelf: Shelf,
        archive: &Archive,
    ) -> Result<Changes> {
        let watcher = match self.last.take() {
            Some(look) if look.holds_for(&shelf) => {
                self.last = Some(look);
                return Ok(Changes::default());
            }
            look => look.map(|it| it.watcher),
        };
        // The watches come first, so that no change can fall between them and the listing.
        let (time, watcher) = (Instant::now(), watch(&shelf, archive, watcher));
        let stored = Indexed::all_in(db, &shelf.agent.id, &shelf.home)?;
        let listing = self.listing.get_or_insert_with(|| listing_of(&stored));
        let found = list(&shelf, listing, archive);
        let mut stored: HashMap<_, _> =
            stored.iter().map(|it| (it.1.view.id.as_str(), it)).collect();
        let (mut due, is_in_database) = (Vec::new(), shelf.agent.database().is_some());
        self.count = 0;
        for Found { mut view, file } in found {
            let then = stored.remove(view.id.as_str()).map(|it| &it.1);
            let stamp = match is_in_database {
                true => stamp_in_database(&file, view.time),
                false => listing.stamp_of(&file).or_else(|| Stamp::of(&file)).unwrap_or_default(),
            };
            view.agent.clone_from(&shelf.agent.id);
            view.directory =
                view.directory.or_else(|| Some(shelf.held.get(&view.id)?.directory.clone()));
            let conversation = Indexed { home: shelf.home.clone(), view, file, stamp };
            let is_shown = shelf.shows(&conversation);
            self.count += usize::from(is_shown);
            if is_shown && then.is_none_or(|then| !is_same(then, &conversation)) {
                due.push(Due { conversation, format: shelf.agent.format(), is_in_database });
            }
        }
        self.last = watcher.map(|watcher| Look { shelf, time, watcher });
        Ok(Changes { due, gone: stored.into_values().map(|it| it.0).collect() })
    }

    /// The next update lists the shelf, whatever its watches say.
    pub(super) fn doubt(&mut self) {
        self.last = None;
    }
}

impl Look {
    fn holds_for(&self, shelf: &Shelf) -> bool {
        let mut has_changed = false;
        self.watcher.drain(|_| has_changed = true);
        !has_changed
            && self.time.elapsed() < LONGEST_TRUST
            && (self.shelf.is_own, &self.shelf.held) == (shelf.is_own, &shelf.held)
    }
}

/// An agent may keep a title or a directory apart from the transcript. A stored title is redacted.
fn is_same(then: &Indexed, now: &Indexed) -> bool {
    let (old, new) = (&then.view, &now.view);
    let redacted = || new.title.as_deref().map(rekindle_agents::secret::redact_prose);
    (&then.file, then.stamp, old.time, &old.directory)
        == (&now.file, now.stamp, new.time, &new.directory)
        && (old.title == new.title || old.title == redacted())
}

/// A listing that knows what the index does, so that a new server reads no file that is unchanged.
fn listing_of(stored: &[(i64, Indexed)]) -> Index {
    let mut listing = Index::default();
    for (_, Indexed { view, file, stamp, .. }) in
        stored.iter().filter(|it| it.1.view.prompt.is_some())
    {
        listing.remember(Found { view: view.clone(), file: file.clone() }, *stamp);
    }
    listing
}

/// Each conversation once, with the file that its chat is read from.
fn list(shelf: &Shelf, listing: &mut Index, archive: &Archive) -> Vec<Found> {
    let Shelf { agent, home, held, .. } = shelf;
    let mut all = listing.scan(agent, home);
    all.retain(|it| agent.is_conversation_id(&it.view.id));
    all.sort_unstable_by(|a, b| a.view.id.cmp(&b.view.id));
    all.dedup_by(|other, kept| {
        let is_twice = other.view.id == kept.view.id;
        let chosen = || Transcript::find(agent, home, &kept.view.id, None);
        if is_twice && chosen().is_some_and(|it| it.file == other.file) {
            std::mem::swap(other, kept);
        }
        is_twice
    });
    let unlisted =
        held.iter().filter(|(id, _)| all.binary_search_by(|it| it.view.id.cmp(id)).is_err());
    let unlisted =
        Vec::from_iter(unlisted.filter_map(|(id, held)| shelf.unlisted(id, held, archive)));
    all.extend(unlisted);
    all
}

fn stamp_in_database(file: &Path, last_used: i64) -> Stamp {
    if clock::now() - last_used > RECENT {
        return Stamp::default();
    }
    let files = [file, &rekindle_chat::write_ahead_log(file)].map(Stamp::of);
    // A reader may make an empty log, which is no change.
    let written = files.into_iter().flatten().filter(|it| it.length > 0);
    written.max_by_key(|it| it.modified).unwrap_or_default()
}

/// `None` if a change to the shelf might go unseen. Reading a database changes the files beside it,
/// so one of those is never watched.
fn watch(shelf: &Shelf, archive: &Archive, earlier: Option<Watcher>) -> Option<Watcher> {
    let store = shelf.agent.transcripts().filter(|_| shelf.agent.database().is_none())?;
    let top = Some(shelf.home.join(&store.directory)).filter(|it| it.is_dir())?;
    let watcher = earlier.or_else(|| Watcher::new().ok())?;
    let tree = WalkDir::new(top).max_depth(store.depth.saturating_sub(1)).follow_links(true);
    let tree = tree.into_iter().flatten().filter(|it| it.file_type().is_dir());
    let of_panes = shelf.held.iter().flat_map(|(id, held)| {
        let beside = held.named.as_deref().and_then(Path::parent).map(Path::to_owned);
        beside.into_iter().chain([archive.of(&shelf.agent.id, id).directory])
    });
    let mut all = tree.map(walkdir::DirEntry::into_path).chain(of_panes.filter(|it| it.is_dir()));
    let watches = |directory: PathBuf| watcher.add(&directory, Trigger::Anything).is_ok();
    (all.by_ref().take(MOST_WATCHES).all(watches) && all.next().is_none()).then_some(watcher)
}
