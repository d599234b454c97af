//! How the index follows its transcripts, and how it is built again.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};

use rekindle_archive::index::Held;
use rekindle_archive::{Archive, Source};
use rusqlite::Connection;
use serde_json::json;

use crate::{Library, id, prompt};

/// Each has about 4 KiB, so that a few fill a passage.
fn long_prompts(numbers: std::ops::Range<u32>) -> impl Iterator<Item = serde_json::Value> {
    numbers.map(|it| prompt(&format!("m{it}"), &format!("word{it}x {}", "filler ".repeat(600))))
}

#[test]
fn only_what_was_added_is_read_also_by_a_new_server() {
    let mut library = Library::of("claude");
    library.append(1, long_prompts(0..40));
    assert_eq!(library.find("word20x"), ["m20"]);
    // A change in the middle would be found if that part were read again.
    let at = fs::read_to_string(library.transcript(1)).unwrap().find("word20x").unwrap();
    let file = File::options().write(true).open(library.transcript(1)).unwrap();
    file.write_all_at(b"changed", at as u64).unwrap();
    for added in [40..41, 41..70] {
        library.append(1, long_prompts(added.clone()));
        let newest_first = Vec::from_iter((0..added.end).rev().map(|it| format!("m{it}")));
        assert_eq!(library.find("filler"), newest_first);
        assert!(library.find("changed").is_empty());
        library.restart();
    }
    let written = || library.index_file().metadata().unwrap().modified().unwrap();
    library.settle();
    let before = written();
    library.settle();
    assert_eq!(written(), before);
}

#[test]
fn a_transcript_that_only_grows_is_followed_without_a_listing() {
    let library = Library::of("claude");
    library.say(1, &["first"]);
    // No watch sees a write through another name, so only a listing would find this one's.
    library.say(2, &["other"]);
    let link = library.root.path().join("link");
    fs::hard_link(library.transcript(2), &link).unwrap();
    library.update();
    fs::write(link, format!("{}\n", prompt("unseen", "unseen"))).unwrap();
    library.say(1, &["second"]);
    assert_eq!((library.find("second").len(), library.find("unseen").len()), (1, 0));
    library.say(3, &["a new file"]);
    assert_eq!((library.find("new").len(), library.find("unseen").len()), (1, 1));
}

#[test]
fn a_transcript_that_was_rewound_cut_or_edited_loses_what_it_no_longer_has() {
    let library = Library::of("claude");
    library.append(1, long_prompts(0..30));
    library.update();
    let mut rewind = prompt("new", "another way");
    rewind["parentUuid"] = "m12".into();
    library.append(1, [rewind]);
    assert_eq!((library.find("filler").len(), library.find("another").len()), (13, 1));

    let text = fs::read_to_string(library.transcript(1)).unwrap();
    let cut = String::from_iter(text.split_inclusive('\n').take(20));
    fs::write(library.transcript(1), &cut).unwrap();
    assert_eq!((library.find("filler").len(), library.find("another").len()), (20, 0));

    fs::write(library.transcript(1), cut.replace("word9x", "a longer text")).unwrap();
    assert_eq!((library.find("word9x").len(), library.find("longer").len()), (0, 1));
}

#[test]
fn what_was_deleted_leaves_no_trace_whether_it_was_little_or_much() {
    for conversations in [1, 70] {
        let library = Library::of("claude");
        library.say(0, &["this stays"]);
        (1..=conversations).for_each(|it| library.say(it, &["hello", "this is zzconfidential"]));
        library.settle();
        assert!(!library.find("zzconfidential").is_empty() && library.has_on_disk("confidential"));
        // An open reader keeps the log from being removed.
        let reader = Connection::open(library.index_file()).unwrap();
        reader.execute_batch("SELECT * FROM dropped").unwrap();
        (1..=conversations).for_each(|it| fs::remove_file(library.transcript(it)).unwrap());
        assert_eq!(library.find("this"), ["this stays"]);
        reader.execute_batch("INSERT INTO words (words) VALUES ('integrity-check')").unwrap();
        assert!(!library.has_on_disk("confidential"));
    }
}

