//! Whether a pane would survive a reboot.

use std::fs;

use rekindle_testkit::{Fake, Instance};
use serde_json::Value;

use crate::chat;

#[test]
fn doctor_names_what_a_reboot_would_trip_over() {
    let mut instance = Instance::default();
    instance.set("ANTHROPIC_API_KEY", "dummy");
    instance.run("server start");
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let diagnose = || {
        let finished = instance.call("--json doctor").finish();
        let report: Value = serde_json::from_str(&finished.stdout).unwrap();
        let checks = [&report["checks"], &report["panes"][0]["checks"]]
            .map(|it| it.as_array().unwrap().clone());
        let faults = checks.concat().into_iter().filter(|check| check["verdict"] != "ok");
        (
            finished.status,
            faults.map(|it| it["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>().join(" "),
        )
    };
    assert_eq!(
        diagnose(),
        (1, "boot credentials".to_owned()),
        "the server's own key would be gone"
    );

    instance.write("home/.profile", "export ANTHROPIC_API_KEY=dummy\n");
    instance
        .write_program("bin/crontab", "#!/bin/sh\necho '@reboot /usr/bin/rekindle server start'\n");
    assert_eq!(diagnose(), (0, String::new()));

    instance.power_off();
    fs::remove_file(&claude.path).unwrap();
    fs::remove_dir_all(instance.path("home/.claude")).unwrap();
    assert_eq!(diagnose(), (1, "executable".to_owned()));
    instance.lose_copies();
    assert_eq!(diagnose(), (1, "executable transcript".to_owned()));
}
