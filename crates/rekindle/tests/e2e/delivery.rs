//! Notifications on their way out of the inbox.

use std::fs;

use rekindle_testkit::{Fake, Gate, Instance, eventually, until};
use serde_json::Value;

use crate::assert_holds;

/// With a desktop and a command that each log what they get.
fn with_receivers(settings: &str) -> Instance {
    let instance = Instance::default();
    instance.write_program(
        "bin/notify-send",
        &instance.expand("#!/bin/sh\necho \"$@\" >> ~/desktop\necho 42\n"),
    );
    instance.configure(
        &instance.expand(&format!("[notifications]\ncommand = 'cat >> ~/command'\n{settings}")),
    );
    instance
}

fn received(instance: &Instance, log: &str) -> Vec<String> {
    fs::read_to_string(instance.path(log)).unwrap_or_default().lines().map(str::to_owned).collect()
}

/// Waits until something has been decided about the newest notification.
fn delivery(instance: &Instance, id: &str) -> Value {
    eventually("it has been dealt with", || {
        let inbox = instance.json("inbox --all");
        let delivery = &inbox.as_array()?.iter().find(|it| it["id"] == id)?["delivery"];
        delivery[0].is_object().then(|| delivery.clone())
    })
}

#[test]
fn a_request_reaches_the_desktop_the_command_and_a_terminal_that_shows_another_pane() {
    let instance = with_receivers("");
    Fake::plain(&instance, "bin/codex", 1);
    instance.run("new --name api -- codex");
    instance.run("new --name other");
    let terminal = instance.call("attach other").in_terminal(80, 24);
    terminal.await_text("$");
    instance.run("prompt api @ask");

    assert!(delivery(&instance, "n1").as_array().unwrap().iter().all(|it| it["sent"] == true));
    assert!(
        received(&instance, "desktop")[0]
            .ends_with("critical -- api needs permission approve Bash: rm x")
    );
    let json: Value = serde_json::from_str(&received(&instance, "command")[0]).unwrap();
    assert_eq!([&json["id"], &json["pane"], &json["decision"]], ["n1", "p1", "d1"]);
    until("the terminal has it", || {
        terminal.notifications() == ["api needs permission: approve Bash: rm x"]
    });
}

/// Gives the desktop a bus and a daemon on it, which gives `number` to every notification.
fn log_in(instance: &Instance, bus: &str, daemon: &str, number: u32) {
    let busctl = format!(
        r#"#!/bin/sh
        case $7 in
        GetId) echo 's "{bus}"' ;;
        GetNameOwner) echo 's "{daemon}"' ;;
        *) echo "$@" >> ~/bus ;;
        esac"#
    );
    instance.write_program("bin/busctl", &instance.expand(&busctl));
    instance.write_program("bin/notify-send", &format!("#!/bin/sh\necho {number}\n"));
}

#[test]
fn no_number_is_withdrawn_from_a_daemon_that_did_not_give_it() {
    let instance = Instance::default();
    instance.run("new --name a");
    // The last one shares its daemon's name with the first, and its bus with the second.
    for (number, bus, daemon) in [(1, "old", ":1.9"), (2, "new", ":1.7"), (3, "new", ":1.9")] {
        log_in(&instance, bus, daemon, number);
        instance.run(&format!("notify --pane a news{number}"));
        assert_eq!(delivery(&instance, &format!("n{number}"))[0]["sent"], true);
    }
    instance.run("close a");
    until("one is withdrawn", || !received(&instance, "bus").is_empty());
    instance.run("server stop");
    let closed = received(&instance, "bus");
    assert!(matches!(&closed[..], [only] if only.ends_with("u 3")), "{closed:?}");
}

#[test]
fn an_answered_request_leaves_the_desktop_even_if_another_server_showed_it() {
    let instance = with_receivers("");
    log_in(&instance, "first", ":1.7", 42);
    Fake::plain(&instance, "bin/codex", 1);
    instance.run("new --name api -- codex");
    instance.run("prompt api @ask");
    assert_eq!(delivery(&instance, "n1")[0]["sent"], true);
    instance.run("server restart");
    assert_eq!(instance.read("bus"), None);
    instance.run("answer api allow");
    until("it is withdrawn", || !received(&instance, "bus").is_empty());
    assert!(received(&instance, "bus")[0].ends_with("CloseNotification u 42"));
}

