//! What must hold for an agent, one function for each check.

use std::fs;

use rekindle_agents::Catalog;
use rekindle_testkit::{RealAgent, Signal, is_running, signal, until};
use serde_json::{Value, json};

use crate::assert_holds;
use crate::run::Run;

/// A prompt arrives whole and once, is never glued to a draft, and its turn is announced once.
pub(crate) fn prompt(agent: &RealAgent) {
    let run = Run::started(agent);
    let answer = run.call("prompt a --wait").arg("Two lines, $(kept).\n%say second").succeed();
    let request = run.model.request_with("%say second").to_string();
    assert_holds(&request, r"Two lines, $(kept).\n%say second");
    assert_eq!(run.told(), "done done");
    if agent.can("chat") {
        assert_eq!(answer, "second\n");
        assert_holds(&run.notifications().concat(), "done: second");
    }

    run.run("send a 'my own words'");
    run.await_text("a", "my own words");
    assert_holds(&run.error(1, "prompt a over")["message"].to_string(), "my own words");
    run.run("prompt a '%say third' --replace --wait");
    assert!(!run.model.request_with("%say third").to_string().contains("my own words"));
}

/// Typed in a shell, it comes back in that shell, and stays away once it has been quit.
pub(crate) fn shell(agent: &RealAgent) {
    let run = Run::new(agent);
    run.run("new --name a --size 120x40 -- bash");
    run.enter("a", &run.command());
    run.await_field("a", "/lifecycle", "idle");
    run.say("first");
    if agent.can("reboot") {
        let id = run.conversation("a");
        run.reboot();
        run.goes_on_in(&id, "back");
    }
    run.quit();
    run.await_field("a", "/agent", Value::Null);
    run.reboot();
    run.enter("a", "echo alone$((1+1))");
    run.await_text("a", "alone2");
}

/// A task's role and prompt reach the model, once, and the agent works in the task's worktree.
pub(crate) fn task(agent: &RealAgent) {
    let run = Run::new(agent);
    run.write("role.md", "Speak like a pirate.");
    let flags = &agent.usage.flags;
    run.run(&format!(
        "task new a --role ~/role.md --prompt '%say first' --agent {} -- {flags}",
        agent.program
    ));
    run.trust_until("done");
    let request = run.model.request_with("%say first").to_string();
    assert_holds(&request, "Speak like a pirate.");
    assert_holds(&run.show("a")["cwd"].to_string(), "worktrees");
    assert_eq!(run.told().matches("done").count(), 1);
    if agent.can("reboot") {
        let id = run.conversation("a");
        run.reboot();
        run.goes_on_in(&id, "back");
        let request = run.model.request_with("%say back").to_string();
        assert_holds(&request, "Speak like a pirate.");
        assert_eq!(request.matches("%say first").count(), 1);
    }
}

pub(crate) fn error(agent: &RealAgent) {
    let run = Run::started(agent);
    assert_eq!(run.error(1, "prompt a '%error 400' --wait")["code"], "turn_failed");
    run.say("after");
    assert_eq!(run.told(), "done failed done");
}

/// While its provider turns it away, it reads as retrying or limited, and its turn is not lost.
pub(crate) fn throttle(agent: &RealAgent) {
    let run = Run::started(agent);
    run.run("prompt a '%throttle 600'");
    until("it is retrying or limited", || {
        let setback = run.show("a")["setback"].take();
        ["retrying", "waiting", "limited", "reset"].iter().any(|it| setback == *it)
    });
    assert!(run.json("inbox").as_array().unwrap().len() <= 1, "{:?}", run.notifications());
    run.model.lift_limits();
    if run.json("wait a --until done,failed,blocked")["lifecycle"] != "done" {
        run.run("continue a --wait");
    }
    run.await_field("a", "/setback", Value::Null);
}

pub(crate) fn interrupt(agent: &RealAgent) {
    let run = Run::started(agent);
    run.interrupt_a_turn();
    run.say("after");
    assert_eq!(run.told(), "done done");
}

/// A request is announced with its command, and no prompt is typed into its dialog.
pub(crate) fn request(agent: &RealAgent) {
    let run = Run::started(agent);
    run.is_asked("%run touch asked");
    assert_holds(&run.decision_with("touch asked")["prompt"].to_string(), "touch asked");
    assert_eq!(run.show("a")["attention"], "permission_required");
    assert_ne!(run.call("prompt a yes").finish().status, 0);
    assert_eq!((&*run.told(), run.read("project/asked")), ("done blocked", None));
}

