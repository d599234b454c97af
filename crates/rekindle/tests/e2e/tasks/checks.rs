//! A task's pull request, with a fake `gh` that is held against the real one.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;

use rekindle_testkit::{Fake, Instance, in_private_network, until};
use serde_json::{Value, json};

use super::{WORKTREE, await_row, install_gh, refusal, with_task};
use crate::assert_holds;

/// The one host that `gh` speaks plain HTTP to.
const REPOSITORY: &str = "http://github.localhost/o/r";
const FAKE: &str = include_str!("fake-gh.sh");

/// As `gh pr view --json` prints it, but for the fields that Rekindle does not read.
fn pull_request() -> Value {
    let run = |name, conclusion, job| {
        json!({
            "__typename": "CheckRun", "name": name, "workflowName": "CI", "conclusion": conclusion,
            "detailsUrl": format!("{REPOSITORY}/actions/runs/1/job/{job}"),
            "startedAt": "2027-01-01T10:00:00Z",
        })
    };
    let status = json!({
        "__typename": "StatusContext", "context": "deploy", "state": "SUCCESS", "targetUrl": "",
    });
    json!({
        "number": 7, "url": format!("{REPOSITORY}/pull/7"), "state": "OPEN", "isDraft": false,
        "headRefOid": "abc", "reviewDecision": "CHANGES_REQUESTED",
        "statusCheckRollup": [run("lint", "", 21), run("test", "FAILURE", 22), status],
        "reviews": [{
            "author": { "login": "ann" }, "body": "Not yet", "state": "CHANGES_REQUESTED",
            "submittedAt": "2027-01-01T11:00:00Z",
        }],
        "comments": [{
            "author": { "login": "bob" }, "body": "Thanks", "isMinimized": false,
            "createdAt": "2027-01-01T10:00:00Z",
        }],
    })
}

fn with_fake_gh() -> (Instance, Fake) {
    let (instance, claude) = with_task();
    instance.git("home", "init --bare remote.git");
    instance.git("project", "remote add origin ~/home/remote.git");
    install_gh(&instance, FAKE);
    instance.write("home/gh/view", pull_request().to_string());
    instance.write("home/gh/log", "test\tRun\t2027-01-01T10:00:01.0Z \x1b[31mit broke\x1b[0m\n");
    let on_line = json!([{
        "user": { "login": "ann" }, "body": "Why?", "path": "work", "line": 1,
        "created_at": "2027-01-01T12:00:00Z",
    }]);
    instance.write("home/gh/comments", on_line.to_string());
    instance.commit(WORKTREE, "work", "one\n");
    (instance, claude)
}

#[test]
fn failures_and_comments_reach_the_agent_by_calls_that_the_real_gh_takes() {
    in_private_network(|| {
        let (instance, claude) = with_fake_gh();
        assert_holds(&refusal(&instance, 1, "task checks fix"), "has no pull request");
        instance.run("task pr fix --draft --title T --body B");
        assert_holds(&instance.run("task ls"), "#7 checks failed");
        assert_holds(&instance.run("task checks fix"), "CI / test  failed");
        for (problem, words) in [
            ("checks", "job/22) has failed. Its log ends:\n> it broke"),
            (
                "comments",
                "bob:\n> Thanks\n\nann, asking for changes:\n> Not yet\n\nann, on work:1:",
            ),
        ] {
            instance.run(&format!("task fix fix {problem}"));
            until(words, || claude.prompts().iter().any(|it| it.contains(words)));
        }

        let calls = instance.read("home/gh/calls").unwrap();
        let calls = std::collections::BTreeSet::from_iter(calls.lines());
        assert_eq!(calls.len(), 5, "{calls:?}");
        calls.iter().for_each(|call| hold_against_help(&instance, call));
    });
}

