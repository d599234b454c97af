//! Which branch a directory is on. It is asked too often to start `git` for it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rekindle_model::text::one_line;
use rekindle_protocol::view::GitView;

pub struct Head {
    /// One of these files is replaced when a branch changes, or would be made by `git init`.
    pub files: Vec<PathBuf>,
    pub view: Option<GitView>,
}

impl Head {
    pub fn around(directory: &Path) -> Self {
        let none = || Self { files: vec![directory.join(".git/HEAD")], view: None };
        directory.ancestors().find_map(Self::of_checkout).unwrap_or_else(none)
    }

    fn of_checkout(top: &Path) -> Option<Self> {
        let link = first_line(&top.join(".git"));
        let own =
            top.join(link.as_deref().and_then(|it| it.strip_prefix("gitdir: ")).unwrap_or(".git"));
        let common =
            first_line(&own.join("commondir")).and_then(|it| own.join(it).canonicalize().ok());
        let files = [&own, common.as_ref().unwrap_or(&own)].map(|it| it.join("HEAD"));
        let (branch, base) = (named_in(&files[0])?, named_in(&files[1]));
        let main =
            common.as_deref().map(|it| it.parent().filter(|_| it.ends_with(".git")).unwrap_or(it));
        let view = GitView { branch, repository: main.unwrap_or(top).to_owned(), base };
        // A repository that keeps its refs in tables has only this stand-in here.
        Some(Self { files: files.into(), view: Some(view).filter(|it| it.branch != ".invalid") })
    }
}

/// A branch, or the start of a commit's id.
fn named_in(head: &Path) -> Option<String> {
    let head = first_line(head)?;
    head.strip_prefix("ref: refs/heads/").or(head.get(..7)).map(one_line)
}

fn first_line(path: &Path) -> Option<String> {
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    Some(io::read_to_string(file.take(4096)).ok()?.lines().next()?.to_owned())
}
