//! A disk that can lose, in a power cut, whatever was not synced.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{Instance, built};

pub struct Disk {
    /// It has a directory for each file, with a copy from each of its syncs.
    log: PathBuf,
}

impl Disk {
    /// Before anything of the instance runs.
    pub fn under(instance: &mut Instance) -> Self {
        let log = instance.directory("synced");
        instance.set("SYNC_LOG", &log);
        instance.set("LD_PRELOAD", built("examples/libsync_log.so"));
        Self { log }
    }

    /// Keeps so many of the file's bytes as they are, which `choose` picks from up to all of them.
    /// The rest is as it was when it was last synced. Returns whether that lost anything.
    pub fn cut(&self, file: &Path, choose: impl FnOnce(usize) -> usize) -> bool {
        let copies = fs::read_dir(copies(&self.log, file)).into_iter().flatten().flatten();
        let last = copies.map(|it| it.path()).filter(|it| it.extension().is_none()).max();
        let (now, synced) =
            (fs::read(file).unwrap(), last.map_or(Vec::new(), |it| fs::read(it).unwrap()));
        let same = now.iter().zip(&synced).take_while(|(now, then)| now == then).count();
        // A log that is written over from its start also ends as it did.
        let last_change = (same..now.len()).rfind(|&at| synced.get(at) != Some(&now[at]));
        let kept = same + choose(last_change.map_or(0, |last| last + 1 - same));
        let left = [&now[..kept], synced.get(kept..).unwrap_or_default()].concat();
        fs::write(file, &left).unwrap();
        Self::note_sync(&self.log, file);
        left != now
    }

    pub fn note_sync(log: &Path, file: &Path) {
        if file.is_file() {
            let (time, copies) = (SystemTime::UNIX_EPOCH.elapsed().unwrap(), copies(log, file));
            let copy = copies.join(time.as_nanos().to_string());
            fs::create_dir_all(copies).unwrap();
            // Not by `fs::copy`: closing a database would drop the locks that SQLite has on it.
            let draft = copy.with_extension("draft");
            let status = std::process::Command::new("/bin/cp")
                .arg(file.to_str().unwrap().replace("/self/", &format!("/{}/", std::process::id())))
                .arg(&draft)
                .env_remove("LD_PRELOAD")
                .status();
            if status.is_ok_and(|it| it.success()) {
                fs::rename(draft, copy).unwrap();
            }
        }
    }
}

/// A file is the same one after it has been renamed.
fn copies(log: &Path, file: &Path) -> PathBuf {
    let metadata = file.metadata().unwrap();
    let born =
        metadata.created().ok().and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok());
    log.join(format!("{}-{}", metadata.ino(), born.unwrap_or_default().as_nanos()))
}

/// Every file below `directory`, in order.
pub fn files_below(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).unwrap().flatten() {
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => files.extend(files_below(&entry.path())),
            kind if kind.is_file() => files.push(entry.path()),
            _ => {}
        }
    }
    files.sort();
    files
}
