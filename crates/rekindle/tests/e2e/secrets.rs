//! No secret of a launch is written anywhere, whatever becomes of the launch.

use rekindle_testkit::{Fake, Instance, Run, Signal, files_below, signal, until};

use crate::{assert_holds, held, type_agent};

const MARK: &str = "PELICAN";
/// `{}` stands for a secret.
const FLAGS: [&str; 8] = [
    "--gateway-token {}",
    "--gateway-token={}",
    "--relay http://me@example.invalid:{}@127.0.0.1",
    "--relay=me:{}@127.0.0.1:9",
    "--proxy me:{}@gateway",
    r#"--mcp-config '{"env":{"API_KEY":"{}"}}'"#,
    "--extra-header 'Authorization: Bearer {}'",
    "--repository https://{}0000000000000000@example.invalid/a.git",
];
const VARIABLES: [(&str, &str); 5] = [
    ("ANTHROPIC_API_KEY", "{}"),
    ("https_proxy", "me:{}@127.0.0.1:9"),
    ("HTTPS_PROXY", "http://me@example.invalid:{}@127.0.0.1:9"),
    ("ALL_PROXY", "me:{}@gateway"),
    ("ANTHROPIC_BASE_URL", "https://me:p@{}@example.invalid"),
];

/// The files under the instance's state, and that of its notifications, that have the mark.
pub(crate) fn leaks(instance: &Instance) -> Vec<String> {
    let mut files = files_below(&instance.path("rekindle/state"));
    files.push(instance.path("home/sent"));
    files.retain(|file| {
        let bytes = || std::fs::read(file).unwrap_or_default();
        !file.ends_with("rekindle")
            && file.is_file()
            && !file.is_symlink()
            && bytes().windows(MARK.len()).any(|it| it == MARK.as_bytes())
    });
    files.iter().map(|file| file.display().to_string()).collect()
}

/// Each seed plants other secrets in a pane, a task, a shell and a plain command. A failure names it.
fn plant_and_search(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let instance = Instance::default();
    instance.repository("project");
    instance.configure("notifications.command = 'cat >>$HOME/sent'");
    Fake::plain(&instance, "bin/claude", 20);
    let mut plant = || {
        let secret = format!("{MARK}{}", random.u32(1_000_000..));
        let flags =
            random.choose_multiple(FLAGS, 3).join(" ").replace("{}", &secret) + " --model m";
        let variables = random.choose_multiple(VARIABLES, 2).into_iter();
        (flags, Vec::from_iter(variables.map(|(name, it)| (name, it.replace("{}", &secret)))))
    };
    for command in
        ["new --name a -- claude", "task new fix --agent claude --", "new --restart -- sh -c cat"]
    {
        let (flags, variables) = plant();
        let call = instance.call(&format!("{command} {flags}"));
        variables.iter().fold(call, |call, (name, value)| call.env(name, value)).succeed();
    }
    // What is typed is on the screen, and so in the history.
    let (flags, variables) = plant();
    let exports =
        String::from_iter(variables.iter().map(|(name, it)| format!("export {name}='{it}'\n")));
    instance.write("project/start", format!("{exports}claude {flags}\n"));
    instance.run("new --name shell");
    type_agent(&instance, "shell", ". ./start");

    for pane in ["a", "fix", "shell"] {
        instance.run(&format!("prompt {pane} hello --wait"));
        let pid = instance.show(pane)["agent"]["pid"].take();
        signal(&pid, Signal::KILL);
        until("it runs again, or waits", || {
            let now = instance.show(pane);
            now["process"] == "resumable"
                || (now["lifecycle"] == "idle" && now["agent"]["pid"] != pid)
        });
    }
    let mut shown = instance.run("--json ls");
    instance.reboot();
    ["a", "fix", "p3"].into_iter().for_each(|pane| _ = held(&instance, pane));
    for command in [
        "ls",
        "inbox --all",
        "task ls",
        "doctor",
        "doctor --log",
        "explain a",
        "resume a --dry-run",
        "fork a",
        "read a --history",
        "task rm fix",
        "close a",
    ] {
        let finished = instance.call(&format!("--json {command}")).finish();
        shown += &(finished.stdout + &finished.stderr);
    }
    assert!(!shown.contains(MARK), "seed {seed}: {shown}");
    assert_eq!(leaks(&instance), [""; 0], "seed {seed}");
}

#[test]
fn planted_secrets_are_in_no_file_reply_or_notification() {
    (0..4).for_each(plant_and_search);
}

#[test]
fn a_crashed_agent_gets_its_secret_again_from_the_launchers_memory() {
    let instance = Instance::default();
    let claude =
        Fake::install(&instance, "bin/claude", &[Run::exiting(1).after_a_turn(), Run::default()]);
    instance.run("new -- claude --gateway-token PELICAN123456");
    assert_eq!(claude.invocation(1).own_args()[2..], ["--gateway-token", "PELICAN123456"]);
}

#[test]
fn last_words_that_quote_a_secret_are_passed_on_without_it() {
    let instance = Instance::default();
    let refuses =
        Run { fails_with: Some("bad PELICAN123456 or PELICAN654321".into()), ..Run::default() };
    Fake::install(&instance, "bin/claude", &[refuses]);
    let new = instance.call("new --name a --no-restart -- claude --gateway-token=PELICAN123456");
    new.env("ANTHROPIC_API_KEY", "PELICAN654321").succeed();
    assert_holds(&held(&instance, "a"), "bad <redacted> or <redacted>");
}
