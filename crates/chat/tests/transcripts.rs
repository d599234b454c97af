//! Recordings of the real agents, against `transcripts/NAME.txt`. `UPDATE_CHATS=1` writes those anew.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use rekindle_agents::Kind;
use rekindle_chat::{Index, Transcript, Wanted};
use rekindle_model::text::word;
use rekindle_protocol::methods::Message;
use serde_json::{Value, json};
use tempfile::TempDir;

const PARENT: &str = "01a2ab7f-a9db-7861-9622-c68e1c98bb77";
const CHILD: &str = "01a2ab7f-ffff-7861-9622-c68e1c98bb77";

fn recording(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/transcripts/{name}.jsonl"))
}

fn write(home: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let file = home.path().join(name);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// All of it, which must be the same whatever the size of its pages.
fn read(transcript: &Transcript) -> Vec<Message> {
    let by_pages = |count| {
        let (mut all, mut wanted) = (Vec::new(), Wanted { count, ..Wanted::default() });
        loop {
            let page = transcript.page(&wanted).unwrap();
            all.splice(..0, page.messages);
            let Some(more) = page.more else { return all };
            wanted.before = Some(more);
        }
    };
    let all = by_pages(500);
    [1, 2, 7].into_iter().for_each(|count| assert_eq!(by_pages(count), all, "in pages of {count}"));
    assert!(all.iter().all(|it| all.iter().filter(|other| other.id == it.id).count() == 1));
    all
}

fn told(message: &Message) -> String {
    let tool = message.tool.as_ref().map(|tool| {
        let edits: String = tool.edits.iter().map(|it| format!(" {:?}", it.diff)).collect();
        format!(
            " [{} {}] {:?}{edits}",
            tool.name,
            word(tool.status),
            tool.output.as_deref().unwrap_or("-")
        )
    });
    let tokens = message.tokens.map(|it| format!(" ({}+{})", it.input, it.output));
    let (role, kind) = (word(message.role), word(message.kind));
    format!(
        "{role} {kind}: {:?}{}{}",
        message.text,
        tool.unwrap_or_default(),
        tokens.unwrap_or_default()
    )
}

fn texts(kind: Kind, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let home = TempDir::new().unwrap();
    let transcript = Transcript { kind, id: String::new(), file: write(&home, "t.jsonl", bytes) };
    read(&transcript).into_iter().map(|message| message.text).collect()
}

#[track_caller]
fn assert_reads_as_recorded(name: &str, transcript: &Transcript) {
    let (file, all) = (recording(name).with_extension("txt"), read(transcript));
    let text: String = all.iter().map(|it| told(it) + "\n").collect();
    if std::env::var_os("UPDATE_CHATS").is_some() {
        fs::write(&file, &text).unwrap();
    }
    assert_eq!(text, fs::read_to_string(file).unwrap(), "{name}");
    assert!(all.iter().all(|it| it.time.is_some()));
}

#[test]
fn each_recording_reads_as_it_did_on_the_screen() {
    for (kind, names) in [
        (Kind::Claude, &["claude", "claude-branch"][..]),
        (Kind::Codex, &["codex", "codex-code-mode"]),
        (Kind::Gemini, &["gemini"]),
        (Kind::Pi, &["pi", "pi-branched"]),
    ] {
        for name in names {
            assert_reads_as_recorded(
                name,
                &Transcript { kind, id: String::new(), file: recording(name) },
            );
        }
    }
}

#[test]
fn opencodes_database_is_read_and_left_as_it_was() {
    let home = TempDir::new().unwrap();
    let db = rusqlite::Connection::open(home.path().join("opencode.db")).unwrap();
    db.pragma_update(None, "journal_mode", "WAL").unwrap();
    let tables = [
        ("session", "id, parent_id, directory, title, revert, time_updated"),
        ("message", "id, session_id, time_created, data"),
        ("part", "id, message_id, data"),
    ];
    let rows = format!(
        "[{}]",
        fs::read_to_string(recording("opencode")).unwrap().trim().replace('\n', ",")
    );
    for (table, columns) in tables {
        let values: Vec<_> =
            columns.split(", ").map(|it| format!("value ->> '{it}' AS {it}")).collect();
        let sql = format!(
            "CREATE TABLE {table} AS SELECT {} FROM json_each(?) WHERE value ->> 'table' = '{table}'",
            values.join(", ")
        );
        db.execute(&sql, [&rows]).unwrap();
    }
    let found = Index::default().scan(Kind::OpenCode, home.path()).remove(0).view;
    assert_eq!(
        (found.title.as_deref(), found.prompt.as_deref()),
        (Some("Mock title"), Some("hello"))
    );
    let transcript = Transcript::find(Kind::OpenCode, &found.id, home.path(), None).unwrap();
    let bytes = || Vec::from_iter(transcript.files().iter().map(|it| fs::read(it).unwrap()));
    let before = bytes();
    assert_reads_as_recorded("opencode", &transcript);
    assert!(bytes() == before);

    let third = "SELECT json_object('messageID', id) FROM message ORDER BY id LIMIT 1 OFFSET 2";
    db.execute(&format!("UPDATE session SET revert = ({third})"), []).unwrap();
    assert_eq!(read(&transcript).len(), 2, "what was undone is left out");
    assert_eq!(Transcript::find(Kind::OpenCode, "ses_other", home.path(), None), None);
}

fn claude_row(id: &str, parent: Option<&str>, kind: &str, content: Value) -> Value {
    json!({ "uuid": id, "parentUuid": parent, "type": kind, "message": { "id": id, "content": content } })
}

#[test]
fn a_rewind_in_claude_is_followed_but_tools_that_ran_side_by_side_all_stay() {
    let call = |id: &str| json!([{ "type": "tool_use", "id": id, "name": "Read", "input": { "file_path": id } }]);
    let result = |id: &str| json!([{ "type": "tool_result", "tool_use_id": id, "content": "ok" }]);
    let rows = [
        claude_row("u0", None, "user", json!("an abandoned start")),
        claude_row("u1", None, "user", json!("read both")),
        claude_row("c1", Some("u1"), "assistant", call("one")),
        claude_row("c2", Some("c1"), "assistant", call("two")),
        claude_row("r2", Some("c2"), "user", result("two")),
        claude_row("r1", Some("c1"), "user", result("one")),
        claude_row("a1", Some("r1"), "assistant", json!([{ "type": "text", "text": "read" }])),
        claude_row("u2", Some("a1"), "user", json!("taken back")),
        claude_row("u3", Some("a1"), "user", json!("instead")),
    ];
    assert_eq!(texts(Kind::Claude, lines(&rows)), ["read both", "one", "two", "read", "instead"]);
}

#[test]
fn damage_costs_only_its_own_record() {
    let row = |id: &str, parent| claude_row(id, parent, "user", json!(id)).to_string().into_bytes();
    let huge = claude_row("huge", Some("b"), "user", json!("x".repeat(20 << 20))).to_string();
    let file = [
        row("a", None),
        br#"{"uuid":"b","parentUuid":"a","type":"user","message":{"content":"caf?"}}"#.map(|it| if it == b'?' { 0xe9 } else { it }).into(),
        huge.into(),
        row("c", Some("huge")),
        br#"{"uuid":"new","parentUuid":"c","type":"from-the-future","message":7}"#.into(),
        br#"{"uuid":"torn","parentUu"#.into(),
        b"\r\n[1]".into(),
        row("d", Some("torn")),
        row("e", Some("nowhere")),
        br#"{"uuid":"f","parentUuid":"e","type":"user","message":{"content":"half"#.into(),
    ];
    let left_out = "A record of over 4 MiB is left out.";
    assert_eq!(
        texts(Kind::Claude, file.join(&b'\n')),
        ["a", "caf\u{fffd}", left_out, "c", "d", "e"]
    );
}

fn codex_said(text: &str) -> Value {
    let item = json!({ "type": "UserMessage", "content": [{ "text": text }] });
    json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } })
}

