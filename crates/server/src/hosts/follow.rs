//! Keeps one host's mirror current, over one connection.
//!
//! Each connection begins with the states that were missed, if the host still has them, and then
//! with all its panes and its unread notifications.

use std::convert::Infallible;
use std::time::Duration;

use rekindle_model::Host;
use rekindle_protocol::methods::{Follow, GetLayout, Inbox, ListPanes};
use rekindle_protocol::view::{Event, INBOX_UPDATED, PANE_CLOSED, TASKS_UPDATED};
use rekindle_protocol::{Code, Error, Qualify};
use tokio::time::timeout;

use super::forward::{call, parse};
use super::{Link, Mux, Status};
use crate::db::{Durability, Mirror};
use crate::server::Shared;

/// How long ssh may take to log in, and the server there to start.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

pub(super) async fn follow(server: &Shared, link: &Link, mux: Mux) -> Result<Infallible, Error> {
    let host = link.host;
    link.status.send_replace(Status::Connecting);
    let begin = async {
        let mut events = mux.client().await?;
        let cursor = events.call(Follow { since: None }).await?.cursor;
        replay(server, host, &mux, &cursor).await?;
        let (panes, layout) =
            tokio::try_join!(call(host, &mux, ListPanes {}), call(host, &mux, GetLayout {}))?;
        copy_inbox(server, host, &mux).await?;
        let reached = Some(cursor.clone());
        let renew = move |mirror: &mut Mirror| {
            mirror.panes = panes.into_iter().map(|pane| (pane.id, pane)).collect();
            mirror.take_layout(layout);
            mirror.cursor = reached;
        };
        server.store.run(move |state| state.change_mirror(host, renew)).await?;
        Ok::<_, Error>((events, cursor))
    };
    let (mut events, mut cursor) = timeout(PATIENCE, begin).await.map_err(Error::lost)??;
    loop {
        link.status.send_replace(Status::Up {
            mux: mux.clone(),
            cursor: cursor.parse().unwrap_or(u64::MAX),
        });
        let event: Event = parse(host, events.next_line().await?)?;
        cursor.clone_from(&event.cursor);
        take_event(server, host, &mux, event).await?;
    }
}

/// Takes the missed events, so that waits and `[[on]]` entries see each state that a pane was in.
async fn replay(server: &Shared, host: Host, mux: &Mux, end: &str) -> Result<(), Error> {
    let since = server.world().mirrors.get(&host).and_then(|mirror| mirror.cursor.clone());
    let (Some(mut cursor), mut events) = (since.clone(), mux.client().await?) else {
        return Ok(());
    };
    match events.call(Follow { since }).await {
        Err(error) if error.code == Code::CursorExpired => return Ok(()),
        followed => followed?,
    };
    while cursor != end {
        let event: Event = parse(host, events.next_line().await?)?;
        cursor.clone_from(&event.cursor);
        if event.state.is_some() {
            take_event(server, host, mux, event).await?;
        }
    }
    Ok(())
}

async fn take_event(server: &Shared, host: Host, mux: &Mux, mut event: Event) -> Result<(), Error> {
    if event.is_second_hand() {
        return Ok(());
    }
    event.qualify(host);
    let Event { cursor, kind, state, notification, layout, .. } = event;
    if kind == INBOX_UPDATED {
        return copy_inbox(server, host, mux).await;
    }
    server
        .store
        .run(move |own| {
            own.change_mirror(host, |mirror| {
                mirror.cursor = Some(cursor);
                layout.into_iter().for_each(|layout| mirror.take_layout(layout));
                match state {
                    Some(pane) if kind == PANE_CLOSED => _ = mirror.panes.remove(&pane.id),
                    Some(pane) => _ = mirror.panes.insert(pane.id, pane),
                    None => {}
                }
            })?;
            match notification {
                Some(it) => {
                    own.commit(Durability::Replayable, |db| db.copy_notification(host, &it))
                }
                None if kind == TASKS_UPDATED => {
                    own.commit(Durability::Replayable, |db| db.tasks_event())
                }
                None => Ok(()),
            }
        })
        .await
}

async fn copy_inbox(server: &Shared, host: Host, mux: &Mux) -> Result<(), Error> {
    let mut unread = call(host, mux, Inbox { all: false }).await?;
    unread.sort_by_key(|it| it.id);
    server
        .store
        .commit(Durability::Replayable, move |db| {
            unread.iter().try_for_each(|it| db.copy_notification(host, it))?;
            db.keep_unread(host, &unread)
        })
        .await
}
