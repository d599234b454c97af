//! `usage.sum`, here and on each host.

use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use rekindle_agents::escaped::{from_os, to_path};
use rekindle_archive::index::usage::{self, Heard, Spending};
use rekindle_archive::index::{self, Shelf};
use rekindle_model::Pane;
use rekindle_os::clock;
use rekindle_protocol::methods::{
    AccountQuotas, SumUsage, UsageHeading, UsageReport, UsageRow, Zone,
};
use rekindle_protocol::{Code, Error};
use rekindle_tasks::Head;
use tokio::task::JoinSet;

use super::indexing::{agent_name, ask_host, read_current, shelves};
use super::sources::newest_first;
use super::worktrees::Worktrees;
use crate::Answer;
use crate::server::Shared;

const USUAL_WAIT_MS: u64 = 1000;

pub(crate) async fn sum(server: Shared, mut params: SumUsage) -> Answer<UsageReport> {
    let hint = "give its name, or its offset from UTC in seconds";
    let zone = params.zone.get_or_insert_with(Zone::here).rules();
    let zone = zone.ok_or_else(|| Error::new(Code::Usage, "there is no such time zone", hint))?;
    let patience = Duration::from_millis(params.wait_ms.unwrap_or(USUAL_WAIT_MS));
    let links = server.hosts.links().into_iter().filter(|_| params.hosts);
    let asked = SumUsage { hosts: false, env: None, ..params.clone() };
    let abroad =
        JoinSet::from_iter(links.map(|link| ask_host(link, asked.clone(), patience, "counted")));

    let panes = newest_first(&server).await?;
    let shelves = shelves(&server, &panes, params.env.take()).await;
    let worktrees = Worktrees::known_to(&server, &panes).await?;
    let local = Arc::new(Local { params, zone, panes, shelves, worktrees });
    let counter = local.clone();
    let (mut report, indexing) =
        read_current(&server, &local.shelves, patience, move |db| counter.report(db)).await?;
    report.indexing = indexing;
    for answer in abroad.join_all().await {
        match answer {
            Ok(UsageReport { rows, accounts, indexing, .. }) => {
                report.rows.extend(rows);
                report.accounts.extend(accounts);
                report.indexing = report.indexing.into_iter().chain(indexing).reduce(|a, b| a + b);
            }
            Err(skipped) => report.skipped.push(skipped),
        }
    }
    report.regroup(&local.params.by);
    report.accounts.sort_by(|a, b| a.home.cmp(&b.home));
    report.skipped.sort_by_key(|it| it.host);
    Ok(report)
}

/// The usage of this machine.
struct Local {
    params: SumUsage,
    zone: TimeZone,
    panes: Vec<Pane>,
    shelves: Vec<Shelf>,
    worktrees: Worktrees,
}

impl Local {
    fn report(&self, db: &rusqlite::Connection) -> index::Result<UsageReport> {
        let times = self.params.since.unwrap_or(i64::MIN)..self.params.until.unwrap_or(i64::MAX);
        let rows = usage::spending(db, &self.shelves, times, &self.zone)?.into_iter();
        let accounts = usage::quotas(db, &self.shelves)?.into_iter();
        Ok(UsageReport {
            rows: rows.flat_map(|it| self.rows(it)).collect(),
            accounts: accounts.filter_map(|it| self.account(it)).collect(),
            ..UsageReport::default()
        })
    }

    fn rows(&self, Spending { conversation, sums }: Spending) -> impl Iterator<Item = UsageRow> {
        let agent = agent_name(&self.panes, &self.shelves, &conversation);
        let project = conversation.view.directory.map(|it| self.project_of(&it));
        sums.into_iter().map(move |((day, model), spent)| {
            let heading = UsageHeading {
                day: Some(day.to_string()),
                project: project.clone(),
                agent: Some(agent.clone()),
                model: Some(model).filter(|it| !it.is_empty()),
            };
            UsageRow { heading, spent }
        })
    }

    /// A worktree counts for its main checkout, also once its task has been removed.
    fn project_of(&self, directory: &str) -> String {
        let directory = to_path(directory);
        let repository = || Some(Head::around(&directory).view?.repository);
        from_os(
            self.worktrees
                .checkout_of(&directory)
                .or_else(repository)
                .as_ref()
                .unwrap_or(&directory),
        )
    }

    fn account(&self, Heard { conversation, mut quotas, time }: Heard) -> Option<AccountQuotas> {
        quotas.retain(|it| it.holds_at(clock::now()));
        let agent = agent_name(&self.panes, &self.shelves, &conversation);
        let home = from_os(&conversation.home);
        (!quotas.is_empty()).then_some(AccountQuotas { agent, home, quotas, time })
    }
}
