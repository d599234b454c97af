//! Runs `git`, and `gh`, as their user would but with nobody to ask.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::escaped::{from_os, to_os, to_path};
use rekindle_model::text::printable;
use rekindle_protocol::{Code, Error, Remedy};

use crate::process::{self, Ending, Patience};
use crate::{Asker, Result};

/// A caller inside a git hook has these, and they would turn a command on another worktree.
const REDIRECTING: [&str; 6] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];
const QUIET: [(&str, &str); 3] =
    [("GIT_TERMINAL_PROMPT", "0"), ("GIT_OPTIONAL_LOCKS", "0"), ("GH_PROMPT_DISABLED", "1")];
/// Only the end of a long error message is kept, since that has the cause.
const LONGEST_COMPLAINT: usize = 1000;
/// How long to wait for a hook that runs after the work is done, and cannot refuse it.
const HOOK_PATIENCE: Duration = Duration::from_secs(30);
/// The commits that no branch gets are the same each time, and need none of the user's settings.
const SCRATCH_AUTHOR: [(&str, &str); 3] =
    [("NAME", "Rekindle"), ("EMAIL", "rekindle@localhost"), ("DATE", "@0 +0000")];

#[derive(Clone)]
pub(crate) struct Git {
    directory: PathBuf,
    environment: Environment,
    /// Each is `NAME=VALUE`, and overrides the user's config.
    settings: Vec<&'static str>,
    input: String,
    asker: Option<Asker>,
}

/// One of a repository's worktrees, the main one included.
#[derive(Default)]
pub(crate) struct Listed {
    pub(crate) path: PathBuf,
    pub(crate) head: String,
    /// `None` while it is detached.
    pub(crate) branch: Option<String>,
    pub(crate) is_locked: bool,
}

/// What a merge would give.
pub(crate) enum Trial {
    Tree(String),
    Conflicts(Vec<String>),
}

impl Git {
    pub(crate) fn new(directory: &Path, caller: &Environment) -> Self {
        let mut environment = caller.clone();
        environment.retain(|name, _| !REDIRECTING.contains(&name.as_str()));
        environment.extend(QUIET.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let (settings, input, asker) = Default::default();
        Self { directory: directory.to_owned(), environment, settings, input, asker }
    }

    pub(crate) fn at(&self, directory: &Path) -> Self {
        Self { directory: directory.to_owned(), ..self.clone() }
    }

    pub(crate) fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.set(variable, value);
        self
    }

    pub(crate) fn configured(&self, settings: &[&'static str]) -> Self {
        Self { settings: [&self.settings, settings].concat(), ..self.clone() }
    }

    /// Gives git this standard input, which unlike an argument may have any length.
    pub(crate) fn fed(&self, input: impl Into<String>) -> Self {
        Self { input: input.into(), ..self.clone() }
    }

    /// Ends git when `asker` leaves. Use it for a command that may hang and is safe to end.
    pub(crate) fn while_asked(&self, asker: Option<&Asker>) -> Self {
        Self { asker: asker.cloned(), ..self.clone() }
    }

    pub(crate) fn directory(&self) -> &Path {
        &self.directory
    }

    /// This directory, as an argument for git.
    pub(crate) fn word(&self) -> String {
        from_os(&self.directory)
    }

    /// The path of a file that git has named in this directory.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        file_in(&self.directory, name)
    }

    /// What it printed, without the last newline.
    pub(crate) fn run(&self, args: &[&str]) -> Result<String> {
        succeeded("git", args, self.spawn("git", args)?)
    }

    /// A `reference-transaction` hook must not refuse or hold up our own bookkeeping.
    pub(crate) fn run_without_hooks(&self, args: &[&str]) -> Result<String> {
        self.run(&[&["-c", "core.hooksPath=/dev/null"], args].concat())
    }

    /// Splits the output of a command that has been given `-z`.
    pub(crate) fn list(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(args)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Runs a command whose exit status 1 means "no", and returns `None` for that.
    pub(crate) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.spawn("git", args)?;
        if output.status.code() == Some(1) {
            Ok(None)
        } else {
            succeeded("git", args, output).map(Some)
        }
    }

