//! Starting and stopping keepers. Only a pane's owner does so, until the server stops.

use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::Ordering;

use rekindle_agents::environment::{self, Environment, Variables};
use rekindle_agents::escaped::from_os;
use rekindle_agents::secret::Unredacted;
use rekindle_model::checkpointing::Turns;
use rekindle_model::plan::Wish;
use rekindle_model::{Hold, PaneId, Record};
use rekindle_os as os;
use rekindle_pane::keeper::{self, Spec};
use rekindle_pane::launcher::Order;
use rekindle_pane::shell;
use rekindle_protocol::{Code, Error, PANE_VARIABLE};
use tokio::io::AsyncWriteExt;

use super::Owner;
use crate::background::{blocking, log};
use crate::db::Durability;
use crate::server::{Server, Shared};
use crate::store::State;
use crate::{Answer, journals};

pub(crate) enum Start {
    /// A new command, which needs no launcher.
    Program(Unredacted),
    Launcher(Order),
}

/// Returns once the pane runs, or is held.
pub(super) async fn start(owner: &Owner, start: Start, environment: Environment) -> Answer<()> {
    let (server, id) = (&owner.server, owner.id);
    if server.panes.is_stopping.load(Ordering::SeqCst) {
        return Err(Error::new(
            Code::ServerStopped,
            "the server is stopping",
            "try again in a moment",
        ));
    }
    let spawned = spawn(owner, start, environment).await;
    let died = async {
        let status = spawned?.wait().await?;
        Err::<(), _>(std::io::Error::other(status.to_string()))
    };
    tokio::select! {
        started = server.until_started(id) => started,
        Err(cause) = died => server.store.run(move |state| {
            state.catch_up(id)?;
            // A keeper that got as far as the journal is watched, and replaced.
            if state.entry(id).is_ok_and(|pane| pane.is_starting() && pane.processes.keeper.is_none()) {
                let hold = Hold::failed(format!("its keeper did not start: {cause}"));
                state.record(id, &Record::Held { hold })?;
            }
            Ok(())
        }).await,
    }
}

async fn spawn(
    owner: &Owner,
    start: Start,
    environment: Environment,
) -> std::io::Result<tokio::process::Child> {
    let (server, id) = (&owner.server, owner.id);
    let checkpoint = server.store.run(move |state| {
        let pane = state.entry(id)?.clone();
        Ok(state.files.pane(id).journal().checkpoint(&pane, pane.position).map(|()| pane))
    });
    let pane = checkpoint.await.map_err(std::io::Error::other)??;

    let (program, is_agent) = (server.files.program(), pane.launch.is_agent());
    let (is_launcher, executable, argv) = match start {
        Start::Program(argv) => (false, pane.launch.executable.clone(), argv.expose().to_vec()),
        Start::Launcher(order) => (
            true,
            program.clone(),
            [vec![from_os(program), "launch".to_owned()], order.to_words()].concat(),
        ),
    };
    let spec = Spec {
        state: server.paths.state.clone(),
        pane: id,
        socket: server.paths.keeper_socket(id),
        size: pane.place.size,
        history_lines: server.config().history_lines.into(),
        // The launcher must run even if the directory is gone, to say so.
        cwd: if pane.cwd.is_dir() { pane.cwd.clone() } else { "/".into() },
        executable,
        argv,
        is_launcher,
        is_agent,
        is_asleep: pane.sleep.is_some(),
    };
    let mut variables = pane_variables(server, &spec, environment);
    shell::set_up_shims(&server.files, id, server.config().shims, &mut variables)?;
    owner.notes().environment = Some(variables.clone());
    let mut command = std::process::Command::new(server.files.program());
    os::set_environment(&mut command, &variables);
    os::detach(&mut command).arg("keeper").stdin(Stdio::piped()).stdout(Stdio::null());
    let mut keeper = tokio::process::Command::from(command).spawn()?;
    if let Some(mut stdin) = keeper.stdin.take() {
        stdin.write_all(&serde_json::to_vec(&spec)?).await?;
    }
    Ok(keeper)
}

fn pane_variables(server: &Server, spec: &Spec, variables: Environment) -> Environment {
    let mut variables = terminal_variables(server, &spec.cwd, variables);
    variables.set(PANE_VARIABLE, spec.pane.to_string());
    variables.set(rekindle_pane::STATE_VARIABLE, &spec.state);
    variables
}

/// What a program gets in any terminal of ours, be that a pane or a popup.
pub(crate) fn terminal_variables(
    server: &Server,
    cwd: &Path,
    mut variables: Environment,
) -> Environment {
    environment::scrub(&mut variables, &server.agents());
    server.last_client.ssh.give_to(&mut variables);
    server.paths.variable().into_iter().for_each(|(name, home)| variables.set(name, home));
    variables.set("TERM", "xterm-256color");
    variables.set("COLORTERM", "truecolor");
    variables.set("TERM_PROGRAM", "rekindle");
    variables.set("PWD", cwd);
    variables
}

/// Ends the panes as a shutdown would.
pub(super) async fn stop(server: &Shared, ids: Vec<PaneId>) -> Answer<()> {
    journals::catch_up(server).await;
    let panes: Vec<_> =
        ids.iter().filter_map(|&id| Some(server.pane(id).ok()?.pane.clone())).collect();
    let stopped = blocking(move || keeper::stop(&panes)).await?;
    stopped.map_err(|cause| Error::failed("stop the pane", cause))?;
    let shared = server.clone();
    // If the disk is full and this fails, the next server notices instead.
    let note = move |state: &mut State| {
        ids.into_iter().for_each(|id| log(record(&shared, state, id, &Record::KeeperGone)));
        Ok(())
    };
    server.store.run(note).await
}

/// Ends whatever the pane runs, and has a new launcher follow `wish`.
pub(super) async fn replace(owner: &Owner, wish: Wish, environment: Environment) -> Answer<()> {
    stop(&owner.server, vec![owner.id]).await?;
    owner.record(Record::Restoring).await?;
    start(owner, Start::Launcher(Order::Follow(wish)), environment).await
}

/// Writes a record of the pane's life. What belonged to a keeper that has gone goes with it.
pub(super) fn record(
    server: &Server,
    state: &mut State,
    id: PaneId,
    record: &Record,
) -> Answer<()> {
    if *record == Record::KeeperGone {
        log(state.find_out(id, |findings| findings.unreachable = None));
        _ = std::fs::remove_file(server.paths.keeper_socket(id));
        if state.entry(id)?.processes.keeper.is_none() {
            return Ok(());
        }
        // A power cut is noticed only at the next start. What was edited in between is not the turn's work.
        let turns = Turns::of(state.entry(id)?);
        if turns.is_under_way()
            && let Some(at) = state.files.pane(id).last_sign_of_life()
        {
            state.commit(Durability::Synced, |db| db.date_end_of_turn(id, turns.begun, at))?;
        }
    }
    state.record(id, record)
}
