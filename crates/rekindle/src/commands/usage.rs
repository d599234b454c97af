use clap::builder::{PossibleValuesParser, TypedValueParser};
use rekindle_os::clock;
use rekindle_protocol::methods::{AccountQuotas, Facet, SumUsage, UsageReport, UsageRow, Zone};
use rekindle_protocol::usage::PaneUsage;
use rekindle_protocol::view::{from_word, word};

use super::inbox::age;
use super::{Done, SUCCESS, indexing, moment};
use crate::output::{BOLD, Cell, DIM, PLAIN, columns};
use crate::session::Session;

/// Sum the tokens of every agent's conversations, here and on each host, and show the accounts' quotas
#[derive(clap::Args)]
pub(crate) struct Usage {
    /// Make a row for each of these
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',', value_parser = facet())]
    #[arg(default_value = "day,project,agent,model")]
    by: Vec<Facet>,
    /// Only what was spent from then on: today, yesterday, 2027-01-31, or so long ago, as in 7d
    #[arg(long, value_name = "T", value_parser = moment::since)]
    since: Option<i64>,
    /// Only what was spent until then; a day counts whole
    #[arg(long, value_name = "T", value_parser = moment::until)]
    until: Option<i64>,
}

fn facet() -> impl TypedValueParser<Value = Facet> {
    PossibleValuesParser::new(["day", "project", "agent", "model"])
        .try_map(|name| from_word(&name).ok_or("there is no such column"))
}

impl Usage {
    pub(crate) fn run(self, session: &Session) -> Done {
        let params = SumUsage {
            by: self.by.clone(),
            since: self.since,
            until: self.until,
            zone: Some(Zone::here()),
            wait_ms: None,
            env: Some(session.environment()),
            hosts: true,
        };
        let report = indexing::complete(session, &params, |it| it.indexing)?;
        session
            .out
            .warn_people(&Vec::from_iter(report.skipped.iter().map(|it| it.message.clone())));
        session.out.print(&report, |it| self.table(it) + &accounts(&it.accounts));
        SUCCESS
    }

    fn table(&self, UsageReport { rows, total, .. }: &UsageReport) -> String {
        if rows.is_empty() {
            let when = if self.since.or(self.until).is_some() { "in that time" } else { "yet" };
            return format!("No agent has recorded tokens {when}.\n");
        }
        let has_cost = total.cost_usd.is_some();
        let names = |name: &dyn Fn(usize, Facet) -> String| -> [String; 4] {
            std::array::from_fn(|at| self.by.get(at).map(|&it| name(at, it)).unwrap_or_default())
        };
        let line = |names: [String; 4], mut numbers: [String; 4], style| -> [Cell; 8] {
            if !has_cost {
                numbers[3].clear();
            }
            let all = [names, numbers].concat();
            std::array::from_fn(|at| Cell::new(&all[at], style))
        };
        let row = |UsageRow { heading, spent }: &UsageRow| {
            let names = names(&|_, facet| heading.get(facet).unwrap_or("-").to_owned());
            line(names, spent.columns(), PLAIN)
        };
        let numbers = ["INPUT", "CACHED", "OUTPUT", "STATED COST"].map(str::to_owned);
        let first = line(names(&|_, facet| word(facet).to_uppercase()), numbers, BOLD);
        let label = names(&|at, _| if at == 0 { "total" } else { "" }.to_owned());
        let last = line(label, total.columns(), BOLD);
        columns([first].into_iter().chain(rows.iter().map(row)).chain([last]))
    }
}

fn accounts(all: &[AccountQuotas]) -> String {
    let now = clock::now();
    let rows = all.iter().flat_map(|AccountQuotas { agent, home, quotas, time }| {
        quotas.iter().map(move |quota| {
            let heard = Cell::new(format!("as of {} ago", age(*time)), DIM);
            [Cell::plain(agent), Cell::plain(home), Cell::plain(quota.describe(now)), heard]
        })
    });
    if all.is_empty() { String::new() } else { format!("\n{}", columns(rows)) }
}

/// The fields of `show`.
pub(super) fn describe(usage: &PaneUsage) -> Vec<(&'static str, Option<Cell>)> {
    let now = clock::now();
    let quotas = usage.quotas.iter().filter(|it| it.holds_at(now));
    let own = [("tokens", Some(usage.spent.to_string())), ("context", usage.context())];
    let all = own.into_iter().chain(quotas.map(|it| ("quota", Some(it.describe(now)))));
    all.map(|(name, words)| (name, words.map(Cell::plain))).collect()
}
