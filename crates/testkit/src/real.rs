//! The real agents, with a dummy key and a mock model, where there is no network to reach.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

use crate::{Instance, RealAgent};

const INSIDE: &str = "REKINDLE_TEST_IN_PRIVATE_NETWORK";

/// Runs the calling test again with only loopback and with mounts of its own, and `body` there.
pub fn in_private_network<F: FnOnce()>(body: F) {
    let closure = std::any::type_name::<F>();
    let test = closure.split_once("::").unwrap().1.trim_end_matches("::{{closure}}");
    in_private_network_as(test, body);
}

/// Like [`in_private_network`], for a test that is no function of that name.
pub fn in_private_network_as(test: &str, body: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return body();
    }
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
        let cause = again_in_private_network().args(std::env::args_os().skip(1)).exec();
        panic!("cannot run unshare: {cause}");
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
    address: String,
}

impl Drop for MockModel {
    fn drop(&mut self) {
        _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

impl MockModel {
    /// Starts the model, and gives `instance` these agents, set up to use it.
    pub fn serve(instance: &mut Instance, names: &[&str]) -> Self {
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
        let mut model = Self { server: command.spawn().unwrap(), requests, address: String::new() };
        let port =
            BufReader::new(model.server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        model.address = format!("127.0.0.1:{port}");
        let url = format!("http://{}", model.address);

        let node = agents().join("installed/runtimes/node");
        std::os::unix::fs::symlink(node, instance.path("bin/node")).unwrap();
        // Node.js spends most of an agent's start on compiling it.
        instance.set("NODE_COMPILE_CACHE", agents().join("installed/compiled"));
        instance.set("TMPDIR", instance.directory("tmp"));
        instance.directory("project");
        instance.directory("lib");
        for name in names {
            RealAgent::named(name).set_up(instance, &format!("{url}/{name}"));
        }
        model
    }

    /// Waits for a request that holds `text` and offers tools, as a turn's does; returns its body.
    pub fn request_with(&self, text: &str) -> Value {
        crate::eventually("the model is asked", || self.turns_with(text).pop())["body"].take()
    }

    /// Waits likewise, and returns when the first such request came.
    pub fn time_of_request_with(&self, text: &str) -> SystemTime {
        let first = || self.turns_with(text).first()?["time"].as_f64();
        UNIX_EPOCH + Duration::from_secs_f64(crate::eventually("the model is asked", first))
    }

    /// Ends what `%throttle`, `%overload` and `%limit` have begun.
    pub fn lift_limits(&self) {
        let mut model = TcpStream::connect(&self.address).unwrap();
        model.write_all(b"DELETE /limits HTTP/1.0\r\n\r\n").unwrap();
        model.read_to_end(&mut Vec::new()).unwrap();
    }

    /// Every request so far, each with its address, as lines of JSON.
    pub fn requests(&self) -> String {
        std::fs::read_to_string(&self.requests).unwrap_or_default()
    }

    fn turns_with(&self, text: &str) -> Vec<Value> {
        let is_turn = |it: &Value| it["body"]["tools"][0].is_object() || it["has_tools"] == false;
        let log = self.requests();
        let lines = log.lines().filter(|line| line.contains(text));
        lines.filter_map(|line| serde_json::from_str(line).ok()).filter(is_turn).collect()
    }
}

pub(crate) fn agents() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("agents")
}
