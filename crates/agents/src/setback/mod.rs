//! What holds an agent up: a request that it is trying again, or a limit of its account.
//!
//! An answer or a tool's output may speak of either. So a limit is read only from the reason why a
//! turn has failed or from a dialog, and a retry only from a hook or from the row that shows the work.

mod moment;

use jiff::Zoned;
use rekindle_terminal::Line;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::moment::Moment;
use crate::hook::field;
use crate::screen::undecorated;
use crate::{Adapter, secret};

/// The words of the providers themselves, which most agents pass on.
const LIMIT_WORDS: [&str; 7] = [
    "429",
    "quota",
    "rate limit",
    "ratelimit",
    "resource exhausted",
    "too many requests",
    "usage limit",
];
/// The words after which a time is that of the reset or of the next try.
const CUES: [&str; 7] = ["again", "reset", "resets", "resets_at", "retry", "retrying", "until"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setback {
    /// The agent's own.
    pub words: String,
    /// When the limit resets. A retry has it only if it waits for that.
    pub until: Option<Moment>,
}

/// A manifest's `[setbacks]` table.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct SetbackTable {
    /// Further words that make a failure a limit.
    limit_words: Vec<String>,
    retry_rows: Vec<RetryRow>,
    /// The label of the entry in its limit's dialog that goes on with the turn.
    retry_option: Option<String>,
    /// Its model is not shown the prompt of a turn that has failed.
    forgets_prompt: Option<bool>,
}

/// The row that shows the agent at work, when that tells of a retry.
#[derive(Debug, Deserialize)]
struct RetryRow {
    /// The row is the lowest that has one of these characters in this column.
    spinner: Option<String>,
    #[serde(default)]
    column: usize,
    /// It is one of so many last rows of text.
    rows: Option<usize>,
    /// It holds each of these, in this order.
    text: Vec<String>,
}

impl RetryRow {
    /// What follows the spinner, or else begins at the column.
    fn find(&self, lines: &[Line]) -> Option<String> {
        let filled = lines.iter().enumerate().rev().filter(|it| !it.1.text().trim().is_empty());
        let mut starts = filled.take(self.rows.unwrap_or(usize::MAX)).filter_map(|(at, line)| {
            let (start, first) = line.text().char_indices().nth(self.column)?;
            let rest = &line.text()[start..];
            let rest = match &self.spinner {
                Some(spinner) => rest.strip_prefix(|_| spinner.contains(first))?,
                None => rest,
            };
            Some(self.read(rest, &lines[at + 1..]))
        });
        if self.spinner.is_some() { starts.next()? } else { starts.find_map(|text| text) }
    }

    /// In a narrow pane the words go on in the rows below.
    fn read(&self, first: &str, below: &[Line]) -> Option<String> {
        const MOST_ROWS: usize = 3;
        let below = below.iter().map(Line::text).take_while(|it| !it.trim().is_empty());
        let rows =
            Vec::from_iter([first].into_iter().chain(below).take(MOST_ROWS).map(undecorated));
        (1..=rows.len()).map(|count| rows[..count].join(" ")).find(|text| self.fits(text))
    }

    fn fits(&self, text: &str) -> bool {
        let (lower, mut parts) =
            (text.to_lowercase(), self.text.iter().map(|it| it.to_lowercase()));
        parts.try_fold(&*lower, |rest, part| Some(rest.split_once(&part)?.1)).is_some()
    }
}

impl Adapter {
    /// The limit that a turn has failed on, if `reason` tells of one.
    pub fn limit_in(&self, reason: &str, now: &Zoned) -> Option<Setback> {
        self.speaks_of_limit(reason).then(|| Setback::of_limit(reason, now))
    }

    /// The same for a hook, whose payload may give the time as `resets_at`.
    pub fn limit_in_hook(&self, reason: &str, payload: &Value, now: &Zoned) -> Option<Setback> {
        match time_in(payload, "resets_at", now) {
            None => self.limit_in(reason, now),
            until => Some(Setback { until, words: secret::redact_text(reason) }),
        }
    }

