//! Other machines, through a real `sshd`.

use rekindle_testkit::{Fake, Gate, Instance, Machine, Signal, signal, until};
use serde_json::{Value, json};

use crate::{assert_holds, chat};

/// With Claude Code in its pane `api`, which has been seen.
fn with_host() -> (Instance, Machine) {
    let here = Instance::default();
    let there = Machine::behind_ssh(Instance::default(), &here, "box");
    Fake::plain(&there, "bin/claude", 3);
    chat(&there, "api", "claude");
    there.run("seen api");
    here.run("host add box");
    (here, there)
}

fn ids(instance: &Instance) -> Vec<String> {
    Vec::from_iter(
        instance
            .json("ls")
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["id"].as_str().unwrap().to_owned()),
    )
}

#[test]
fn usage_counts_a_host_and_names_one_that_is_down() {
    let (here, there) = with_host();
    crate::usage::write_replies(&here, 1, "/work", &[("a", "2020-01-01T12", 1, 1)]);
    crate::usage::write_replies(&there, 2, "/work", &[("b", "2020-01-01T12", 10, 2)]);
    let report = here.json("usage --by project");
    assert_eq!(report["rows"][0]["project"], "box:/work");
    assert_eq!(report["total"]["output_tokens"], 11);

    there.cut();
    here.await_field("box:p1", "/process", "unreachable");
    assert_holds(&here.call("usage").finish().stderr, "box was not counted: it cannot be reached");
}

#[test]
fn a_search_covers_a_host_and_names_one_that_is_down() {
    let (here, there) = with_host();
    crate::search::write_conversation(&here, 1, "/work", &["hello from here"]);
    let found = here.json("search hello")["conversations"].take();
    let (id, message) =
        (found[0]["id"].as_str().unwrap(), found[0]["hits"][0]["message"].as_str().unwrap());
    assert_eq!((&found[0]["pane"], &found[1]["directory"]), (&json!("box:p1"), &json!("/work")));
    assert_holds(&here.run(&format!("chat {id} --from {message}")), "re: hello");
    for only in [format!("--conversation {id}"), format!("--project {}", found[0]["directory"])] {
        assert_eq!(here.json(&format!("search hello {only}"))["conversations"], json!([found[0]]));
    }

    there.cut();
    here.await_field("box:p1", "/process", "unreachable");
    let finished = here.call("search hello").finish();
    assert_eq!(finished.status, 0);
    assert_holds(&finished.stdout, "hello from here");
    assert_holds(&finished.stderr, "box was not searched: it cannot be reached");
}

#[test]
fn any_command_runs_there_with_its_words_input_and_status() {
    let here = Instance::default();
    let there = Machine::behind_ssh(Instance::default(), &here, "box");
    there.write("home/.profile", "export FROM_PROFILE=yes");
    let script = "printf '[%s]' \"$FROM_PROFILE\" \"$1\"; exec cat";
    let odd = "a 'b' \"c\" $(d) !e\\";
    assert_eq!(
        here.call("--host box new -- sh -c").arg(script).arg("sh").arg(odd).succeed(),
        "p1\n"
    );
    there.await_text("p1", &format!("[yes][{odd}]"));
    here.call("prompt p1 - --host box").stdin("from stdin").succeed();
    there.await_text("p1", "from stdin");
    assert_eq!(here.error(124, "--host box wait p1 --until done --timeout 0")["code"], "timeout");
    assert_eq!(here.error(2, "--host box keys p1 Nothing")["code"], "usage");

    let mut terminal = here.call("--host box").in_terminal(100, 24);
    terminal.await_text("from stdin");
    terminal.type_text("typed there\x02d");
    assert_eq!(terminal.await_exit(), Some(0));
    there.await_text("p1", "typed there");
    assert_eq!(here.call("server status").finish().status, 1, "no server was needed here");
}

#[test]
fn a_missing_or_old_rekindle_and_a_dead_machine_say_what_to_do() {
    let here = Instance::default();
    let there = Machine::behind_ssh(Instance::default(), &here, "box");
    let complaints = |words: &str| {
        for line in ["--host box ls", "host add box"] {
            let said = here.call(line).finish();
            assert_eq!(said.status, 1, "{said:?}");
            assert_holds(&said.stderr, words);
        }
    };
    there.write_program(
        "bin/rekindle",
        "#!/bin/sh\necho 'error: unrecognized subcommand' >&2; exit 2",
    );
    complaints("Rekindle on box is too old");
    std::fs::remove_file(there.path("bin/rekindle")).unwrap();
    complaints("install it there; `rekindle host add --command` takes its path");
    here.run(&format!("host add b box --command 'echo chatter; {}'", there.program.display()));
    assert_eq!(here.run("--host b --json notify hello").lines().count(), 2);
    there.cut();
    complaints("see that `ssh box true` works");
    assert_eq!(here.json("host ls").as_array().unwrap().len(), 1);
}

