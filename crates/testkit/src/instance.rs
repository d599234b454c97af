//! One Rekindle with its own home, which leaves nothing running.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Call, built, eventually, patience, until};

pub struct Instance {
    root: TempDir,
    /// The `rekindle` that commands run.
    pub program: PathBuf,
    /// The whole environment of every command; nothing is inherited.
    pub env: BTreeMap<String, OsString>,
    /// Who runs the commands, if it is not the test's own user.
    pub user: Option<u32>,
}

impl Default for Instance {
    fn default() -> Self {
        Self::within(tempfile::Builder::new().prefix("rekindle-test-").tempdir().unwrap())
    }
}

impl Instance {
    /// In `/mnt/NAME`, for a state directory whose paths must be the same on every run. Processes
    /// are told apart by that path, so no two tests may have one name.
    pub fn in_fixed_place(name: &str) -> Self {
        crate::mount("-t tmpfs none /mnt");
        Self::within(
            tempfile::Builder::new().prefix(name).rand_bytes(0).tempdir_in("/mnt").unwrap(),
        )
    }

    fn within(root: TempDir) -> Self {
        let mut instance =
            Self { root, program: built("rekindle"), env: BTreeMap::new(), user: None };
        let path = format!("{}:/usr/local/bin:/usr/bin:/bin", instance.directory("bin").display());
        for (name, value) in
            [("PATH", path.as_str()), ("SHELL", "/bin/sh"), ("LANG", "C.UTF-8"), ("PS1", "$ ")]
        {
            instance.set(name, value);
        }
        instance.set("HOME", instance.directory("home"));
        instance.set("REKINDLE_HOME", instance.path("rekindle"));
        instance.directory("project");
        std::os::unix::fs::symlink(built("rekindle"), instance.path("bin/rekindle")).unwrap();
        instance
    }
}

/// Files.
impl Instance {
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(name)
    }

    pub fn directory(&self, name: impl AsRef<Path>) -> PathBuf {
        fs::create_dir_all(self.path(&name)).unwrap();
        self.path(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// `cp` writes it, because a file that this process holds open may be inherited by another
    /// test's child for a moment, and could then not be run.
    pub fn write_program(&self, name: &str, script: &str) -> PathBuf {
        let (draft, path) = (self.write(&format!("{name}.draft"), script), self.path(name));
        _ = fs::remove_file(&path);
        assert!(Command::new("cp").arg(draft).arg(&path).status().unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path(name)).ok()
    }

    pub fn configure(&self, config: &str) {
        self.write("rekindle/config/config.toml", config);
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.to_owned(), value.into());
    }
}

/// Commands. A line is split as a shell would, and `~` stands for the instance's directory.
impl Instance {
    pub fn call(&self, line: &str) -> Call {
        self.call_program(&self.program, line)
    }

    pub fn call_program(&self, program: &Path, line: &str) -> Call {
        let words = shlex::split(&self.expand(line)).unwrap();
        let mut command = Command::new(program);
        command.args(words).env_clear().envs(&self.env).current_dir(self.path("project"));
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        Call { command, input: Vec::new() }
    }

