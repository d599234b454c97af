//! What a `[[screen]]` rule reads in a dialog, and what it presses there.
#![allow(clippy::unwrap_used)]

use rekindle_agents::request::{Account, Choice, Request, Step};
use rekindle_agents::screen::Press;
use rekindle_agents::{Adapter, Catalog, Source};
use rekindle_terminal::{Screen, Size, Terminal};

const PERMISSION: &str = "attention = 'permission_required'\n";
const ALLOW: Step = Step::Choose(Choice::Allow);

struct Shown(Adapter, Screen);

fn screen(text: &str) -> Screen {
    let mut terminal = Terminal::new(Size::default(), Vec::new());
    terminal.feed(text.replace('\n', "\r\n").as_bytes());
    terminal.screen()
}

fn shown(rule: &str, drawn: &str) -> Shown {
    let text = format!("[agent]\nkind = 'generic'\n[[screen]]\nlifecycle = 'blocked'\n{rule}");
    let agent = Catalog::new(&[Source { name: "own".into(), text }]).of_binary("own").unwrap();
    Shown(agent, screen(drawn))
}

impl Shown {
    fn question(&self) -> String {
        self.0.sight(&self.1, &self.1.lines).question.unwrap()
    }

    fn account(&self) -> Account {
        self.0.dialog(&self.1, &self.1.lines).unwrap().account()
    }

    fn text(&self) -> String {
        self.account().request.unwrap().to_string()
    }

    /// The keys and the text, and then "…" if the screen is to be looked at again.
    fn press(&self, step: Step) -> Option<String> {
        let Press { keys, text, only_prepares } =
            self.0.dialog(&self.1, &self.1.lines)?.press_for(&step)?;
        let words = keys.into_iter().chain(text).chain(only_prepares.then(|| "…".into()));
        Some(Vec::from_iter(words).join(" "))
    }
}

fn option(label: &str) -> Step {
    Step::Choose(Choice::Option(label.into()))
}

#[test]
fn a_request_is_allowed_by_its_label_and_never_for_good() {
    let rule = "text = ['1 (']\nbar = '┃'\nlabels.allow = ['Yes']\nkeys.allow = ['{number}']";
    let card = "Running for 3 s\n┃ rm a\n┃ rm b\n┃ 1 (●) Yes, always";
    assert_eq!(
        (shown(rule, card).question(), shown(rule, card).press(ALLOW)),
        ("rm a rm b".into(), None)
    );
    assert_eq!(shown(rule, &format!("{card}\n┃ 2 (○) Yes")).press(ALLOW).unwrap(), "2");
}

#[test]
fn a_question_takes_ones_own_words_only_if_it_lists_their_field() {
    let rule = "text = ['Which?']\nlabels.own = ['Other']
        keys = { option = ['{number}'], own = ['{number}'] }";
    for (last, expected) in [("Other", true), ("No", false)] {
        let request = shown(rule, &format!("Which?\n1. Yes\n2. {last}")).account().request;
        let Some(Request::Questions { questions }) = request else { panic!("{request:?}") };
        assert_eq!(questions[0].takes_text, expected);
    }
}

#[test]
fn a_box_may_come_before_its_number_or_have_none() {
    let rule = "text = ['Which?']\nkeys.mark = ['{number}']";
    for list in ["[✓] 1. Red\n[ ] 2. Blue", "[✓] Red\n    Warm\n[ ] Blue"] {
        let dialog = shown(rule, &format!("Which?\n{list}"));
        let tick = |label: &str| dialog.press(Step::Mark { label: label.into(), is_ticked: true });
        assert_eq!((tick("Red").unwrap(), tick("Blue").unwrap()), (String::new(), "2 …".into()));
    }
}

#[test]
fn a_list_is_scrolled_until_the_pointer_is_on_the_entry_that_leaves_it() {
    let rules = "text = ['Which?']\npoints_at = 'Done'\nkeys.marked = ['Enter']
        [[screen]]\nlifecycle = 'blocked'\ntext = ['Which?']\nkeys.scroll = ['Up']";
    let leave = |list: &str| shown(rules, &format!("Which?\n{list}")).press(Step::Marked).unwrap();
    assert_eq!(leave("● 1. [x] Red\n     Done"), "Up …");
    assert_eq!(leave("  1. [x] Red\n●    Done"), "Enter");
}

