//! A time in the past, as a flag such as `--since` takes it.

use jiff::civil::{Date, DateTime};
use jiff::{Span, Timestamp, Zoned};

const SHAPE: &str = "write today, yesterday, a date such as 2027-01-31, a time such as \
    2027-01-31T14:00, or how long ago, such as 90m, 12h or 7d";

/// In seconds since 1970. A day counts from its start.
pub(crate) fn since(text: &str) -> Result<i64, &'static str> {
    Ok(stretch(text, &Zoned::now()).ok_or(SHAPE)?.0)
}

/// Like [`since`], but a day counts to its end.
pub(crate) fn until(text: &str) -> Result<i64, &'static str> {
    Ok(stretch(text, &Zoned::now()).ok_or(SHAPE)?.1)
}

/// Its start and its end, which differ only for a day.
fn stretch(text: &str, now: &Zoned) -> Option<(i64, i64)> {
    let local = |time: DateTime| Some(time.to_zoned(now.time_zone().clone()).ok()?.timestamp());
    let day = |date: Date| local(date.into()).zip(local(date.tomorrow().ok()?.into()));
    let ago = |span: Span| Some(now.checked_sub(span.abs()).ok()?.timestamp());
    let instant = |time: Option<Timestamp>| time.zip(time);
    let (start, end) = match text.trim() {
        "today" => day(now.date()),
        "yesterday" => day(now.date().yesterday().ok()?),
        text if let Ok(time) = text.parse() => instant(Some(time)),
        text if let Ok(span) = text.parse() => instant(ago(span)),
        text if text.contains(':') => instant(local(text.parse().ok()?)),
        text if let Ok(date) = text.parse() => day(date),
        seconds => instant(ago(format!("{seconds}s").parse().ok()?)),
    }?;
    Some((start.as_second(), end.as_second()))
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    #[test]
    fn a_day_is_the_local_one_and_a_duration_counts_back() {
        let noon = jiff::civil::date(2027, 1, 10).at(12, 0, 0, 0);
        let now = noon.to_zoned(TimeZone::fixed(offset(2))).unwrap();
        let hours = |time: i64| (time - now.timestamp().as_second()) / 3600;
        let read = |text| stretch(text, &now).map(|(start, end)| (hours(start), hours(end)));
        for (text, start, end) in [
            ("today", -12, 12),
            ("yesterday", -36, -12),
            ("2027-01-08", -60, -36),
            ("2027-01-10 09:00", -3, -3),
            ("2027-01-10T09:00Z", -1, -1),
            ("2d", -48, -48),
            ("1w", -168, -168),
            ("120m", -2, -2),
            ("3600", -1, -1),
        ] {
            assert_eq!(read(text), Some((start, end)), "{text}");
        }
        assert_eq!(["", "soon", "2027-13-01", "99999y"].map(read), [None; 4]);
    }
}
