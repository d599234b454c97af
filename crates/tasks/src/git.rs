//! Runs `git`, and `gh`, as their user would but with nobody to ask.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::process::{Command, Output, Stdio};

use rekindle_agents::environment::Environment;
use rekindle_model::text::{from_os, printable, to_os};
use rekindle_protocol::{Code, Error};

use crate::Result;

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
/// The end of a complaint has its cause.
const LONGEST_COMPLAINT: usize = 1000;

#[derive(Clone)]
pub(crate) struct Git {
    directory: String,
    environment: Environment,
}

/// One of a repository's worktrees, the main one included.
#[derive(Default)]
pub(crate) struct Listed {
    pub(crate) path: String,
    pub(crate) head: String,
    /// `None` while it is detached.
    pub(crate) branch: Option<String>,
    pub(crate) is_locked: bool,
}

impl Git {
    pub(crate) fn new(directory: &str, caller: &Environment) -> Self {
        let mut environment = caller.clone();
        environment.retain(|name, _| !REDIRECTING.contains(&name.as_str()));
        environment.extend(QUIET.map(|(name, value)| (name.to_owned(), value.to_owned())));
        Self { directory: directory.to_owned(), environment }
    }

    pub(crate) fn at(&self, directory: &str) -> Self {
        Self { directory: directory.to_owned(), ..self.clone() }
    }

    pub(crate) fn with(mut self, variable: &str, value: String) -> Self {
        self.environment.insert(variable.to_owned(), value);
        self
    }

    /// What it printed, without the last newline.
    pub(crate) fn run(&self, args: &[&str]) -> Result<String> {
        succeeded("git", args, self.spawn("git", args)?)
    }

    /// For a command that has been given `-z`.
    pub(crate) fn list(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(args)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// For a question, to which status 1 is "no".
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

    /// The main one comes first.
    pub(crate) fn worktrees(&self) -> Result<Vec<Listed>> {
        let mut all: Vec<Listed> = Vec::new();
        for line in self.list(&["worktree", "list", "--porcelain", "-z"])? {
            match (line.split_once(' '), all.last_mut()) {
                (Some(("worktree", path)), _) => {
                    all.push(Listed { path: path.to_owned(), ..Listed::default() })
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

    pub(crate) fn spawn(&self, program: &str, args: &[&str]) -> Result<Output> {
        let variables = self.environment.iter().map(|(name, value)| (to_os(name), to_os(value)));
        let (mut command, directory) = (Command::new(program), to_os(&self.directory));
        command.args(args.iter().map(to_os)).env_clear().envs(variables).current_dir(&directory);
        command.stdin(Stdio::null()).output().map_err(|cause| match cause.kind() {
            _ if !std::path::Path::new(&directory).is_dir() => Error::new(
                Code::Git,
                format!("the directory {} is gone", self.directory),
                "put it back; `rekindle task rm --force` forgets a task that was made from it",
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
    let command = args.first().unwrap_or(&"");
    let hint = match output.status.code() {
        Some(129) => "tasks need git 2.38 or newer",
        _ => "put that right, and try again",
    };
    Err(Error::new(Code::Git, format!("{program} {command} failed: {said}"), hint))
}

pub(crate) fn text(bytes: Vec<u8>) -> String {
    from_os(OsString::from_vec(bytes))
}
