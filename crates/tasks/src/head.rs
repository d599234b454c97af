//! Which branch a directory is on. It is asked too often to start `git` for it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rekindle_model::text::{from_os, one_line, to_path};
use rekindle_protocol::view::GitView;

pub struct Head {
    /// It is replaced when the branch changes, or would be made by `git init`.
    pub file: PathBuf,
    pub view: Option<GitView>,
}

impl Head {
    pub fn around(directory: &str) -> Self {
        let directory = to_path(directory);
        let none = || Self { file: directory.join(".git/HEAD"), view: None };
        directory.ancestors().find_map(Self::of_checkout).unwrap_or_else(none)
    }

    fn of_checkout(top: &Path) -> Option<Self> {
        let link = first_line(&top.join(".git"));
        let own =
            top.join(link.as_deref().and_then(|it| it.strip_prefix("gitdir: ")).unwrap_or(".git"));
        let (file, common) = (own.join("HEAD"), first_line(&own.join("commondir")));
        let head = first_line(&file)?;
        let branch = head.strip_prefix("ref: refs/heads/").or(head.get(..7))?;
        let main = common.and_then(|it| own.join(it).canonicalize().ok());
        let main =
            main.as_deref().map(|it| it.parent().filter(|_| it.ends_with(".git")).unwrap_or(it));
        let view = GitView { branch: one_line(branch), repository: from_os(main.unwrap_or(top)) };
        // A repository that keeps its refs in tables has only this stand-in here.
        Some(Self { file, view: Some(view).filter(|_| branch != ".invalid") })
    }
}

fn first_line(path: &Path) -> Option<String> {
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    Some(io::read_to_string(file.take(4096)).ok()?.lines().next()?.to_owned())
}
