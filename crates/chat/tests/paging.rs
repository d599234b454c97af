//! What the pager does for any format. The formats themselves are in the agents' conformance suite.
#![allow(clippy::unwrap_used)]

use rekindle_chat::{Transcript, Wanted};
use rekindle_protocol::methods::Message;
use serde_json::json;
use tempfile::TempDir;

fn row(id: &str, parent: Option<&str>, text: &str) -> Vec<u8> {
    let row =
        json!({ "uuid": id, "parentUuid": parent, "type": "user", "message": { "content": text } });
    row.to_string().into_bytes()
}

fn transcript(home: &TempDir, id: &str, rows: &[Vec<u8>]) -> Transcript {
    let file = home.path().join(format!("{id}.jsonl"));
    std::fs::write(&file, rows.join(&b'\n')).unwrap();
    Transcript { format: Some("claude"), id: id.to_owned(), file }
}

fn texts(messages: &[Message]) -> Vec<&str> {
    messages.iter().map(|it| it.text.as_str()).collect()
}

#[test]
fn damage_costs_only_its_own_record() {
    let huge = row("huge", Some("b"), &"x".repeat(20 << 20));
    let row = |id: &str, parent| row(id, parent, id);
    let file = [
        row("a", None),
        br#"{"uuid":"b","parentUuid":"a","type":"user","message":{"content":"caf?"}}"#.map(|it| if it == b'?' { 0xe9 } else { it }).into(),
        huge,
        row("c", Some("huge")),
        br#"{"uuid":"new","parentUuid":"c","type":"from-the-future","message":7}"#.into(),
        br#"{"uuid":"torn","parentUu"#.into(),
        b"\r\n[1]".into(),
        row("d", Some("torn")),
        br#"{"uuid":"e","parentUuid":"nowhere","type":"user","message":{"content":"e\ud83d"}}"#.into(),
        br#"{"uuid":"f","parentUuid":"e","type":"user","message":{"content":"half"#.into(),
    ];
    let home = TempDir::new().unwrap();
    let transcript = transcript(&home, "damaged", &file);
    let left_out = "A record of over 4 MiB is left out.";
    for count in [1, 2, 500] {
        let page = |before| transcript.page(&Wanted { count, before, back_to: None }).unwrap();
        let pages =
            std::iter::successors(Some(page(None)), |it| Some(page(Some(it.more.clone()?))));
        let all = pages.fold(Vec::new(), |later, page| [page.messages, later].concat());
        assert_eq!(texts(&all), ["a", "caf\u{fffd}", left_out, "c", "d", "e\u{fffd}"]);
    }
}

#[test]
fn a_page_reaches_back_to_a_message_and_takes_no_others_cursor() {
    let home = TempDir::new().unwrap();
    let rows = [("a", None), ("b", Some("a")), ("c", Some("b")), ("d", Some("c"))];
    let rows = rows.map(|(id, parent)| row(id, parent, id));
    let [one, other] = ["one", "other"].map(|id| transcript(&home, id, &rows));
    let page = one.page(&Wanted { count: 1, before: None, back_to: Some("b".into()) }).unwrap();
    assert_eq!((texts(&page.messages), page.more.is_some()), (vec!["b", "c", "d"], true));
    assert!(other.page(&Wanted { count: 1, before: page.more, back_to: None }).is_err());
}
