//! Puts each agent to sleep once it has been idle for `sleep_after`.

use std::time::Duration;

use rekindle_config::SleepAfter;
use rekindle_model::sleep::Bedtimes;
use rekindle_os::clock;

use crate::panes::Owner;
use crate::panes::sleeping::Bedtime;
use crate::server::Shared;

/// Runs until the config changes.
pub(super) async fn follow(server: &Shared) {
    let SleepAfter::Idle(quiet) = server.config().sleep_after else {
        return std::future::pending().await;
    };
    let (mut changes, mut bedtimes) = (server.store.changes(), Bedtimes::default());
    let after = i64::try_from(quiet.as_secs()).unwrap_or(i64::MAX);
    loop {
        let next = bedtimes.next(server.world().panes(), after);
        let wait =
            next.map(|(due, _)| u64::try_from(due.saturating_sub(clock::now())).unwrap_or(0));
        if let (Some((_, pane)), Some(0)) = (next, wait) {
            let bedtime = Bedtime { quiet, is_dry_run: false };
            let tried = async { Owner::of(server, pane)?.try_sleep(bedtime).await }.await;
            bedtimes.put_off(pane, tried.ok().flatten().as_ref(), after, clock::now());
        } else {
            let wait = wait.map_or(Duration::MAX, Duration::from_secs);
            _ = tokio::time::timeout(wait, changes.changed()).await;
        }
    }
}
