//! Looks at every file of a worktree and of its git directory.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rekindle_protocol::Error;
use walkdir::WalkDir;

use super::choice::{Item, Output};
use crate::git::{Git, file_in};
use crate::{Result, Worktree};

/// What tools call the directories that they can fill again. Only an ignored one counts.
const BUILD_DIRECTORIES: &str = ".angular .dart_tool .direnv .gradle .next .nox .nuxt .parcel-cache \
    .pixi .pnpm-store .stack-work .svelte-kit .terraform .tox .turbo .venv .zig-cache DerivedData Pods \
    __pycache__ _build bower_components dist-newstyle node_modules target venv zig-out";
/// People put their own files in directories of these names too. `out` and `bin` hold results and
/// scripts as often as a build, so each file in them is judged by itself.
const DOUBTFUL_DIRECTORIES: &str = ".build .cache .yarn build coverage deps dist obj vendor";
const DOUBTFUL_STARTS: [&str; 2] = ["build-", "build_"];
/// A directory with one of these says so itself.
const BUILD_MARKS: [&str; 4] = ["CACHEDIR.TAG", "CMakeCache.txt", "build.ninja", "pyvenv.cfg"];
const BUILD_EXTENSIONS: &str = "a class dll dylib exe jar ko lib o obj pch pdb pyc rlib so wasm";
/// An ignored executable of this size is no script that someone wrote.
const SMALLEST_PROGRAM: u64 = 1 << 20;

/// Tracked files, by the directory of their repository within the worktree.
pub(super) type Tracked = BTreeMap<String, Vec<String>>;

pub(super) struct Survey {
    /// The files that git can give back byte for byte.
    pub(super) in_git: Tracked,
    pub(super) items: Vec<Item>,
}

pub(super) fn paths_of<'a>(
    top: &'a Path,
    tracked: &'a Tracked,
) -> impl Iterator<Item = PathBuf> + 'a {
    tracked
        .iter()
        .flat_map(move |(directory, files)| files.iter().map(move |it| path_of(top, directory, it)))
}

fn path_of(top: &Path, directory: &str, file: &str) -> PathBuf {
    file_in(&file_in(top, directory), file)
}

/// Where git cannot say, a file counts as the only copy.
pub(super) fn survey(worktree: &Worktree, own: Option<&Path>) -> Result<Survey> {
    let (top, mut in_git, mut ignored) = (worktree.top(), Tracked::new(), HashSet::new());
    let submodules = worktree.exists().then(|| worktree.here.submodules().unwrap_or_default());
    for directory in submodules.into_iter().flat_map(|it| it.into_iter().chain([String::new()])) {
        let git = worktree.here.at(&worktree.here.file(&directory));
        let listing =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        ignored.extend(git.list(&listing).into_iter().flatten().map(|it| git.file(&it)));
        let bases =
            if directory.is_empty() { worktree.bases().unwrap_or_default() } else { Vec::new() };
        let files = unchanged(&git, &bases).unwrap_or_default();
        in_git.insert(directory, files);
    }
    let mut unseen: HashSet<_> = paths_of(top, &in_git).collect();
    let (mut items, mut output) = (Vec::new(), Vec::<(PathBuf, Option<Output>)>::new());
    let roots = [top].into_iter().chain(own).filter(|root| root.exists());
    for entry in roots.flat_map(WalkDir::new) {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            // What cannot be read, or has just gone, moves with its directory.
            Err(cause) if cause.depth() > 0 => continue,
            Err(cause) => return Err(Error::failed("read the worktree", cause)),
        };
        let Ok(file) = path.symlink_metadata() else { continue };
        // The directories around it that say what their files are, outermost first.
        output.retain(|(directory, _)| path.starts_with(directory));
        let is_certain = matches!(output.last(), Some((_, Some(Output { is_certain: true, .. }))));
        if file.is_dir() && !output.is_empty() && path.join(".git").exists() {
            // Someone may have worked in a repository, wherever it is.
            output.push((path.clone(), None));
        } else if !is_certain
            && path.ancestors().any(|it| ignored.contains(it))
            && let Some(is_certain) = is_built(&path, &file)
        {
            output.push((path.clone(), Some(Output { root: path.clone(), is_certain })));
        }
        if !file.is_dir() && !unseen.remove(&path) && path != top.join(".git") {
            // A submodule's objects are mostly links to those of the user's own copy.
            let is_shared = file.nlink() > 1 && !path.starts_with(top);
            // A sparse file has fewer blocks than its length says, and a fragmented one has more.
            let taken =
                (file.blocks() * 512).min(file.len().next_multiple_of(file.blksize().max(1)));
            let bytes = if is_shared { 0 } else { taken };
            items.push(Item { path, bytes, output: output.last().and_then(|it| it.1.clone()) });
        }
    }
    // The walk follows no link. A file that it has not reached is behind one, and is not the task's.
    for (directory, files) in &mut in_git {
        files.retain(|file| !unseen.contains(&path_of(top, directory, file)));
    }
    Ok(Survey { in_git, items })
}

