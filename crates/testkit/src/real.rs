//! The real agents, with a dummy key and a mock model, where there is no network to reach.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde::Deserialize;
use serde_json::Value;

use crate::Instance;

const INSIDE: &str = "REKINDLE_TEST_IN_PRIVATE_NETWORK";

/// Runs the calling test again with only loopback and with mounts of its own, and `body` there.
pub fn in_private_network<F: FnOnce()>(body: F) {
    if std::env::var_os(INSIDE).is_some() {
        return body();
    }
    let closure = std::any::type_name::<F>();
    let test = closure.split_once("::").unwrap().1.trim_end_matches("::{{closure}}");
    let output =
        again_in_private_network().args(["--include-ignored", "--exact", test]).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success() && said.contains("running 1 test"),
        "{}",
        said.replace("test result", "inner result")
    );
}

/// For a benchmark: starts this program over with only loopback, unless it is there already.
pub fn enter_private_network() {
    if std::env::var_os(INSIDE).is_none() {
        panic!("cannot run unshare: {}", again_in_private_network().exec());
    }
}

fn again_in_private_network() -> Command {
    let mut command = Command::new("unshare");
    command.arg(if rustix::process::geteuid().is_root() { "-nm" } else { "-rnm" });
    command.args([
        "sh",
        "-c",
        r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@""#,
        "sh",
    ]);
    command.arg(std::env::current_exe().unwrap()).env(INSIDE, "1");
    command
}

/// Runs `mount`, where nothing outside the test can see it.
pub fn mount(words: &str) {
    assert!(std::env::var_os(INSIDE).is_some(), "the mounts are not private");
    assert!(Command::new("mount").args(shlex::split(words).unwrap()).status().unwrap().success());
}

/// `agents/mock_model`, whose `script.py` lists the prompts that it obeys.
pub struct MockModel {
    server: Child,
    requests: PathBuf,
}

impl Drop for MockModel {
    fn drop(&mut self) {
        _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

impl MockModel {
    /// Starts the model, and sets `instance` up so that the agents use it.
    pub fn serve(instance: &mut Instance) -> Self {
        let routes = std::fs::read_to_string("/proc/net/route").unwrap();
        assert!(
            std::env::var_os(INSIDE).is_some() && routes.lines().count() <= 1,
            "the network is not private"
        );
        let requests = instance.path("requests.jsonl");
        let mut command = Command::new("python3");
        command
            .args(["-B", "-m", "mock_model"])
            .current_dir(agents())
            .arg("--log")
            .arg(&requests)
            .stdout(Stdio::piped());
        let mut model = Self { server: command.spawn().unwrap(), requests };
        let port =
            BufReader::new(model.server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = format!("http://127.0.0.1:{port}");

        let node = std::env::split_paths(&std::env::var_os("PATH").unwrap())
            .map(|path| path.join("node"))
            .find(|it| it.exists());
        std::os::unix::fs::symlink(node.expect("Node.js on PATH"), instance.path("bin/node"))
            .unwrap();
        instance.set("TMPDIR", instance.directory("tmp"));
        instance.directory("project");
        instance.directory("lib");
        let folders = Path::new(env!("CARGO_MANIFEST_DIR")).join("../agents/builtin");
        for folder in std::fs::read_dir(folders).unwrap().flatten() {
            if let Ok(text) = std::fs::read_to_string(folder.path().join("mock.toml")) {
                let text = instance.expand(&text).replace("{url}", &url);
                toml::from_str::<Settings>(&text).unwrap().apply(instance);
            }
        }
        model
    }

    /// Links `name`, such as `bin/claude`, to the agent of that base name.
    pub fn install(&self, instance: &Instance, name: &str) {
        let agent = agents().join("node_modules/.bin").join(Path::new(name).file_name().unwrap());
        assert!(agent.exists(), "the agents are not installed; run scripts/test");
        instance.directory(Path::new(name).parent().unwrap());
        std::os::unix::fs::symlink(agent, instance.path(name)).unwrap();
    }

    /// Waits for a request that holds `text` and offers tools, as a turn's does; returns its body.
    pub fn request_with(&self, text: &str) -> Value {
        crate::eventually("the model is asked", || self.last_request_with(text))
    }

    fn last_request_with(&self, text: &str) -> Option<Value> {
        let log = std::fs::read_to_string(&self.requests).ok()?;
        let bodies = log
            .lines()
            .filter(|line| line.contains(text))
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        bodies.map(|mut request| request["body"].take()).rfind(|body| body["tools"][0].is_object())
    }
}

fn agents() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("agents")
}

/// The `mock.toml` in an agent's folder, which makes the agent use the mock model.
#[derive(Deserialize)]
struct Settings {
    #[serde(default)]
    variables: BTreeMap<String, String>,
    /// A string is written as it is, and a table as JSON.
    #[serde(default)]
    files: BTreeMap<String, Value>,
}

impl Settings {
    fn apply(self, instance: &mut Instance) {
        self.variables.iter().for_each(|(name, value)| instance.set(name, value));
        for (name, contents) in self.files {
            instance.write(&name, contents.as_str().map_or(contents.to_string(), str::to_owned));
        }
    }
}
