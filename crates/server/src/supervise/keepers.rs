//! The life of a keeper, seen from the server.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rekindle_agents::environment::{self, Environment};
use rekindle_agents::secret::Unredacted;
use rekindle_model::plan::Wish;
use rekindle_model::text::{from_os, to_path};
use rekindle_model::{Hold, Pane, PaneId, Phase, ProcessId, Record, ending};
use rekindle_os::{self as os, process};
use rekindle_pane::keeper::{self, Spec};
use rekindle_pane::launcher::Order;
use rekindle_pane::shell;
use rekindle_protocol::{Code, Error, PANE_VARIABLE};
use tokio::io::{AsyncWriteExt, Interest};
use tokio::time::{sleep, timeout};

use super::restore::restore;
use crate::background::{blocking, in_background, log, register};
use crate::fold;
use crate::link::Link;
use crate::server::{Server, Shared};

/// A keeper that dies sooner than this has died young; after so many, the pane is left to the user.
const YOUNG: Duration = Duration::from_secs(5);
const MOST_QUICK_FAULTS: u32 = 5;
/// How long an adopted keeper may take to answer before the pane shows as unreachable.
const GREETING: Duration = Duration::from_secs(1);

pub(crate) enum Start {
    /// A new command, which needs no launcher.
    Program(Unredacted),
    Launcher(Order),
}

/// Returns once the pane runs, or holds. The caller has [`Server::keeping`].
pub(crate) async fn start_keeper(
    server: &Shared,
    id: PaneId,
    start: Start,
    environment: Environment,
) -> Result<Pane, Error> {
    if server.is_stopping() {
        return Err(Error::new(
            Code::ServerStopped,
            "the server is stopping",
            "try again in a moment",
        ));
    }
    let spawned = spawn(server, id, start, environment).await;
    let died = async {
        let status = spawned?.wait().await?;
        Err::<(), _>(std::io::Error::other(status.to_string()))
    };
    tokio::select! {
        started = server.until_started(id) => started?,
        Err(cause) = died => {
            fold::catch_up(server, id)?;
            let pane = server.pane(id)?;
            // A keeper that got as far as the journal is watched, and replaced.
            if pane.is_starting() && pane.keeper.is_none() {
                let hold = Hold::failed(format!("its keeper did not start: {cause}"));
                fold::record(server, id, &Record::Held { hold })?;
            }
        }
    }
    server.pane(id)
}

async fn spawn(
    server: &Server,
    id: PaneId,
    start: Start,
    environment: Environment,
) -> std::io::Result<tokio::process::Child> {
    let (pane, position) = server
        .state()
        .slot(id)
        .map(|slot| (slot.pane.clone(), slot.position))
        .map_err(std::io::Error::other)?;
    server.files.pane(id).journal().checkpoint(&pane, position)?;

    let (program, is_agent) = (from_os(server.files.program()), pane.launch.is_agent());
    let (is_launcher, executable, argv) = match start {
        Start::Program(argv) => (false, pane.launch.executable, argv.expose().to_vec()),
        Start::Launcher(order) => {
            (true, program.clone(), [vec![program, "launch".to_owned()], order.to_words()].concat())
        }
    };
    let spec = Spec {
        state: from_os(&server.paths.state),
        pane: id,
        socket: from_os(server.paths.keeper_socket(id)),
        size: pane.size,
        history_lines: server.config().history_lines.into(),
        // The launcher must run even if the directory is gone, to say so.
        cwd: if to_path(&pane.cwd).is_dir() { pane.cwd } else { "/".to_owned() },
        executable,
        argv,
        is_launcher,
        is_agent,
    };
    let mut variables = pane_variables(server, &spec, environment);
    shell::set_up_shims(&server.files, id, server.config().shims, &mut variables)?;
    let mut command = std::process::Command::new(server.files.program());
    os::set_environment(&mut command, &variables);
    os::detach(&mut command).arg("keeper").stdin(Stdio::piped()).stdout(Stdio::null());
    let mut keeper = tokio::process::Command::from(command).spawn()?;
    if let Some(mut stdin) = keeper.stdin.take() {
        stdin.write_all(&serde_json::to_vec(&spec)?).await?;
    }
    Ok(keeper)
}

fn pane_variables(server: &Server, spec: &Spec, mut variables: Environment) -> Environment {
    environment::scrub(&mut variables, &server.agents());
    server.visitor.ssh.give_to(&mut variables);
    variables.extend(server.paths.variable().map(|(name, home)| (name.to_owned(), from_os(home))));
    let own = [
        ("TERM", "xterm-256color"),
        ("COLORTERM", "truecolor"),
        ("TERM_PROGRAM", "rekindle"),
        ("PWD", &spec.cwd),
        (PANE_VARIABLE, &spec.pane.to_string()),
        (rekindle_pane::STATE_VARIABLE, &spec.state),
    ];
    variables.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
    variables
}