#[test]
fn its_panes_are_listed_read_prompted_and_answered_here() {
    let (here, there) = with_host();
    here.run("new");
    assert_eq!(ids(&here), ["p1", "box:p1"]);
    let pane = here.show("box:api");
    assert_eq!(
        [&pane["host"], &pane["workspace"], &pane["cwd"]],
        ["box", "box:w1", &there.expand("box:~/project")]
    );
    assert_eq!(here.run("prompt box:p1 again --wait"), "re: again\n");
    assert_holds(&here.run("chat box:api"), "> again");

    assert_eq!(here.call("prompt box:api @ask --wait").finish().status, 3);
    assert_eq!(here.json("inbox")[0]["title"], "box: api needs permission");
    assert_holds(
        here.error(1, "prompt box:api more")["hint"].as_str().unwrap(),
        "`rekindle answer box:p1`",
    );
    here.run("answer box:api allow");
    here.run("wait box:api --until done");
    here.run("seen box:p1");
    assert_eq!((here.json("inbox"), there.json("inbox")), (json!([]), json!([])));

    assert_eq!(here.error(2, "move p1 --beside box:p1")["code"], "usage");
    here.run("tab rename box:api work");
    assert_eq!(
        here.json("tab ls")[1],
        json!({ "id": "box:t1", "name": "work", "workspace": "box:w1", "tree": { "pane": "box:p1" } })
    );
    here.run("new --beside box:api --split right --cwd box:/");
    here.run("swap box:p1 box:p2");
    assert_eq!(there.json("tab ls")[0]["tree"]["split"]["first"], json!({ "pane": "p2" }));
    here.run("host rm box");
    assert_eq!(
        (ids(&here), &there.show("api")["process"]),
        (vec!["p1".to_owned()], &"live".into())
    );
}

#[test]
fn a_link_that_is_cut_in_a_turn_loses_nothing_and_repeats_nothing() {
    let (here, there) = with_host();
    here.configure(
        "notifications.command = 'echo \"$REKINDLE_NOTIFICATION_BODY\" >>\"$HOME/told\"'",
    );
    let gate = Gate::new(there.path("gate"));
    let waiter = here.call(&there.expand("prompt box:api '@gate ~/gate' --wait")).start();
    here.await_field("box:api", "/lifecycle", "working");
    there.cut();
    let pane = here.await_field("box:api", "/process", "unreachable");
    assert_eq!([&pane["lifecycle"], &pane["status"]["words"]], ["working", "unreachable"]);
    assert_eq!(here.error(1, "keys box:api Enter")["code"], "unreachable");
    assert_eq!(here.json("host ls")[0]["reachable"], false);

    gate.open("meanwhile");
    there.run("wait api --until done");
    there.run("new --name later");
    here.kill_server();
    assert_eq!(here.show("box:p1")["process"], "unreachable");
    there.mend();
    assert_eq!(waiter.finish().stdout, "meanwhile\n");
    assert_eq!(ids(&here), ["box:p1", "box:p2"]);
    until("it is delivered", || here.read("home/told").is_some());

    // The host restores its own panes, once we have started its server.
    there.power_off();
    here.run("wait box:api --until idle");
    assert_eq!(here.run("prompt box:api last --wait"), "re: last\n");
    assert_eq!(here.notifications(), ["box:p1 done: meanwhile", "box:p1 done: re: last"]);
    until("both are delivered", || here.read("home/told").unwrap() == "meanwhile\nre: last\n");
}

