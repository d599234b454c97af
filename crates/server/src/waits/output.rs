//! Waiting for some output.

use std::time::Duration;

use regex::{Regex, RegexBuilder};
use rekindle_model::{Pane, Phase};
use rekindle_protocol::methods::{PaneText, WaitMatch};
use rekindle_protocol::{Code, Error};
use rekindle_terminal::{Line, Snapshot, paint, rewrap};
use tokio::time::{Instant, timeout_at};

use crate::Answer;
use crate::background::{blocking, within};
use crate::link::{Link, not_running};
use crate::panes::Owner;
use crate::server::Shared;

/// While output flows, what has scrolled past between frames is searched this often.
const SCROLLED_SEARCH: Duration = Duration::from_millis(200);

pub(crate) async fn output(server: Shared, params: WaitMatch) -> Answer<PaneText> {
    let owner = Owner::find(&server, &params.pane)?;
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
    let mut search = Search { owner: &owner, pattern, searched: params.from_line };
    // Even with no time to wait, the screen is looked at once.
    if let Some(text) = search.up_to(owner.snapshot().await?).await? {
        return Ok(PaneText { text });
    }
    Ok(PaneText { text: within(params.timeout_ms, "that output", search.run()).await? })
}

struct Search<'a> {
    owner: &'a Owner,
    pattern: Regex,
    /// The lines before this one have scrolled away, and have been searched.
    searched: Option<u64>,
}

impl Search<'_> {
    /// Goes on through each keeper that the pane has, until it exits.
    async fn run(&mut self) -> Answer<String> {
        loop {
            let keeper = self.owner.pane()?.processes.keeper.clone();
            if let Some(link) = self.owner.link().await?
                && let Ok(text) = self.follow(link).await
            {
                return Ok(text);
            }
            if let Some(text) = self.up_to(self.owner.snapshot().await?).await? {
                return Ok(text);
            }
            let next = |pane: &Pane| match pane.phase {
                Phase::Exited(_) => Some(Err(not_running(pane))),
                _ => (pane.processes.keeper != keeper).then_some(Ok(())),
            };
            self.owner.server.until(self.owner.id, next).await??;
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
            (self.owner.server.files.pane(self.owner.id).scrolled(), self.pattern.clone());
        blocking(move || find(&pattern, scrolled.lines_to_screen(first, snapshot))).await
    }
}

/// Wrapped lines are joined, so that a match does not depend on the pane's width.
fn find(pattern: &Regex, lines: Vec<Line>) -> Option<String> {
    let text: String =
        rewrap(lines, usize::MAX).iter().map(|line| paint::plain(line) + "\n").collect();
    pattern.find(&text).map(|found| found.as_str().to_owned())
}
