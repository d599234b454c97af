//! From a new process to a server that answers.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::pin::pin;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use rekindle_os::{LISTEN_AGAIN, file, process};
use rekindle_pane::store::StateDir;
use rekindle_protocol::{Code, Error, Paths, make_private_dir, socket};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};

use crate::background::{blocking, in_background, log};
use crate::server::{Server, Shared};
use crate::store::State;
use crate::{
    api, attachments, conversations, deletion, delivery, follow, hosts, journals, panes, program,
    reactions, recovery, tasks,
};

/// Serves until told to stop. `on_ready` is called once clients can connect. A server that `is_anew`
/// has started itself, and gives way to one that a client has started meanwhile.
pub fn run(paths: Paths, is_anew: bool, on_ready: impl FnOnce()) -> Result<(), Error> {
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).init();
    paths.create()?;
    let lock = &lock(&paths, is_anew)?;
    let files = StateDir(paths.state.clone());
    // This comes first, since a state directory of a newer format must stay as it is.
    let state = recovery::load(&files)?;
    _ = fs::remove_file(paths.stop_marker());
    make_private_dir(&files.all_panes())
        .and_then(|()| program::install(&files.program()))
        .map_err(|cause| Error::failed("copy Rekindle to its state directory", cause))?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| Error::failed("start the server", cause))?;
    let log_file = paths.server_log();
    let result = runtime
        .block_on(async { serve(&Server::new(paths, state, api::connect)?, lock, on_ready).await });
    // Closing the file watches takes the kernel tens of milliseconds. The next server need not wait.
    _ = lock.unlock();
    runtime.shutdown_background();
    match result.map_err(|cause| Error::failed("run the server", cause))? {
        Ending::Exit => Ok(()),
        Ending::StartAnew => {
            Err(Error::failed("start anew", start_anew(&files.program(), &log_file)))
        }
    }
}

enum Ending {
    Exit,
    StartAnew,
}

/// Runs a new server under the same pid, which a service manager may know. Returns only on failure.
fn start_anew(program: &Path, log: &Path) -> io::Error {
    let mut command = Command::new(program);
    let has_lost_log = rustix::fs::fstat(io::stderr()).is_ok_and(|it| it.st_nlink == 0);
    if has_lost_log && let Ok(log) = File::options().append(true).create(true).open(log) {
        command.stderr(log);
    }
    command.args(["serve", "anew"]).stdout(Stdio::null()).exec()
}

/// A signal ends the server alone. In a shutdown, each keeper gets its own.
async fn serve(server: &Shared, lock: &File, on_ready: impl FnOnce()) -> io::Result<Ending> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut listen_again = signal(SignalKind::from_raw(LISTEN_AGAIN.as_raw()))?;
    let socket = server.paths.server_socket();
    let listen = || UnixListener::from_std(socket::listen(&socket)?);
    let mut listener = listen()?;
    // A client that finds no socket signals the process that the lock names, so the name is written
    // only after the handler is in place.
    let identity = process::own_id()?;
    _ = lock.set_len(0).and_then(|()| Ok(serde_json::to_writer(lock, &identity)?));

    tracing::info!("version {} is serving, as process {}", env!("CARGO_PKG_VERSION"), identity.pid);
    server.config().problems.iter().for_each(|problem| tracing::warn!("{problem}"));
    log(server.store.run(recovery::report).await);
    log(server.store.run(State::clean_if_due).await);
    reactions::follow_config(server).await;
    hosts::start(server).await;
    log(tasks::mend_unfinished(server).await);
    panes::take_over(server).await;
    tokio::spawn(journals::keep_up(server.clone()));
    tokio::spawn(journals::keep_retrying(server.clone()));
    tokio::spawn(recovery::keep_copying(server.clone()));
    tokio::spawn(sweep_temporary(server.files.clone()));
    tokio::spawn(attachments::keep_sweeping(server.clone()));
    tokio::spawn(tasks::keep_purging(server.clone()));
    tokio::spawn(delivery::keep_delivering(server.clone()));
    in_background(conversations::sweep_index(server.clone()));
    if let Err(cause) = follow::start(server) {
        tracing::error!("cannot follow branches or the config: {cause}");
    }
    server.web.come_back().await;
    on_ready();
    let (mut deleted, mut ending) = (pin!(follow::until_deleted(server)), Ending::Exit);
    loop {
        tokio::select! {
            () = api::accept(server, &listener) => break,
            () = server.exit.notified() => break,
            () = &mut deleted => {
                ending = Ending::StartAnew;
                break;
            }
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
            _ = listen_again.recv() => {}
        }
        if !socket.exists() {
            match listen() {
                Ok(again) => listener = again,
                Err(cause) => {
                    tracing::error!("cannot listen at {} again: {cause}", socket.display())
                }
            }
        }
    }
    server.web.step_aside().await;
    if deletion::has_happened(server)
        && !deletion::write_again(server).await.map_err(io::Error::other)?
    {
        ending = Ending::Exit;
    }
    server.store.halt().await;
    _ = lock.set_len(0);
    _ = fs::remove_file(socket);
    Ok(ending)
}

/// Waits first, so that it delays no restore, and no write that began before this server is still going.
async fn sweep_temporary(files: StateDir) {
    let started = SystemTime::now();
    tokio::time::sleep(Duration::from_secs(10 * 60)).await;
    log(blocking(move || file::sweep_temporary(&files.0, &files.worktrees(), started)).await);
}

fn lock(paths: &Paths, gives_way: bool) -> Result<File, Error> {
    let failed = |cause| Error::failed("lock the state directory", cause);
    let file =
        File::options().append(true).create(true).open(paths.server_lock()).map_err(failed)?;
    // The last server may be on its way out.
    let mut pauses = socket::retry_pauses().filter(|_| !gives_way);
    let locked = loop {
        match (file.try_lock(), pauses.next()) {
            (Err(fs::TryLockError::WouldBlock), Some(pause)) => std::thread::sleep(pause),
            (locked, _) => break locked,
        }
    };
    match locked {
        Ok(()) => Ok(file),
        Err(fs::TryLockError::Error(cause)) => Err(failed(cause)),
        Err(fs::TryLockError::WouldBlock) => {
            let hint = format!(
                "end the process that {} names; panes keep running",
                paths.server_lock().display()
            );
            Err(Error::new(
                Code::AlreadyRunning,
                "a server is running, but its socket is out of reach",
                hint,
            ))
        }
    }
}
