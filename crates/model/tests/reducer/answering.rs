//! Which requests reach the user, what they offer, and what an answer means.

use rekindle_agents::request::*;
use rekindle_agents::screen::Sighting;
use rekindle_model::answering::{Accounts, Given, Offer, Unfit, distribute, steps};

use crate::*;

fn tentative(kind: &'static str, command: &str, waiter: Option<ProcessId>) -> Record {
    let payload =
        json!({ "session_id": A, "tool_name": "Bash", "tool_input": { "command": command } });
    let mut call = HookCall { waiter, ..call(kind, "PermissionRequest", &payload) };
    (call.payload.is_tentative, call.payload.account) =
        (true, Some(AccountId(command.len() as u64)));
    Record::Hook(call)
}

fn dialog(words: &str, is_unreported: bool) -> Record {
    let (lifecycle, question) = (Lifecycle::Blocked, Some(words.to_owned()));
    let sighting = Sighting { lifecycle, question, is_unreported, ..Sighting::default() };
    Record::Sighted { sighting, after_escape: false }
}

#[test]
fn nobody_hears_of_a_request_that_a_reviewer_settles() {
    let mut story = Story::new("codex");
    story.play("working UserPromptSubmit").apply(tentative("codex", "touch a", None));
    assert_eq!(
        (story.pane.lifecycle(), story.pane.attention()),
        (Lifecycle::Working, Attention::None)
    );
    assert_eq!(story.play("Stop done").notices, ["Done: "]);
    assert_eq!(story.pane.status.accounts().count(), 0);
}

#[test]
fn a_dialog_confirms_its_own_request_and_not_one_that_was_settled() {
    for (confirmation, expected) in [
        (Record::Status { report: Report::parse("state=blocked").unwrap() }, "rm second"),
        (dialog("Run? $ rm first", false), "rm first"),
    ] {
        let mut story = Story::new("codex");
        story.play("working UserPromptSubmit").apply(tentative("codex", "rm first", None));
        story.apply(tentative("codex", "rm second", None)).apply(confirmation);
        assert_eq!(story.notices, [format!("Blocked: approve Bash: {expected}")]);
        assert_eq!(story.pane.status.decisions().len(), 1);
    }
}

#[test]
fn a_request_that_nothing_could_confirm_is_announced_at_once() {
    let mut story = Story::new("codex");
    assert_eq!(
        story.play("UserPromptSubmit").apply(tentative("codex", "a", None)).notices.len(),
        1
    );
}

#[test]
fn a_dialog_that_shows_while_a_users_hook_decides_is_no_request() {
    let asked = |then: &str| {
        let mut story = Story::new("claude");
        story.play("working UserPromptSubmit").apply(tentative("claude", "a", Some(process())));
        story.play("blocked").apply(dialog("a", false)).play(then);
        assert_eq!(story.notices.len(), 0);
        story.apply(Record::Unsettled { waiter: process() }).notices.len()
    };
    assert_eq!((asked("working"), asked("")), (0, 1));
}

#[test]
fn a_dialog_that_reports_leave_out_is_a_decision_until_the_next_turn() {
    let mut story = Story::new("codex");
    story.play("working UserPromptSubmit Stop done").apply(dialog("A menu", false));
    assert_eq!(story.pane.lifecycle(), Lifecycle::Done);
    assert_eq!(story.apply(dialog("Implement?", true)).pane.lifecycle(), Lifecycle::Blocked);
    assert_eq!(story.play("working").pane.lifecycle(), Lifecycle::Working);
}

fn command(text: &str) -> Account {
    let request = Request::Command { command: text.into(), directory: None, notes: Vec::new() };
    Account { request: Some(request), ..Account::default() }
}

fn on_screen(text: &str, is_cut: bool, accounts: Accounts) -> Offer {
    let means = Means { always: Some("rm".into()), ..Means::plain() };
    let request = Some(Request::Dialog { text: text.into() });
    let screen = Account { request, is_cut, means, names_command: true, ..Account::default() };
    let decision = serde_json::from_value(json!({ "is_permission": true, "shown": text })).unwrap();
    Offer::of(&decision, Accounts { screen: Some(screen), ..accounts })
}

fn word(choice: &str) -> Given {
    Given { choice: choice.into(), ..Given::default() }
}

#[test]
fn what_cannot_be_read_can_only_be_denied() {
    let cut = on_screen("rm a … 3 more lines", true, Accounts::default());
    assert_eq!((cut.options(), &cut.means.always), (vec!["deny".to_owned()], &None));
    for choice in ["allow", "always"] {
        assert!(matches!(cut.answer(&word(choice)), Err(Unfit::Impossible(_))));
    }
    let hook = Some(command("rm a\nrm b"));
    let whole = on_screen("rm a … 3 more lines", true, Accounts { hook, ..Accounts::default() });
    assert_eq!(whole.answer(&word("Always")), Ok(Answer::Always("rm".into())));
}

#[test]
fn a_dialog_is_taken_for_a_started_call_only_if_it_can_be_no_other() {
    let end = "rm a ".repeat(20);
    let (dialog, [one, other]) =
        (format!("… {end} Run?"), ["ls", "reboot"].map(|it| format!("{it}; {end}")));
    let shown = |calls: &[&str]| {
        let calls = calls.iter().copied().map(command).collect();
        on_screen(&dialog, true, Accounts { calls, ..Accounts::default() }).request.to_string()
    };
    assert_eq!(shown(&["make", &one, &one]), one);
    assert_eq!(shown(&[&one, &other]), dialog);
    assert_eq!(shown(&["rm a"]), dialog);
}

