//! Requests and responses on a socket, a line each.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use rekindle_model::text;
use rekindle_protocol::{
    Code, Error, LONGEST_REQUEST, Outcome, Remedy, Request, Response, VERSION,
};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Interest};
use tokio::net::{UnixListener, UnixStream};

use super::Then;
use super::routes::dispatch;
use crate::Answer;
use crate::background::register;
use crate::hosts;
use crate::server::Shared;

pub(crate) async fn accept(server: &Shared, listener: &UnixListener) {
    let user = rustix::process::geteuid().as_raw();
    loop {
        match listener.accept().await {
            Ok((stream, _)) if stream.peer_cred().is_ok_and(|peer| peer.uid() == user) => {
                tokio::spawn(converse(server.clone(), BufReader::new(stream)));
            }
            Ok(_) => tracing::warn!("refused a connection from another user"),
            Err(cause) => {
                // Most likely out of descriptors, until a client leaves.
                tracing::error!("cannot accept a connection: {cause}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

/// For a client in this process, which so needs no socket file.
pub(crate) fn connect(server: &Shared) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    tokio::spawn(converse(server.clone(), BufReader::new(ours)));
    Ok(theirs)
}

async fn converse(server: Shared, mut client: BufReader<UnixStream>) -> io::Result<()> {
    // Registered for nothing that a socket sends, so only a full hang-up wakes it. A client that
    // has closed just its sending half still gets its reply.
    let presence = register(client.get_ref().as_fd().try_clone_to_owned()?, Interest::PRIORITY)?;
    while let Some(request) = read_request(&mut client).await? {
        let id = request.as_ref().map_or(Value::Null, |request| request.id.clone());
        let answer = tokio::select! {
            biased;
            answer = answer(&server, request) => answer,
            _ = presence.ready(Interest::PRIORITY) => return Ok(()),
        };
        let (outcome, then) = match answer {
            Ok((reply, then)) => (Outcome::Result(reply), then),
            Err(error) => (Outcome::Error(error), Then::NextRequest),
        };
        let written = write_line(client.get_mut(), &Response { id, outcome }).await;
        match then {
            Then::NextRequest => written?,
            Then::HandOver(link) => return link.hand_over(client.get_ref().as_fd()),
            Then::Popup(popup) => {
                return popup.start(client.get_ref().as_fd().try_clone_to_owned()?).await;
            }
            Then::Join(remote) => {
                hosts::join(client, remote.into_stream()).await;
                return Ok(());
            }
            Then::ExitServer => server.exit.notify_one(),
            Then::Events { after } => tokio::select! {
                result = send_events(&server, client.get_mut(), after) => return result,
                _ = presence.ready(Interest::PRIORITY) => return Ok(()),
            },
        }
    }
    Ok(())
}

/// `None` at the end of the input.
async fn read_request(client: &mut BufReader<UnixStream>) -> io::Result<Option<Answer<Request>>> {
    let mut line = Vec::new();
    let mut too_large = false;
    loop {
        line.clear();
        let read = (&mut *client).take(LONGEST_REQUEST as u64).read_until(b'\n', &mut line).await?;
        if read == LONGEST_REQUEST && !line.ends_with(b"\n") {
            // Refused at once; the rest of the line is then skipped.
            if !std::mem::replace(&mut too_large, true) {
                let outcome = Outcome::<()>::Error(Error::too_large());
                write_line(client.get_mut(), &Response { id: Value::Null, outcome }).await?;
            }
        } else if read == 0 {
            return Ok(None);
        } else if !std::mem::take(&mut too_large) && !line.trim_ascii().is_empty() {
            return Ok(Some(serde_json::from_slice(&line).map_err(malformed)));
        }
    }
}

async fn answer(server: &Shared, request: Answer<Request>) -> Answer<(Box<RawValue>, Then)> {
    let request = request?;
    if !(1..=VERSION).contains(&request.v) {
        let message = format!("this server speaks protocol {VERSION}, not {}", request.v);
        return Err(Error::new(Code::UnsupportedVersion, message, Remedy::restart_server()));
    }
    dispatch(server.clone(), request)?.await
}

/// Events come from the database, so a slow client costs no memory.
async fn send_events(server: &Shared, client: &mut UnixStream, mut cursor: i64) -> io::Result<()> {
    let mut changes = server.store.changes();
    // A client that fell too far behind is cut off, and learns why when it comes back.
    while let Ok(events) = server.store.events_after(&mut cursor).await {
        for event in &events {
            write_line(client, event).await?;
        }
        if events.is_empty() {
            _ = changes.changed().await;
        }
    }
    Ok(())
}

async fn write_line(client: &mut UnixStream, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    client.write_all(&line).await
}

pub(super) fn encode(reply: &impl Serialize) -> Answer<Box<RawValue>> {
    to_raw_value(reply).map_err(|cause| Error::failed("encode the reply", cause))
}

pub(super) fn malformed(cause: serde_json::Error) -> Error {
    let message = format!("the request is malformed: {}", text::one_line(&cause.to_string()));
    Error::new(
        Code::Usage,
        message,
        r#"send one line such as {"v":1,"method":"pane.list","params":{}}"#,
    )
}