/// Its subcommand, its flags and its JSON fields must all be known to the real `gh`.
fn hold_against_help(instance: &Instance, call: &str) {
    let words = Vec::from_iter(call.split(' '));
    let subcommand = Vec::from_iter(words.iter().copied().take_while(|it| !it.starts_with('-')));
    let said = |flag| {
        let mut gh = Command::new("gh");
        gh.args(&subcommand).arg(flag).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let output = gh.env("HOME", instance.path("home")).output();
        let output = output.expect("gh is installed by scripts/test");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let help = said("--help");
    assert_holds(&help, &format!("USAGE\n  gh {}", subcommand.join(" ")));
    for flag in words.iter().filter_map(|it| it.split('=').next()).filter(|it| it.starts_with('-'))
    {
        assert_holds(&help, &format!(" {flag} "));
    }
    if let Some((_, fields)) = call.split_once(" --json ") {
        let known = said("--json");
        fields.split(',').for_each(|field| assert_holds(&known, &format!("  {field}\n")));
    }
}

#[test]
fn a_pull_request_that_the_agent_has_opened_is_found_and_one_of_an_earlier_branch_is_not() {
    let (instance, _claude) = with_fake_gh();
    instance.write("home/gh/opened", "");
    instance.git(WORKTREE, "push origin fix");
    await_row(&instance, "fix", "#7 checks failed, +1 -0");

    let mut over = pull_request();
    over["state"] = json!("MERGED");
    for (head, row) in [("main", "+1 -0"), ("fix", "#7 merged, +1 -0")] {
        over["headRefOid"] = json!(instance.git("project", &format!("rev-parse {head}")));
        instance.write("home/gh/next", over.to_string());
        std::fs::rename(instance.path("home/gh/next"), instance.path("home/gh/view")).unwrap();
        instance.run("prompt fix hello --wait");
        await_row(&instance, "fix", row);
    }
}

#[test]
fn the_real_gh_tells_of_a_pull_request_as_the_fake_does() {
    in_private_network(|| {
        let (instance, _claude) = with_fake_gh();
        instance.write("home/gh/opened", "");
        let faked = instance.json("task checks fix");

        let socket = instance.path("home/github");
        let listener = UnixListener::bind(&socket).unwrap();
        std::thread::spawn(move || listener.incoming().flatten().for_each(answer_as_github));
        instance
            .write("home/.config/gh/config.yml", format!("http_unix_socket: {}", socket.display()));
        instance.git("project", &format!("remote set-url origin {REPOSITORY}.git"));
        let real =
            instance.call("--json task checks fix").env("PATH", std::env::var_os("PATH").unwrap());
        let real = real.env("GH_HOST", "github.localhost").env("GH_TOKEN", "none").succeed();
        assert_eq!(serde_json::from_str::<Value>(&real).unwrap(), faked);
    });
}

/// Gives every query the pull request, in the form of GitHub's API.
fn answer_as_github(mut stream: UnixStream) {
    let mut request = BufReader::new(&stream);
    let head = request.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty());
    let lengths = head.filter_map(|it| it.strip_prefix("Content-Length: ")?.parse().ok());
    let length = lengths.last().unwrap_or(0);
    std::io::copy(&mut request.take(length), &mut std::io::sink()).unwrap();

    let mut found = pull_request();
    let mut checks = found["statusCheckRollup"].take();
    for run in checks.as_array_mut().unwrap() {
        run["checkSuite"] =
            json!({ "workflowRun": { "workflow": { "name": run["workflowName"] } } });
    }
    let commit = json!({ "commit": { "statusCheckRollup": { "contexts": { "nodes": checks } } } });
    found["statusCheckRollup"] = json!({ "nodes": [commit] });
    for list in ["reviews", "comments"] {
        found[list] = json!({ "nodes": found[list] });
    }
    found["headRefName"] = json!("fix");
    let body = json!({ "data": { "repository": { "pullRequests": { "nodes": [found] } } } });
    let head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close";
    write!(stream, "{head}\r\n\r\n{body}").unwrap();
}
