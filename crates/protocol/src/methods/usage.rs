//! The sums of what all conversations have spent.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use rekindle_agents::environment::Environment;
use rekindle_model::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Indexing, SkippedHost};
use crate::Qualify;
use crate::usage::{Quota, Spent};

method! {
    /// Sums the tokens of the conversations that `conversation.list` gives, and counts each request
    /// once. It first brings the index up to date.
    "usage.sum", SumUsage {
        /// What each row is about. With none, there is at most one row.
        #[serde(default)]
        pub by: Vec<Facet>,
        /// Only requests from this time on, in seconds since 1970.
        pub since: Option<i64>,
        /// Only requests from before this time.
        pub until: Option<i64>,
        /// Where days begin. Without it, as on the server's machine.
        pub zone: Option<Zone>,
        /// How long to wait for the index, before what it has so far is summed. Without it, a second.
        pub wait_ms: Option<u64>,
        /// As for `conversation.list`.
        pub env: Option<Environment>,
        /// Also count each host. Their projects and homes start `HOST:`.
        #[serde(default)]
        pub hosts: bool,
    } -> UsageReport,
    access: View,
    local: [env],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Facet {
    Day,
    Project,
    Agent,
    Model,
}

/// A time zone.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Zone {
    /// Such as `Europe/Paris`.
    pub name: Option<String>,
    /// Its seconds east of UTC at present, for a machine that does not know the name.
    pub offset: i32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct UsageReport {
    /// The newest day comes first, and then the row with the most tokens.
    pub rows: Vec<UsageRow>,
    pub total: Spent,
    /// Those whose agents record a quota that has not been reset since.
    pub accounts: Vec<AccountQuotas>,
    /// It is there while an index has conversations yet to read, so the sums are too low.
    pub indexing: Option<Indexing>,
    /// The hosts that could not be counted.
    pub skipped: Vec<SkippedHost>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UsageRow {
    #[serde(flatten)]
    pub heading: UsageHeading,
    #[serde(flatten)]
    pub spent: Spent,
}

/// What a row is about. A field is `null` if the rows are not by that, or if it is not known.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct UsageHeading {
    /// As `2027-01-31`.
    pub day: Option<String>,
    /// A repository's main checkout, or else the conversation's directory.
    pub project: Option<String>,
    pub agent: Option<String>,
    pub model: Option<String>,
}

/// What was last heard of the account with which an agent is signed in, in one of its homes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AccountQuotas {
    pub agent: String,
    pub home: String,
    pub quotas: Vec<Quota>,
    /// When that was, in seconds since 1970.
    pub time: i64,
}

impl Facet {
    pub const ALL: [Self; 4] = [Self::Day, Self::Project, Self::Agent, Self::Model];
}

impl UsageHeading {
    pub fn get(&self, facet: Facet) -> Option<&str> {
        match facet {
            Facet::Day => self.day.as_deref(),
            Facet::Project => self.project.as_deref(),
            Facet::Agent => self.agent.as_deref(),
            Facet::Model => self.model.as_deref(),
        }
    }

    fn only(self, by: &[Facet]) -> Self {
        let kept = |facet| self.get(facet).filter(|_| by.contains(&facet)).map(str::to_owned);
        let [day, project, agent, model] = Facet::ALL.map(kept);
        Self { day, project, agent, model }
    }
}

impl UsageReport {
    /// Adds up the rows that are alike in each of `by`, and sets their order and the total.
    pub fn regroup(&mut self, by: &[Facet]) {
        let mut sums = BTreeMap::<_, Spent>::new();
        self.total = Spent::default();
        for UsageRow { heading, spent } in self.rows.drain(..) {
            *sums.entry(heading.only(by)).or_default() += spent;
            self.total += spent;
        }
        self.rows.extend(sums.into_iter().map(|(heading, spent)| UsageRow { heading, spent }));
        self.rows.sort_by_cached_key(|it| Reverse((it.heading.day.clone(), it.spent.tokens())));
    }
}

impl Zone {
    /// That of this process.
    pub fn here() -> Self {
        let zone = TimeZone::system();
        let offset = zone.to_offset(Timestamp::now()).seconds();
        Self { name: zone.iana_name().map(str::to_owned), offset }
    }

    /// `None` if its name is not known and its offset is impossible.
    pub fn rules(&self) -> Option<TimeZone> {
        let named = self.name.as_ref().and_then(|name| TimeZone::get(name).ok());
        named.or_else(|| Some(Offset::from_seconds(self.offset).ok()?.to_time_zone()))
    }
}

impl Qualify for UsageReport {
    fn qualify(&mut self, host: Host) {
        self.rows.iter_mut().for_each(|it| it.heading.project.qualify(host));
        self.accounts.iter_mut().for_each(|it| it.home.qualify(host));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_that_are_alike_are_added_up_with_the_newest_day_and_the_largest_first() {
        let row = |(day, agent, input_tokens): (&str, &str, u64)| {
            let (day, agent) = (Some(day.to_owned()), Some(agent.to_owned()));
            let heading = UsageHeading { day, agent, ..UsageHeading::default() };
            UsageRow { heading, spent: Spent { input_tokens, ..Spent::default() } }
        };
        let rows = [("1", "a", 9), ("2", "a", 1), ("2", "b", 2), ("2", "b", 3)].map(row).into();
        let mut report = UsageReport { rows, ..UsageReport::default() };
        let mut sums = |by| {
            report.regroup(by);
            assert_eq!(report.total.input_tokens, 15);
            Vec::from_iter(report.rows.iter().map(|it| it.spent.input_tokens))
        };
        assert_eq!(sums(&Facet::ALL), [5, 1, 9]);
        assert_eq!(sums(&[Facet::Agent]), [10, 5]);
        assert_eq!(sums(&[]), [15]);
    }
}