    pub(crate) fn commit_of(&self, name: &str) -> Result<Option<String>> {
        let commit = format!("{name}^{{commit}}");
        self.ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit])
    }

    pub(crate) fn tip_of(&self, branch: &str) -> Result<Option<String>> {
        self.commit_of(&format!("refs/heads/{branch}"))
    }

    pub(crate) fn current_branch(&self) -> Result<Option<String>> {
        let head = self.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(head.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }

    pub(crate) fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", older, newer])?.is_some())
    }

    /// `what` is an option of `rev-parse`, such as `--git-common-dir`.
    pub(crate) fn path(&self, what: &str) -> Result<PathBuf> {
        self.run(&["rev-parse", "--path-format=absolute", what]).map(to_path)
    }

    pub(crate) fn tree_of(&self, commit: &str) -> Result<String> {
        self.run(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")])
    }

    /// A commit for our own use.
    pub(crate) fn scratch_commit(&self, tree: &str, parents: &[&str]) -> Result<String> {
        let mut git = self.clone();
        for (field, value) in SCRATCH_AUTHOR {
            let names = ["AUTHOR", "COMMITTER"].map(|role| format!("GIT_{role}_{field}"));
            git.environment.extend(names.map(|name| (name, value.to_owned())));
        }
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        let start = ["commit-tree", "--no-gpg-sign", "-m", "Kept by Rekindle", tree];
        git.run(&Vec::from_iter(start.into_iter().chain(parents)))
    }

    /// Merges two commits apart from any checkout.
    pub(crate) fn merge_trees(&self, ours: &str, theirs: &str) -> Result<Trial> {
        let trial =
            ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
        let output = self.spawn("git", &trial)?;
        if output.status.code() == Some(1) && !output.stdout.is_empty() {
            let listing = text(output.stdout);
            let files = listing.split('\0').skip(1).filter(|file| !file.is_empty());
            return Ok(Trial::Conflicts(files.map(str::to_owned).collect()));
        }
        Ok(Trial::Tree(succeeded("git", &trial, output)?.trim_end_matches('\0').to_owned()))
    }

    pub(crate) fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.run(&["remote"])?.lines().map(str::to_owned).collect())
    }

    /// The paths of the submodules that are checked out here, and of those within them.
    pub(crate) fn submodules(&self) -> Result<Vec<String>> {
        if !self.directory.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        self.list(&[
            "submodule",
            "foreach",
            "--quiet",
            "--recursive",
            r#"printf '%s\0' "$displaypath""#,
        ])
    }

    /// Whether this is the top of the repository's main checkout.
    pub(crate) fn is_main_checkout(&self) -> bool {
        let [top, own, common] =
            ["--show-toplevel", "--git-dir", "--git-common-dir"].map(|it| self.path(it).ok());
        top.is_some() && own == common
    }

    /// The main one comes first.
    pub(crate) fn worktrees(&self) -> Result<Vec<Listed>> {
        let mut all: Vec<Listed> = Vec::new();
        for line in self.list(&["worktree", "list", "--porcelain", "-z"])? {
            match (line.split_once(' '), all.last_mut()) {
                (Some(("worktree", path)), _) => {
                    all.push(Listed { path: to_path(path), ..Listed::default() })
                }
                (Some(("HEAD", head)), Some(last)) => last.head = head.to_owned(),
                (Some(("branch", name)), Some(last)) => {
                    last.branch = name.strip_prefix("refs/heads/").map(str::to_owned)
                }
                (_, Some(last)) => last.is_locked |= line.starts_with("locked"),
                _ => {}
            }
        }
        Ok(all)
    }

    /// Moves what is checked out forward, unless that would cost anyone a change.
    pub(crate) fn fast_forward(
        &self,
        commit: &str,
        has_moved: &dyn Fn() -> bool,
    ) -> Result<Option<String>> {
        let careful = ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash"];
        let command = [&careful[..], &["--no-overwrite-ignore", commit]].concat();
        self.run_up_to("post-merge", &command, has_moved)
    }

    /// Runs a command whose last step is `hook`. Returns a warning if that is left running.
    pub(crate) fn run_up_to(
        &self,
        hook: &str,
        args: &[&str],
        has_reached_it: &dyn Fn() -> bool,
    ) -> Result<Option<String>> {
        match self.start("git", args, Some((HOOK_PATIENCE, has_reached_it)))? {
            Ending::Ended(output) => succeeded("git", args, output).map(|_| None),
            Ending::Left(id) => Ok(Some(format!(
                "git's {hook} hook is taking long, and was left running; `kill -- -{id}` ends it"
            ))),
        }
    }

    pub(crate) fn spawn(&self, program: &str, args: &[&str]) -> Result<Output> {
        match self.start(program, args, None)? {
            Ending::Ended(output) => Ok(output),
            Ending::Left(_) => Err(Error::failed(format!("run {program}"), "it has not ended")),
        }
    }

    fn start(
        &self,
        program: &str,
        args: &[&str],
        leave: Option<(Duration, &dyn Fn() -> bool)>,
    ) -> Result<Ending> {
        let mut command = Command::new(program);
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting]));
        command.args(args.iter().map(to_os)).current_dir(&self.directory);
        rekindle_os::set_environment(&mut command, &self.environment);
        let (input, patience) =
            (to_os(&self.input), Patience { asker: self.asker.as_ref(), leave });
        process::run(&mut command, input.as_encoded_bytes(), patience).map_err(|cause| match cause
            .kind()
        {
            io::ErrorKind::Interrupted => {
                Error::new(Code::Git, format!("{program} was interrupted"), "try again")
            }
            _ if !self.directory.is_dir() => Error::new(
                Code::Git,
                format!("the directory {} is gone", self.directory.display()),
                Remedy::command("task rm --force NAME", "forgets a task that was made from it")
                    .after("put it back"),
            ),
            io::ErrorKind::NotFound => {
                Error::new(Code::Git, format!("there is no {program} on PATH"), "install it")
            }
            _ => Error::failed(format!("run {program}"), cause),
        })
    }
}

pub(crate) fn succeeded(program: &str, args: &[&str], output: Output) -> Result<String> {
    if output.status.success() {
        let mut printed = text(output.stdout);
        printed.truncate(printed.strip_suffix('\n').unwrap_or(&printed).len());
        return Ok(printed);
    }
    let said = printable(&text([output.stdout, output.stderr].concat()));
    let said = &said[said.floor_char_boundary(said.len().saturating_sub(LONGEST_COMPLAINT))..];
    let command = args.iter().find(|it| **it != "-c" && !it.contains('=')).unwrap_or(&"");
    let hint = match output.status.code() {
        Some(129) => "tasks need git 2.38 or newer",
        _ => "put that right, and try again",
    };
    Err(Error::new(Code::Git, format!("{program} {command} failed: {said}"), hint))
}

pub(crate) fn file_in(directory: &Path, name: &str) -> PathBuf {
    directory.join(to_path(name))
}

pub(crate) fn text(bytes: Vec<u8>) -> String {
    from_os(OsString::from_vec(bytes))
}
