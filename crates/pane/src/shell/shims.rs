//! Links to Rekindle under the agents' names, first on a pane's `PATH`.
//!
//! There is one only for an agent that is installed, so `command -v` stays true to the facts.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rekindle_agents::environment::{Environment, without_shims};
use rekindle_agents::escaped::from_os;
use rekindle_agents::{Adapter, Catalog};
use rekindle_model::PaneId;
use rekindle_protocol::make_private_dir;

use crate::identify::agent_at;
use crate::launcher::find_executable;
use crate::store::StateDir;

/// Makes or removes a pane's shims before its keeper starts, and puts them on its `PATH`.
pub fn set_up_shims(
    state: &StateDir,
    pane: PaneId,
    are_on: bool,
    environment: &mut Environment,
) -> io::Result<()> {
    let directory = state.pane(pane).shims();
    if are_on {
        make_private_dir(&directory)?;
    } else if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    refresh_path(state, pane, environment);
    Ok(())
}

/// Puts the shims first on `PATH`, and fits them to it. Returns whether either has changed.
pub(crate) fn refresh_path(state: &StateDir, pane: PaneId, environment: &mut Environment) -> bool {
    let directory = state.pane(pane).shims();
    let (Ok(entries), Some(path)) = (fs::read_dir(&directory), environment.get("PATH")) else {
        return false;
    };
    let path = format!("{}:{}", from_os(&directory), without_shims(path));
    if from_os(&directory).contains(':') {
        return false;
    }
    let existing: BTreeSet<_> = entries.flatten().map(|entry| entry.file_name()).collect();
    let wanted = installed(&state.agents(), environment);
    existing.difference(&wanted).for_each(|name| _ = fs::remove_file(directory.join(name)));
    for name in wanted.difference(&existing) {
        _ = std::os::unix::fs::symlink(state.program(), directory.join(name));
    }
    environment.insert("PATH".to_owned(), path.clone()) != Some(path) || existing != wanted
}

fn installed(agents: &Catalog, environment: &Environment) -> BTreeSet<OsString> {
    let binaries: Vec<_> =
        agents.binaries().filter(|name| found_on_path(name, environment).is_some()).collect();
    let adapters: Vec<_> = binaries.iter().filter_map(|name| agents.of_binary(name)).collect();
    let is_linked = |alias: &&str| {
        found_on_path(alias, environment).is_some_and(|file| agent_at(&file, agents).is_some())
    };
    let aliases = adapters.iter().flat_map(Adapter::aliases).filter(is_linked);
    binaries.into_iter().chain(aliases).map(OsString::from).collect()
}

pub fn found_on_path(name: &str, environment: &Environment) -> Option<PathBuf> {
    find_executable(name, &std::env::current_dir().unwrap_or(Path::new("/").into()), environment)
        .ok()
}
