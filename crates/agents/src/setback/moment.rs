//! Times in the words of agents, providers and users: `11:40pm (Asia/Kolkata)`, `Jan 5th, 2027 5:14 AM`,
//! `1h 57m`, or seconds since 1970.

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp, ToSpan, Zoned};
use serde::{Deserialize, Serialize};

/// A time that is cut to the minute has surely passed this much later, in seconds.
const MINUTE: i64 = 60;
/// An agent's time of day that has passed by no more than this was read late, and is not tomorrow's.
const LATEST_READING: i64 = 5 * MINUTE;
const DAY: i64 = 24 * 60 * MINUTE;
/// A number that gives a later time than this is something else.
const FURTHEST: i64 = 400 * DAY;

const DATES: [&str; 5] = ["%Y-%m-%dT", "%Y-%m-%d ", "%b %d %Y ", "%b %d ", ""];
const TIMES: [&str; 4] = ["%I:%M %p", "%I %p", "%H:%M:%S", "%H:%M"];
const FILLERS: [&str; 5] = ["at", "in", "after", "on", "about"];
const MOST_WORDS: usize = 7;

/// A time, with the words for it where it was found. The reducer has no time zone to word it by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    /// Seconds since 1970.
    pub at: i64,
    pub words: String,
}

impl Moment {
    /// `None` if it is too far from `now` to be meant.
    pub fn new(at: i64, now: &Zoned) -> Option<Self> {
        let ahead = at.checked_sub(seconds(now)).filter(|it| (-DAY..FURTHEST).contains(it))?;
        let time = Timestamp::from_second(at).ok()?.to_zoned(now.time_zone().clone());
        let form = match ahead {
            _ if time.date() == now.date() => "%H:%M %Z",
            _ if ahead < 6 * DAY => "%a %H:%M %Z",
            _ => "%b %-d %H:%M %Z",
        };
        Some(Self { at, words: time.strftime(form).to_string() })
    }

    /// A time as a user writes it, with nothing around it. A time of day is the next such.
    pub fn parse(text: &str, now: &Zoned) -> Option<Self> {
        let words = words_of(text);
        let at = match text.trim().parse::<u32>() {
            Ok(pause) if i64::from(pause) < FURTHEST => seconds(now) + i64::from(pause),
            _ => read(&words, now, MINUTE).filter(|it| it.words == words.len())?.at,
        };
        Self::new(at, now)
    }

    /// The first time in `text` that follows one of the `cues`. Agents leave out the seconds, so it is
    /// the end of the minute that they name.
    pub(super) fn after_cue(text: &str, cues: &[&str], now: &Zoned) -> Option<Self> {
        let words = words_of(text);
        let is_cue = |word: &str| cues.iter().any(|cue| cue.eq_ignore_ascii_case(word));
        (0..words.len()).filter(|&at| is_cue(words[at])).find_map(|cue| {
            let found = read(&words[cue + 1..], now, LATEST_READING)?;
            Self::new(found.at + if found.is_exact { 0 } else { MINUTE }, now)
        })
    }
}

struct Found {
    at: i64,
    /// It is given to the second.
    is_exact: bool,
    /// How many words it took.
    words: usize,
}

fn seconds(time: &Zoned) -> i64 {
    time.timestamp().as_second()
}

/// Without punctuation, JSON's included, and without the words that only lead up to a time.
fn words_of(text: &str) -> Vec<&str> {
    let words = text.split(|it: char| it.is_whitespace() || r#",()[]{}"'~"#.contains(it));
    let bare = words.map(|word| word.trim_matches(['.', ':', ';', '…'])).map(without_ordinal);
    bare.filter(|word| !word.is_empty() && !FILLERS.contains(word)).collect()
}

fn without_ordinal(word: &str) -> &str {
    let number = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    number.filter(|it| it.parse::<u8>().is_ok()).unwrap_or(word)
}

/// The longest time that `words` start with. One with no date has passed by less than `slack`.
fn read(words: &[&str], now: &Zoned, slack: i64) -> Option<Found> {
    (1..=words.len().min(MOST_WORDS)).rev().find_map(|count| {
        let text = words[..count].join(" ");
        let (at, is_exact) = (stamp(&text).map(|at| (at, true)))
            .or_else(|| pause(&text, now))
            .or_else(|| by_the_clock(&words[..count], now, slack))?;
        Some(Found { at, is_exact, words: count })
    })
}

/// RFC 3339, or seconds or milliseconds since 1970.
fn stamp(text: &str) -> Option<i64> {
    match (text.parse::<i64>(), text.len()) {
        (Ok(seconds), 10) => Some(seconds),
        (Ok(milliseconds), 13) => Some(milliseconds / 1000 + 1),
        _ => text.parse::<Timestamp>().ok().map(Timestamp::as_second),
    }
}

fn pause(text: &str, now: &Zoned) -> Option<(i64, bool)> {
    // A span may also be written like a time of day.
    let span = text.parse::<Span>().ok().filter(|it| !it.is_negative() && !text.contains(':'))?;
    let is_exact = span.get_seconds() != 0 || span.get_milliseconds() != 0;
    Some((seconds(&now.checked_add(span).ok()?), is_exact))
}

/// An agent's abbreviation, such as `PST`, is that of its own zone, and is not read.
fn by_the_clock(words: &[&str], now: &Zoned, slack: i64) -> Option<(i64, bool)> {
    let (last, before) = words.split_last()?;
    let (zone, words) = zone(last).map_or((now.time_zone().clone(), words), |it| (it, before));
    let (text, today) = (words.join(" "), now.with_time_zone(zone.clone()).date());
    let forms = DATES.iter().flat_map(|date| TIMES.map(|time| format!("{date}{time}")));
    let told = forms.into_iter().find_map(|form| BrokenDownTime::parse(form, &text).ok())?;
    let time = told.to_time().ok()?;
    let on =
        |date: Date| Some(zone.to_timestamp(DateTime::from_parts(date, time)).ok()?.as_second());
    let near = [-1, 0, 1].into_iter();
    let at = match (told.year(), told.month().zip(told.day())) {
        (Some(_), _) => on(told.to_date().ok()?),
        (None, Some((month, day))) => near
            .filter_map(|step| on(Date::new(today.year() + step, month, day).ok()?))
            .find(|at| at + DAY > seconds(now)),
        (None, None) => near
            .filter_map(|step| on(today.checked_add(step.days()).ok()?))
            .find(|at| at + slack > seconds(now)),
    };
    Some((at?, told.second().is_some()))
}

/// As in `Asia/Kolkata`, `UTC` or `GMT+5:30`.
fn zone(word: &str) -> Option<TimeZone> {
    let Some(offset) = word.strip_prefix("GMT").or(word.strip_prefix("UTC")) else {
        return TimeZone::get(Some(word).filter(|it| it.contains('/'))?).ok();
    };
    let (hours, minutes) = offset.split_once(':').unwrap_or((offset, "0"));
    let hours = if hours.is_empty() { 0 } else { i32::from(hours.parse::<i8>().ok()?) };
    let minutes = i32::from(minutes.parse::<u8>().ok()?) * if hours < 0 { -1 } else { 1 };
    Some(Offset::from_seconds(hours * 3600 + minutes * 60).ok()?.to_time_zone())
}