#[test]
fn always_is_given_only_for_what_it_was_said_to_cover() {
    let rule = format!(
        "{PERMISSION}text = ['Run?']\nkeys.always = ['{{number}}']\nlabels.always = [\"Yes, don't\"]"
    );
    let dialog = shown(&rule, "Run?\n1. Yes\n2. Yes, don’t ask for\n   `git push` (p)\n3. No");
    let cover = dialog.account().means.always.unwrap();
    assert_eq!(cover, "Yes, don’t ask for `git push`");
    assert_eq!(dialog.press(Step::Always(cover)).unwrap(), "2");
    assert_eq!(dialog.press(Step::Always("Yes, don’t ask for `ls`".into())), None);
    assert_eq!(shown(&rule, "Run?\n1. Yes\n2. No").account().means.always, None);
}

#[test]
fn a_number_may_be_in_brackets_and_a_question_may_end_at_its_buttons() {
    let rule = "text = ['Which']\nkeys.option = ['{number}']";
    assert_eq!(shown(rule, "Which?\n→ [1] Red\n  [2] Blue").press(option("Blue")).unwrap(), "2");
    let rule = "text = ['Run']\nends_at = '[y]'";
    assert_eq!(shown(rule, "Run?\necho [y]\n[y] Yes\nfooter").question(), "Run? echo [y]");
}

#[test]
fn no_part_of_a_command_is_left_out_unless_the_account_says_so() {
    let rule = format!("{PERMISSION}text = ['Run?']\ncut_marks = ['more lines']\n");
    let list = "Run?\ncat <<END\n1. a\n2. b\nEND\n> out\n1. Yes\n2. No";
    assert_eq!(shown(&rule, list).text(), "Run?\ncat <<END\n1. a\n2. b\nEND\n> out");
    assert!(shown(&rule, "Run?\nrm a\n… 3 more lines\n1. Yes").account().is_cut);

    let edged = format!("{rule}above = 1\nhas_top_edge = true");
    assert_eq!(
        ["───\nrm a\nRun?", "rm a\nRun?"].map(|it| shown(&edged, it).account().is_cut),
        [false, true]
    );

    let marked = format!("{rule}starts_after = 'Tokens:'");
    let whole = shown(&marked, "Tokens: 1\nrm a\nrm b\nRun?");
    assert_eq!((&*whole.text(), whole.account().is_cut), ("rm a\nrm b\nRun?", false));
    assert!(shown(&marked, "rm b\nRun?").account().is_cut);

    let framed = shown(
        &format!("{rule}above = 1"),
        "chat\n╭────╮\n│ rm a │\n│   rm b │\n│ Run? │\n│ 1. Yes │",
    );
    assert_eq!((&*framed.question(), &*framed.text()), ("rm b Run?", "rm a\n  rm b\nRun?"));
}

#[test]
fn an_option_without_a_number_is_entered_only_once_the_pointer_is_on_it() {
    let rule = "text = ['Which']\nkeys.option = ['{arrows}', 'Enter']";
    let choose = |list: &str, label| {
        shown(rule, &format!(" Which?\n{list}\n esc cancel")).press(option(label))
    };
    let list = "   Red\n ❯ Green\n   Blue\n   Grey";
    let presses = ["Grey", "Red", "Green"].map(|label| choose(list, label).unwrap());
    assert_eq!(presses, ["Down Down …", "Up …", "Enter"]);
    let wrapped = format!(" ❯ {}\n   continued\n   Blue", "word ".repeat(22));
    assert_eq!(choose(&wrapped, "Blue"), None);
}

#[test]
fn a_box_is_ticked_only_if_it_is_not_yet_and_one_option_is_never_sent_for_several() {
    let rule = "text = ['Which']\nlabels.marked = ['Done']\n\
        keys = { option = ['{number}'], mark = ['{number}'], marked = ['{arrows}', 'Enter'] }";
    let dialog = shown(rule, "Which?\n❯ 1. [x] Lint\n     Fast\n  2. [ ] Tests\n  3. Done");
    let mark = |label: &str, is_ticked| {
        dialog.press(Step::Mark { label: label.into(), is_ticked }).unwrap()
    };
    assert_eq!([mark("Lint", true), mark("Lint", false), mark("Tests", true)], ["", "1 …", "2 …"]);
    assert_eq!(
        (dialog.press(option("Tests")), dialog.press(Step::Marked).unwrap()),
        (None, "Down Down …".into())
    );
    assert_eq!(dialog.text(), "Which? (one or several)\n  1. Lint: Fast\n  2. Tests\n");
}

