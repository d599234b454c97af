//! Waits for the index of conversations.

use std::io::{self, IsTerminal};

use rekindle_protocol::methods::Indexing;
use rekindle_protocol::{Error, Method};

use crate::session::Session;

const CLEAR_LINE: &str = "\r\x1b[K";

/// Asks until every index has read all, and meanwhile shows a terminal how far they have come.
pub(super) fn complete<M: Method + Clone>(
    session: &Session,
    params: &M,
    progress_in: fn(&M::Reply) -> Option<Indexing>,
) -> Result<M::Reply, Error> {
    let (is_watched, mut is_shown) = (io::stderr().is_terminal() && !session.out.json, false);
    loop {
        let reply = session.ask(|| params.clone());
        if is_shown {
            eprint!("{CLEAR_LINE}");
        }
        let Some(progress) = reply.as_ref().ok().and_then(progress_in) else { return reply };
        if is_watched {
            eprint!("{progress}…");
            is_shown = true;
        }
    }
}
