//! The systemd unit. systemd reads it, but a stand-in runs it.

use std::process::Command;

use rekindle_testkit::{Instance, is_running};
use serde_json::json;

use crate::assert_holds;

const SYSTEMCTL: &str = r#"#!/bin/sh
echo "$2" >>"$HOME/orders"
case $2 in
restart) BY_UNIT=1 setsid -f rekindle serve >/dev/null 2>&1 ;;
stop) kill "$(rekindle server status --json | jq .pid)"; flock "$REKINDLE_HOME/state/server.lock" true ;;
esac
"#;

fn is_the_units(instance: &Instance) -> bool {
    let environment =
        std::fs::read(format!("/proc/{}/environ", instance.json("server start")["pid"]));
    String::from_utf8_lossy(&environment.unwrap()).contains("BY_UNIT=1")
}

#[test]
fn the_unit_takes_the_server_over_and_gives_it_back_with_its_panes_running() {
    let instance = Instance::default();
    instance.write_program("bin/systemctl", SYSTEMCTL);
    instance.write_program("bin/loginctl", "#!/bin/sh\necho \"$2\" >>\"$HOME/orders\"\n");
    instance.run("new -- cat");
    let pane = instance.show("p1")["pid"].take();

    let installed = instance.json("service install");
    assert_eq!(installed["warnings"], json!([]));
    assert_eq!(instance.read("home/orders").unwrap(), "daemon-reload\nrestart\nenable-linger\n");
    assert_holds(&instance.run("doctor"), ".service starts the server");
    instance.run("server restart");
    assert!(is_the_units(&instance));

    let unit = installed["unit"].as_str().unwrap();
    let mut verify = Command::new("systemd-analyze");
    verify.args(["--user", "verify", unit]).env("XDG_RUNTIME_DIR", instance.directory("runtime"));
    let verdict = verify.output().unwrap();
    let complaints = String::from_utf8_lossy(&verdict.stderr);
    assert!(verdict.status.success() && !complaints.contains("rekindle"), "{complaints}");

    instance.run("service uninstall");
    assert!(!is_the_units(&instance) && is_running(&pane));
    assert_eq!(instance.show("p1")["pid"], pane);
    assert_holds(&instance.run("doctor"), "nothing starts the server");
    assert_eq!(instance.json("service uninstall"), json!({ "unit": null }));
}

#[test]
fn with_no_systemd_to_reach_it_says_what_to_do_and_the_server_starts_as_ever() {
    let instance = Instance::default();
    for program in ["bin/systemctl", "bin/loginctl"] {
        instance.write_program(program, "#!/bin/sh\necho 'Failed to connect to bus' >&2; exit 1\n");
    }
    let said = instance.call("service install").finish().stderr;
    ["Failed to connect to bus", "crontab", "enable-linger"]
        .iter()
        .for_each(|it| assert_holds(&said, it));
    assert_eq!(instance.run("new"), "p1\n");
}
