//! The files under the state directory that outlive any process.

mod accounts;
mod claims;
mod history;
mod journal;
mod note;
mod recording;
mod ticket;
mod trace;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub use accounts::AccountFiles;
pub use claims::Claim;
pub use history::{History, Scrolled};
pub use journal::{Dated, Journal, Position, Pruning};
pub use note::Note;
use rekindle_agents::environment::SHIMS;
use rekindle_agents::{Catalog, Source};
use rekindle_archive::Archive;
use rekindle_model::PaneId;
use rekindle_os::file::{self, Durability};
use rekindle_protocol::make_private_dir;
use rekindle_terminal::Palette;
pub use ticket::{TICKET_VARIABLE, Ticket};

const MANIFESTS: &str = "manifests.json";
const PALETTE: &str = "palette.json";

#[derive(Clone, Debug)]
pub struct StateDir(pub PathBuf);

impl StateDir {
    pub fn pane(&self, pane: PaneId) -> PaneDir {
        PaneDir(self.all_panes().join(pane.to_string()))
    }

    pub fn worktrees(&self) -> PathBuf {
        self.0.join("worktrees")
    }

    pub fn attachments(&self) -> PathBuf {
        self.0.join("attachments")
    }

    pub fn all_panes(&self) -> PathBuf {
        self.0.join("panes")
    }

    /// The panes that have a directory.
    pub fn panes(&self) -> io::Result<Vec<PaneId>> {
        match file_names(&self.all_panes()) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            listed => listed,
        }
    }

    pub fn archive(&self) -> Archive {
        Archive(self.0.join("archive"))
    }

    pub fn index(&self) -> PathBuf {
        self.0.join("index/conversations.db")
    }

    /// The executable that keepers, launchers and hooks run. No upgrade moves it.
    pub fn program(&self) -> PathBuf {
        self.0.join("bin/rekindle")
    }

    pub(crate) fn hook_files(&self) -> PathBuf {
        self.0.join("hooks")
    }

    pub(crate) fn shell_files(&self) -> PathBuf {
        self.0.join("shell")
    }

    /// The agents as the server last loaded them, for processes that cannot count on it.
    pub fn agents(&self) -> Catalog {
        let saved = fs::read(self.0.join(MANIFESTS)).unwrap_or_default();
        Catalog::new(&serde_json::from_slice::<Vec<Source>>(&saved).unwrap_or_default())
    }

    /// The colours of the terminal that a client last ran in, for programs that ask as they start.
    pub fn palette(&self) -> Palette {
        serde_json::from_slice(&fs::read(self.0.join(PALETTE)).unwrap_or_default())
            .unwrap_or_default()
    }

    pub fn save_palette(&self, palette: &Palette) -> io::Result<()> {
        ensure_file(&self.0.join(PALETTE), &serde_json::to_string(palette)?)
    }

    pub fn save_manifests(&self, sources: &[Source]) -> io::Result<()> {
        ensure_file(&self.0.join(MANIFESTS), &serde_json::to_string(sources)?)
    }

    /// The pane that this process's variables name. They may have been inherited from outside it.
    pub(crate) fn own_pane() -> Option<(Self, PaneId)> {
        let pane = std::env::var(rekindle_protocol::PANE_VARIABLE).ok()?.parse().ok()?;
        let state = std::env::var_os(crate::STATE_VARIABLE).map(PathBuf::from);
        Some((
            Self(state.or_else(|| Some(rekindle_protocol::Paths::from_env().ok()?.state))?),
            pane,
        ))
    }
}

#[derive(Clone, Debug)]
pub struct PaneDir(PathBuf);

impl PaneDir {
    pub fn create(&self) -> io::Result<()> {
        make_private_dir(self.journal().directory())?;
        make_private_dir(self.scrolled().directory())
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_dir_all(&self.0)
    }

    /// Renames the directory, so that it no longer counts as a pane's.
    pub fn set_aside(&self) -> io::Result<()> {
        fs::rename(&self.0, self.0.with_extension("damaged"))
    }

    pub fn journal(&self) -> Journal {
        Journal::new(self.0.join("journal"))
    }

    pub fn accounts(&self) -> AccountFiles {
        AccountFiles(self.0.join("requests"))
    }

    /// When its journal or its screen was last written, in milliseconds since 1970.
    pub fn last_sign_of_life(&self) -> Option<i64> {
        let screens = fs::read_dir(self.scrolled().directory()).into_iter().flatten().flatten();
        let files = screens.map(|it| it.path()).chain(self.journal().last_segment());
        let latest = files.filter_map(|it| it.metadata().ok()?.modified().ok()).max()?;
        latest.duration_since(std::time::UNIX_EPOCH).ok()?.as_millis().try_into().ok()
    }

    pub fn checkpoints(&self) -> PathBuf {
        self.0.join("checkpoints")
    }

    /// `hook.ts` in the `agents` crate knows this path too.
    pub fn note(&self) -> Note {
        Note(self.0.join("note.txt"))
    }

    pub fn scrolled(&self) -> Scrolled {
        Scrolled::new(self.0.join("history"))
    }

    /// The pane's keeper holds this lock, so that there is never a second. `None` if it is taken.
    pub(crate) fn lock(&self) -> io::Result<Option<File>> {
        let directory = File::open(&self.0)?;
        match directory.try_lock() {
            Ok(()) => Ok(Some(directory)),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Holds the device number of the pane's terminal.
    pub(crate) fn terminal_file(&self) -> PathBuf {
        self.0.join("terminal")
    }

    /// This directory exists only while shims are on.
    pub(crate) fn shims(&self) -> PathBuf {
        self.0.join(SHIMS)
    }

    /// Holds the text that a keeper had yet to give to a woken agent when it was ended.
    pub(crate) fn held_text_file(&self) -> PathBuf {
        self.0.join("held.txt")
    }

    /// Holds the programs of the command line that the shell is running.
    pub(crate) fn typed_file(&self) -> PathBuf {
        self.0.join("typed.json")
    }

    /// Says which variables the shell had when it last ran our prompt hook, if it ever has.
    pub fn prompt_file(&self) -> PathBuf {
        self.0.join("prompt.json")
    }

    /// This file exists once a shell that the start-up files led to has been given our hook.
    pub(crate) fn inner_shell_file(&self) -> PathBuf {
        self.0.join("inner-shell")
    }

    pub(crate) fn chain_file(&self) -> PathBuf {
        self.0.join("chain.json")
    }
}

fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    options.write(true).create(true).mode(0o600);
    options
}

/// A pane's files are rewritten too often to sync each time. A caller that needs it syncs
/// afterwards.
pub(crate) fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    file::replace(path, contents, Durability::Unsynced)
}

/// Writes only if the file does not hold this already.
pub(crate) fn ensure_file(path: &Path, contents: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|existing| existing == contents) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), make_private_dir)?;
    replace_file(path, contents.as_bytes())
}

/// The names in a directory that parse as `T`, in order.
fn file_names<T: std::str::FromStr + Ord>(directory: &Path) -> io::Result<Vec<T>> {
    let entries = fs::read_dir(directory)?.collect::<io::Result<Vec<_>>>()?;
    let mut names: Vec<T> =
        entries.iter().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    names.sort();
    Ok(names)
}
