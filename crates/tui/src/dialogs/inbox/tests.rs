use std::time::Instant;

use rekindle_config::{Action, Config};
use rekindle_model::{Attention, Layout, Lifecycle, Placement};
use rekindle_protocol::methods::{FileChange, LayoutView};
use rekindle_protocol::view::{DecisionView, Event, PaneView};
use rekindle_protocol::{Code, Error};
use rekindle_terminal::input::Reader;
use rekindle_terminal::{Screen, Size};
use serde_json::{Value, json};

use super::REACTION_TIME;
use crate::app::{App, Effect, Here, News, Snapshot};
use crate::view::draw;

/// A client with its inbox open, whose server the test plays.
struct Desk {
    app: App,
    now: Instant,
    /// As `pane.show` gives them.
    panes: Vec<PaneView>,
    /// The requests that have had no reply, each with its method and its parameters.
    asked: Vec<(u64, &'static str, Value)>,
}

/// A decision that takes `allow` and `deny`, unless `changes` says otherwise.
fn decision(request: Value, changes: Value) -> Value {
    let mut decision = json!({
        "id": "d1", "prompt": "in short", "options": ["allow", "deny"], "permission": true,
        "revision": "1", "detail": "", "request": request, "takes_deny": true, "takes_reason": true,
    });
    decision.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    decision
}

fn command(command: &str) -> Value {
    let request = json!({ "kind": "command", "command": command, "directory": "/x", "notes": [] });
    decision(request, json!({}))
}

fn questions(several: &[bool]) -> Value {
    let options = json!([{ "label": "Lint", "description": "is quick" }, { "label": "deny" }]);
    let question = |takes_several| json!({ "question": "Which?", "options": options, "takes_several": takes_several, "takes_text": true });
    let questions = Vec::from_iter(several.iter().map(question));
    let request = json!({ "kind": "questions", "questions": questions });
    decision(request, json!({ "permission": false, "options": [] }))
}

fn listed(pane: &PaneView) -> PaneView {
    let mut pane = pane.clone();
    pane.decisions.iter_mut().for_each(|it| it.whole = None);
    pane
}

impl Desk {
    /// One pane for each decision. Nothing has been fetched.
    fn waiting(cols: u16, rows: u16, decisions: &[Value]) -> Self {
        let (mut layout, size) = (Layout::default(), Size { cols, rows });
        let mut pane = |decision: &Value| {
            let id = layout.add(Placement::Workspace { name: "w".into(), directory: "/".into() });
            let agent = json!({ "kind": "generic", "id": "a", "name": "a", "argv": [], "armed": true, "earlier": [] });
            serde_json::from_value::<PaneView>(json!({
                "id": id, "name": id, "workspace": "w1", "cwd": "/x", "argv": [], "shell": false,
                "restart": true, "size": size, "process": "live", "since": 0, "agent": agent,
                "lifecycle": "blocked", "attention": "permission_required", "interrupted": false,
                "decisions": [decision], "queue": [], "background": [],
            }))
            .unwrap()
        };
        let panes = Vec::from_iter(decisions.iter().map(&mut pane));
        let (environment, cwd, palette) = Default::default();
        let here =
            Here { environment, cwd, size, palette, has_focus: true, memory: Some(16 << 30) };
        let mut app = App::new(here, Config::default(), None);
        let (layout, listed) = (LayoutView::of(&layout), panes.iter().map(listed).collect());
        app.hear(News::Connected(Snapshot { panes: listed, layout }));
        app.act(Action::Inbox);
        let mut desk = Self { app, now: Instant::now(), panes, asked: Vec::new() };
        desk.screen();
        desk
    }

    fn new(decisions: &[Value]) -> Self {
        let mut desk = Self::waiting(80, 24, decisions);
        desk.serve();
        desk
    }

    /// What is inside the inbox's border.
    fn screen(&mut self) -> String {
        self.app.settle(self.now);
        for effect in std::mem::take(&mut self.app.effects) {
            if let Effect::Request(it) = effect {
                self.asked.push((it.id, it.method, it.params));
            }
        }
        let mut screen = Screen::default();
        screen.apply(draw(&mut self.app, 0).frame(&self.app, None));
        let inside =
            |line: &str| Some(line.strip_prefix('│')?.trim_matches([' ', '▎', '│']).to_owned());
        Vec::from_iter(screen.lines.iter().filter_map(|line| inside(line.text()))).join("\n")
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in:\n{screen}");
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} in:\n{screen}");
        self
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        let mut reader = Reader::default();
        for key in reader.feed(keys.as_bytes()).into_iter().chain(reader.flush()) {
            self.app.input(key);
            self.screen();
        }
        self
    }

    fn take(&mut self, method: &str) -> Vec<(u64, &'static str, Value)> {
        self.screen();
        self.asked.extract_if(.., |it| it.1 == method).collect()
    }