#[test]
fn a_hook_that_only_names_a_call_is_allowed_only_if_that_can_be_no_other() {
    let about = |subject: &str, account| Account { subject: Some(subject.into()), ..account };
    let offer = |calls: &[(&str, &str)]| {
        let calls = calls.iter().map(|&(subject, whole)| about(subject, command(whole))).collect();
        let hook = Some(about("Run command: rm a", Account::default()));
        let offer = on_screen("Run? …", true, Accounts { hook, calls, ..Accounts::default() });
        offer.means.allow.then(|| offer.request.to_string())
    };
    assert_eq!(offer(&[("a", "other"), ("rm a", "whole")]).as_deref(), Some("whole"));
    assert_eq!(offer(&[("rm a", "here"), ("rm a", "there")]), None);
    assert_eq!(offer(&[("a", "other")]), None);
}

#[test]
fn a_reason_goes_only_with_a_denial_that_a_prompt_can_follow() {
    let given = |choice, takes_prompts| {
        let offer = on_screen("Run?", false, Accounts { takes_prompts, ..Accounts::default() });
        offer.answer(&Given { reason: Some(" why ".into()), ..word(choice) }).ok()
    };
    assert_eq!(given("deny", true), Some(Answer::Deny { reason: Some("why".into()) }));
    assert_eq!([given("deny", false), given("allow", true)], [None, None]);
}

fn question(labels: &str, takes_several: bool) -> Question {
    let option = |label: &str| QuestionOption { label: label.into(), description: None };
    let options = labels.split(' ').map(option).collect();
    Question { question: labels.into(), header: None, options, takes_several, takes_text: true }
}

fn asking(questions: Vec<Question>, means: Means) -> Offer {
    let hook =
        Account { request: Some(Request::Questions { questions }), means, ..Account::default() };
    Offer::of(
        &Decision::default(),
        Accounts { hook: Some(hook), hook_waits: true, ..Accounts::default() },
    )
}

#[test]
fn a_label_comes_before_a_number_and_before_deny() {
    let offer = asking(vec![question("3 tea Tea Deny", false)], Means::plain());
    for (given, label) in
        [("3", "3"), (" 2", "tea"), ("Tea", "Tea"), ("TEA ", "tea"), ("deny", "Deny")]
    {
        assert_eq!(offer.answer(&word(given)), Ok(Choice::Option(label.into()).into()));
    }
    assert!(["0", "5", "allow", ""].iter().all(|it| offer.answer(&word(it)).is_err()));
}

#[test]
fn questions_are_offered_only_as_far_as_their_agent_takes_answers() {
    for questions in [vec![question("a b", true)], vec![question("a b", false); 2]] {
        let offer = asking(questions, Means::plain());
        assert!(offer.options().is_empty());
        assert!(matches!(offer.answer(&word("a")), Err(Unfit::Impossible(_))));
        assert_eq!(offer.answer(&word("deny")), Ok(Choice::Deny.into()));
    }
    assert!(!asking(vec![question("a b", false)], Means::plain()).questions()[0].takes_text);
}

#[test]
fn each_question_gets_its_words_and_its_steps() {
    let means =
        Means { several_options: true, several_questions: true, text: true, ..Means::plain() };
    let offer =
        asking(vec![question("a b", false), question("a c", true), question("x y", false)], means);
    let answer = |options: &str, texts: &[&str]| {
        let options = Vec::from_iter(options.split(' ').map(str::to_owned));
        let texts = Vec::from_iter(texts.iter().map(|&it| it.to_owned()));
        let answers = distribute(offer.questions(), &options, &texts).ok()?;
        offer.answer(&Given { answers, ..Given::default() }).ok()
    };
    let mark =
        |label: &str, is_ticked| (Some("a c"), Step::Mark { label: label.into(), is_ticked });
    assert_eq!(
        steps(&offer, &answer("A a", &["own\nwords"]).unwrap()),
        [
            (Some("a b"), Step::Choose(Choice::Option("a".into()))),
            mark("a", true),
            mark("c", false),
            (Some("a c"), Step::Marked),
            (Some("x y"), Step::Text("own words".into())),
            (Some("x y"), Step::Typed),
        ]
    );
    assert_eq!(answer("2 1 3=2", &[]), answer("b a y", &[]));
    assert!(answer("b a y", &[]).is_some());
    assert_eq!(
        [answer("a c", &[]), answer("a b c x", &[]), answer("a c x", &["more"])],
        [None, None, None]
    );
}

#[test]
fn a_line_that_is_all_there_is_can_be_allowed_only_if_it_is_whole() {
    for (prompt, can_allow) in [("ls", true), ("ls…", false), ("x <redacted> -rf a)", false)] {
        let decision = json!({ "is_permission": true, "shown": "Run?", "prompt": prompt });
        let offer = Offer::of(&serde_json::from_value(decision).unwrap(), Accounts::default());
        assert_eq!((offer.means.allow, offer.means.deny), (can_allow, true), "{prompt}");
    }
}

#[test]
fn a_digest_changes_with_what_is_read_and_with_nothing_else() {
    let digest = |dialog, whole| {
        on_screen(dialog, false, Accounts { hook: Some(command(whole)), ..Accounts::default() })
            .digest()
    };
    assert_eq!(digest("Run?", "rm a1"), digest("Run this?", "rm a1"));
    assert_ne!(digest("Run?", "rm a1"), digest("Run?", "rm a2"));
}
