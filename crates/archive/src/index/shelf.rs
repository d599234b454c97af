//! The conversations of one agent's home, and which of them differ from what the index has.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rekindle_agents::Adapter;
use rekindle_chat::{Found, Listing, Stamp, Transcript};
use rekindle_model::text::one_line;
use rekindle_os::clock;
use rekindle_protocol::methods::ConversationView;
use rusqlite::Connection;

use super::look::Look;
use super::reading::Due;
use super::{Indexed, Result, usage};
use crate::Archive;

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

impl PartialEq for Shelf {
    fn eq(&self, other: &Self) -> bool {
        (&self.agent.id, &self.home, self.is_own, &self.held)
            == (&other.agent.id, &other.home, other.is_own, &other.held)
    }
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
    listing: Option<Listing>,
    last: Option<Look>,
    /// How many conversations it has for its caller.
    pub(super) count: usize,
}

impl Followed {
    pub(super) fn changes(
        &mut self,
        db: &Connection,
        shelf: Shelf,
        archive: &Archive,
    ) -> Result<Changes> {
        usage::follow_subagents(db, &shelf, clock::now() - RECENT)?;
        if let Some(touched) = self.last.as_ref().and_then(|it| it.touched(&shelf))
            && let Some(due) = grown(db, &shelf, &touched)?
        {
            return Ok(Changes { due, gone: Vec::new() });
        }
        // The watches come first, so that no change can fall between them and the listing.
        self.last = Look::begin(&shelf, archive, self.last.take());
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
        Ok(Changes { due, gone: stored.into_values().map(|it| it.0).collect() })
    }

    /// The next update lists the shelf, whatever its watches say.
    pub(super) fn doubt(&mut self) {
        self.last = None;
    }
}

/// `None` unless each of these is a transcript that the index knows, and has only become longer. A new
/// title then waits for the next listing.
fn grown(db: &Connection, shelf: &Shelf, files: &BTreeSet<PathBuf>) -> Result<Option<Vec<Due>>> {
    let mut due = Vec::new();
    for file in files {
        let known = Indexed::read_from(db, &shelf.agent.id, &shelf.home, file)?;
        let both =
            known.zip(Stamp::of(file)).filter(|(known, now)| now.length > known.stamp.length);
        let Some((mut conversation, stamp)) = both else { return Ok(None) };
        (conversation.stamp, conversation.view.time) = (stamp, stamp.seconds());
        due.push(Due { conversation, format: shelf.agent.format(), is_in_database: false });
    }
    Ok(Some(due))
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
fn listing_of(stored: &[(i64, Indexed)]) -> Listing {
    let mut listing = Listing::default();
    for (_, Indexed { view, file, stamp, .. }) in
        stored.iter().filter(|it| it.1.view.prompt.is_some())
    {
        listing.remember(Found { view: view.clone(), file: file.clone() }, *stamp);
    }
    listing
}

/// Each conversation once, with the file that its chat is read from.
fn list(shelf: &Shelf, listing: &mut Listing, archive: &Archive) -> Vec<Found> {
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
