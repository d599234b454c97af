//! Reading from a pane's terminal, and typing into it.

use rekindle_model::PaneId;
use rekindle_protocol::methods::{
    AskAudience, Attach, HistoryPage, PaneText, ReadHistory, ReadPane, SendKeys, SendText,
};
use rekindle_protocol::stream::{Audience, Typing};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};
use rekindle_terminal::input::Key;
use rekindle_terminal::{Snapshot, paint, rewrap};

use super::{Answer, Then};
use crate::background::{blocking, log};
use crate::delivery;
use crate::link::Link;
use crate::server::Shared;

const LONGEST_PAGE: u16 = 5000;

pub(super) async fn attach(server: Shared, params: Attach) -> Answer<(PaneView, Then)> {
    let id = server.find(&params.pane)?;
    let link = Link::require(&server, id).await?;
    server.visitor.arrived(&params.env);
    let mut state = server.state();
    state.slots.entry(id).and_modify(|slot| slot.attached = Some(std::time::Instant::now()));
    if !params.quiet {
        // Looking must work even with a full disk.
        log(state.focus(id).and_then(|()| state.mark_seen(id)));
    }
    Ok((state.slot(id)?.view(), Then::HandOver(link.into())))
}

pub(super) async fn audience(server: Shared, params: AskAudience) -> Answer<Audience> {
    Ok(delivery::audience(&server, server.find(&params.pane)?).await)
}

pub(super) async fn read(server: Shared, params: ReadPane) -> Answer<PaneText> {
    let id = server.find(&params.pane)?;
    let snapshot = snapshot(&server, id).await?;
    let (scrolled, limit) = (server.files.pane(id).scrolled(), server.config().history_lines);
    let text = move || {
        let history = if params.history { limit.into() } else { 0 };
        let width = params.width.unwrap_or(snapshot.screen.size.cols);
        let lines =
            scrolled.lines_to_screen(snapshot.screen_start().saturating_sub(history), snapshot);
        let render = if params.ansi { paint::ansi } else { paint::plain };
        PaneText {
            text: rewrap(lines, width.into()).iter().map(|line| render(line) + "\n").collect(),
        }
    };
    if params.history { blocking(text).await } else { Ok(text()) }
}

pub(super) async fn history(server: Shared, params: ReadHistory) -> Answer<HistoryPage> {
    let id = server.find(&params.pane)?;
    let snapshot = snapshot(&server, id).await?;
    let (scrolled, limit) = (server.files.pane(id).scrolled(), server.config().history_lines);
    let oldest = snapshot.screen_start().saturating_sub(limit.into());
    let end = params.before.unwrap_or(u64::MAX).min(snapshot.screen_start());
    let start = end.saturating_sub(params.count.min(LONGEST_PAGE).into()).max(oldest);
    blocking(move || HistoryPage {
        lines: scrolled.lines_above(start..end, &snapshot),
        more: (start > oldest).then_some(start),
        screen: snapshot.screen,
    })
    .await
}

/// From the keeper, or as the last one saved it.
pub(super) async fn snapshot(server: &Shared, id: PaneId) -> Answer<Snapshot> {
    if let Some(mut link) = Link::open(server, id).await?
        && let Ok(snapshot) = link.capture().await
    {
        return Ok(snapshot);
    }
    Ok(server.files.pane(id).scrolled().snapshot().unwrap_or_default())
}

pub(super) async fn send(server: Shared, params: SendText) -> Answer<()> {
    let input = if params.paste { Typing::Paste(params.text) } else { Typing::Text(params.text) };
    Link::require(&server, server.find(&params.pane)?).await?.type_in(input, false).await
}

pub(super) async fn keys(server: Shared, params: SendKeys) -> Answer<()> {
    if let Some(unknown) = params.keys.iter().find_map(|name| name.parse::<Key>().err()) {
        let hint =
            "keys are written like Enter, Esc, Up, C-c, S-Enter or y; `rekindle send` types text";
        return Err(Error::new(Code::Usage, unknown, hint));
    }
    Link::require(&server, server.find(&params.pane)?)
        .await?
        .type_in(Typing::Keys(params.keys), false)
        .await
}
