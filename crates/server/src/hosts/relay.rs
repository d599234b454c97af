//! What `ssh` runs on the other machine: it leads each connection to the server there.

use std::io::{self, Write};

use rekindle_protocol::{Error, Paths, socket};
use tokio::net::UnixStream;

use super::mux;

/// Starts the line that says whether it is ready, among whatever the user's start-up files print.
pub(super) const GREETING: &str = "rekindle-relay:";

/// `ready` says whether a server is running.
pub fn relay(paths: &Paths, ready: Result<(), Error>) -> io::Result<()> {
    writeln!(io::stdout(), "\n{GREETING}{}", serde_json::json!(ready))?;
    if ready.is_err() {
        return Ok(());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(mux::accept(
        tokio::io::join(tokio::io::stdin(), tokio::io::stdout()),
        |stream| {
            if let Ok(server) =
                socket::connect_now(&paths.server_socket()).and_then(UnixStream::from_std)
            {
                tokio::spawn(mux::join(stream, server));
            }
        },
    ));
    runtime.shutdown_background();
    Ok(())
}
