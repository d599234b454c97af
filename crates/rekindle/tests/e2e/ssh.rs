//! The ssh agent outlives the login that started a pane.

use std::fs;
use std::os::unix::net::{UnixListener, UnixStream};

use rekindle_testkit::Instance;

#[test]
fn old_and_new_panes_reach_the_ssh_agent_of_the_last_client() {
    let instance = Instance::default();
    let [a, b] = ["a.sock", "b.sock"].map(|name| instance.path(name));
    let socket_of = |pane: &str| {
        instance.enter(pane, "echo \"<$SSH_AUTH_SOCK>\"");
        let shown = instance.json(&format!("wait {pane} --match '</.*>'"))["text"].take();
        shown.as_str().unwrap().trim_matches(['<', '>']).to_owned()
    };
    let attach = |socket| {
        let mut terminal =
            instance.call("attach old").env("SSH_AUTH_SOCK", socket).in_terminal(200, 24);
        terminal.await_text("$");
        terminal.type_text("\x02d");
        terminal.await_exit();
    };
    let first = UnixListener::bind(&a).unwrap();
    instance.call("new --name old").env("SSH_AUTH_SOCK", &a).succeed();
    attach(&a);
    drop(first);
    fs::remove_file(&a).unwrap();

    let _second = UnixListener::bind(&b).unwrap();
    attach(&b);
    instance.call("new --name new").env("SSH_AUTH_SOCK", &a).succeed();
    for pane in ["old", "new"] {
        assert_eq!(
            UnixStream::connect(socket_of(pane)).unwrap().peer_addr().unwrap().as_pathname(),
            Some(&*b)
        );
    }
}