#[test]
fn a_host_that_stops_answering_is_shown_as_it_was_last_known() {
    let (here, there) = with_host();
    here.run("wait box:api --until done");
    signal(&there.json("server status")["pid"], Signal::STOP);
    let pane = here.show("box:api");
    assert_eq!([&pane["id"], &pane["lifecycle"]], ["box:p1", "done"]);
    assert_holds(pane["message"].as_str().unwrap(), "re: hello (last known: box does not answer)");
    assert_eq!(here.error(1, "show box:newer")["code"], "unreachable");

    let asked = here.call("--json show box:api").start();
    there.cut();
    assert_holds(&asked.finish().stdout, r#""id":"box:p1""#);
}

#[test]
fn a_link_through_a_master_that_has_fallen_silent_is_replaced() {
    let here = Instance::default();
    let there = Machine::behind_ssh(Instance::default(), &here, "box");
    there.run("new --name before -- cat");
    here.write(
        "ssh_config",
        here.read("ssh_config").unwrap() + &here.expand("ControlPath ~/master\n"),
    );
    let mut ssh = std::process::Command::new(here.path("bin/ssh"));
    let mut master = ssh.args(["-MN", "box"]).env_clear().envs(&here.env).spawn().unwrap();
    until("the master listens", || here.path("master").exists());
    here.run("host add box");

    signal(&master.id().into(), Signal::STOP);
    there.run("rename before after");
    assert_eq!(here.json("ls")[0]["name"], "before");
    until("it is current again", || here.json("ls")[0]["name"] == "after");
    master.kill().and_then(|()| master.wait()).unwrap();
}

#[test]
fn the_tui_shows_types_in_and_splits_its_panes() {
    let (here, there) = with_host();
    here.configure(
        "run = [{ key = 'prefix g', command = 'echo popup of $REKINDLE_HOME; read line' }]",
    );
    here.run("new");
    let terminal = here.call("").in_terminal(120, 30);
    terminal.await_text("box:project");
    there.run("prompt api @ask");
    terminal.await_text("1 needs you");
    terminal.type_text("\x02j");
    terminal.await_text("re: hello");
    terminal.type_text("\x02%echo $((6*7))$REKINDLE_HOME\r");
    until("the pane is there", || ids(&there).len() == 2);
    there.await_text("p2", &there.expand("42~/rekindle"));
    terminal.type_text("\x02g");
    terminal.await_text(&there.expand("popup of ~/rekindle"));
    terminal.type_text("\r");
    terminal.await_no_text("popup of");

    there.cut();
    terminal.await_text("box is unreachable");
    there.mend();
    there.enter("p2", "echo $((6*8))");
    here.run("wait box:p2 --until live");
    terminal.await_text("48");
}

#[test]
fn two_machines_can_list_each_other() {
    let [a, b] = [(); 2].map(|()| Instance::default());
    let b = Machine::behind_ssh(b, &a, "b");
    let a = Machine::behind_ssh(a, &b, "a");
    a.run("host add b");
    b.run("host add a");
    for (one, other, name) in [(&a, &b, "a"), (&b, &a, "b")] {
        one.run("new");
        one.run("notify --pane p1 hello");
        until("it is mirrored", || {
            other.json("ls").as_array().unwrap().iter().any(|it| it["host"] == name)
        });
    }
    until("both are copied", || a.notifications().len() == 2);
    a.run("seen --all");
    until("all is read", || [&a, &b].iter().all(|it| it.json("inbox") == Value::Array(vec![])));
    assert_eq!(
        (ids(&a), ids(&b)),
        (vec!["p1".into(), "b:p1".into()], vec!["p1".into(), "a:p1".into()])
    );
    assert_eq!(a.notifications().len(), 2);
}

#[test]
fn states_that_passed_while_it_was_unreachable_are_seen_by_waits_and_commands() {
    let (here, there) = with_host();
    here.configure(
        "[[on]]\nevent = 'pane.updated'\nstate = 'done'\ncommand = 'echo >>\"$HOME/ran\"'",
    );
    here.run("server restart");
    here.run("wait box:api --until live");
    there.cut();
    here.run("wait box:api --until unreachable");
    let since = here.request(r#"{"v":1,"method":"events.follow"}"#)["result"]["cursor"].take();
    ["one", "two"].iter().for_each(|text| _ = there.run(&format!("prompt api {text} --wait")));
    there.mend();
    let params = json!({ "pane": "box:api", "until": ["working"], "since": since });
    let reply = here.ask("pane.wait", params);
    assert_eq!(reply["result"]["lifecycle"], "working");
    until("it has run for both", || here.read("home/ran").is_some_and(|it| it.len() == 2));
}

#[test]
fn panes_and_tasks_are_started_there_by_name() {
    let (here, there) = with_host();
    there.repository("project");
    let project = there.expand("box:~/project");
    for words in
        [&format!("--cwd {project}"), "--beside box:api --split down", "--workspace box:w1"]
    {
        assert_eq!(here.json(&format!("new {words}"))["cwd"], project);
    }
    here.run(&format!("task new fix --agent claude --cwd {project}"));
    assert_eq!(here.json("task ls")[0]["name"], "box:fix");
    assert_holds(here.error(1, "--host box show p99")["hint"].as_str().unwrap(), "--host box ls");
}

#[test]
fn a_link_that_is_cut_under_its_tui_leaves_the_terminal_as_it_was() {
    let (here, there) = with_host();
    let mut terminal = here.call("--host box").in_terminal(100, 24);
    terminal.await_text("re: hello");
    there.cut();
    assert_eq!(terminal.await_exit(), Some(1));
    until("its modes are reset", || terminal.screen().modes == Default::default());
}

#[test]
fn a_hosts_conversation_is_listed_read_and_reopened_from_here() {
    let (here, there) = with_host();
    let id = format!("box:{}", crate::conversation(&there, "api"));
    here.run("new --name own");
    assert_holds(&here.run("close own box:api"), "box:api: closed");
    until("the host has answered in time", || here.json("conversations")[0]["id"] == id);
    assert_holds(&here.run(&format!("chat {id}")), "re: hello");
    assert_eq!(here.run(&format!("new --conversation {id}")), "box:p2\n");
}
