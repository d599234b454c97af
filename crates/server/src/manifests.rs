//! The user's agent manifests. They are read when the server starts, and by `agents reload`.

use std::fs;
use std::path::{Path, PathBuf};

use rekindle_agents::escaped::from_os;
use rekindle_agents::{Catalog, Source};
use rekindle_pane::store::StateDir;
use rekindle_protocol::methods::ManifestError;
use rekindle_userfile::Mistake;

#[derive(Clone, Default)]
pub(crate) struct Manifests {
    pub(crate) directory: PathBuf,
    pub(crate) catalog: Catalog,
    pub(crate) rejected: Vec<(PathBuf, ManifestError)>,
}

impl Manifests {
    /// Those that are accepted are saved for the panes' processes, which need no server.
    pub(crate) fn load(directory: PathBuf, files: &StateDir) -> Self {
        let entries = fs::read_dir(&directory).into_iter().flatten().flatten();
        let mut paths: Vec<_> =
            entries.map(|entry| entry.path()).filter(|it| is_manifest(it)).collect();
        paths.sort();
        let (mut sources, mut rejected) = (Vec::new(), Vec::new());
        for path in paths {
            match read(&path) {
                Ok(source) => sources.push(source),
                Err(error) => rejected.push((path, error)),
            }
        }
        if let Err(cause) = files.save_manifests(&sources) {
            tracing::error!("cannot save the manifests for the panes: {cause}");
        }
        let manifests = Self { directory, catalog: Catalog::new(&sources), rejected };
        manifests.problems().for_each(|problem| tracing::warn!("{problem}"));
        manifests
    }

    pub(crate) fn problems(&self) -> impl Iterator<Item = String> {
        self.rejected.iter().map(|(path, error)| format!("{}: {error}", path.display()))
    }
}

/// Editors leave hidden files beside the one that is open.
fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
        && !name_of(path).starts_with('.')
}

pub(crate) fn name_of(path: &Path) -> String {
    from_os(path.file_stem().unwrap_or_default())
}

fn read(path: &Path) -> Result<Source, ManifestError> {
    let rejected = |Mistake { line, cause }| ManifestError { line, cause };
    let text = rekindle_userfile::read(path).map_err(rejected)?;
    let text = text.ok_or_else(|| rejected(Mistake::new("it is a link to nothing")))?;
    let source = Source { name: name_of(path), text };
    source.check().map_err(rejected)?;
    Ok(source)
}
