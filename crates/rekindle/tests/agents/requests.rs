//! What must hold for each kind of request that an agent makes.

use rekindle_testkit::{RealAgent, until};
use serde_json::{Value, json};

use crate::assert_holds;
use crate::run::Run;

/// A long command can be read to its end, and so can an edit with what it replaces.
pub(crate) fn whole(agent: &RealAgent) {
    let run = Run::new(agent);
    run.start(&agent.usage.editing_flags);
    let files = String::from_iter((1..=90).map(|it| format!("file{it} ")));
    run.is_asked(&format!("%run touch {files}LAST"));
    let command = run.decision_with("LAST");
    assert_holds(detail(&command), "file1 ");
    if command["request"]["kind"] == "command" {
        assert_eq!(command["request"]["directory"], json!(run.path("project")));
    }
    run.run("answer a allow");
    run.run("wait a --until done");
    assert_eq!(run.read("project/LAST").as_deref(), Some(""));

    if agent.can("edit") {
        run.write("project/old.txt", "replaced\n");
        agent.usage.reads.iter().for_each(|prompt| run.uses_tool(&run.expand(prompt)));
        let replaces = agent.usage.replaces.as_deref().unwrap_or("%patch ~/project/old.txt");
        run.is_asked(&run.expand(replaces));
        let edit = run.decision_with("hello");
        assert_holds(detail(&edit), "-replaced\n+hello");
        run.run("answer a allow");
        run.run("wait a --until done");
        assert_eq!(run.read("project/old.txt").unwrap().trim(), "hello");
    }
}

/// A denial's reason reaches the model, and what is allowed for good is not asked about again.
pub(crate) fn reason_and_always(agent: &RealAgent) {
    let run = Run::started(agent);
    run.is_asked("%run touch denied");
    run.run("answer a deny --reason '!use the PELICAN script'");
    run.model.request_with("use the PELICAN script");
    until("all is over", || {
        let pane = run.json("wait a --until done,idle");
        pane["queue"] == json!([]) && pane["lifecycle"] != "working"
    });
    assert_eq!(run.read("project/denied"), None);

    if agent.can("always") {
        assert!(run.is_asked("%run mkfifo made")["always"].is_string());
        run.run("answer a always");
        run.run("wait a --until done");
        std::fs::remove_file(run.path("project/made")).unwrap();
        run.run("prompt a '%run mkfifo made' --wait");
        assert!(run.path("project/made").exists());
    }
}

/// Questions keep their options' descriptions, and take all the answers that their agent does.
pub(crate) fn answers(agent: &RealAgent) {
    let run = Run::started(agent);
    let told = |prompt: &str, answer: &str| {
        run.is_asked(prompt);
        run.decision_with("Blue");
        run.run(&format!("answer a {answer}"));
        run.run("wait a --until done");
        let mut request = run.model.request_with(prompt);
        request["tools"].take();
        request.to_string().rsplit_once(prompt).unwrap().1.to_owned()
    };
    let lead = |turn: &str, chosen: &str, other: &str| {
        turn.matches(chosen).count() as i64 - turn.matches(other).count() as i64
    };
    if agent.can("own_words") {
        assert_holds(&told("%ask Which shade?", "--text 'Teal, 2 of them'"), "Teal, 2 of them");
    }
    if agent.can("several_questions") {
        let turn = told("%ask Which colour? | Which size?", "Blue Small");
        assert!(lead(&turn, "Blue", "Red") > 0 && lead(&turn, "Small", "Large") > 0, "{turn}");
    }
    if agent.can("several_options") {
        let (one, both) =
            (told("%ask One? (several)", "Blue"), told("%ask Two? (several)", "Red Blue"));
        assert!(lead(&one, "Blue", "Red") > 0 && lead(&both, "Blue", "Red") == 0, "{one}\n{both}");
        assert_eq!(both.matches("Blue").count(), one.matches("Blue").count(), "{one}\n{both}");
    }
}

fn detail(decision: &Value) -> &str {
    decision["detail"].as_str().unwrap()
}