#[test]
fn an_index_that_is_missing_damaged_or_of_another_version_is_built_again() {
    let library = Library::of("claude");
    library.say(1, &["pelican"]);
    let file = library.index_file();
    let faults: [&dyn Fn(); 4] = [
        &|| fs::remove_dir_all(file.parent().unwrap()).unwrap(),
        &|| fs::write(&file, "no database".repeat(999)).unwrap(),
        &|| fs::write(&file, "").unwrap(),
        &|| Connection::open(&file).unwrap().pragma_update(None, "user_version", 7).unwrap(),
    ];
    assert_eq!(library.find("pelican"), ["pelican"]);
    for fault in faults {
        library.settle();
        fault();
        assert_eq!(library.find("pelican"), ["pelican"]);
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_panes_conversation_is_read_from_our_copy_and_its_neighbours_are_not_read() {
    let mut library = Library::of("claude");
    library.say(1, &["ours"]);
    library.say(2, &["ours too, but of no pane"]);
    let (named, home) = (Some(library.transcript(1)), library.shelf.home.clone());
    library.shelf.is_own = false;
    library.shelf.held.insert(id(1), Held { named: named.clone(), directory: "/work".into() });
    assert_eq!(library.find("ours"), ["ours"]);
    assert!(!library.has_on_disk("of no pane"));

    let (adapter, store) = (library.shelf.agent.clone(), named.clone());
    let copies = Archive(library.root.path().join("archive")).of("claude", &id(1));
    copies.keep(&Source { adapter, id: id(1), home, store, named }).unwrap();
    fs::remove_file(library.transcript(1)).unwrap();
    assert_eq!(library.search("ours")[0].conversation.view.directory.as_deref(), Some("/work"));
    copies.delete().unwrap();
    assert!(library.find("ours").is_empty());
}

#[test]
fn a_transcript_is_still_found_once_it_is_compressed() {
    let library = Library::of("codex");
    let meta = json!({ "type": "session_meta", "payload": { "id": id(1), "cwd": "/work" } });
    let said =
        json!({ "type": "event_msg", "payload": { "type": "user_message", "message": "pelican" } });
    let file = library.shelf.home.join(format!("sessions/2027/01/01/rollout-{}.jsonl", id(1)));
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, format!("{meta}\n{said}\n")).unwrap();
    let before = library.find("pelican");
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    let packed = ruzstd::encoding::compress_to_vec(File::open(&file).unwrap(), level);
    fs::write(rekindle_chat::compressed(&file), packed).unwrap();
    fs::remove_file(file).unwrap();
    assert_eq!((before.len(), library.find("pelican")), (1, before));
}

#[test]
fn a_row_of_a_database_is_followed_though_its_conversations_time_stays() {
    let library = Library::of("opencode");
    fs::create_dir_all(&library.shelf.home).unwrap();
    let db = Connection::open(library.shelf.home.join("opencode.db")).unwrap();
    db.execute_batch(
        r#"PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, title, directory, time_updated, parent_id, revert);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, data);
        INSERT INTO session VALUES ('ses_1', 'title', '/work', unixepoch() * 1000, NULL, NULL);
        INSERT INTO message VALUES ('m', 'ses_1', 1000, '{"role":"user"}');
        INSERT INTO part VALUES ('p', 'm', '{"type":"text","text":"half"}')"#,
    )
    .unwrap();
    assert_eq!(library.find("half"), ["p"]);
    db.execute_batch("UPDATE part SET data = json_set(data, '$.text', 'half and whole')").unwrap();
    assert_eq!([library.find("half"), library.find("whole")], [["p"], ["p"]]);
    db.execute_batch("DELETE FROM session").unwrap();
    assert!(library.find("half").is_empty());
}

#[test]
fn a_subagent_is_counted_while_its_parent_writes_nothing() {
    let library = Library::of("claude");
    let subagent = library.transcript(1).with_extension("").join("subagents/agent-a.jsonl");
    fs::create_dir_all(subagent.parent().unwrap()).unwrap();
    let reply = |id: &str| {
        let message =
            json!({ "id": id, "model": "m", "content": [], "usage": { "output_tokens": 7 } });
        format!("{}\n", json!({ "uuid": id, "type": "assistant", "message": message }))
    };
    let spent = || {
        library.update();
        let sum = |db: &rusqlite::Connection| {
            Ok(db.query_row("SELECT sum(output) FROM expenses", [], |row| row.get::<_, i64>(0))?)
        };
        library.indexer.read(sum).unwrap().unwrap()
    };
    library.say(1, &["go"]);
    fs::write(&subagent, reply("one")).unwrap();
    assert_eq!(spent(), 7);
    fs::write(&subagent, reply("one") + &reply("two")).unwrap();
    assert_eq!(spent(), 14);
}

#[test]
fn a_credential_that_only_its_key_gives_away_is_not_stored() {
    let library = Library::of("claude");
    let input = json!({ "user": "pelican", "password": "hunter2222" });
    let call = json!({ "type": "tool_use", "id": "c", "name": "mcp__db__login", "input": input });
    library.say(1, &["go"]);
    library
        .append(1, [json!({ "uuid": "a", "type": "assistant", "message": { "content": [call] } })]);
    assert_eq!((library.find("pelican").len(), library.find("hunter2222").len()), (1, 0));
}