#[test]
fn a_notifier_that_cannot_print_an_id_still_shows_it() {
    let instance = Instance::default();
    let old = "#!/bin/sh\n[ $1 != --print-id ] && echo \"$@\" >> ~/desktop\n";
    instance.write_program("bin/notify-send", &instance.expand(old));
    instance.write_program("bin/busctl", "#!/bin/sh\nexit 1\n");
    instance.run("notify news");
    assert_eq!(delivery(&instance, "n1")[0]["sent"], true);
    assert_eq!(received(&instance, "desktop").len(), 1);
}

#[test]
fn the_pane_that_a_person_looks_at_is_quiet_and_says_why() {
    let instance = with_receivers("");
    Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name a -- claude");
    let terminal = instance.call("attach a").in_terminal(80, 24);
    terminal.await_text("conversation");
    instance.run("prompt a 'a secret plan' --wait");
    assert_eq!(delivery(&instance, "n1")[0]["reason"], "someone was looking at the pane");
    assert_holds(&instance.run("explain a"), "held back, because someone was looking at the pane");
    terminal.type_text("x");
    instance.await_field("a", "/attention", "none");

    // Their terminal loses the focus.
    terminal.type_text("\x1b[O\r");
    assert_eq!(delivery(&instance, "n2")[0]["sent"], true);
    assert_eq!(received(&instance, "desktop").len(), 1);

    let (log, id) = (instance.run("doctor --log"), crate::conversation(&instance, "a"));
    assert!(log.contains(&id[..8]) && !log.contains(&id) && !log.contains("secret"), "{log}");
    assert_holds(&log, "body of 17): held back");
}

#[test]
fn a_client_that_was_left_attached_only_delays_a_notification() {
    let instance = with_receivers("away_after = 600");
    Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name a -- claude");
    let terminal = instance.call("attach a").in_terminal(80, 24);
    terminal.await_text("conversation");
    terminal.type_text("@ask\r");
    assert_eq!(delivery(&instance, "n1")[2]["sent"], false);
    instance.configure(
        &instance.expand("[notifications]\ncommand = 'cat >> ~/command'\naway_after = 1"),
    );
    until("it is sent after all", || received(&instance, "command").len() == 1);
}

#[test]
fn a_server_that_dies_while_it_delivers_sends_again_with_the_same_id() {
    let instance = Instance::default();
    let gate = Gate::new(instance.path("gate"));
    let script = "echo $REKINDLE_NOTIFICATION_ID $REKINDLE_NOTIFICATION_TITLE >> ~/command; cat ~/gate; exit 3";
    instance.configure(&instance.expand(&format!("notifications.command = '{script}'")));
    instance.run("notify '$(touch made)'");
    until("it is on its way", || received(&instance, "command").len() == 1);
    instance.reboot();
    gate.open("");
    assert_holds(delivery(&instance, "n1")[2]["reason"].as_str().unwrap(), "exit status: 3");
    assert_eq!(received(&instance, "command"), ["n1 $(touch made)"; 2]);
}

#[test]
fn any_program_can_notify_in_band() {
    let instance = Instance::default();
    instance.run("new --name a");
    for sequence in [
        r"7501;state=working",
        r"9;nine",
        r"99;i=1:d=0;kitty\a\033]99;i=1:p=body;cat",
        r"777;notify;t;seven",
    ] {
        instance.enter("a", &format!(r"printf '\033]{sequence}\a'"));
    }
    until("all have come", || {
        instance.notifications() == ["p1 message: nine", "p1 message: cat", "p1 message: seven"]
    });
}

#[test]
fn a_flood_from_one_pane_buries_no_other() {
    let instance = Instance::default();
    instance.configure("notifications.desktop = false");
    instance.run("new --name a");
    instance.run("notify first");
    (0..105).for_each(|_| {
        _ = instance.request(r#"{"v":1,"method":"inbox.notify","params":{"pane":"a","title":"t"}}"#)
    });
    let inbox = instance.json("inbox");
    assert_eq!((inbox.as_array().unwrap().len(), &inbox[100]["title"]), (101, &"first".into()));
}
