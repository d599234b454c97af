//! Completions and the man page, in the programs that read them.

use rekindle_testkit::Instance;

#[test]
fn each_shell_completes_a_live_panes_name() {
    let instance = Instance::default();
    instance.run("new --name zebra-crossing");
    for (shell, load) in [
        ("bash --norc", "source <(rekindle completions bash)"),
        ("zsh -f", "autoload compinit; compinit -u -D; source <(rekindle completions zsh)"),
        ("fish --no-config", "rekindle completions fish | source"),
    ] {
        let pane = instance.run(&format!("new -- {shell}")).trim().to_owned();
        instance.enter(&pane, &format!("{load}; printf '%s%s\\n' load ed"));
        instance.await_text(&pane, "loaded");
        instance.call(&format!("send {pane}")).arg("rekindle prompt zeb\t").succeed();
        instance.await_text(&pane, "rekindle prompt zebra-crossing");
    }
}

#[test]
fn agents_and_states_are_completed() {
    let instance = Instance::default();
    instance.run("new --name a -- bash --norc");
    instance.enter("a", "source <(rekindle completions bash); printf '%s%s\\n' load ed");
    instance.await_text("a", "loaded");
    for (typed, completed) in
        [("task new x --agent cod", "codex"), ("wait a --until bl", "blocked")]
    {
        instance.call("send a").arg(format!("\x15rekindle {typed}\t")).succeed();
        instance.await_text("a", completed);
    }
}

#[test]
fn man_reads_the_page_without_a_warning() {
    let instance = Instance::default();
    instance.write("project/rekindle.1", instance.run("man"));
    let mut man = std::process::Command::new("man");
    let shown = man
        .arg("--warnings")
        .arg("-l")
        .arg(instance.path("project/rekindle.1"))
        .env("MANWIDTH", "200")
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&shown.stderr), "");
    for words in
        ["rekindle task merge", "--squash", "EXIT STATUS", "rekindle prompt [OPTIONS] <PANE>"]
    {
        crate::assert_holds(&String::from_utf8_lossy(&shown.stdout), words);
    }
}
