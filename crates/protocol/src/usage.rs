//! What agents have spent, how full a context is and how much of a quota is used, with their words.

use std::fmt::{self, Display, Formatter};
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::methods::Tokens;

const MILLION: u64 = 1_000_000;
const HOUR: u64 = 60;
const DAY: u64 = 24 * HOUR;

/// Money in millionths of a US dollar, so that sums are exact. In JSON it is a number of dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Money(pub u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Spent {
    /// With those that were cached.
    pub input_tokens: u64,
    /// The part of the input that was read from the provider's cache.
    pub cached_tokens: u64,
    /// With those of reasoning.
    pub output_tokens: u64,
    /// Only what the agents themselves have stated.
    #[schemars(with = "Option<f64>")]
    pub cost_usd: Option<Money>,
}

/// What a pane's conversation has spent, with its subagents, and without what a fork inherited.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PaneUsage {
    #[serde(flatten)]
    pub spent: Spent,
    /// How much the model is now given to read. After a compaction it may be unknown for a turn.
    pub context_tokens: Option<u64>,
    /// How much it can be given, if the agent has said so.
    pub context_window: Option<u64>,
    pub context_percent: Option<u8>,
    /// Its account's, as the agent last heard of them in this conversation.
    pub quotas: Vec<Quota>,
}

/// One of an account's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Quota {
    pub used_percent: u8,
    /// The length of the period that it is for.
    pub minutes: Option<u64>,
    /// In seconds since 1970. From then on `used_percent` says nothing.
    pub resets_at: Option<i64>,
}

impl From<f64> for Money {
    fn from(dollars: f64) -> Self {
        Self((dollars * MILLION as f64).round() as u64)
    }
}

impl From<Money> for f64 {
    fn from(money: Money) -> Self {
        money.0 as Self / MILLION as Self
    }
}

impl Display for Money {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match f64::from(*self) {
            dollars if dollars < 0.01 => write!(out, "<$0.01"),
            dollars => write!(out, "${dollars:.2}"),
        }
    }
}

impl Spent {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// Input, cached, output and cost, for the columns of a table.
    pub fn columns(&self) -> [String; 4] {
        let cost = self.cost_usd.map_or("-".to_owned(), |it| it.to_string());
        [rounded(self.input_tokens), rounded(self.cached_tokens), rounded(self.output_tokens), cost]
    }
}

impl From<Tokens> for Spent {
    fn from(Tokens { input, cached, output }: Tokens) -> Self {
        Self { input_tokens: input, cached_tokens: cached, output_tokens: output, cost_usd: None }
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        let costs = self.cost_usd.into_iter().chain(more.cost_usd);
        self.cost_usd = costs.reduce(|a, b| Money(a.0.saturating_add(b.0)));
    }
}

impl Display for Spent {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let [input, cached, output, _] = self.columns();
        write!(out, "{input} in ({cached} cached), {output} out")?;
        self.cost_usd.map_or(Ok(()), |cost| write!(out, ", {cost}"))
    }
}

impl PaneUsage {
    /// As in `8% full, 21.5k of 258k`.
    pub fn context(&self) -> Option<String> {
        let tokens = rounded(self.context_tokens?);
        Some(match self.context_percent.zip(self.context_window) {
            Some((percent, window)) => format!("{percent}% full, {tokens} of {}", rounded(window)),
            None => format!("{tokens} tokens"),
        })
    }
}

impl Quota {
    pub fn holds_at(&self, now: i64) -> bool {
        self.resets_at.is_none_or(|reset| now < reset)
    }

    /// As in `25% of 5h`.
    pub fn share(&self) -> String {
        let period = self.minutes.map(|minutes| format!(" of {}", duration(minutes)));
        format!("{}%{}", self.used_percent, period.unwrap_or_default())
    }

    /// As in `25% of 5h used, resets in 3h 20m`.
    pub fn describe(&self, now: i64) -> String {
        let left = self.resets_at.map(|reset| reset.abs_diff(now).div_ceil(60));
        let reset = left.map(|minutes| format!(", resets in {}", duration(minutes)));
        format!("{} used{}", self.share(), reset.unwrap_or_default())
    }
}

/// In its two largest units.
fn duration(minutes: u64) -> String {
    match (minutes / DAY, minutes % DAY / HOUR, minutes % HOUR) {
        (0, 0, minutes) => format!("{minutes}m"),
        (0, hours, 0) => format!("{hours}h"),
        (0, hours, minutes) => format!("{hours}h {minutes}m"),
        (days, 0, _) => format!("{days}d"),
        (days, hours, _) => format!("{days}d {hours}h"),
    }
}

/// A count to three digits, as in `950`, `21.5k` and `1.05M`.
pub fn rounded(count: u64) -> String {
    let mut value = count as f64;
    for unit in ["", "k", "M", "B"] {
        if value < 999.5 {
            let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
            let shown = format!("{value:.decimals$}").parse().unwrap_or(value);
            return format!("{shown}{unit}");
        }
        value /= 1000.0;
    }
    format!("{value:.0}T")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_has_three_digits() {
        let counts = [0, 999, 1000, 21_468, 258_400, 999_499, 999_500, 1_048_576, 3_200_000_000];
        assert_eq!(counts.map(rounded).join(" "), "0 999 1k 21.5k 258k 999k 1M 1.05M 3.2B");
    }

    #[test]
    fn a_sum_has_money_only_if_one_of_its_parts_has() {
        let (tokens, mut sum) = (Tokens { input: 1500, cached: 500, output: 7 }, Spent::default());
        sum += tokens.into();
        assert_eq!(sum.to_string(), "1.5k in (500 cached), 7 out");
        for dollars in [0.1, 0.2] {
            sum += Spent { cost_usd: Some(dollars.into()), ..Spent::default() };
        }
        assert_eq!(sum.to_string(), "1.5k in (500 cached), 7 out, $0.30");
        assert_eq!(serde_json::json!(sum)["cost_usd"], 0.3);
    }

    #[test]
    fn a_quota_holds_until_it_resets() {
        let quota = Quota { used_percent: 40, minutes: Some(7 * DAY), resets_at: Some(12_000) };
        assert_eq!(quota.describe(0), "40% of 7d used, resets in 3h 20m");
        assert_eq!([11_999, 12_000].map(|now| quota.holds_at(now)), [true, false]);
    }
}
