//! `recordings/home` is a copy of the agent's home, and `chats.txt` is what is found and read there.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use rekindle_agents::{Adapter, Catalog};
use rekindle_archive::Archive;
use rekindle_archive::index::{Indexer, Query, Scope, Shelf, search};
use rekindle_chat::{Found, Listing, Transcript, Wanted, is_database};
use rekindle_model::text::word;
use rekindle_protocol::methods::{Edit, Message, MessageKind};
use rusqlite::Connection;
use serde_json::{Map, Value};

use crate::{files_below, recordings};

#[test]
fn each_conversation_is_listed_found_read_and_searched() {
    for agent in Catalog::default().all().iter().filter(|it| it.format().is_some()) {
        let recorded =
            Vec::from_iter(recordings(agent).into_iter().filter(|it| it.join("home").exists()));
        assert!(!recorded.is_empty(), "{} has a transcript format, but no recording", agent.id);
        for recordings in recorded {
            let home = tempfile::tempdir().unwrap();
            let _open_databases = copy_home(&recordings.join("home"), home.path());
            let mut all = Listing::default().scan(agent, home.path());
            all.sort_by(|a, b| a.view.id.cmp(&b.view.id));
            assert!(!all.is_empty(), "no conversation is found in {}", recordings.display());
            let chats = Vec::from_iter(all.iter().map(|found| chat(agent, home.path(), found)));
            expect_test::expect_file![recordings.join("chats.txt")].assert_eq(&chats.join("\n"));
            assert_eq!(Transcript::find(agent, home.path(), "no-such-conversation", None), None);
            assert_searchable(agent, home.path(), &all);
        }
    }
}

/// A search for the start of each thing that was said finds that message.
fn assert_searchable(agent: &Adapter, home: &Path, all: &[Found]) {
    let (state, (done, result)) = (tempfile::tempdir().unwrap(), std::sync::mpsc::channel());
    let indexer = Indexer::new(state.path().join("index.db"), Archive(state.path().join("copies")));
    let shelf =
        Shelf { agent: agent.clone(), home: home.into(), is_own: true, held: <_>::default() };
    indexer.update(vec![shelf], Box::new(move |it| done.send(it).unwrap()));
    result.recv().unwrap().unwrap();
    for Found { view, .. } in all {
        let admits = &|it: &rekindle_archive::index::Indexed| it.view.id == view.id;
        let scope =
            Scope { admits, times: i64::MIN..i64::MAX, most_conversations: 1, most_hits: 500 };
        let messages = read(&Transcript::find(agent, home, &view.id, None).unwrap(), 500);
        for Message { id, text, .. } in messages.iter().filter(|it| it.kind == MessageKind::Text) {
            let words = Vec::from_iter(text.split_whitespace().take(3)).join(" ");
            let found = indexer.read(|db| search(db, &Query::parse(&words).unwrap(), &scope));
            let mut hits = found.unwrap().unwrap().into_iter().flat_map(|it| it.hits);
            assert!(hits.any(|it| it.message == *id), "{}: {words} is not found", agent.id);
        }
    }
}

/// A database is recorded as `NAME.db.jsonl`. It stays open, as that of a running agent does.
pub(crate) fn copy_home(recorded: &Path, home: &Path) -> Vec<Connection> {
    let copy = |file: &Path| {
        let target = home.join(file.strip_prefix(recorded).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        if is_database(&target.with_extension("")) {
            return Some(database(&target.with_extension(""), &fs::read_to_string(file).unwrap()));
        }
        fs::copy(file, target).unwrap();
        None
    };
    files_below(recorded).filter_map(|file| copy(&file)).collect()
}

/// Each line is a row, whose field `table` names its table.
fn database(file: &Path, lines: &str) -> Connection {
    let rows: Vec<Map<String, Value>> =
        lines.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let mut tables = BTreeMap::<_, BTreeSet<_>>::new();
    for row in &rows {
        let columns = row.keys().map(|it| format!("value ->> '{it}' AS \"{it}\""));
        tables.entry(row["table"].as_str().unwrap()).or_default().extend(columns);
    }
    let db = Connection::open(file).unwrap();
    db.pragma_update(None, "journal_mode", "WAL").unwrap();
    for (table, columns) in tables {
        let columns = Vec::from_iter(columns).join(", ");
        let select =
            format!("SELECT {columns} FROM json_each(?) WHERE value ->> 'table' = '{table}'");
        db.execute(
            &format!("CREATE TABLE {table} AS {select}"),
            [serde_json::to_string(&rows).unwrap()],
        )
        .unwrap();
    }
    db
}

fn chat(agent: &Adapter, home: &Path, Found { view, file }: &Found) -> String {
    assert!(agent.is_conversation_id(&view.id), "{}", view.id);
    let transcript = Transcript::find(agent, home, &view.id, None).unwrap();
    assert_eq!(Transcript::find(agent, home, &view.id, Some(file)).as_ref(), Some(&transcript));

    let bytes = || Vec::from_iter(transcript.files().iter().map(|it| fs::read(it).unwrap()));
    let (before, messages) = (bytes(), read(&transcript, 500));
    assert!(bytes() == before, "reading changed {}", file.display());
    for count in [1, 2, 7] {
        assert_eq!(read(&transcript, count), messages, "in pages of {count}");
    }
    let ids = HashSet::<_>::from_iter(messages.iter().map(|it| &it.id));
    assert_eq!(ids.len(), messages.len(), "two messages have one id");

    let [title, prompt, directory] =
        [&view.title, &view.prompt, &view.directory].map(|it| it.as_deref().unwrap_or("-"));
    let lines: String = messages.iter().map(line).collect();
    let emptied = if transcript.is_emptied() { "# the agent has dropped every turn\n" } else { "" };
    format!(
        "# {}\n# title: {title}\n# first prompt: {prompt}\n# directory: {directory}\n{emptied}{lines}",
        view.id
    )
}

fn read(transcript: &Transcript, count: usize) -> Vec<Message> {
    let (mut all, mut wanted) = (Vec::new(), Wanted { count, ..Wanted::default() });
    loop {
        let page = transcript.page(&wanted).unwrap();
        all.splice(..0, page.messages);
        let Some(more) = page.more else { return all };
        wanted.before = Some(more);
    }
}

fn line(message: &Message) -> String {
    let mut line = format!("{} {}: {:?}", word(message.role), word(message.kind), message.text);
    if let Some(tool) = &message.tool {
        let output = tool.output.as_deref().unwrap_or("-");
        line += &format!(" [{} {}] {output:?}", tool.name, word(tool.status));
        line.extend(tool.edits.iter().map(edit));
    }
    line.extend(message.tokens.map(|it| format!(" ({}+{})", it.input, it.output)));
    line + if message.time.is_some() { "\n" } else { " (no time)\n" }
}

fn edit(Edit { diff, added, removed, note, .. }: &Edit) -> String {
    let count = added.zip(*removed).map(|(added, removed)| format!(" +{added} -{removed}"));
    let note = note.as_ref().map(|it| format!(" <{it}>"));
    format!(" {diff:?}{}{}", count.unwrap_or_default(), note.unwrap_or_default())
}
