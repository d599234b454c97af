//! One agent in an instance of its own, where its pane is called `a`.

use std::ops::Deref;
use std::path::PathBuf;
use std::time::Duration;

use rekindle_agents::Catalog;
use rekindle_testkit::{Instance, MockModel, RealAgent, until};
use serde_json::Value;

/// Some agents take an Enter that follows other keys sooner than a person's would for a pasted one.
const PAUSE_BEFORE_ENTER: Duration = Duration::from_millis(300);

pub(crate) struct Run<'a> {
    pub(crate) agent: &'a RealAgent,
    pub(crate) instance: Instance,
    pub(crate) model: MockModel,
}

impl Deref for Run<'_> {
    type Target = Instance;

    fn deref(&self) -> &Instance {
        &self.instance
    }
}

impl<'a> Run<'a> {
    /// The agent has its hooks installed, if it needs that, and has yet to start.
    pub(crate) fn within(mut instance: Instance, agent: &'a RealAgent) -> Self {
        let model = MockModel::serve(&mut instance, &[&agent.name]);
        instance.repository("project");
        // It fails for an agent that has no hooks at all.
        instance.call(&format!("agents install {}", agent.name)).finish();
        Self { agent, instance, model }
    }

    pub(crate) fn new(agent: &'a RealAgent) -> Self {
        Self::within(Instance::default(), agent)
    }

    /// The agent was started by `new`, and has answered "first".
    pub(crate) fn started(agent: &'a RealAgent) -> Self {
        let run = Self::new(agent);
        run.start("");
        run
    }

    pub(crate) fn start(&self, flags: &str) {
        self.run(&format!("new --name a --size 120x40 -- {} {flags}", self.command()));
        self.say("first");
    }

    /// Some agents ask whether to trust a new worktree.
    pub(crate) fn trust_until(&self, states: &str) {
        while self.json(&format!("wait a --until {states},blocked"))["lifecycle"] == "blocked" {
            self.run("answer a allow");
        }
    }

    /// Where the agent keeps its state.
    pub(crate) fn home(&self) -> PathBuf {
        let adapter = Catalog::default().of_binary(&self.agent.program).unwrap();
        let variables = self.env.iter().map(|(name, it)| (name.clone(), it.display().to_string()));
        self.path("project").join(adapter.home(&variables.collect()).unwrap_or_default())
    }

    pub(crate) fn command(&self) -> String {
        format!("{} {}", self.agent.program, self.agent.usage.flags)
    }

    /// Takes a turn in which the model answers `words`.
    #[track_caller]
    pub(crate) fn say(&self, words: &str) {
        self.run(&format!("prompt a '%say {words}' --wait"));
    }

    /// Takes such a turn with keys alone, as the user does in the agent's terminal.
    pub(crate) fn say_at_keyboard(&self, words: &str) {
        let (turns, prompt) = (|| self.told().matches("done").count(), format!("%say {words}"));
        let before = turns();
        self.run(&format!("send a '{prompt}'"));
        self.await_text("a", &prompt);
        std::thread::sleep(PAUSE_BEFORE_ENTER);
        self.run("keys a Enter");
        until("the turn is over", || turns() > before);
    }

    /// Takes a turn, and checks that the model was given the first one with it.
    #[track_caller]
    pub(crate) fn goes_on_in(&self, conversation: &str, words: &str) {
        self.say(words);
        let request = self.model.request_with(&format!("%say {words}")).to_string();
        crate::assert_holds(&request, "%say first");
        assert_eq!(self.conversation("a"), conversation);
    }

    /// Sends a prompt that makes the agent ask, and returns the decision.
    #[track_caller]
    pub(crate) fn is_asked(&self, prompt: &str) -> Value {
        let finished = self.call(&format!("prompt a '{prompt}' --wait")).finish();
        assert_eq!(finished.status, 3, "{finished:?}");
        // Some agents want permission even to put a question.
        if prompt.starts_with("%ask") && self.show("a")["attention"] == "permission_required" {
            self.run("answer a allow");
            self.await_field("a", "/attention", "input_required");
        }
        self.show("a")["decisions"][0].take()
    }

    /// The open decision, once it has these words. They may come from the screen, after its report.
    #[track_caller]
    pub(crate) fn decision_with(&self, words: &str) -> Value {
        rekindle_testkit::eventually(&format!("the decision holds {words:?}"), || {
            let decision = self.show("a")["decisions"][0].take();
            decision.to_string().contains(words).then_some(decision)
        })
    }

    /// Takes a turn with a tool call, which is allowed if the agent asks.
    pub(crate) fn uses_tool(&self, prompt: &str) {
        if self.call(&format!("prompt a '{prompt}' --wait")).finish().status == 3 {
            self.run("answer a allow");
        }
        self.run("wait a --until done");
    }

    pub(crate) fn quit(&self) {
        match &self.agent.usage.quit_keys {
            Some(keys) => self.run(&format!("keys a {keys}")),
            None => self.run(&format!("prompt a '{}'", self.agent.usage.quit)),
        };
    }

    pub(crate) fn interrupt_a_turn(&self) {
        self.run("prompt a '%slow 200'");
        self.await_field("a", "/lifecycle", "working");
        self.model.request_with("%slow 200");
        self.run("interrupt a");
        self.run("wait a --until idle");
    }

    #[track_caller]
    pub(crate) fn conversation(&self, pane: &str) -> String {
        let id = || self.show(pane)["agent"]["conversation"].as_str().map(str::to_owned);
        rekindle_testkit::eventually("the conversation is known", id)
    }

    pub(crate) fn chat(&self) -> Vec<Value> {
        let lines = self.call("--json chat a").finish().stdout;
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Waits until the chat has exactly these prompts and answers.
    #[track_caller]
    pub(crate) fn await_said(&self, wanted: &[&str]) {
        let mut last = Vec::new();
        until(&format!("the chat is {wanted:?}"), || {
            let mut said = self.chat();
            said.retain(|it| it["kind"] == "text" && it["role"] != "system");
            let said =
                Vec::from_iter(said.iter().map(|it| it["text"].as_str().unwrap().to_owned()));
            if last != said {
                eprintln!("the chat is {said:?}");
            }
            last = said;
            last == wanted
        });
    }

    /// The kind of each notification so far, in one line.
    pub(crate) fn told(&self) -> String {
        let kind = |told: &String| told.split([' ', ':']).nth(1).unwrap().to_owned();
        self.notifications().iter().map(kind).collect::<Vec<_>>().join(" ")
    }
}