    fn serve(&mut self) -> &mut Self {
        for (id, _, params) in self.take("pane.show") {
            let pane = self.panes.iter().find(|it| json!(it.id) == params["pane"]);
            self.app.hear(News::Reply(id, Ok(json!(pane))));
        }
        self.screen();
        self
    }

    /// Replies to the answers that were sent, and returns them without their empty fields.
    fn answers(&mut self, failure: Option<&str>) -> Value {
        let mut all = Vec::new();
        for (id, _, mut params) in self.take("pane.answer") {
            let error = failure.map(|it| Error::new(Code::Failed, it, "look"));
            self.app.hear(News::Reply(id, error.map_or(Ok(json!(self.panes[0])), Err)));
            let is_empty = |it: &Value| [json!(null), json!(""), json!([])].contains(it);
            params.as_object_mut().unwrap().retain(|name, it| name != "decision" && !is_empty(it));
            all.push(params);
        }
        self.screen();
        all.into()
    }

    fn change(&mut self, index: usize, change: impl FnOnce(&mut PaneView)) -> &mut Self {
        self.panes[index].change(change);
        let state = Some(listed(&self.panes[index]));
        self.app.hear(News::Event(Event { state, ..Event::default() }.into()));
        self.screen();
        self
    }

    fn wait(&mut self, fraction: f32) -> &mut Self {
        self.now += REACTION_TIME.mul_f32(fraction);
        self.screen();
        self
    }
}

#[test]
fn nothing_is_offered_until_the_latest_revision_is_here() {
    let mut desk = Desk::waiting(80, 24, &[command("ls")]);
    desk.shows("in short").lacks("y allow").press("y");
    desk.serve().shows("ls\nin /x\ny allow   n deny   N deny with a reason");
    let later = decision(json!({ "kind": "dialog", "text": "rm" }), json!({ "revision": "2" }));
    desk.change(0, |it| it.decisions = vec![serde_json::from_value(later).unwrap()]);
    desk.wait(9.0).press("y").serve().shows("rm").press("y");
    assert_eq!(desk.answers(None), json!([]));
    desk.wait(1.1).press("yy");
    assert_eq!(desk.answers(None), json!([{ "pane": "p1", "choice": "allow" }]));
}

#[test]
fn a_command_keeps_its_spaces_and_lines_and_says_when_there_is_more() {
    let long = format!("rm  -r {} /\n{}rm LAST", "x".repeat(27), "true\n".repeat(20));
    let mut desk = Desk::waiting(40, 14, &[command(&long)]);
    desk.serve().shows(&format!("rm  -r {}\n↪ /\ntrue", "x".repeat(27)));
    desk.shows("↓ 18 more lines · Space").lacks("LAST");
    desk.press("   ").shows("rm LAST\nin /x\n↑ 18 lines above").lacks("more line");
}

#[test]
fn nothing_is_answered_where_there_is_no_room_to_read() {
    for (cols, rows) in [(80, 6), (80, 7), (5, 12), (2, 1)] {
        let mut desk = Desk::waiting(cols, rows, &[command("a\nb\nc")]);
        assert_eq!(desk.serve().press("y").answers(None), json!([]), "{cols}x{rows}");
    }
}

#[test]
fn an_edit_lists_its_files_and_then_their_lines() {
    let moved =
        FileChange { from: Some("a".into()), ..FileChange::new("b", "@@ -1 +1 @@\n-1\n+2") };
    let files = [moved, FileChange::new("c", "-3").noting("deleted")];
    Desk::new(&[decision(json!({ "kind": "edit", "files": files }), json!({}))]).shows(
        "2 files\na → b  +1 -1\nc  +0 -1  deleted\n\na → b  +1 -1\n@@ -1 +1 @@\n-1\n+2\n\nc  +0 -1  deleted\n-3",
    );
}

#[test]
fn a_plan_is_laid_out_and_hides_nothing() {
    let markdown = "# Plan\n\n1. Add **a** `test`\n   - see [docs](http://d)\n2. Ship &rarr; <b>\n\n\
        <!-- aside -->\n\n```sh\nmake  all\n```\n> quoted";
    Desk::new(&[decision(json!({ "kind": "plan", "markdown": markdown }), json!({}))]).shows(
        "Plan\n\n1. Add a test\n• see docs (http://d)\n2. Ship → <b>\n\n<!-- aside -->\n\nmake  all\n\n> quoted",
    );
}

#[test]
fn only_what_can_be_done_is_offered() {
    let tool = json!({ "kind": "tool", "name": "fetch", "input": "url: x" });
    let mut desk = Desk::new(&[decision(tool.clone(), json!({ "always": "all of x" }))]);
    desk.shows("fetch\nurl: x\nAlways: all of x\ny allow   a always   n deny").press("a");
    assert_eq!(desk.answers(None), json!([{ "pane": "p1", "choice": "always" }]));

    let stuck = json!({ "options": [], "takes_deny": false, "obstacle": "it has no keys" });
    let mut desk = Desk::new(&[decision(tool, stuck)]);
    desk.shows("it has no keys. Enter goes to its terminal.").lacks("deny").press("yanN1\r");
    assert_eq!((desk.answers(None), desk.app.dialog.is_some()), (json!([]), false));
}