#[test]
fn a_codex_fork_goes_on_in_its_parents_file_and_a_rollback_drops_turns() {
    let home = TempDir::new().unwrap();
    let meta = |base: Value| json!({ "type": "session_meta", "payload": { "history_base": base } });
    let shared = lines(&[meta(Value::Null), codex_said("shared")]);
    let parent = write(
        &home,
        &format!("sessions/2026/01/01/rollout-{PARENT}.jsonl"),
        shared.clone() + &lines(&[codex_said("the parent's")]),
    );
    let rollback =
        json!({ "type": "event_msg", "payload": { "type": "thread_rolled_back", "num_turns": 1 } });
    let base = meta(json!({ "thread_id": PARENT, "end_byte_offset": shared.len() }));
    write(
        &home,
        &format!("sessions/2026/02/02/rollout-{CHILD}.jsonl"),
        lines(&[base, codex_said("undone"), rollback, codex_said("own")]),
    );

    let fork = Transcript::find(Kind::Codex, CHILD, home.path(), None).unwrap();
    let texts = || Vec::from_iter(read(&fork).into_iter().map(|it| it.text));
    assert_eq!(texts(), ["shared", "own"]);
    let rewind = meta(json!({ "thread_id": PARENT, "end_byte_offset": shared.len() }));
    write(&home, &format!("sessions/2026/03/03/rollout-{PARENT}_x.jsonl"), lines(&[rewind]));
    let rewound = Transcript::find(Kind::Codex, PARENT, home.path(), Some(&parent)).unwrap();
    assert_eq!(Vec::from_iter(read(&rewound).into_iter().map(|it| it.text)), ["shared"]);
    fs::remove_file(parent).unwrap();
    assert_eq!(texts(), ["What was said before the fork is missing.", "own"]);
}

