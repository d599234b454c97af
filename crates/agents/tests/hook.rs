use rekindle_agents::{Catalog, HookPayload, Meaning, parse_object};
use serde_json::json;

fn trim(json: &[u8]) -> Option<HookPayload> {
    Some(Catalog::default().of_binary("claude")?.trim(&parse_object(json)?))
}

#[test]
fn half_an_emoji_or_a_stray_byte_does_not_cost_the_event() {
    let payload =
        trim(b"{\"last_assistant_message\":\"cut \\ud83d \xff \\ud83d\\ude00\"}").unwrap();
    assert_eq!(payload.text.unwrap(), "cut \u{fffd} \u{fffd} 😀");
}

#[test]
fn a_secret_in_a_command_is_not_journalled() {
    let json = br#"{"tool_input":{"command":"GH_TOKEN=hunter2 curl -H 'Authorization: Bearer hunter2' x"}}"#;
    let text = trim(json).unwrap().text.unwrap();
    assert_eq!(text, "GH_TOKEN=<redacted> curl -H 'Authorization: Bearer <redacted> x");
}

#[test]
fn a_case_may_ask_only_for_a_part_of_a_field_or_that_it_is_there() {
    let agent = Catalog::default().of_binary("droid").unwrap();
    for (payload, expected) in [
        (json!({ "transcript_path": "/sessions/-project/a.jsonl" }), Meaning::Started),
        (json!({ "transcript_path": "/sessions/btw/a.jsonl" }), Meaning::Forked),
        (json!({ "calling_session_id": "a" }), Meaning::Forked),
        (json!({ "calling_session_id": null }), Meaning::Started),
    ] {
        assert_eq!(agent.cue("SessionStart", &payload).meaning, expected, "{payload}");
    }
}

#[test]
fn a_note_goes_with_a_prompt_in_the_agents_own_form() {
    let agent = |name| Catalog::default().of_binary(name).unwrap();
    let reply = agent("gemini").note_reply("BeforeAgent", "a \"b\"\n{note}").unwrap();
    let reply = parse_object(reply.as_bytes()).unwrap();
    assert_eq!(reply["hookSpecificOutput"]["additionalContext"], "a \"b\"\n{note}");
    assert_eq!(agent("pi").note_reply("NoteWanted", "a \"b\"").unwrap(), "a \"b\"");
    assert!(!agent("qodercli").takes_notes());

    let open = |event, payload| agent("qwen").prompt_open_to_note(event, &payload);
    let folded = json!({ "submitted_prompt": "[Pasted]", "prompt": "all of it" });
    assert!(open("UserPromptSubmit", folded.clone()).unwrap().contains("all of it"));
    assert_eq!(open("Stop", folded), None);
    assert_eq!(open("UserPromptSubmit", json!({ "prompt": "/review" })), None);
    assert_eq!(open("UserPromptSubmit", json!({})), None);
}
