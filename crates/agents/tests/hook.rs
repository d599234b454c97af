use rekindle_agents::HookPayload;

#[test]
fn half_an_emoji_or_a_stray_byte_does_not_cost_the_event() {
    let payload = HookPayload::trim(b"{\"last_assistant_message\":\"cut \\ud83d \xff\"}").unwrap();
    assert_eq!(payload.text.unwrap(), "cut \u{fffd} \u{fffd}");
}

#[test]
fn a_secret_in_a_command_is_not_journalled() {
    let json = br#"{"tool_input":{"command":"GH_TOKEN=hunter2 curl -H 'Authorization: Bearer hunter2' x"}}"#;
    let text = HookPayload::trim(json).unwrap().text.unwrap();
    assert_eq!(text, "GH_TOKEN=<redacted> curl -H 'Authorization: Bearer <redacted> x");
}
