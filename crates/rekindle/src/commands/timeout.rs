use std::time::{Duration, Instant};

use rekindle_config::Span;

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Timeout {
    /// Give up after this long, with exit status 124: 90, 90s, 5m, 2h or 500ms
    #[arg(long = "timeout", value_name = "T", value_parser = deadline)]
    pub(crate) deadline: Option<Instant>,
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
    Instant::now().checked_add(text.parse::<Span>()?.0).ok_or("that is too long")
}
