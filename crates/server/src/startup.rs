//! From a new process to a server that answers.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rekindle_pane::store::StateDir;
use rekindle_protocol::{Code, Error, Paths, make_private_dir, socket};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};

use crate::db::Db;
use crate::fold::{self, Watcher};
use crate::server::{Server, Shared};
use crate::state::State;
use crate::{api, supervise};

/// Serves until told to stop. `on_ready` is called once clients can connect.
pub fn run(paths: Paths, on_ready: impl FnOnce()) -> Result<(), Error> {
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).init();
    paths.create()?;
    let _only_server = lock(&paths)?;
    _ = fs::remove_file(paths.stop_marker());
    let files = StateDir(paths.state.clone());
    install_program(&files.program())
        .map_err(|cause| Error::failed("copy Rekindle to its state directory", cause))?;

    let database = paths.state.join("rekindle.db");
    let mut state =
        Db::open(&database).and_then(State::load).map_err(|cause| cause.at_start(&database))?;
    files.panes().into_iter().for_each(|pane| state.layout.retire(pane));

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| Error::failed("start the server", cause))?;
    let result = runtime.block_on(async {
        let socket = paths.server_socket();
        let server = Server::new(paths, state, Watcher::new()?);
        let listener = UnixListener::from_std(socket::listen(&socket)?)?;
        supervise::take_over(&server);
        on_ready();
        serve(&server, listener).await?;
        fs::remove_file(socket).or(Ok(()))
    });
    runtime.shutdown_background();
    result.map_err(|cause: io::Error| Error::failed("run the server", cause))
}

/// A signal ends the server alone. In a shutdown, each keeper gets its own.
async fn serve(server: &Shared, listener: UnixListener) -> io::Result<()> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tracing::info!(
        "version {} is serving, as process {}",
        env!("CARGO_PKG_VERSION"),
        std::process::id()
    );
    server.config().problems.iter().for_each(|problem| tracing::warn!("{problem}"));
    tokio::spawn(fold::keep_up(server.clone()));
    tokio::select! {
        () = api::accept(server, listener) => {}
        () = server.exit.notified() => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    Ok(())
}

fn lock(paths: &Paths) -> Result<File, Error> {
    let failed = |cause| Error::failed("lock the state directory", cause);
    let file = File::create(paths.server_lock()).map_err(failed)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(fs::TryLockError::Error(cause)) => Err(failed(cause)),
        Err(fs::TryLockError::WouldBlock) => {
            let hint =
                "if `rekindle server status` cannot reach it, end that process; panes keep running";
            Err(Error::new(Code::AlreadyRunning, "a server is already running", hint))
        }
    }
}

/// Puts this executable where keepers and hooks will find it, wherever the original goes.
fn install_program(target: &Path) -> io::Result<()> {
    let source = std::env::current_exe()?;
    let ours = source.metadata()?;
    let stamp = |it: &fs::Metadata| (it.len(), it.mtime(), it.mtime_nsec());
    if target.metadata().is_ok_and(|installed| stamp(&installed) == stamp(&ours)) {
        return Ok(());
    }
    target.parent().map_or(Ok(()), make_private_dir)?;
    let draft = target.with_extension("draft");
    _ = fs::remove_file(&draft);
    if fs::hard_link(&source, &draft).is_err() {
        fs::copy(&source, &draft)?;
        let copy = File::open(&draft)?;
        copy.set_modified(ours.modified()?)?;
        copy.sync_all()?;
    }
    fs::rename(draft, target)
}
