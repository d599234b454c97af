//! A hook's payload, read as a whole request.
#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};

use rekindle_agents::request::{Account, Answer, Disk, OnDisk, QuestionAnswer, Request, Subject};
use rekindle_agents::{Adapter, Catalog, Meaning, Source};
use serde_json::{Value, json};

struct Sample;

impl Disk for Sample {
    fn read(&self, path: &Path) -> OnDisk {
        match path.to_str().unwrap() {
            "/work/a" | "/work/link" => OnDisk::Text("one\ntwo\none\n".into()),
            "/work/windows" => OnDisk::Text("one\r\ntwo\r\n".into()),
            "/work/picture" => OnDisk::Other("a binary file".into()),
            _ => OnDisk::Nothing,
        }
    }

    fn target(&self, path: &Path) -> Option<PathBuf> {
        path.ends_with("link").then(|| "/etc/passwd".into())
    }
}

fn agent(name: &str) -> Adapter {
    Catalog::default().of_binary(name).unwrap()
}

fn account(agent: &Adapter, payload: &Value) -> Account {
    agent.account(Meaning::AsksPermission, payload, Path::new("/work"), &Sample)
}

fn request(tool: &str, input: Value) -> Request {
    account(&agent("claude"), &json!({ "tool_name": tool, "tool_input": input })).request.unwrap()
}

fn detail(tool: &str, input: Value) -> String {
    request(tool, input).spelled_out().to_string()
}

fn patch(body: &str) -> Value {
    json!({ "command": format!("*** Begin Patch\n{body}*** End Patch\n") })
}

#[test]
fn a_command_is_whole_and_has_its_directory_and_all_else_that_was_given() {
    let command = format!("x --password s3cret {}", "a".repeat(900));
    let input = json!({ "command": command, "workdir": "src", "dangerouslyDisableSandbox": true });
    let (directory, notes) =
        (Some("/work/src".into()), vec!["dangerouslyDisableSandbox: true".into()]);
    assert_eq!(request("Bash", input), Request::Command { command, directory, notes });
}

#[test]
fn what_would_not_show_is_spelled_out() {
    let command = "rm a\r# \x1b[2K\u{202e}é\n\tls";
    assert_eq!(
        detail("Bash", json!({ "command": command })),
        "rm a\\r# \\u{1b}[2K\\u{202e}é\n\tls"
    );
}

#[test]
fn a_write_shows_what_it_replaces() {
    let write = |path: &str| detail("Write", json!({ "file_path": path, "content": "two\n" }));
    assert_eq!(write("/work/a"), "--- a\n+++ a\n@@ -1,3 +1 @@\n-one\n two\n-one\n");
    assert_eq!(write("/else/b"), "/else/b: new\n--- /else/b\n+++ /else/b\n@@ -0,0 +1 @@\n+two\n");
    assert!(write("picture").starts_with("picture: it is a binary file now"));
    assert!(write("link").starts_with("link: a link to /etc/passwd\n"));
    assert!(write("link/b").contains("a link to /etc/passwd/b\n"));
    assert!(detail("Write", json!({ "file_path": "a", "content": "" })).ends_with("-two\n-one\n"));
}

#[test]
fn a_replacement_is_shown_in_its_place() {
    let edit = |path: &str, old: &str, everywhere: bool| {
        let input = json!({ "file_path": path, "old_string": old, "new_string": "1", "replace_all": everywhere });
        detail("Edit", input)
    };
    assert!(edit("a", "one", false).ends_with("\n-one\n+1\n two\n one\n"));
    assert!(edit("a", "one", true).ends_with("\n-one\n+1\n two\n-one\n+1\n"));
    assert!(edit("windows", "one\ntwo", false).ends_with("@@\n-one\n-two\n+1\n"));
    let lost = edit("a", "three", false);
    assert!(lost.contains("does not hold the text") && lost.ends_with("-three\n+1\n"), "{lost}");
}

#[test]
fn a_patch_shows_each_file_and_its_message_starts_with_a_deletion() {
    let body = "*** Add File: b\n+new\n*** Update File: a\n*** Move to: windows\n@@ two\n-one \n+1\n*** Delete File: link\n";
    assert_eq!(
        detail("apply_patch", patch(body)),
        "b: new\n--- b\n+++ b\n@@ -0,0 +1 @@\n+new\n\
         windows: moved here, in place of another file\n--- a\n+++ windows\n@@ -1,3 +1,3 @@\n one\n two\n-one\n+1\n\
         link: deleted\n--- link\n+++ link\n@@ -1,3 +0,0 @@\n-one\n-two\n-one\n"
    );
    let trimmed =
        agent("codex").trim(&json!({ "tool_name": "apply_patch", "tool_input": patch(body) }));
    assert_eq!(trimmed.text.unwrap(), "delete link, write b, move a to windows");
}