    /// Must succeed; returns what it printed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.call(line).succeed()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("--json {line}"))).unwrap()
    }

    /// Must fail with `status`; returns the error.
    #[track_caller]
    pub fn error(&self, status: i32, line: &str) -> Value {
        let finished = self.call(&format!("--json {line}")).finish();
        assert_eq!(finished.status, status, "{line}: {finished:?}");
        let error = serde_json::from_str::<Value>(&finished.stderr).unwrap()["error"].take();
        assert!(
            error["hint"].as_str().is_some_and(|hint| !hint.is_empty()),
            "no next step: {error}"
        );
        error
    }

    #[track_caller]
    pub fn show(&self, pane: &str) -> Value {
        self.json(&format!("show {pane}"))
    }

    pub fn socket(&self) -> UnixStream {
        let socket = UnixStream::connect(self.path("rekindle/run/server.sock")).unwrap();
        socket.set_read_timeout(Some(patience())).unwrap();
        socket
    }

    /// One line of the protocol, and its reply.
    pub fn request(&self, line: &str) -> Value {
        let mut socket = self.socket();
        writeln!(socket, "{line}").unwrap();
        serde_json::from_str(&BufReader::new(socket).lines().next().unwrap().unwrap()).unwrap()
    }

    /// Calls a method of the protocol, and returns the whole reply.
    pub fn ask(&self, method: &str, params: Value) -> Value {
        self.request(&json!({ "v": 1, "method": method, "params": params }).to_string())
    }

    /// Waits until the pane's JSON has `value` at `pointer`, and returns it.
    #[track_caller]
    pub fn await_field(&self, pane: &str, pointer: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        let what = format!("{pane} has {pointer} = {value}");
        eventually(&what, || {
            Some(self.show(pane)).filter(|shown| shown.pointer(pointer) == Some(&value))
        })
    }

    /// Waits until the pane's history or screen holds `text`, and returns them.
    #[track_caller]
    pub fn await_text(&self, pane: &str, text: &str) -> String {
        let read = || {
            Some(self.run(&format!("read {pane} --history"))).filter(|shown| shown.contains(text))
        };
        eventually(&format!("{pane} shows {text:?}"), read)
    }

    /// Types a command into the pane's shell, and presses Enter.
    #[track_caller]
    pub fn enter(&self, pane: &str, line: &str) {
        self.call(&format!("send {pane}")).arg(format!("{}\r", self.expand(line))).succeed();
    }

    pub fn expand(&self, text: &str) -> String {
        text.replace('~', self.path("").to_str().unwrap().trim_end_matches('/'))
    }

    /// Every notification, read or not, oldest first, as `pane kind: body`.
    pub fn notifications(&self) -> Vec<String> {
        let mut all = self.json("inbox --all").as_array().unwrap().clone();
        all.sort_by_key(|it| it["id"].as_str().unwrap()[1..].parse::<u32>().unwrap());
        let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
        all.iter()
            .map(|it| format!("{} {}: {}", text(&it["pane"]), text(&it["kind"]), text(&it["body"])))
            .collect()
    }
}

/// Faults.
impl Instance {
    pub fn kill_server(&self) {
        let pid = self.json("server status")["pid"].take();
        signal(&pid, Signal::KILL);
        until("the server is gone", || !is_running(&pid));
    }

    /// Ends all of this instance's processes at one instant, as a power cut would.
    pub fn power_off(&self) {
        until("nothing is left running", || {
            let processes = self.processes();
            for order in [Signal::STOP, Signal::KILL] {
                processes.iter().for_each(|&pid| _ = rustix::process::kill_process(pid, order));
            }
            processes.is_empty()
        });
    }

    /// Deletes Rekindle's copies of conversations, as if an earlier release had made none.
    pub fn lose_copies(&self) {
        fs::remove_dir_all(self.path("rekindle/state/archive")).unwrap();
    }

    pub fn reboot(&self) {
        self.power_off();
        self.run("server start");
    }

    /// The processes that this instance started. Each has inherited its unique `REKINDLE_HOME`.
    pub fn processes(&self) -> Vec<Pid> {
        let mark = [b"REKINDLE_HOME=", self.env["REKINDLE_HOME"].as_encoded_bytes()].concat();
        let is_ours = |pid: &i32| {
            let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
            environment.split(|&byte| byte == 0).any(|variable| variable == mark)
        };
        let pids = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(is_ours).filter_map(Pid::from_raw).collect()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let state = Path::new(&self.env["REKINDLE_HOME"]).join("state");
            let journals = fs::read_dir(state.join("panes")).into_iter().flatten().flatten();
            for file in journals
                .take(3)
                .map(|pane| pane.path().join("journal/00000000"))
                .chain([state.join("server.log")])
            {
                eprintln!(
                    "{}:\n{}",
                    file.display(),
                    fs::read_to_string(&file).unwrap_or_default().replace("\n\n", "\n")
                );
            }
            for pane in ["p1", "p2"] {
                // A paused server would never answer.
                let mut patient = Command::new("timeout");
                patient
                    .arg("5")
                    .arg(&self.program)
                    .args(["read", pane])
                    .env_clear()
                    .envs(&self.env);
                let screen = patient.output().map(|it| it.stdout).unwrap_or_default();
                String::from_utf8_lossy(&screen).lines().for_each(|line| eprintln!("| {line}"));
            }
        }
        self.power_off();
    }
}

/// `pid` is a field of some JSON that the instance printed.
pub fn signal(pid: &Value, signal: Signal) {
    rustix::process::kill_process(Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap(), signal)
        .unwrap();
}

pub fn is_running(pid: &Value) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.as_i64().unwrap()))
        .is_ok_and(|stat| !stat.contains(") Z "))
}
