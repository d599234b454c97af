use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub(crate) struct Timeout {
    /// Give up after this long, with exit status 124: 90, 90s, 5m, 2h or 500ms
    #[arg(long = "timeout", value_name = "T", value_parser = deadline)]
    deadline: Option<Instant>,
}

impl Timeout {
    pub(crate) fn after(duration: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(duration) }
    }

    pub(crate) fn left_ms(&self) -> Option<u64> {
        let left = self.deadline?.saturating_duration_since(Instant::now());
        Some(left.as_millis().try_into().unwrap_or(u64::MAX))
    }
}

fn deadline(text: &str) -> Result<Instant, &'static str> {
    duration(text)
        .and_then(|duration| Instant::now().checked_add(duration))
        .ok_or("write a duration such as 90, 90s or 5m")
}

fn duration(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let seconds = match unit {
        "ms" => 0.001,
        "" | "s" => 1.0,
        "m" => 60.0,
        "h" => 3600.0,
        _ => return None,
    };
    Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations() {
        let milliseconds =
            ["90", "90s", "5m", "0.5", "250ms"].map(|text| duration(text).unwrap().as_millis());
        assert_eq!(milliseconds, [90_000, 90_000, 300_000, 500, 250]);
        assert_eq!(["", "-1", "5x", "m", "1e99"].map(duration), [None; 5]);
    }
}