/// Ends the panes as a shutdown would. The caller has [`Server::keeping`] for each.
pub(crate) async fn stop_keepers(server: &Shared, ids: &[PaneId]) -> Result<(), Error> {
    fold::catch_up_all(server);
    let panes: Vec<_> = ids.iter().filter_map(|&id| server.pane(id).ok()).collect();
    blocking(move || keeper::stop(&panes))
        .await?
        .map_err(|cause| Error::failed("stop the pane", cause))?;
    for &id in ids {
        // With a full disk, the next server notices instead.
        log(keeper_gone(server, id));
    }
    Ok(())
}

/// Ends whatever the pane runs, and has a new launcher follow `wish`. The caller has
/// [`Server::keeping`].
pub(crate) async fn replace_keeper(
    server: &Shared,
    id: PaneId,
    wish: Wish,
    environment: Environment,
) -> Result<(), Error> {
    stop_keepers(server, &[id]).await?;
    fold::record(server, id, &Record::Restoring)?;
    start_keeper(server, id, Start::Launcher(Order::Follow(wish)), environment).await.map(drop)
}

pub(super) fn keeper_gone(server: &Shared, id: PaneId) -> Result<(), Error> {
    server.state().set_unreachable(id, None);
    _ = std::fs::remove_file(server.paths.keeper_socket(id));
    if server.pane(id)?.keeper.is_some() {
        fold::record(server, id, &Record::KeeperGone)
    } else {
        Ok(())
    }
}

/// Waits for the keeper to end, and replaces it if that was a fault.
pub(crate) async fn watch_keeper(
    server: Shared,
    id: PaneId,
    keeper: ProcessId,
) -> Result<(), Error> {
    let since = Instant::now();
    if let Some(environment) = process::environment_of(&keeper) {
        server.state().slots.entry(id).and_modify(|slot| slot.environment = Some(environment));
    }
    ended(&keeper).await?;
    // With a full disk, the record may be written at one try and folded at another.
    let mut was_current = false;
    let keeping = loop {
        let keeping = server.keeping(id).await?;
        let noted = fold::catch_up(&server, id).and_then(|()| {
            let current = server.pane(id)?.keeper;
            was_current = current.as_ref().map_or(was_current, |it| *it == keeper);
            if was_current { keeper_gone(&server, id) } else { Ok(()) }
        });
        match noted {
            Ok(()) if was_current => break keeping,
            Ok(()) => return Ok(()),
            Err(_) => {}
        }
        drop(keeping);
        sleep(fold::RETRY).await;
    };
    if server.pane(id)?.phase != Phase::Restoring {
        return Ok(());
    }
    tracing::warn!("pane {id} lost its keeper or its launcher");
    let faults = server.state().slots.get_mut(&id).map_or(0, |slot| {
        slot.quick_faults = if since.elapsed() < YOUNG { slot.quick_faults + 1 } else { 0 };
        slot.quick_faults
    });
    if faults >= MOST_QUICK_FAULTS {
        return fold::record(
            &server,
            id,
            &Record::Held { hold: Hold::failed("its keeper keeps dying; see server.log") },
        );
    }
    drop(keeping);
    // If the machine is going down, we are next, and must not start anything.
    sleep(ending::GRACE).await;
    in_background(restore(server, id));
    Ok(())
}

pub(crate) async fn ended(process: &ProcessId) -> Result<(), Error> {
    let wait = async {
        if let Some(handle) = process::handle(process)? {
            _ = register(handle, Interest::READABLE)?.readable().await?;
        }
        Ok(())
    };
    wait.await.map_err(|cause: std::io::Error| {
        Error::failed(format!("watch process {}", process.pid), cause)
    })
}

pub(crate) fn mark_silent(server: &Server, id: PaneId, keeper: &ProcessId) {
    server
        .state()
        .set_unreachable(id, Some(format!("its keeper, process {}, does not answer", keeper.pid)));
}

/// An unreachable keeper is not a dead one: this waits as long as its process lives.
pub(crate) async fn await_answer(
    server: Shared,
    id: PaneId,
    keeper: ProcessId,
) -> Result<(), Error> {
    let answered = async {
        // A paused keeper answers the first greeting when it wakes. A missing socket has no event.
        let mut pause = GREETING;
        while Link::greet(&server, id, &keeper).await.is_err() {
            sleep(pause).await;
            pause = (2 * pause).min(30 * GREETING);
        }
    };
    let mut settled = std::pin::pin!(async {
        tokio::select! {
            () = answered => server.state().set_unreachable(id, None),
            _ = ended(&keeper) => {}
        }
    });
    let turn = server.greetings.acquire().await;
    if timeout(GREETING, &mut settled).await.is_err() {
        drop(turn);
        mark_silent(&server, id, &keeper);
        settled.await;
    }
    Ok(())
}