pub(crate) fn answer(agent: &RealAgent) {
    let run = Run::started(agent);
    run.is_asked("%run touch allowed");
    run.run("answer a allow");
    run.run("wait a --until done");
    run.is_asked("%run touch denied");
    run.run("answer a deny");
    run.run("wait a --until done,idle");
    run.say("after");
    let made = ["allowed", "denied"].map(|name| run.path("project").join(name).exists());
    assert_eq!(made, [true, false]);
    assert_eq!(
        (run.told().matches("blocked").count(), &run.show("a")["decisions"]),
        (2, &json!([]))
    );
}

pub(crate) fn question(agent: &RealAgent) {
    let run = Run::started(agent);
    run.is_asked("%ask Which colour?");
    let question = run.decision_with("Blue");
    assert_holds(&question["prompt"].to_string(), "Which colour?");
    assert_eq!(question["options"].as_array().unwrap()[..2], [json!("Red"), json!("Blue")]);
    run.run("answer a Blue");
    run.run("wait a --until done");
    let mut request = run.model.request_with("%ask Which");
    request["tools"].take();
    let lead =
        |text: &str| text.matches("Blue").count() as i64 - text.matches("Red").count() as i64;
    let turn = request.to_string().rsplit_once("%ask Which").unwrap().1.to_owned();
    assert!(lead(&turn) > 0, "the model was not told the answer: {turn}");
}

/// The chat has prompts, answers and tools, and another Rekindle finds and opens the conversation.
pub(crate) fn chat(agent: &RealAgent) {
    let mut run = Run::started(agent);
    run.await_said(&["%say first", "first"]);
    if agent.can("answer") || !agent.can("request") {
        run.uses_tool("%run expr 40 + 2 | tee made");
        until("the chat has the tool's command and output", || {
            run.chat().iter().any(|it| {
                it["text"].to_string().contains("tee made")
                    && it["tool"]["output"].to_string().contains("42")
            })
        });
    }
    let id = run.conversation("a");
    run.power_off();
    let another = run.path("another");
    run.instance.set("REKINDLE_HOME", another);
    let found = run.json("conversations first")[0].take();
    assert_eq!((&found["id"], &found["prompt"]), (&json!(id), &json!("%say first")));
    assert_eq!(found["directory"], run.expand("~/project"));
}

/// Killed in the middle of a turn, it is restarted in its conversation.
pub(crate) fn crash(agent: &RealAgent) {
    let run = Run::started(agent);
    let id = run.conversation("a");
    run.run("prompt a '%slow 200'");
    run.model.request_with("%slow 200");
    let pid = run.show("a")["agent"]["pid"].take();
    signal(&pid, Signal::KILL);
    until("it runs again", || run.show("a")["agent"]["pid"].as_i64().is_some_and(|it| it != pid));
    run.run("prompt a '%say again' --replace --wait");
    assert_holds(&run.model.request_with("%say again").to_string(), "%say first");
    assert_eq!(run.conversation("a"), id);
}

/// A quit is no crash, and a shutdown is no quit.
pub(crate) fn quit(agent: &RealAgent) {
    let run = Run::started(agent);
    if agent.can("reboot") {
        let id = run.conversation("a");
        run.run("server stop");
        run.run("server start");
        run.goes_on_in(&id, "back");
    }
    run.quit();
    for _ in ["before a reboot", "after it"] {
        let pane = run.await_field("a", "/process", "resumable");
        assert_holds(&pane["message"].to_string(), "you quit");
        run.reboot();
    }
}

/// After a power cut that takes its transcript, it is back with its turn, flags and account.
pub(crate) fn reboot(agent: &RealAgent) {
    let mut run = Run::new(agent);
    run.start(&agent.usage.setting.flags);
    let id = run.conversation("a");
    run.power_off();

    let adapter = Catalog::default().of_binary(&agent.program).unwrap();
    let database = adapter.database().map(|it| run.home().join(&it.file));
    if let Some(transcript) = rekindle_chat::find_file(adapter.store(), &run.home(), &id, None) {
        fs::write(transcript, "").unwrap();
    } else if let Some((file, shared)) = database.zip(adapter.database()) {
        let db = rusqlite::Connection::open(file).unwrap();
        for table in shared.tables.iter().rev().filter(|it| !it.shared) {
            db.execute(&format!("DELETE FROM {}", table.name), []).unwrap();
        }
    }
    assert!(!agent.usage.account.is_empty() && !agent.usage.setting.sends.is_empty());
    agent.usage.account.iter().for_each(|name| _ = run.instance.env.remove(name).unwrap());

    run.run("server start");
    run.goes_on_in(&id, "back");
    let requests = run.model.requests();
    let mut of_turn = requests.lines().filter(|it| it.contains("%say back"));
    assert!(of_turn.any(|it| it.contains(&agent.usage.setting.sends)), "its flags were lost");
    assert_eq!(run.told(), "done done");
    if agent.can("chat") {
        run.await_said(&["%say first", "first", "%say back", "back"]);
    }
}

