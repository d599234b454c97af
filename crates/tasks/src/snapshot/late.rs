//! A snapshot holds nobody up, so files may change before it is taken. Their times tell which did.

use rekindle_os::clock;

use super::{Change, File, Reason, Snapshot, Stamp, Version};
use crate::Result;
use crate::git::Git;

impl Snapshot {
    /// Makes this a snapshot of `moment_ms`: each file that has changed after that becomes what it was
    /// in `earlier`. Returns those files, which may also have changed between the two.
    pub(crate) fn wind_back(
        &mut self,
        git: &Git,
        moment_ms: i64,
        earlier: Option<&Self>,
    ) -> Result<Vec<String>> {
        let clean = Self::of_commit(self.head.clone());
        let mut changes = Change::between(git, earlier.unwrap_or(&clean), self)?;
        changes.retain(|change| {
            // Only its directory has the time at which a file was deleted.
            let file = git.file(&change.path);
            let nearest = file.ancestors().find_map(|it| it.symlink_metadata().ok());
            // A time in the future is that of a file server with another clock, and tells nothing.
            nearest.is_some_and(|it| {
                (moment_ms + 1..=clock::now_ms()).contains(&Stamp::of(&it).changed_ms())
            })
        });
        for Change { path, old, new, .. } in &changes {
            let committed =
                self.files.get(path).map_or(new.blob().cloned(), |it| it.committed.clone());
            let version = earlier.map_or(Version::Unkept(Reason::Late), |_| old.clone());
            let stamp = earlier.and_then(|it| it.files.get(path)?.stamp);
            self.files.insert(path.clone(), File { committed, version, stamp });
        }
        Ok(changes.into_iter().map(|it| it.path).collect())
    }
}
