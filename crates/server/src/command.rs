//! Runs a program that is told something: a notifier, or a command of the user's.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use rekindle_agents::environment::{Environment, Variables};
use rekindle_model::text::one_line;
use rekindle_os as os;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;

const LONGEST_COMPLAINT: u64 = 1024;
const LONGEST_ANSWER: u64 = 256;
/// Something that a program has left running may hold its output open.
const LINGERING: Duration = Duration::from_millis(200);

/// If it takes longer than `patience`, it is ended with all that it has started.
pub(crate) async fn run(
    argv: &[&str],
    variables: impl IntoIterator<Item = (String, String)>,
    input: &str,
    patience: Duration,
) -> io::Result<()> {
    finish(spawn(argv, variables, Stdio::null())?, input, patience).await
}

/// As [`run`], for a program that prints a short answer.
pub(crate) async fn ask(
    argv: &[&str],
    variables: Environment,
    patience: Duration,
) -> io::Result<String> {
    let mut child = spawn(argv, variables, Stdio::piped())?;
    let mut stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?.take(LONGEST_ANSWER);
    finish(child, "", patience).await?;
    let mut answer = Vec::new();
    _ = timeout(LINGERING, stdout.read_to_end(&mut answer)).await;
    Ok(String::from_utf8_lossy(&answer).into_owned())
}

fn spawn(
    argv: &[&str],
    variables: impl IntoIterator<Item = (String, String)>,
    stdout: Stdio,
) -> io::Result<Child> {
    let mut command = os::command_on_path(argv)?;
    let variables = variables.into_iter().map(|(name, value)| (name.to_owned(), value));
    os::detach(&mut command)
        .envs(Environment::from_iter(variables).to_os())
        .stdin(Stdio::piped())
        .stdout(stdout)
        .stderr(Stdio::piped());
    Command::from(command).kill_on_drop(true).spawn()
}

async fn finish(mut child: Child, input: &str, patience: Duration) -> io::Result<()> {
    let (mut stdin, mut stderr) =
        child.stdin.take().zip(child.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let mut complaint = Vec::new();
    let talk = async {
        let listen = async {
            _ = (&mut stderr).take(LONGEST_COMPLAINT).read_to_end(&mut complaint).await;
            _ = tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await;
        };
        // It need not read its input.
        tokio::join!(async move { _ = stdin.write_all(input.as_bytes()).await }, listen);
        std::future::pending().await
    };
    let ended = tokio::select! {
        biased;
        never = talk => never,
        ended = timeout(patience, child.wait()) => ended,
    };
    let Ok(status) = ended else {
        let group = child.id().and_then(|pid| Pid::from_raw(pid.cast_signed()));
        group.map(|group| kill_process_group(group, Signal::KILL));
        return Err(io::Error::new(io::ErrorKind::TimedOut, "it took too long"));
    };
    let status = status?;
    let said = one_line(&format!("{status} {}", String::from_utf8_lossy(&complaint)));
    status.success().then_some(()).ok_or_else(|| io::Error::other(said))
}