#[test]
fn what_is_not_understood_is_shown_as_it_was_given() {
    let odd = detail("apply_patch", patch("*** Add File: b\n+new\n*** Run: reboot\n"));
    assert!(odd.starts_with("apply_patch\ncommand: *** Begin") && odd.contains("Run: reboot"));
    let lookalike = json!({ "content": "a\nurl: b", "file_path": "a", "then": ["push"] });
    assert_eq!(
        detail("mcp__x__save", lookalike),
        "mcp__x__save\ncontent: a\n  url: b\nfile_path: a\nthen: [\n    \"push\"\n  ]"
    );
}

#[test]
fn always_makes_only_the_changes_that_it_has_named() {
    let rule = json!({
        "type": "addRules", "behavior": "allow", "destination": "localSettings",
        "rules": [{ "toolName": "Bash", "ruleContent": "npm publish *" }],
    });
    let bypass =
        json!({ "type": "setMode", "mode": "bypassPermissions", "destination": "session" });
    let (claude, payload) = (agent("claude"), json!({ "permission_suggestions": [rule, bypass] }));
    let cover = account(&claude, &payload).means.always.unwrap();
    assert_eq!(cover, "Bash(npm publish *) in this project from now on");
    let reply = claude.reply(&payload, &Answer::Always(cover));
    assert_eq!(reply["hookSpecificOutput"]["decision"]["updatedPermissions"], json!([rule]));
    assert_eq!(account(&claude, &json!({ "permission_suggestions": [bypass] })).means.always, None);
}

#[test]
fn a_script_is_offered_more_than_one_word_only_if_it_says_that_it_takes_that() {
    let manifest = Source { name: "bot".into(), text: "[agent]\nkind = 'generic'".into() };
    let bot = Catalog::new(&[manifest]).of_binary("bot").unwrap();
    let abilities = |payload: Value| {
        let means = account(&bot, &payload).means;
        (means.reason, means.text, means.always)
    };
    assert_eq!(abilities(json!({})), (false, false, None));
    let all = json!({ "takes": ["reason", "answers"], "always": "git *" });
    assert_eq!(abilities(all), (true, true, Some("git *".into())));
    let words = account(&bot, &json!({ "text": "x --password s3cret" })).request.unwrap();
    assert_eq!(words.to_string(), "x --password s3cret");
    let reply = bot.reply(&json!({}), &Answer::Questions(vec![QuestionAnswer::option("Blue")]));
    assert_eq!(reply["choice"], "Blue");
}

#[test]
fn a_plan_is_read_from_its_file() {
    let plan = Some(Request::Plan { markdown: "one\ntwo\none\n".into() });
    let named = json!({ "tool_name": "submit_plan", "tool_input": { "path": "a" } });
    assert_eq!(account(&agent("mastracode"), &named).request, plan);
    let lost = json!({ "tool_name": "submit_plan", "tool_input": { "path": "gone" } });
    assert_eq!(account(&agent("mastracode"), &lost).request, None);
}

#[test]
fn an_input_that_its_agent_has_cut_is_not_taken_for_whole() {
    for is_cut in [false, true] {
        let payload = json!({ "tool_name": "a", "tool_input": "b", "toolInputTruncated": is_cut });
        assert_eq!(account(&agent("grok"), &payload).is_cut, is_cut);
    }
}

#[test]
fn a_short_subject_is_quoted_only_by_whole_words() {
    let dialog = "│ Use these tools?\n│ $ git sta\n│ tus -s";
    let is_quoted = |subject| Subject(subject).is_in(dialog, false);
    assert!(is_quoted("git status -s") && is_quoted("tools"));
    assert!(!is_quoted("ls") && !is_quoted("git stat") && !is_quoted("> *"));
}

#[test]
fn an_edit_that_can_be_read_in_two_ways_is_shown_as_it_was_given() {
    for decoy in ["diff", "path", "file_text", "old_string"] {
        let input = json!({ "file_path": "a", "content": "true", decoy: "false" });
        assert!(matches!(request("Write", input), Request::Tool { .. }), "{decoy}");
    }
    let indented = patch("*** Update File: a\n@@\n *** Add File: b\n+new\n");
    assert!(matches!(request("apply_patch", indented), Request::Tool { .. }));
    let given =
        json!({ "file_path": "a", "diff": "@@ -1 +1 @@\n-one\n+1\n@@ -3 +3 @@\n-one\n+3\n" });
    assert!(detail("Edit", given).contains("+1\n"));
}

#[test]
fn a_command_has_a_directory_only_if_that_is_certain() {
    let two = request("Bash", json!({ "command": "ls", "cwd": "a", "workdir": "b" }));
    let notes = vec!["cwd: a".to_owned(), "workdir: b".to_owned()];
    assert_eq!(two, Request::Command { command: "ls".into(), directory: None, notes });
}
