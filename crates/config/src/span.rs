//! A duration, as the command line and the config have it.

use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const SHAPE: &str = "write a duration such as 90, 90s or 5m";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Span(pub Duration);

#[derive(Deserialize)]
#[serde(untagged, expecting = "write a duration such as 90 or \"5m\"")]
enum Written {
    Seconds(f64),
    Text(String),
}

impl TryFrom<Written> for Span {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match written {
            Written::Seconds(seconds) => {
                Duration::try_from_secs_f64(seconds).map(Self).or(Err(SHAPE))
            }
            Written::Text(text) => text.parse(),
        }
    }
}

impl FromStr for Span {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(seconds) = text.trim().parse() {
            return Written::Seconds(seconds).try_into();
        }
        let signed: jiff::SignedDuration = text.trim().parse().or(Err(SHAPE))?;
        signed.try_into().map(Self).or(Err(SHAPE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations() {
        let read = |text: &str| text.parse().ok().map(|Span(it)| it.as_millis());
        let expected = [90_000, 90_000, 300_000, 500, 250].map(Some);
        assert_eq!(["90", "90s", "5m", "0.5", "250ms"].map(read), expected);
        let expected = [7_200_000, 90_000, 300_000, 5_400_000, 0].map(Some);
        assert_eq!(["2h", "1.5m", "5 m", "1h30m", "0s"].map(read), expected);
        assert_eq!(["-5m", "nan", "inf", "5M"].map(read), [None; 4]);
        assert_eq!(["", "-1", "5x", "m", "1e99"].map(read), [None; 5]);
    }
}
