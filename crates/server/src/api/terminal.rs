//! Reading from a pane's terminal, and typing into it.

use std::time::Instant;

use rekindle_protocol::methods::{
    AskAudience, Attach, HistoryPage, PaneText, ReadHistory, ReadPane, SendKeys, SendText,
};
use rekindle_protocol::stream::{Audience, Typing};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error, Remedy};
use rekindle_terminal::input::Key;
use rekindle_terminal::{paint, rewrap};

use super::Then;
use crate::background::{blocking, log};
use crate::panes::Owner;
use crate::server::Shared;
use crate::{Answer, delivery};

const LONGEST_PAGE: u16 = 5000;

pub(super) async fn attach(server: Shared, params: Attach) -> Answer<(PaneView, Then)> {
    let owner = Owner::find(&server, &params.pane)?;
    let (id, link) = (owner.id, owner.require_link().await?);
    server.last_client.arrived(&params.env);
    owner.notes().attached = Some(Instant::now());
    if !params.quiet {
        // Looking must work even with a full disk.
        log(server
            .store
            .run(move |state| state.focus(id).and_then(|()| state.mark_seen(id)))
            .await);
    }
    Ok((server.view(id)?, Then::HandOver(link.into())))
}

pub(super) async fn audience(server: Shared, params: AskAudience) -> Answer<Audience> {
    Ok(delivery::audience(&server, server.find(&params.pane)?).await)
}

pub(super) async fn read(server: Shared, params: ReadPane) -> Answer<PaneText> {
    let id = server.find(&params.pane)?;
    let snapshot = Owner::of(&server, id)?.snapshot().await?;
    let (scrolled, limit) = (server.files.pane(id).scrolled(), server.config().history_lines);
    let text = move || {
        let history = if params.history { limit.into() } else { 0 };
        let width = params.width.unwrap_or(snapshot.screen.size.cols);
        let (end, above) = (snapshot.screen_start(), params.above.map(u64::from));
        let lines = match above.filter(|_| params.history) {
            Some(count) => {
                scrolled.lines_above(end.saturating_sub(count.min(history))..end, &snapshot)
            }
            None => scrolled.lines_to_screen(end.saturating_sub(history), snapshot),
        };
        let render = if params.ansi { paint::ansi } else { paint::plain };
        PaneText {
            text: rewrap(lines, width.into()).iter().map(|line| render(line) + "\n").collect(),
        }
    };
    if params.history { blocking(text).await } else { Ok(text()) }
}

pub(super) async fn history(server: Shared, params: ReadHistory) -> Answer<HistoryPage> {
    let id = server.find(&params.pane)?;
    let snapshot = Owner::of(&server, id)?.snapshot().await?;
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

pub(super) async fn send(server: Shared, params: SendText) -> Answer<()> {
    let input = if params.paste { Typing::Paste(params.text) } else { Typing::Text(params.text) };
    Owner::find(&server, &params.pane)?.require_link().await?.type_in(input).await
}

pub(super) async fn keys(server: Shared, params: SendKeys) -> Answer<()> {
    if let Some(unknown) = params.keys.iter().find_map(|name| name.parse::<Key>().err()) {
        let hint = Remedy::command("send", "types text")
            .after("keys are written like Enter, Esc, Up, C-c, S-Enter or y");
        return Err(Error::new(Code::Usage, unknown, hint));
    }
    Owner::find(&server, &params.pane)?
        .require_link()
        .await?
        .type_in(Typing::Keys(params.keys))
        .await
}