/// It comes back in the worktree that it has made for itself.
pub(crate) fn worktree(agent: &RealAgent) {
    let run = Run::new(agent);
    let flags = agent.usage.worktree.as_deref().unwrap();
    run.run(&format!("new --name a --size 120x40 -- {} {flags}", run.command()));
    for name in ["before", "after"] {
        run.trust_until("idle,done");
        // Some agents put words of their own before a first prompt, which the mock then ignores.
        run.say(name);
        run.uses_tool(&format!("%run touch {name}"));
        run.reboot();
    }
    let all = walkdir::WalkDir::new(run.path("")).into_iter().flatten().map(|it| it.into_path());
    let made = Vec::from_iter(all.filter(|it| it.ends_with("before")));
    assert!(made.len() == 1 && made[0].with_file_name("after").exists(), "{made:?}");
    assert_ne!(made[0], run.path("project/before"));
}

/// The pane follows the agent into a new conversation, and that is the one that comes back.
pub(crate) fn switch(agent: &RealAgent) {
    let run = Run::started(agent);
    let first = run.conversation("a");
    run.run(&format!("prompt a '{}'", agent.usage.new));
    run.say("second");
    let second = run.conversation("a");
    assert_ne!(first, second);
    run.reboot();
    run.say("back");
    assert_holds(&run.model.request_with("%say back").to_string(), "%say second");
    assert_eq!((run.conversation("a"), &*run.told()), (second, "done done done"));
}

pub(crate) fn fork(agent: &RealAgent) {
    let run = Run::started(agent);
    let id = run.conversation("a");
    run.run("fork a --name b");
    run.run("prompt b '%say forked' --wait");
    assert_holds(&run.model.request_with("%say forked").to_string(), "%say first");
    assert_ne!(run.conversation("b"), id);
    run.goes_on_in(&id, "apart");
    assert!(!run.model.request_with("%say apart").to_string().contains("%say forked"));
}

/// The model is told of an undo once, whether the next prompt is typed at the keyboard or by Rekindle.
pub(crate) fn undo(agent: &RealAgent) {
    let run = Run::started(agent);
    let notes = |prompt: &str, words: &str| {
        run.model.request_with(prompt).to_string().matches(&format!("The user {words}")).count()
    };
    run.uses_tool("%run touch made");
    assert_eq!(run.json("undo a")["files"], json!(["made"]));
    run.say_at_keyboard("second");
    assert_eq!(notes("%say second", "undid"), 1);
    if agent.can("chat") {
        until("the chat has the prompt without the note", || {
            run.chat().iter().any(|it| it["text"] == "%say second")
        });
        let is_note =
            |it: &Value| it["role"] == "user" && it.to_string().contains("The user undid");
        assert!(!run.chat().iter().any(is_note), "{:?}", run.chat());
    }

    run.run("undo a --redo");
    run.say("third");
    assert_eq!(notes("%say third", "put back"), 1);
    run.say_at_keyboard("fourth");
    assert_eq!([notes("%say fourth", "undid"), notes("%say fourth", "put back")], [1, 1]);
}

/// It sleeps after a tool's use, though not with a draft, and wakes for keys and for a prompt.
pub(crate) fn sleep(agent: &RealAgent) {
    let run = Run::started(agent);
    let id = run.conversation("a");
    let mut last_prompt = "%say first";
    if agent.can("answer") || !agent.can("request") {
        last_prompt = "%run touch made";
        run.uses_tool(last_prompt);
    }
    let (pid, told) = (run.show("a")["agent"]["pid"].take(), run.told());
    run.run("sleep a");
    assert!(!is_running(&pid));
    assert_holds(&run.run("read a --history"), last_prompt);

    run.run("send a '%say typed\r'");
    assert_holds(&run.model.request_with("%say typed").to_string(), "%say first");
    until("the turn is over", || run.told() == format!("{told} done"));
    run.run("sleep a");
    run.goes_on_in(&id, "back");
    assert_eq!(run.told(), format!("{told} done done"));

    run.run("send a 'my own words'");
    run.await_text("a", "my own words");
    assert_holds(&run.error(1, "sleep a")["message"].to_string(), "a draft");
}

/// It stays awake with work that it has left running or has scheduled.
pub(crate) fn awake(agent: &RealAgent) {
    let usage = &agent.usage;
    for (prompt, why) in [(&usage.backgrounds, "stays awake"), (&usage.schedules, "scheduled work")]
    {
        let Some(prompt) = prompt else { continue };
        let run = Run::started(agent);
        run.uses_tool(prompt);
        assert_holds(&run.error(1, "sleep a")["message"].to_string(), why);
    }
}