/// If it may be a build's, whether that is certain.
fn is_built(path: &Path, file: &std::fs::Metadata) -> Option<bool> {
    let is_among = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
    if !file.is_dir() {
        let is_program = file.mode() & 0o100 != 0
            && path.extension().is_none()
            && file.len() >= SMALLEST_PROGRAM;
        let is_object =
            is_among(BUILD_EXTENSIONS, &path.extension().unwrap_or_default().to_string_lossy());
        return (is_program || is_object).then_some(false);
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_certain =
        is_among(BUILD_DIRECTORIES, &name) || BUILD_MARKS.iter().any(|it| path.join(it).exists());
    let may_be = is_among(DOUBTFUL_DIRECTORIES, &name)
        || DOUBTFUL_STARTS.iter().any(|it| name.starts_with(it));
    (is_certain || may_be).then_some(is_certain)
}

/// Each file is hashed as it is on disk. `git status` would overlook a file that it is told to
/// assume unchanged, and whatever a filter strips.
fn unchanged(git: &Git, bases: &[String]) -> Result<Vec<String>> {
    let staged = git.list(&["ls-files", "-z", "--stage", "-v"])?;
    let is_plain = |path: &str, mode: &str| {
        let file = git.file(path).symlink_metadata();
        let is_as_staged =
            |it: std::fs::Metadata| it.is_file() && (it.mode() & 0o100 != 0) == (mode == "100755");
        // The list that git is given has a name on each line, and may quote them.
        !path.contains(['\n', '\r', '"']) && file.is_ok_and(is_as_staged)
    };
    let mut files: HashMap<_, _> = staged
        .iter()
        .filter_map(|entry| {
            let (facts, path) = entry.split_once('\t')?;
            let ["H", mode, blob, "0"] = Vec::from_iter(facts.split(' '))[..] else { return None };
            is_plain(path, mode).then_some((path, blob))
        })
        .collect();
    let differing = |commit: &str| {
        git.list(&["diff-index", "-z", "--cached", "--name-only", commit, "--"])
            .map(HashSet::<_>::from_iter)
    };
    let uncommitted = differing("HEAD")?;
    files.retain(|path, _| !uncommitted.contains(*path));
    // Git has only a pointer for each of these, and LFS prunes contents that no branch has.
    let against_bases = bases.iter().map(|base| differing(base)).collect::<Result<Vec<_>>>()?;
    let large = |options: &[&str]| {
        git.list(&[&["ls-files", "-z"], options, &[":(attr:filter=lfs)"]].concat())
    };
    let (mut same, edited) = (large(&[])?, HashSet::<_>::from_iter(large(&["--modified"])?));
    same.retain(|path| {
        let is_in_a_base = against_bases.iter().any(|differing| !differing.contains(path));
        files.remove(path.as_str()).is_some() && is_in_a_base && !edited.contains(path)
    });

    let (files, hash) = (Vec::from_iter(files), ["hash-object", "--no-filters", "--stdin-paths"]);
    let hashes =
        git.fed(String::from_iter(files.iter().map(|it| format!("{}\n", it.0)))).run(&hash)?;
    let matching = files.iter().zip(hashes.lines()).filter(|((_, blob), hash)| blob == hash);
    same.extend(matching.map(|((path, _), _)| (*path).to_owned()));
    Ok(same)
}
