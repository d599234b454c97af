//! The environment of the user's login shell. A server started at boot has almost none of it.

mod direnv;

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rekindle_agents::base_name;
use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::{from_os, to_os};
use rekindle_os as os;
use rekindle_pane::store::StateDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

pub(crate) use self::direnv::with_direnv;

/// How long a request waits for the user's start-up files.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long they may take for a pane that cannot do without them. The first login after a boot is
/// often slow.
pub(super) const LONGEST_LOGIN: Duration = Duration::from_secs(60);
/// One restore asks once; a later `resume` sees what the user has changed since.
const FRESH_FOR: Duration = Duration::from_secs(30);
const LONGEST_OUTPUT: u64 = 16 << 20;

/// These are roughly the variables that cron or a service manager sets.
const AT_BOOT: [&str; 6] = ["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "USER"];

/// Starts the line that holds the environment, among whatever else the start-up files print.
const MARK: &str = "rekindle-environment:";

/// The shell that was last asked, which all callers share.
#[derive(Default)]
pub(crate) struct LoginEnvironment(Mutex<Option<Question>>);

#[derive(Clone)]
struct Question {
    asked: Instant,
    /// The shell's environment, and the time at which it came.
    answer: watch::Receiver<Option<(Instant, Environment)>>,
}

impl Question {
    fn ask(files: StateDir) -> Self {
        let (sender, answer) = watch::channel(None);
        tokio::spawn(async move {
            let given = ask_shell(Some(&files), os::environment()).await;
            let given = given.inspect_err(|cause| tracing::warn!("{cause}"));
            sender
                .send_replace(Some((Instant::now(), given.unwrap_or_else(|_| os::environment()))));
        });
        Self { asked: Instant::now(), answer }
    }

    fn is_stale(&self) -> bool {
        self.answer.borrow().as_ref().is_some_and(|(given, _)| given.elapsed() > FRESH_FOR)
    }
}

impl LoginEnvironment {
    /// The server's own environment stands in if the shell gives no answer, or if it is slow and
    /// that one `will_do`.
    pub(crate) async fn get(
        &self,
        files: &StateDir,
        will_do: impl FnOnce(&Environment) -> bool,
    ) -> Environment {
        let Question { asked, mut answer } = {
            let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            last.take_if(|it| it.is_stale());
            last.get_or_insert_with(|| Question::ask(files.clone())).clone()
        };
        let own = os::environment();
        let deadline = asked + if will_do(&own) { PATIENCE } else { 2 * LONGEST_LOGIN };
        _ = timeout_at(deadline, answer.wait_for(Option::is_some)).await;
        answer.borrow().clone().map_or(own, |(_, environment)| environment)
    }

    /// A profile may reset `PATH`, and so hide an agent that the user's terminal finds.
    pub(crate) async fn with_own_path(&self, files: &StateDir) -> Environment {
        let (mut environment, own) = (self.get(files, |_| true).await, os::environment());
        let path = environment.entry("PATH".to_owned()).or_default();
        for directory in own.get("PATH").into_iter().flat_map(|it| it.split(':')) {
            if directory.starts_with('/') && path.split(':').all(|it| it != directory) {
                *path = [path.as_str(), directory].join(":").trim_start_matches(':').to_owned();
            }
        }
        environment
    }
}

/// Gets the login environment for a command that `ssh` runs, which has read no profile.
pub fn login_environment(state: &Path) -> Environment {
    let (login, files) = (LoginEnvironment::default(), StateDir(state.to_owned()));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_or_else(|_| os::environment(), |it| it.block_on(login.with_own_path(&files)))
}

/// What the user's start-up files make of `inherited`.
pub fn after_login(inherited: &Environment) -> Option<Environment> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    runtime.block_on(ask_shell(None, inherited.clone())).ok()
}

/// What a server would get that has no credentials to pass on, and whether the shell answered.
pub(crate) async fn environment_at_boot(files: &StateDir) -> (Environment, io::Result<()>) {
    let mut bare = os::environment();
    bare.retain(|name, _| {
        name.starts_with("REKINDLE_")
            || name.starts_with("XDG_")
            || AT_BOOT.contains(&name.as_str())
    });
    match ask_shell(Some(files), bare.clone()).await {
        Ok(environment) => (environment, Ok(())),
        Err(cause) => (bare, Err(cause)),
    }
}

async fn ask_shell(files: Option<&StateDir>, inherited: Environment) -> io::Result<Environment> {
    let answer = tokio::time::timeout(LONGEST_LOGIN, run_shell(files, &inherited)).await;
    let answer = answer.unwrap_or_else(|elapsed| Err(elapsed.into()));
    answer.map_err(|cause| {
        io::Error::other(format!("cannot read the login shell's environment: {cause}"))
    })
}

async fn run_shell(files: Option<&StateDir>, inherited: &Environment) -> io::Result<Environment> {
    let shell = os::login_shell();
    // No server may have run here yet.
    let installed = files.map(StateDir::program).filter(|it| it.exists());
    let program = from_os(installed.map_or_else(std::env::current_exe, Ok)?);
    let script = format!("{} environment", shlex::try_quote(&program).map_err(io::Error::other)?);
    let mut command = std::process::Command::new(to_os(&shell));
    os::set_environment(&mut command, inherited);
    command.env("SHELL", to_os(&shell));
    // A leading dash makes a login shell; tcsh takes `-l` only alone.
    command.arg0(format!("-{}", base_name(&shell))).args(["-i", "-c"]).arg(to_os(script));
    os::detach(&mut command).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;

    // The end of the output is not waited for: the start-up files may have left a daemon on it.
    let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let mut lines = BufReader::new(stdout.take(LONGEST_OUTPUT)).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        if let Some(json) = line.strip_prefix(MARK.as_bytes()) {
            return Ok(serde_json::from_slice(json)?);
        }
    }
    Err(io::Error::other(format!("{shell} ended without running the command")))
}

/// What `rekindle environment` prints, when the login shell runs it.
pub fn environment_report() -> String {
    format!("\n{MARK}{}", serde_json::json!(os::environment()))
}
