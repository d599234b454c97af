//! Waiting for a state, or for some output.

use std::time::Duration;

use regex::{Regex, RegexBuilder};
use rekindle_model::{Pane, PaneId, Phase};
use rekindle_protocol::methods::{PaneState, PaneText, WaitMatch, WaitUntil};
use rekindle_protocol::view::{PaneView, Process};
use rekindle_protocol::{Code, Error};
use rekindle_terminal::{Line, Snapshot, paint, rewrap};
use tokio::time::{Instant, timeout_at};

use super::{Answer, inbox, terminal, within};
use crate::background::blocking;
use crate::link::{Link, not_running};
use crate::server::Shared;

/// While output flows, what has scrolled past between frames is searched this often.
const SCROLLED_SEARCH: Duration = Duration::from_millis(200);

/// Follows the events rather than the state, so that no brief state is missed.
pub(super) async fn until(server: Shared, params: WaitUntil) -> Answer<PaneView> {
    let id = server.find(&params.pane)?;
    let is_wanted = |pane: &PaneView| params.until.iter().any(|state| state.describes(pane));
    let awaits_process = params.until.iter().any(|state| matches!(state, PaneState::Process(_)));
    let (mut changes, mut cursor) = (server.changes(), *server.state().db.cursors()?.end());
    let mut last = server.view(id)?;
    // What is no longer kept cannot be searched, but the present still can.
    let mut past = params.since.and_then(|it| it.parse().ok()).unwrap_or(cursor);
    while past < cursor
        && !is_wanted(&last)
        && let Ok(events) = inbox::events_after(&server, &mut past)
    {
        let mut states = events.into_iter().filter_map(|event| event.state);
        last = states.find(|it| it.id == id && is_wanted(it)).unwrap_or(last);
    }
    // A pane that waits already may be about to be resumed. One that stops will not get there.
    let mut has_stopped = last.process == Process::Exited;
    within(params.timeout_ms, "that state", async {
        while !is_wanted(&last) {
            if has_stopped && !awaits_process {
                return Err(not_running(&server.pane(id)?));
            }
            let events = inbox::events_after(&server, &mut cursor)?;
            if events.is_empty() {
                server.view(id)?;
                _ = changes.changed().await;
            }
            for next in
                events.into_iter().filter_map(|event| event.state).filter(|pane| pane.id == id)
            {
                if !is_wanted(&last) {
                    let has_crashed =
                        next.process == Process::Resumable && last.process != next.process;
                    has_stopped = next.process == Process::Exited || has_crashed;
                    last = next;
                }
            }
        }
        Ok(last)
    })
    .await
}

pub(super) async fn output(server: Shared, params: WaitMatch) -> Answer<PaneText> {
    let id = server.find(&params.pane)?;
    let pattern = RegexBuilder::new(&params.pattern).multi_line(true).build().map_err(|cause| {
        let cause = cause
            .to_string()
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("error: ")
            .to_owned();
        Error::new(
            Code::Usage,
            format!("the pattern is not a regular expression: {cause}"),
            "escape ( [ . * + with \\",
        )
    })?;
    let mut search = Search { server: &server, id, pattern, searched: params.from_line };
    // Even with no time to wait, the screen is looked at once.
    if let Some(text) = search.up_to(terminal::snapshot(&server, id).await?).await? {
        return Ok(PaneText { text });
    }
    Ok(PaneText { text: within(params.timeout_ms, "that output", search.run()).await? })
}

struct Search<'a> {
    server: &'a Shared,
    id: PaneId,
    pattern: Regex,
    /// The lines before this one have scrolled away, and have been searched.
    searched: Option<u64>,
}

impl Search<'_> {
    /// Goes on through each keeper that the pane has, until it exits.
    async fn run(&mut self) -> Answer<String> {
        loop {
            let keeper = self.server.pane(self.id)?.keeper;
            if let Some(link) = Link::open(self.server, self.id).await?
                && let Ok(text) = self.follow(link).await
            {
                return Ok(text);
            }
            if let Some(text) = self.up_to(terminal::snapshot(self.server, self.id).await?).await? {
                return Ok(text);
            }
            let next = |pane: &Pane| match pane.phase {
                Phase::Exited(_) => Some(Err(not_running(pane))),
                _ => (pane.keeper != keeper).then_some(Ok(())),
            };
            self.server.until(self.id, next).await??;
        }
    }

    async fn follow(&mut self, mut link: Link) -> Answer<String> {
        link.watch().await?;
        loop {
            let deadline = Instant::now() + SCROLLED_SEARCH;
            while Instant::now() < deadline {
                if let Some(text) = find(&self.pattern, link.screen.lines.clone()) {
                    return Ok(text);
                }
                timeout_at(deadline, link.next_frame()).await.unwrap_or(Ok(()))?;
            }
            if let Some(text) = self.up_to(link.capture().await?).await? {
                return Ok(text);
            }
            link.next_frame().await?;
        }
    }

    async fn up_to(&mut self, snapshot: Snapshot) -> Answer<Option<String>> {
        let first =
            self.searched.replace(snapshot.screen_start()).unwrap_or(snapshot.screen_start());
        let (scrolled, pattern) =
            (self.server.files.pane(self.id).scrolled(), self.pattern.clone());
        blocking(move || find(&pattern, scrolled.lines_to_screen(first, snapshot))).await
    }
}

/// Wrapped lines are joined, so that a match does not depend on the pane's width.
fn find(pattern: &Regex, lines: Vec<Line>) -> Option<String> {
    let text: String =
        rewrap(lines, usize::MAX).iter().map(|line| paint::plain(line) + "\n").collect();
    pattern.find(&text).map(|found| found.as_str().to_owned())
}
