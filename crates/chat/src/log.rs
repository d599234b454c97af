//! The reader for formats that have a file of JSON lines for each conversation.

use std::io::{self, BufRead, BufReader, Read};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use rekindle_agents::Adapter;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ConversationView, Role};
use serde_json::Value;

use crate::format::{Format, Record};
use crate::reader::Reader;
use crate::{Found, Listing, Page, Transcript, Wanted, compression, files, pager};

/// A summary reads this much at each end of a file.
const HEAD: u64 = 2 << 20;
const TAIL: u64 = 256 << 10;

pub(crate) struct Log<F>(PhantomData<F>);

impl<F> Log<F> {
    pub(crate) const NEW: Self = Self(PhantomData);
}

impl<F: Format> Reader for Log<F> {
    fn find(
        &self,
        agent: &Adapter,
        home: &Path,
        id: &str,
        named: Option<&Path>,
    ) -> Option<PathBuf> {
        let store = agent.transcripts();
        let later = store.and_then(|store| F::continuation(store, home, id));
        later.or_else(|| files::find_file(store, home, id, named))
    }

    fn list(&self, agent: &Adapter, home: &Path, listing: &mut Listing) -> Vec<Found> {
        let Some(store) = agent.transcripts() else { return Vec::new() };
        let look_at = |file: PathBuf| {
            let plain = compression::uncompressed(&file);
            let name = store.name_in(plain.to_str()?)?;
            listing.look_at(&file, || summary::<F>(&file, name))
        };
        let mut found = Vec::from_iter(files::in_store(store, home).filter_map(look_at));
        F::complete(home, &mut found);
        found
    }

    fn page(&self, transcript: &Transcript, wanted: &Wanted) -> io::Result<Page> {
        pager::page::<F>(transcript, wanted)
    }

    fn first_prompt(&self, transcript: &Transcript) -> Option<String> {
        summary::<F>(&transcript.file, &transcript.id)?.prompt
    }

    fn parent_of(&self, file: &Path) -> Option<PathBuf> {
        F::parent_of(file)
    }
}

pub fn first_row(file: &Path) -> Option<Value> {
    rows(file, 1 << 20).next()
}

/// The rows in the first `limit` bytes.
pub(crate) fn rows(file: &Path, limit: u64) -> impl Iterator<Item = Value> + use<> {
    let lines = compression::stream(file)
        .into_iter()
        .flat_map(move |file| BufReader::new(file.take(limit)).split(b'\n'));
    lines.map_while(Result::ok).filter_map(|line| rekindle_agents::parse_object(&line))
}

/// The file's `name` is taken for the conversation's id, unless a row gives that.
pub(crate) fn summary<F: Format>(file: &Path, name: &str) -> Option<ConversationView> {
    let mut view = ConversationView { id: name.to_owned(), ..ConversationView::default() };
    for json in rows(file, HEAD) {
        let header = F::header(&json);
        if header.is_subagent {
            return None;
        }
        view.id = header.id.map_or(view.id, str::to_owned);
        view.directory = view.directory.or(header.directory.map(str::to_owned));
        let mut messages = Vec::new();
        F::default().take(&Record { json, name: String::new() }, &mut messages);
        if let Some(prompt) = messages.iter().find(|it| it.role == Role::User) {
            let prompt = Some(one_line(&prompt.text));
            return Some(ConversationView { prompt, title: title::<F>(file), ..view });
        }
    }
    None
}

fn title<F: Format>(file: &Path) -> Option<String> {
    let title = F::TITLE?;
    let rows: Vec<_> = crate::rows_from_end(file, title.mark, TAIL).collect();
    let last_at = |field| rows.iter().find_map(|row| row.pointer(field)?.as_str());
    title.fields.iter().copied().find_map(last_at).map(one_line)
}
