//! What a query finds.

use serde_json::json;

use crate::{Library, id, prompt};

#[test]
fn a_word_is_found_where_a_word_or_a_part_of_one_begins() {
    let cases: &[(&str, &[&str], &[&str])] = &[
        (
            "the PELICAN flies",
            &["pelican", "Peli", "flies the", "\"the pelican\""],
            &["lican", "pe"],
        ),
        ("fn read_file_list()", &["read_file_list", "file_li", "list()", "file"], &["read_list"]),
        (
            "getUserIdList",
            &["getuseridlist", "UserId", "list", "id", "getUser"],
            &["ser", "getList"],
        ),
        ("HTTPServer on GitHub", &["server", "http", "github", "hub"], &["tpserver"]),
        ("see src/api/mod.rs:12", &["api/mod.rs", "mod.rs:12", ".rs", "/api/"], &["src/mod.rs"]),
        (
            "数据库迁移失败了",
            &["迁移", "库", "数据库迁移", "失败\u{3000}数据"],
            &["迁库", "迁移了"],
        ),
        ("これはSQLiteの設定です", &["sqlite", "SQLiteの設定", "です"], &["設です"]),
        ("데이터베이스를 고쳤다", &["베이스", "고쳤"], &["베스"]),
        ("ÜBER die Straße, ΟΔΟΣ", &["über", "straße", "οδος"], &["ber"]),
        ("in C++ a => b; x*", &["c++", "=>", "x*", "b;"], &["c#", "<=", "b*"]),
        (
            "NOT a:b (NEAR -v \"q",
            &["NOT", "a:b", "(near", "-v", "\"q", "\""],
            &["AND", "^a", "\"\""],
        ),
        ("commit 49f59a1c0de", &["49f59a1"], &["f59a1"]),
    ];
    let library = Library::of("claude");
    (0..).zip(cases).for_each(|(number, (text, ..))| library.say(number, &[text]));
    for (text, found, missed) in cases {
        let is_found = |words: &str| library.find(words).iter().any(|it| it == text);
        found.iter().for_each(|words| assert!(is_found(words), "{words} is in {text}"));
        missed.iter().for_each(|words| assert!(!is_found(words), "{words} is not in {text}"));
    }
}

#[test]
fn words_in_one_message_come_before_words_that_are_apart() {
    let library = Library::of("claude");
    library.say(1, &["a red fox", "nothing"]);
    library.say(2, &["a red hen", "a grey fox"]);
    library.say(3, &["only red"]);
    let found = library.search("fox red");
    let summary =
        found.iter().map(|it| (it.conversation.view.id.clone(), it.is_scattered, it.hits.len()));
    assert_eq!(Vec::from_iter(summary), [(id(1), false, 1), (id(2), true, 2)]);
    assert_eq!(library.find("\"red fox\""), ["a red fox"]);
}

#[test]
fn a_word_that_most_passages_have_is_still_the_start_of_longer_ones() {
    let library = Library::of("claude");
    (0..101).for_each(|number| library.say(number, &["the cat"]));
    library.say(101, &["their dog"]);
    library.say(102, &["one dog"]);
    assert_eq!(library.find("the dog"), ["their dog"]);
}

#[test]
fn a_hit_shows_where_the_words_are_together_and_no_secret() {
    let library = Library::of("claude");
    let (filler, key) = ("é ".repeat(300), "ghp_0123456789abcdefghij");
    let text = format!("{key} tan {filler}the\n\x1bTan fox has {key} {filler}");
    library.append(1, [prompt("m", &text)]);
    let found = library.search("tan fox").remove(0);
    let pieces = found.hits[0].pieces();
    let marked = Vec::from_iter(pieces.iter().filter(|it| it.1).map(|it| it.0.as_str()));
    assert_eq!(marked, ["Tan", "fox"]);
    assert!(pieces[0].0.starts_with("…é é") && pieces[4].0.starts_with(" has <redacted> é"));
    assert!(found.conversation.view.prompt.unwrap().starts_with("<redacted> tan"));
    assert!(library.find(key).is_empty() && !library.has_on_disk("0123456789abcdefghij"));
}

#[test]
fn a_tools_arguments_and_result_are_found_once_it_has_one() {
    let library = Library::of("claude");
    let input = json!({ "todo": ["first\nsecond"] });
    let call = json!({ "type": "tool_use", "id": "c", "name": "Plan", "input": input });
    let call = json!({ "uuid": "call", "type": "assistant", "message": { "content": [call] } });
    library.append(1, [prompt("p", "go"), call, prompt("q", "meanwhile")]);
    assert_eq!(library.find("second"), ["call.0"]);
    let result = json!({ "type": "tool_result", "tool_use_id": "c", "content": "outcome" });
    library.append(1, [json!({ "uuid": "r", "type": "user", "message": { "content": [result] } })]);
    assert_eq!(library.find("second outcome"), ["call.0"]);
    assert_eq!(library.find("meanwhile"), ["q"]);
}