#[test]
fn an_older_hosts_request_is_told_by_its_options_and_is_not_allowed_if_cut() {
    let old = |prompt| {
        let listed = json!({ "id": "d1", "prompt": prompt, "options": ["allow", "deny"] });
        let mut view: DecisionView = serde_json::from_value(listed).unwrap();
        view.complete_from_prompt();
        Desk::new(&[json!(view)])
    };
    old("ls").shows("needs permission").shows("ls\ny allow   n deny");
    old("ls…").shows("n deny").lacks("y allow");
}

#[test]
fn a_dialog_offers_its_options_and_an_answer_names_what_was_read() {
    let changes = json!({ "options": ["Red", "Blue"], "permission": false, "digest": "abc" });
    let mut desk = Desk::new(&[decision(json!({ "kind": "dialog", "text": "Which?" }), changes)]);
    desk.shows("Which?\n1 Red\n2 Blue").press("2");
    assert_eq!(desk.answers(None), json!([{ "pane": "p1", "choice": "Blue", "digest": "abc" }]));
}

#[test]
fn a_letter_that_may_be_on_another_key_allows_nothing_until_that_is_confirmed() {
    let mut desk = Desk::new(&[command("make")]);
    desk.wait(2.0).press("н").shows("press your key again");
    assert!(desk.press("н\rн1").take("pane.answer").is_empty());
    assert_eq!(desk.wait(2.0).press("н").answers(None)[0]["choice"], "allow");

    let mut desk = Desk::new(&[command("make")]);
    desk.wait(2.0).press("н2").wait(2.0).press("н").lacks("press your key again");
    assert!(desk.take("pane.answer").is_empty());
}

#[test]
fn one_option_is_sent_at_once_only_if_it_is_the_whole_answer() {
    let mut desk = Desk::new(&[questions(&[false])]);
    desk.shows("Which?\n1 Lint\nis quick\n2 deny").press("2");
    assert_eq!(desk.answers(None)[0]["answers"], json!([{ "options": ["deny"], "text": null }]));

    let mut desk = Desk::new(&[questions(&[true, false])]);
    desk.press("212").shows("1 [x] Lint").lacks("s send").press("s\x1b[C1tyes, n\r");
    assert_eq!(desk.shows("t (•) yes, n").answers(None), json!([]));
    assert_eq!(
        desk.press("s").answers(None)[0]["answers"],
        json!([{ "options": ["Lint"], "text": null }, { "options": [], "text": "yes, n" }])
    );
}

#[test]
fn a_failed_answer_stays_selected_with_its_words() {
    let mut desk = Desk::new(&[command("one"), command("two")]);
    let denial = json!([{ "pane": "p1", "choice": "deny", "reason": "not yet" }]);
    assert_eq!(desk.press("Nnot yet\r").shows("Sending…").answers(Some("stuck")), denial);
    desk.wait(2.0).serve().shows("one\nin /x\n✗ That failed: stuck; look").lacks("two");
    assert_eq!(desk.press("q\x02iN").shows("Reason: not yet").press("\r").answers(None), denial);
    desk.serve().shows("two");
}

#[test]
fn a_failure_is_told_though_its_request_has_gone() {
    let mut desk = Desk::new(&[command("one")]);
    desk.press("y").change(0, |it| it.decisions.clear()).answers(Some("too late"));
    assert_eq!(desk.app.toast.as_ref().map(|it| it.0.title.as_str()), Some("too late"));
}

#[test]
fn a_key_for_one_request_never_lands_on_the_next() {
    let mut desk = Desk::new(&[command("one"), command("two"), command("three")]);
    desk.press("y").answers(None);
    desk.change(0, |it| it.decisions.clear()).wait(9.0).serve().shows("two");
    for _ in 0..5 {
        desk.wait(0.5).press("y");
    }
    // The rest of a reason is no keys, once its request has been answered elsewhere.
    desk.wait(1.1).press("N").change(1, |it| it.decisions.clear());
    desk.press("j").serve().wait(9.0).press("y\r").shows("Reason: jy\nIt is over.");
    assert_eq!(desk.press("\x1b").press("y").answers(None), json!([]));
    desk.press("j").serve().press("n");
    assert_eq!(desk.answers(None), json!([{ "pane": "p3", "choice": "deny" }]));
}

#[test]
fn an_interrupted_agent_is_listed_and_a_key_marks_it_seen_once() {
    let mut desk = Desk::new(&[command("one")]);
    desk.change(0, |it| {
        (it.decisions, it.interrupted) = (Vec::new(), true);
        (it.lifecycle, it.attention) = (Lifecycle::Idle, Attention::Warning);
    });
    desk.take("pane.seen");
    desk.press("jkj").shows("p1 was interrupted").shows("C-b r goes on");
    assert_eq!((desk.take("pane.seen").len(), desk.app.world.needy().len()), (1, 1));
}
