//! The real agents, with a dummy key and a mock model, where there is no network to reach.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::Instance;

const INSIDE: &str = "REKINDLE_TEST_IN_PRIVATE_NETWORK";
const DUMMY_KEY: &str = "sk-ant-dummy-00000000000000000000";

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
        set_up_claude(instance, &url);
        set_up_codex(instance, &url);
        set_up_opencode(instance, &url);
        set_up_gemini(instance, &url);
        set_up_pi(instance, &url);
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

fn set_up_claude(instance: &mut Instance, url: &str) {
    let trusted = |name| {
        (
            instance.directory(name).to_str().unwrap().to_owned(),
            json!({ "hasTrustDialogAccepted": true }),
        )
    };
    let settings = json!({
        "hasCompletedOnboarding": true,
        "theme": "dark",
        // An approved key is remembered by its last 20 characters.
        "customApiKeyResponses": { "approved": [&DUMMY_KEY[DUMMY_KEY.len() - 20..]], "rejected": [] },
        "projects": serde_json::Map::from_iter(["project", "lib"].map(trusted)),
    });
    instance.write("claude/.claude.json", settings.to_string());
    instance.set("CLAUDE_CONFIG_DIR", instance.path("claude"));
    instance.set("ANTHROPIC_BASE_URL", url);
    instance.set("ANTHROPIC_API_KEY", DUMMY_KEY);
    for switch in [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_AUTOUPDATER",
        "DISABLE_TELEMETRY",
        "DO_NOT_TRACK",
    ] {
        instance.set(switch, "1");
    }
}

fn set_up_codex(instance: &mut Instance, url: &str) {
    let [project, lib] = ["project", "lib"].map(|name| instance.path(name));
    let config = format!(
        r#"
        model = "mock-model"
        model_provider = "mock"
        check_for_update_on_startup = false
        approval_policy = "on-request"
        sandbox_mode = "read-only"
        analytics.enabled = false
        feedback.enabled = false
        projects.{project:?}.trust_level = "trusted"
        projects.{lib:?}.trust_level = "trusted"

        [model_providers.mock]
        name = "mock"
        base_url = "{url}/v1"
        wire_api = "responses"
        env_key = "MOCK_API_KEY"
        request_max_retries = 0
        stream_max_retries = 0
        "#
    );
    instance.write("codex/config.toml", config);
    instance.set("CODEX_HOME", instance.path("codex"));
    instance.set("MOCK_API_KEY", "dummy");
}

fn set_up_opencode(instance: &mut Instance, url: &str) {
    let options = json!({ "baseURL": format!("{url}/v1"), "apiKey": "dummy" });
    let config = json!({
        "provider": { "mock": { "npm": "@ai-sdk/openai-compatible", "options": options, "models": { "mock": {} } } },
        "enabled_providers": ["mock"],
        "model": "mock/mock",
        "permission": { "bash": "ask" },
    });
    instance.write("home/.config/opencode/opencode.json", config.to_string());
    for feature in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"] {
        instance.set(&format!("OPENCODE_DISABLE_{feature}"), "1");
    }
    instance.set("npm_config_offline", "true");
}

fn set_up_gemini(instance: &mut Instance, url: &str) {
    let settings = json!({
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
        "privacy": { "usageStatisticsEnabled": false },
        "model": { "name": "gemini-2.5-flash" },
    });
    instance.write("home/.gemini/settings.json", settings.to_string());
    let trusted =
        ["project", "lib"].map(|name| (instance.path(name).display().to_string(), "TRUST_FOLDER"));
    let trusted = Value::from_iter(trusted);
    instance.write("home/.gemini/trustedFolders.json", trusted.to_string());
    instance.set("GEMINI_API_KEY", "dummy");
    instance.set("GOOGLE_GEMINI_BASE_URL", url);
}

fn set_up_pi(instance: &mut Instance, url: &str) {
    let provider = json!({
        "api": "openai-completions",
        "baseUrl": format!("{url}/v1"),
        "apiKey": "dummy",
        "models": [{ "id": "mock" }],
    });
    instance.write(
        "home/.pi/agent/models.json",
        json!({ "providers": { "mock": provider } }).to_string(),
    );
    let settings = json!({ "defaultProvider": "mock", "defaultModel": "mock" });
    instance.write("home/.pi/agent/settings.json", settings.to_string());
    instance.set("PI_OFFLINE", "1");
    instance.set("PI_TELEMETRY", "0");
}