#[test]
fn words_are_typed_only_where_their_field_has_the_pointer() {
    let rule = "text = ['Which']\nlabels.own = ['Other']\nkeys = { option = ['{number}'], text = ['{arrows}', '{text}'] }";
    let press =
        |list: &str| shown(rule, &format!("Which?\n{list}")).press(Step::Text("Teal".into()));
    assert_eq!(press("❯ 1. Red\n  2. Other").unwrap(), "Down …");
    assert_eq!(press("  1. Red\n❯ 2. Other").unwrap(), "Teal");
    assert_eq!(press("❯ 1. Red\n  2. Blue"), None);
    let Some(Request::Questions { questions }) =
        shown(rule, "Which?\n❯ 1. Red\n  2. Other").account().request
    else {
        panic!("it is no question")
    };
    assert_eq!((questions[0].options.len(), questions[0].takes_text), (1, true));
}

#[test]
fn a_dialog_that_hides_its_call_is_cut_and_may_be_about_any_of_that_kind() {
    let command = Request::Command { command: "rm a".into(), directory: None, notes: Vec::new() };
    let tool = Request::Tool { name: "fetch".into(), input: String::new() };
    let read = |fields: &str| {
        let dialog = shown(&format!("{PERMISSION}text = ['Run?']\n{fields}"), "Run?").account();
        (dialog.is_cut, dialog.names(&command), dialog.names(&tool))
    };
    assert_eq!(read(""), (false, false, false));
    assert_eq!(read("hidden_call = 'command'"), (true, true, false));
    assert_eq!(read("hidden_call = 'any'"), (true, true, true));
    assert_eq!(read("hidden_call = 'any'\nshows_file = true"), (true, false, false));
}

#[test]
fn a_dialog_is_cut_at_its_full_height_or_by_a_mark_at_the_end_of_a_row() {
    let rule = "text = ['Run?']\ncut_at_percent = 50\ncut_marks = [\"…\\n\"]";
    let rows = usize::from(Size::default().rows);
    let is_cut = |command: &str| {
        let card = format!("┌──\n│ Run?\n{command}└──");
        shown(rule, &("\n".repeat(rows) + &card)).account().is_cut
    };
    assert!(!is_cut(&"│ a\n".repeat(rows / 2 - 4)) && !is_cut("│ a … b\n"));
    assert!(is_cut(&"│ a\n".repeat(rows / 2 - 3)) && is_cut("│ a …\n"));
    assert!(is_cut(&("│ a\n".repeat(rows / 2) + "│ Run?\n")));
}

#[test]
fn a_command_that_holds_the_heading_is_shown_from_its_start() {
    let rule = format!("{PERMISSION}text = ['Run this?', '1. Yes']");
    let dialog = "Run this?\nrm -r data\n# Run this?\nls";
    assert_eq!(shown(&rule, &format!("Hello\n{dialog}\n1. Yes")).text(), dialog);
}

#[test]
fn a_text_is_found_though_the_dialog_has_wrapped_it() {
    let rule = "text = ['Review', 'Tab to edit answers']\nkeys.submit = ['Enter']";
    let review = shown(rule, "│ Review\n│ Tab to edit\n│ answers");
    assert_eq!(review.press(Step::Submit).as_deref(), Some("Enter"));
}

#[test]
fn a_tool_that_is_no_command_or_edit_can_be_answered_by_key() {
    let by = |agent, text| Shown(Catalog::default().of_binary(agent).unwrap(), screen(text));
    let mcp = by(
        "codex",
        "Field 1/1\nAllow the s MCP server to run tool \"deploy\"?\n› 1. Allow\n  2. Allow for this session\n\
         \x20 3. Always allow\n  4. Cancel\nenter to submit | esc to cancel",
    );
    let always = Step::Always(mcp.account().means.always.unwrap());
    assert_eq!([mcp.press(ALLOW).unwrap(), mcp.press(always).unwrap()], ["1", "2"]);
    let fetch = by(
        "claude",
        "Do you want to allow Claude to fetch this content?\n❯ No, and tell Claude what to do differently\n\
         \x20 Yes\nenter to confirm · esc to cancel",
    );
    assert_eq!(fetch.press(ALLOW).unwrap(), "Down …");
    let launch =
        by("claude", "Launch a new agent\nDo you want to proceed?\n❯ No\n  Yes\nesc to cancel");
    assert!(launch.account().is_cut);
}
