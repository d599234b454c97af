//! Keeps an `ssh` to one host running, through every outage.

use std::convert::Infallible;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rekindle_agents::environment::Variables;
use rekindle_model::Host;
use rekindle_os as os;
use rekindle_protocol::{Code, Error, Qualify, Remedy};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::io::InspectReader;

use super::follow::{PATIENCE, follow};
use super::heartbeat::until_silent;
use super::relay::GREETING;
use super::{Link, Mux, Status};
use crate::background::log;
use crate::server::Shared;

const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A link that has lasted this long is tried again soon, whatever came before it.
const STABLE_AFTER: Duration = Duration::from_secs(5);
const MOST_BYTES_BEFORE_GREETING: u64 = 1 << 20;

/// The link never prompts, since it has no terminal, and ends after 15 s of silence. It leaves out
/// the user's port forwardings. It uses their ssh master, which may be the only way in, but never
/// starts one.
const OPTIONS: &[&str] = &[
    "-T",
    "-oBatchMode=yes",
    "-oConnectTimeout=10",
    "-oServerAliveInterval=5",
    "-oServerAliveCountMax=3",
    "-oClearAllForwardings=yes",
    "-oControlMaster=no",
    "-oRemoteCommand=none",
];

pub(super) fn cut_off(
    server: &Shared,
    host: Host,
    why: String,
) -> impl Future<Output = Result<(), Error>> + use<> {
    server.store.run(move |state| state.change_mirror(host, |mirror| mirror.cut_off(&why)))
}

pub(super) async fn keep_connected(server: Shared, link: Arc<Link>) {
    let (host, mut pause, mut avoids_master) = (link.host, SHORTEST_PAUSE, false);
    loop {
        let start = Instant::now();
        let Err(error) = connect(&server, &link, avoids_master).await;
        // After a suspend, a master that is dead still takes new sessions.
        avoids_master = !avoids_master && error == silence(host);
        log(cut_off(&server, host, error.message.clone()).await);
        let before = link.status.send_replace(Status::Down(error.clone()));
        if !matches!(&before, Status::Down(earlier) if *earlier == error) {
            tracing::warn!("{error}");
        }
        let was_stable =
            matches!(before, Status::Up { .. }) && start.elapsed() > pause.min(STABLE_AFTER);
        pause = if was_stable { SHORTEST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
        sleep(SHORTEST_PAUSE).await;
        _ = timeout(pause - SHORTEST_PAUSE, link.wanted.notified()).await;
    }
}

async fn connect(server: &Shared, link: &Link, avoids_master: bool) -> Result<Infallible, Error> {
    let options = [OPTIONS, avoids_master.then_some("-oControlPath=none").as_slice()].concat();
    let (mut ssh, mut environment) = (link.remote.ssh(&options, "relay"), os::environment());
    server.last_client.ssh.give_to(&mut environment);
    os::detach(&mut ssh).envs(environment.to_os());
    ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut ssh = Command::from(ssh).kill_on_drop(true).spawn().map_err(|cause| {
        Error::new(
            Code::Unreachable,
            format!("cannot run ssh: {cause}"),
            "install OpenSSH's client",
        )
    })?;
    let stderr = tokio::spawn(tail_of(ssh.stderr.take()));
    let Err(error) = converse(server, link, &mut ssh).await;
    if error.code != Code::ServerLost {
        return Err(error);
    }
    let moment = Duration::from_secs(1);
    let status =
        timeout(moment, ssh.wait()).await.ok().and_then(Result::ok).and_then(|it| it.code());
    _ = ssh.start_kill();
    let said = timeout(moment, stderr).await.ok().and_then(Result::ok).unwrap_or_default();
    Err(link.remote.failure(&link.host.to_string(), status, &said))
}

async fn tail_of(stderr: Option<impl AsyncRead + Unpin>) -> String {
    let (mut said, Some(mut stderr)) = (Vec::new(), stderr) else { return String::new() };
    while stderr.read_buf(&mut said).await.is_ok_and(|read| read > 0) {
        said.drain(..said.len().saturating_sub(4096));
    }
    String::from_utf8_lossy(&said).into_owned()
}

async fn converse(server: &Shared, link: &Link, ssh: &mut Child) -> Result<Infallible, Error> {
    let (output, input) =
        ssh.stdout.take().zip(ssh.stdin.take()).ok_or_else(|| Error::lost("no pipe"))?;
    let mut output = BufReader::new(output);
    timeout(PATIENCE, greeting(link.host, &mut output)).await.map_err(|_| silence(link.host))??;
    let received = AtomicUsize::new(0);
    let output =
        InspectReader::new(output, |bytes| _ = received.fetch_add(bytes.len(), Ordering::Relaxed));
    let (mux, drive) = Mux::over(tokio::io::join(output, input));
    tokio::select! {
        () = drive => Err(Error::lost("ssh has ended")),
        ended = until_silent(mux.clone(), &received) => ended.and(Err(silence(link.host))),
        ended = follow(server, link, mux) => ended,
    }
}

pub(super) fn silence(host: Host) -> Error {
    let mut hint = Remedy::command("server status", "asks its server");
    hint.qualify(host);
    Error::new(Code::Unreachable, format!("{host} does not answer"), hint)
}

async fn greeting(host: Host, output: &mut BufReader<impl AsyncRead + Unpin>) -> Result<(), Error> {
    let mut lines = output.take(MOST_BYTES_BEFORE_GREETING).split(b'\n');
    while let Some(line) = lines.next_segment().await.map_err(Error::lost)? {
        if let Some(json) = line.strip_prefix(GREETING.as_bytes()) {
            let ready: Result<(), Error> = serde_json::from_slice(json).map_err(Error::lost)?;
            return ready.map_err(|mut error| {
                error.qualify(host);
                let message = format!("{host} is unreachable: {error}");
                Error { code: Code::Unreachable, message, ..error }
            });
        }
    }
    Err(Error::lost("no greeting"))
}
