//! Limits, retries and times, in the words that the real agents have for them.
#![allow(clippy::unwrap_used)]

use jiff::Zoned;
use rekindle_agents::setback::Moment;
use rekindle_agents::{Adapter, Catalog, Source};
use rekindle_terminal::{Size, Terminal};
use serde_json::json;

/// A Saturday.
const EVENING: &str = "2027-01-02T21:40:30+01:00[Europe/Berlin]";

fn agent(binary: &str) -> Adapter {
    Catalog::default().of_binary(binary).unwrap()
}

fn at(time: &str) -> Zoned {
    time.parse().unwrap()
}

fn reset(words: &str, now: &str) -> String {
    let until = agent("claude").limit_in(words, &at(now)).expect(words).until;
    until.map(|it| it.words).unwrap_or_default()
}

#[test]
fn a_reset_is_read_as_the_end_of_the_minute_that_is_named() {
    for (words, expected) in [
        ("You've hit your limit · resets 11:40pm (Europe/Berlin)", "23:41 CET"),
        ("You've hit your session limit · resets 3am (Europe/Berlin)", "Sun 03:01 CET"),
        ("You've hit your limit · resets Jan 5, 5:14am (Asia/Kolkata)", "Tue 00:45 CET"),
        ("You’ve hit your usage limit. Upgrade, or try again at 12:05 AM.", "Sun 00:06 CET"),
        ("You’ve hit your usage limit. Try again at Jan 21st, 2027 12:14 PM.", "Jan 21 12:15 CET"),
        ("Usage limit reached. Access resets at 4:49 AM GMT+5:30. /stats", "Sun 00:20 CET"),
        ("Usage limit reached. Access resets at 3:00 PM GMT-8.", "Sun 00:01 CET"),
        ("Usage limit reached. Access resets at 10:49 PM CET.", "22:50 CET"),
        ("You have hit your ChatGPT usage limit (plus plan). Try again in ~5 min.", "21:46 CET"),
        ("Usage limit reached. It will reset in 2 days 3 hours. To continue", "Tue 00:41 CET"),
        ("Your quota will reset after 1h2m3s.", "22:42 CET"),
        ("You exceeded your current quota. Please retry in 45.5s.", "21:41 CET"),
        (r#"429: {"type":"usage_limit_reached","resets_at":1798929630}"#, "23:40 CET"),
        ("Error code: 429 - {'message': 'Please try again in 50s.'}", "21:41 CET"),
        ("exceeded retry limit, last status: 429 Too Many Requests", ""),
        ("Rate limit exceeded. Try again later, in 2 places", ""),
        ("usage limit: resets 99:99pm (Nowhere/City), resets_at 9999999999", ""),
    ] {
        assert_eq!(reset(words, EVENING), expected, "{words}");
    }
}

#[test]
fn a_time_with_no_date_is_the_nearest_that_is_not_long_past() {
    let limit = |time: &str, now| reset(&format!("usage limit; resets {time}"), now);
    let after_midnight = "2027-01-01T00:00:20+01:00[Europe/Berlin]";
    assert_eq!(limit("11:59pm", after_midnight), "00:00 CET");
    assert_eq!(limit("9:30pm", EVENING), "Sun 21:31 CET");
    assert_eq!(limit("Jan 2, 9am", "2026-12-30T12:00+01:00[Europe/Berlin]"), "Sat 09:01 CET");
    // The clocks go forward in that night.
    assert_eq!(limit("4am", "2027-03-27T23:00+01:00[Europe/Berlin]"), "Sun 04:01 CEST");
}

#[test]
fn another_failure_is_no_limit() {
    for words in ["400 context limit exceeded", "500, request req_4290", "529 Overloaded", ""] {
        assert_eq!(agent("claude").limit_in(words, &at(EVENING)), None, "{words}");
    }
}

#[test]
fn a_users_time_is_taken_as_it_is_written() {
    let read = |text| Moment::parse(text, &at(EVENING)).map(|it| it.words).unwrap_or_default();
    for (text, expected) in [
        ("22:00", "22:00 CET"),
        ("9:30", "Sun 09:30 CET"),
        ("3am", "Sun 03:00 CET"),
        ("90m", "23:10 CET"),
        ("90", "21:42 CET"),
        ("2027-01-05 09:00", "Tue 09:00 CET"),
        ("2027-01-05T09:00:00Z", "Tue 10:00 CET"),
        ("1798929630", "23:40 CET"),
    ] {
        assert_eq!(read(text), expected, "{text}");
    }
    for text in ["", "soon", "25:00", "3am sharp", "-5m", "2020-01-01 09:00", "9999d"] {
        assert_eq!(read(text), "", "{text}");
    }
}

fn retry(agent: &Adapter, screen: &str) -> Option<String> {
    let mut terminal = Terminal::new(Size::default(), Vec::new());
    terminal.feed(screen.replace('\n', "\r\n").as_bytes());
    agent.retry_on_screen(&terminal.screen().lines, || at(EVENING)).map(|it| it.words)
}

#[test]
fn only_the_spinners_own_row_tells_of_a_retry() {
    let (claude, row) = (agent("claude"), "✻ API error · retrying in 9s · attempt 7/10");
    assert_eq!(retry(&claude, row).unwrap(), "API error · retrying · attempt 7/10");
    for quoted in [format!("● {row}"), format!("  ⎿  {row}"), format!("{row}\n✽ Thinking…")]
    {
        assert_eq!(retry(&claude, &quoted), None, "{quoted}");
    }
}

#[test]
fn a_retry_with_no_spinner_of_its_own_counts_only_near_the_end() {
    let (aider, row) = (agent("aider"), "Retrying in 0.5 seconds...");
    assert_eq!(retry(&aider, &format!("{row}\n  █░ Waiting for mock")).unwrap(), "Retrying");
    assert_eq!(retry(&aider, "Retrying in 8 seconds with 2.5").unwrap(), "Retrying with 2.5");
    assert_eq!(retry(&aider, &format!("{row}\nHere is\nthe answer")), None);
    let vibe = " ⠴ Retrying… (12s Esc/Ctrl+C to interrupt)\n──\n>\n\n──\n~/project";
    assert_eq!(retry(&agent("vibe"), vibe).unwrap(), "Retrying…");
}

#[test]
fn an_agent_of_ones_own_has_its_signs_too() {
    let text = r#"
        agent.kind = "generic"
        setbacks.limit_words = ["out of beans"]
        setbacks.retry_rows = [{ spinner = "@", text = ["once more"] }]
    "#;
    let catalog = Catalog::new(&[Source { name: "bot".into(), text: text.into() }]);
    let (bot, now) = (catalog.of_binary("bot").unwrap(), at(EVENING));
    assert!(bot.limit_in("Out of beans", &now).is_some());
    assert_eq!(retry(&bot, "@ Once more, in 3s").unwrap(), "Once more,");
    let told = bot.limit_in_hook("no", &json!({ "resets_at": 1798929630 }), &now);
    assert_eq!(told.unwrap().until.unwrap().at, 1798929630);

    let waits = |reason, pause: i64| {
        let payload = json!({ "retry_at": (now.timestamp().as_second() + pause) * 1000 });
        bot.retry_in_hook(reason, &payload, &now).until.is_some()
    };
    assert_eq!([waits("429", 3600), waits("429", 30), waits("500", 3600)], [true, false, false]);
}

#[test]
fn a_narrow_pane_hides_neither_a_retry_nor_an_agents_own_timer() {
    let claude = agent("claude");
    let wrapped =
        "✻ 5-hour limit reached · retrying in 33s (5:54pm) ·\n  attempt 1/10\n  Tip: wait";
    assert!(retry(&claude, wrapped).unwrap().ends_with("attempt 1/10"));

    let rule = "─".repeat(80);
    for rest in ["· esc to\r\n    cancel", "·\r\n    esc to cancel"] {
        let mut terminal = Terminal::new(Size::default(), Vec::new());
        let timer = format!("    Continuing automatically at 6:04pm {rest}");
        terminal.feed(format!("{rule}\r\n❯\r\n{rule}\r\n{timer}\x1b[2;3H").as_bytes());
        let screen = terminal.screen();
        assert!(claude.notice(&screen).is_some() && !claude.input_box(&screen).is_covered());
    }
}
