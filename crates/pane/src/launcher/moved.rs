//! Where an executable or a directory that is missing is likely to be now.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use rekindle_agents::environment::Environment;
use rekindle_model::Launch;
use rekindle_os::directory;

use super::find_executable;

/// The search for a directory is limited in all, and in its depth below each ancestor.
const MOST_DIRECTORIES: usize = 5000;
const DEEPEST: usize = 3;

/// The program of that name on the user's `PATH`, or else in the newest directory beside the one
/// that is gone, as a version manager has them.
pub fn likely_program(launch: &Launch, login: &Environment) -> Option<PathBuf> {
    let old = &launch.executable;
    let on_path = |it| find_executable(&launch.program_name(), Path::new("/"), it).ok();
    let beside = || {
        let gone = old.ancestors().take_while(|it| !it.exists()).last()?;
        let rest = old.strip_prefix(gone).ok()?;
        let versions = subdirectories(gone.parent()?).filter(|it| it.join(rest).is_file());
        Some(versions.max_by_key(|it| it.metadata().and_then(|it| it.modified()).ok())?.join(rest))
    };
    on_path(login).or_else(beside).or_else(|| on_path(launch.environment.variables()))
}

/// The same directory under another name, or else the nearest one of the same name.
pub fn likely_directory(launch: &Launch) -> Option<PathBuf> {
    let old = &launch.cwd;
    let gone = old.ancestors().take_while(|it| !it.exists()).last()?;
    let (rest, mut namesake) = (old.strip_prefix(gone).ok()?, None);
    let nearby = gone.ancestors().skip(1).filter(|it| it.parent().is_some()).flat_map(below);
    for place in nearby.take(MOST_DIRECTORIES) {
        for candidate in [place.components().chain(rest.components()).collect(), place] {
            if launch.cwd_stamp.is_some() && directory::stamp(&candidate) == launch.cwd_stamp {
                return Some(candidate);
            }
            if namesake.is_none() && candidate.file_name() == old.file_name() && candidate.is_dir()
            {
                namesake = Some(candidate);
            }
        }
    }
    namesake
}

/// Which ancestor of `old` was renamed to give `new`: its old path and its new one.
pub fn renaming(old: &Path, new: &Path) -> Option<(PathBuf, PathBuf)> {
    let mut pairs = old.ancestors().zip(new.ancestors()).take_while(|(old, _)| !old.exists());
    let mut last = pairs.next()?;
    while let Some(above) = pairs.next().filter(|_| last.0.file_name() == last.1.file_name()) {
        last = above;
    }
    Some((last.0.into(), last.1.into()))
}

/// The directories below `top`, nearest first.
fn below(top: &Path) -> impl Iterator<Item = PathBuf> {
    let mut queue = VecDeque::from_iter(subdirectories(top).map(|it| (it, 1)));
    std::iter::from_fn(move || {
        let (next, depth) = queue.pop_front()?;
        if depth < DEEPEST && !next.ends_with("node_modules") {
            queue.extend(subdirectories(&next).map(|it| (it, depth + 1)));
        }
        Some(next)
    })
}

/// Hidden directories and links are left out.
fn subdirectories(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let entries = entries.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path())
}
