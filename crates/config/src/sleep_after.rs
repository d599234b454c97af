//! `sleep_after`, and writing it for a user who has taken the TUI's offer.

use std::time::Duration;

use serde::Deserialize;

use crate::Span;

const SHAPE: &str = "write a duration such as \"30m\", or false to keep agents awake";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum SleepAfter {
    /// Off, and the TUI may offer it.
    #[default]
    Unset,
    Never,
    Idle(Duration),
}

impl TryFrom<toml::Value> for SleepAfter {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match (value.as_bool(), Span::deserialize(value)) {
            (Some(false), _) => Ok(Self::Never),
            (_, Ok(Span(time))) if !time.is_zero() => Ok(Self::Idle(time)),
            _ => Err(SHAPE),
        }
    }
}

impl SleepAfter {
    /// The config file's `text`, with this set before any table, in the file's own line endings.
    /// `None` if the file would then have a mistake, as when it has the setting already.
    pub fn added_to(self, text: &str) -> Option<String> {
        let value = match self {
            Self::Idle(time) => format!("\"{}m\"", time.as_secs() / 60),
            Self::Unset | Self::Never => "false".to_owned(),
        };
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let text = format!("sleep_after = {value}{ending}{text}");
        crate::Config::parse(&text).is_ok_and(|it| it.sleep_after == self).then_some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    const HALF_AN_HOUR: SleepAfter = SleepAfter::Idle(Duration::from_secs(1800));

    #[test]
    fn it_is_a_duration_or_false() {
        let read =
            |value| Config::parse(&format!("sleep_after = {value}")).map(|it| it.sleep_after);
        assert_eq!(["\"30m\"", "1800"].map(|it| read(it).unwrap()), [HALF_AN_HOUR; 2]);
        assert_eq!(read("false").unwrap(), SleepAfter::Never);
        for bad in ["true", "0", "\"off\"", "-5"] {
            assert!(read(bad).unwrap_err().to_string().contains(SHAPE), "{bad}");
        }
    }

    #[test]
    fn it_is_added_above_the_tables_and_only_once() {
        let added = HALF_AN_HOUR.added_to("[tui]\r\nmouse = false\r\n").unwrap();
        assert_eq!(added, "sleep_after = \"30m\"\r\n[tui]\r\nmouse = false\r\n");
        assert_eq!(SleepAfter::Never.added_to(&added), None);
    }
}