#[test]
fn a_page_reaches_back_to_a_message_and_takes_no_others_cursor() {
    let transcript = Transcript { kind: Kind::Pi, id: "one".into(), file: recording("pi") };
    let (all, wanted) = (read(&transcript), Wanted { count: 1, ..Wanted::default() });
    let page =
        transcript.page(&Wanted { back_to: Some(all[3].id.clone()), ..wanted.clone() }).unwrap();
    assert!(page.messages.ends_with(&all[3..]) && page.more.is_some());
    let other = Transcript { file: recording("pi-branched"), ..transcript };
    assert!(other.page(&Wanted { before: page.more, ..wanted }).is_err());
}

#[test]
fn cursors_transcript_is_found_with_its_directory() {
    let (home, project) =
        (TempDir::new().unwrap(), tempfile::Builder::new().prefix("my.app-").tempdir().unwrap());
    let directory = project.path().to_str().unwrap();
    let slug = directory[1..].replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    let said =
        |role: &str, block: Value| json!({ "role": role, "message": { "content": [block] } });
    let rows = [
        said(
            "user",
            json!({ "type": "text", "text": "<timestamp>x</timestamp>\n<user_query>\nfix it\n</user_query>" }),
        ),
        said(
            "assistant",
            json!({ "type": "tool_use", "name": "Edit", "input": { "path": "a", "old_string": "1\n2", "new_string": "1\n3" } }),
        ),
        json!({ "type": "turn_ended", "status": "error" }),
    ];
    write(&home, &format!("projects/{slug}/agent-transcripts/{CHILD}/{CHILD}.jsonl"), lines(&rows));
    let found = Index::default().scan(Kind::Cursor, home.path()).remove(0).view;
    assert_eq!((&*found.id, found.directory.as_deref()), (CHILD, Some(directory)));
    let all = read(&Transcript::find(Kind::Cursor, CHILD, home.path(), None).unwrap());
    let edit = r#"tool tool: "a" [Edit done] "" "@@ -1,2 +1,2 @@\n 1\n-2\n+3\n""#;
    assert_eq!(
        Vec::from_iter(all.iter().map(told)),
        [r#"user text: "fix it""#, edit, r#"system error: "The turn failed.""#]
    );
}
