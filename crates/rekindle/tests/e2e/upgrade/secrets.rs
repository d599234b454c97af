//! The secrets that the first release stored are gone once a later one has opened its state.

use rekindle_testkit::{Fake, Instance, Signal, in_private_network, signal, until};

use super::{fixture, tar};
use crate::secrets::leaks;
use crate::{assert_holds, held};

const FIXTURE: &str = "secrets-1.tar.gz";

#[test]
fn they_are_taken_out_and_all_else_stays() {
    in_private_network(|| {
        let instance = Instance::in_fixed_place("old");
        tar(&instance, "--extract --no-same-owner", FIXTURE);
        Fake::plain(&instance, "bin/claude", 0);
        assert!(leaks(&instance).len() >= 5, "{:?}", leaks(&instance));
        instance.run("server start");
        assert_holds(&held(&instance, "fix"), "https_proxy was set at launch");
        assert_holds(&instance.await_text("token", "restored"), "a line with a secret was removed");
        assert_holds(&instance.run("inbox --all"), "a secret may be the value of --gateway-token");
        assert_holds(&instance.run("read token --history"), "re: hello");
        assert_eq!(leaks(&instance), [""; 0]);
    });
}

/// `RELEASED` is the path of a build of the first release.
#[test]
#[ignore = "makes a fixture"]
fn record_them() {
    in_private_network(|| {
        assert!(!fixture(FIXTURE).exists());
        let mut instance = Instance::in_fixed_place("old");
        instance.program = std::env::var_os("RELEASED").unwrap().into();
        instance.repository("project");
        Fake::plain(&instance, "bin/claude", 9);
        for (pane, command) in [
            ("token", "new --name token -- claude --gateway-token PELICAN123456"),
            (
                "long",
                &format!("new --name long -- claude --gateway-token PELICAN{}", "7".repeat(400)),
            ),
            ("closed", "new --name closed -- claude --relay=me:PELICAN2@127.0.0.1:9"),
            ("fix", "task new fix --agent claude"),
        ] {
            instance.call(command).env("https_proxy", "me:PELICAN3@127.0.0.1:9").succeed();
            instance.run(&format!("prompt {pane} hello --wait"));
        }
        for pane in ["token", "long"] {
            signal(&instance.show(pane)["agent"]["pid"], Signal::KILL);
            assert_holds(&held(&instance, pane), "PELICAN");
            instance.await_text(pane, "PELICAN");
        }
        instance.run("close closed");
        until("there is a good copy", || leaks(&instance).iter().any(|it| it.ends_with(".good")));
        instance.power_off();
        tar(
            &instance,
            "--create --exclude rekindle/state/bin home project rekindle/state",
            FIXTURE,
        );
    });
}
