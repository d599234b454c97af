//! Gives a task's worktree what git does not bring, before each launch of its agent.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::{fs, os};

use rekindle_agents::escaped::{to_os, to_path};
use rekindle_model::ending::Ending;
use rekindle_model::text::printable;
use rekindle_model::{Exit, Hold, Pane, Record};
use rekindle_os::file::{self, Durability};

use super::checks::require_worktree;
use super::job::Job;
use super::{Launcher, spawn_failed};

const SHELL: &str = "/bin/sh";

impl Launcher {
    pub(super) fn prepare_worktree(&self, pane: &Pane) -> Result<(), Ending> {
        let Some(task) = &pane.task else { return Ok(()) };
        let (source, worktree) = (&task.source, &pane.launch.cwd);
        require_worktree(pane).map_err(Ending::Certain)?;
        for file in &task.files {
            copy_if_missing(source, worktree, &to_path(file)).map_err(|cause| {
                Ending::Certain(Hold::failed(format!("cannot copy {file}: {cause}")))
            })?;
        }
        pane.setup.as_ref().map_or(Ok(()), |script| self.set_up(script, source, worktree))
    }

    fn set_up(&self, script: &str, source: &Path, worktree: &Path) -> Result<(), Ending> {
        let why = "running the set-up command".to_owned();
        _ = writeln!(io::stdout(), "\x1b[1m{why}:\x1b[m {}\n", printable(script));
        _ = self.journal.append(&Record::Preparing { why });
        let mut command = Command::new(SHELL);
        command.arg("-ec").arg(to_os(script)).current_dir(worktree).env("REKINDLE_SOURCE", source);
        let ended = Job::start(command).and_then(|job| job.wait(&self.signals));
        match ended.map_err(|cause| Ending::Certain(spawn_failed(Path::new(SHELL), &cause)))? {
            (_, true) => Err(Ending::Shutdown),
            (Exit::SUCCESS, _) => {
                _ = self.journal.append(&Record::SetUp);
                Ok(())
            }
            (exit, _) => Err(Ending::Likely(Hold::failed(format!("the set-up command {exit}")))),
        }
    }
}

/// A file that exists is kept, since the agent may have edited it.
/// A link in the worktree never leads the copy out of it.
fn copy_if_missing(source: &Path, worktree: &Path, file: &Path) -> io::Result<()> {
    let (from, to) = (source.join(file), worktree.join(file));
    if to.symlink_metadata().is_ok() || !from.exists() {
        return Ok(());
    }
    if file.ancestors().skip(1).any(|part| worktree.join(part).is_symlink()) {
        return Err(io::Error::other("its directory is a link in the worktree"));
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    if from.is_dir() {
        return os::unix::fs::symlink(from.canonicalize()?, to);
    }
    // Half a file would be taken for the agent's work, and never be copied again.
    file::replace_as_only_writer(&to, Durability::Unsynced, |draft| fs::copy(from, draft).map(drop))
}
