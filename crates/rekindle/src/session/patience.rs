//! Ends a command whose server has fallen silent, or whose `--timeout` has passed.

use std::fs;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use rekindle_model::ProcessId;
use rekindle_os::process;
use rekindle_protocol::methods::ServerStatus;
use rekindle_protocol::{Client, Code, Error, Paths, Remedy};

use crate::output::{Output, TIMED_OUT};

/// A reply may take any time. After this long, and again each time, the server is asked for a sign
/// of life.
const PROBE_INTERVAL: Duration = Duration::from_secs(5);
/// How long a server that is not suspended may take to give that sign.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// The server's own error says more, so it gets time to arrive.
const GRACE: Duration = Duration::from_secs(3);

/// The server that has the lock, if it runs.
pub(crate) fn server_process(paths: &Paths) -> Option<ProcessId> {
    serde_json::from_slice(&fs::read(paths.server_lock()).ok()?).ok().filter(process::is_alive)
}

/// Has each call of `client` fail once the server shows no sign of life.
pub(super) fn watch(client: &mut Client, paths: &Paths) {
    let (paths, pid) = (paths.clone(), client.server_pid());
    client.check_every(PROBE_INTERVAL, move || {
        require_awake(pid)?;
        let (Ok(mut probe), asked) = (Client::connect(&paths), Instant::now()) else {
            return Ok(());
        };
        probe.check_every(PROBE_INTERVAL, move || match asked.elapsed() < LONGEST_SILENCE {
            true => require_awake(pid),
            false => Err(silent("does not answer", "end its process; panes keep running")),
        });
        // A server that has gone is noticed by the call itself.
        let silence = probe.call(&ServerStatus {}).err().filter(|it| it.code == Code::Unreachable);
        silence.map_or(Ok(()), Err)
    });
}

/// Ends the process at the deadline, even while it waits for its input, a new server or `ssh`.
pub(crate) fn end_at(deadline: Instant, paths: Paths, out: Output) {
    thread::spawn(move || {
        sleep(deadline.saturating_duration_since(Instant::now()));
        let suspended = require_awake(server_process(&paths).map(|it| it.pid)).err();
        let error = suspended.unwrap_or_else(|| {
            sleep(GRACE);
            let hint = Remedy::command("show", "says where the pane stands")
                .after("a request may still be carried out");
            Error::new(Code::Timeout, "timed out with no reply", hint)
        });
        out.fail(&Error { code: Code::Timeout, ..error });
        std::process::exit(TIMED_OUT.into())
    });
}

fn require_awake(server: Option<i32>) -> Result<(), Error> {
    let Some(pid) = server.filter(|&pid| process::is_suspended(pid)) else { return Ok(()) };
    Err(silent(&format!("is suspended, as process {pid}"), &format!("`kill -CONT {pid}` wakes it")))
}

fn silent(how: &str, remedy: &str) -> Error {
    let hint = format!("{remedy}; the request may then still be carried out");
    Error::new(Code::Unreachable, format!("the server {how}"), hint)
}
