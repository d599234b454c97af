//! One run of the `rekindle` command.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc;

use crate::{eventually, patience};

/// A command that has yet to run.
pub struct Call {
    pub(crate) command: Command,
    pub(crate) input: Vec<u8>,
}

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Call {
    pub fn arg(mut self, word: impl AsRef<OsStr>) -> Self {
        self.command.arg(word);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn within(mut self, directory: impl AsRef<std::path::Path>) -> Self {
        self.command.current_dir(directory);
        self
    }

    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Starts it, to be read from or waited for later.
    pub fn start(self) -> Running {
        Running { _input: None, ..self.start_open() }
    }

    /// Its input ends only when the result is dropped.
    pub fn start_open(mut self) -> Running {
        let mut child = self
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let (input, closed) = mpsc::channel();
        std::thread::spawn(move || stdin.write_all(&self.input).map(|()| closed.recv()));
        Running { lines: read_lines(child.stdout.take().unwrap()), child, _input: Some(input) }
    }

    #[track_caller]
    pub fn finish(self) -> Finished {
        self.start().finish()
    }

    #[track_caller]
    pub fn succeed(self) -> String {
        let words: Vec<_> = self.command.get_args().map(OsStr::to_owned).collect();
        let finished = self.finish();
        assert_eq!(finished.status, 0, "{words:?}: {finished:?}");
        finished.stdout
    }
}

pub struct Running {
    child: Child,
    _input: Option<mpsc::Sender<()>>,
    lines: mpsc::Receiver<String>,
}

impl Running {
    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn next_line(&self) -> String {
        self.lines.recv_timeout(patience()).unwrap()
    }

    #[track_caller]
    pub fn finish(mut self) -> Finished {
        let status =
            eventually("the command ends", || self.child.try_wait().unwrap()).code().unwrap_or(-1);
        let stderr = std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap();
        Finished { status, stdout: self.lines.iter().map(|line| line + "\n").collect(), stderr }
    }
}

fn read_lines(stdout: ChildStdout) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    receiver
}