    /// For a hook that tells of a retry, whose payload may give its `attempt` and `retry_at`.
    pub fn retry_in_hook(&self, reason: &str, payload: &Value, now: &Zoned) -> Setback {
        let attempt = payload["attempt"].as_u64().map(|it| format!(", attempt {it}"));
        let colon = if reason.is_empty() { "" } else { ": " };
        let words = format!("retrying{}{colon}{reason}", attempt.unwrap_or_default());
        self.retry(&words, time_in(payload, "retry_at", now), now)
    }

    pub fn shows_retries(&self) -> bool {
        self.merged(|it| &it.setbacks.retry_rows).next().is_some()
    }

    /// Its words leave out what counts down, so that they change only with the next attempt.
    pub fn retry_on_screen(
        &self,
        lines: &[Line],
        clock: impl FnOnce() -> Zoned,
    ) -> Option<Setback> {
        let row = self.merged(|it| &it.setbacks.retry_rows).find_map(|rule| rule.find(lines))?;
        let now = &clock();
        let countdown = row.rsplit_once(" in ").map(|(_, pause)| format!("retry {pause}"));
        let next = countdown.and_then(|it| Moment::after_cue(&it, &CUES, now));
        Some(self.retry(&without_counters(&row), next, now))
    }

    pub fn retry_option(&self) -> Option<&str> {
        self.first(|it| it.setbacks.retry_option.as_deref())
    }

    pub fn forgets_failed_prompt(&self) -> bool {
        self.is(|it| it.setbacks.forgets_prompt)
    }

    /// A pause that is longer than any back-off waits for a limit to reset.
    fn retry(&self, words: &str, next: Option<Moment>, now: &Zoned) -> Setback {
        const LONGEST_BACK_OFF: i64 = 120;
        let is_far = |it: &Moment| it.at > now.timestamp().as_second() + LONGEST_BACK_OFF;
        let until = next.filter(|it| is_far(it) && self.speaks_of_limit(words));
        Setback { words: secret::redact_text(words), until }
    }

    /// A number counts only as a whole word, since an id may hold any digits.
    fn speaks_of_limit(&self, text: &str) -> bool {
        let spaced =
            |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), " ");
        let text = format!(" {} ", spaced(text));
        let own = self.merged(|it| &it.setbacks.limit_words).map(String::as_str);
        own.chain(LIMIT_WORDS).filter(|it| !it.trim().is_empty()).any(|words| {
            let gap = if words.parse::<u16>().is_ok() { " " } else { "" };
            text.contains(&format!("{gap}{}{gap}", spaced(words)))
        })
    }
}

impl Setback {
    /// For words that are known to tell of a limit.
    pub fn of_limit(words: &str, now: &Zoned) -> Self {
        Self { words: secret::redact_text(words), until: Moment::after_cue(words, &CUES, now) }
    }
}

fn time_in(payload: &Value, name: &str, now: &Zoned) -> Option<Moment> {
    Moment::after_cue(&format!("until {}", field(payload, name)?), &CUES, now)
}

/// Drops the hints at the row's end, and each count of seconds, minutes or hours.
fn without_counters(row: &str) -> String {
    let hint = row.to_ascii_lowercase().find("esc").and_then(|key| row[..key].rfind('('));
    let row = row[..hint.unwrap_or(row.len())].split("   ").next().unwrap_or_default();
    let is_number = |word: &str| word.parse::<f32>().is_ok();
    let all = Vec::from_iter(row.split_whitespace().map(|word| (word, word.trim_end_matches('.'))));
    let is_counter = |at: usize| match all[at..] {
        [(_, "seconds"), ..] => true,
        [(_, count), (_, "seconds"), ..] => is_number(count),
        [(_, word), ..] => word.strip_suffix(['s', 'm', 'h']).is_some_and(is_number),
        [] => false,
    };
    let is_kept = |at: &usize| !(is_counter(*at) || all[*at].0 == "in" && is_counter(at + 1));
    let words = Vec::from_iter((0..all.len()).filter(is_kept).map(|at| all[at].0));
    words.join(" ").trim_end_matches([' ', '·', '.']).to_owned()
}
