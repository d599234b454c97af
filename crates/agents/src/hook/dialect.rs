//! Hook dialects: how an agent is given our hooks, and how a hook answers it.
//!
//! A dialect has the name of the built-in agent whose folder defines it, in `dialect.rs`. Any
//! manifest may pick it, and then also inherits what that agent's manifest says of hooks.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::arming::{Arming, HookSetup, InstalledFile, Route, Unarmed};
use crate::environment::Environment;
use crate::grammar::Invocation;
use crate::manifest::{HooksTable, Manifest};
use crate::registry::{self, Folder};
use crate::request::{Answer, Means};
use crate::{Adapter, Kind};

/// Gives the text of a file, by its path from the agent's home.
pub(crate) type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) struct Dialect {
    pub(crate) delivery: Delivery,
    /// Further ways to add the hooks to a launch, for an agent that has refused the ones before.
    pub(crate) fallbacks: &'static [Way],
    /// What a launch needs besides its installed hooks, such as to stay out of a shared daemon.
    pub(crate) beside_installed: Way,
    /// Whether a flag, given its spellings and its value, is one that arming added.
    pub(crate) is_injected: fn(&Adapter, &str, &str) -> bool,
    /// Whether a launch's flags keep the agent from loading our hooks.
    pub(crate) omits_hooks: fn(&Invocation<'_>) -> bool,
    /// A hook that waits for an answer first prints an empty line, once its event is recorded.
    pub(crate) confirms_recording: bool,
    /// The answers that a hook that asks with this payload can pass on.
    pub(crate) means: fn(&Value) -> Means,
    /// What that hook prints to give one.
    pub(crate) reply: fn(&Value, &Answer) -> Value,
    /// Finds a turn's last words in the end of the transcript, if the hooks do not carry them.
    pub(crate) last_words: Option<fn(&str) -> Option<String>>,
    /// Finds there that the user has stopped the turn, if its hook is the same as for an answer.
    pub(crate) was_stopped: Option<fn(&str) -> bool>,
    /// Finds there the plan that the last turn has proposed, if no hook carries it.
    pub(crate) plan: fn(&str) -> Option<String>,
    /// The file that holds the plan, if a hook's payload only names it.
    pub(crate) plan_file: fn(&Value) -> Option<PathBuf>,
    /// The variables that the agent's own settings name as credentials.
    pub(crate) credentials: fn(&Invocation<'_>, ReadFile<'_>) -> Vec<String>,
}

/// It returns `None` if the launch leaves no room for this way of adding the hooks.
pub(crate) type Way = fn(&Unarmed<'_>) -> Option<Arming>;

pub(crate) enum Delivery {
    PerLaunch(Way),
    Installed(fn(&Adapter) -> Vec<InstalledFile>),
    Manual,
}

impl Dialect {
    /// An agent that picks no dialect has this one, and the others are written as changes to it.
    pub(crate) const PLAIN: Self = Self {
        delivery: Delivery::Manual,
        fallbacks: &[],
        beside_installed: |_| None,
        is_injected: |adapter, spellings, value| {
            let is_ours = |spelling| adapter.hooks(|it| it.flag.as_deref()) == Some(spelling);
            super::is_hook_file(value) && spellings.split('|').any(is_ours)
        },
        omits_hooks: |_| false,
        confirms_recording: true,
        means: plain_means,
        reply: |_, answer| plain_reply(answer),
        plan: |_| None,
        plan_file: |_| None,
        last_words: None,
        was_stopped: None,
        credentials: |_, _| Vec::new(),
    };
}

/// A script or a plugin says in its payload what it takes beside one word.
fn plain_means(payload: &Value) -> Means {
    let takes =
        |word: &str| payload["takes"].as_array().is_some_and(|it| it.contains(&json!(word)));
    let means = Means {
        allow: payload["allows"] != false,
        always: super::first_text(payload, ["always"]).map(str::to_owned),
        reason: takes("reason"),
        ..Means::plain()
    };
    if takes("answers") { means.with_any_answer() } else { means }
}

fn plain_reply(answer: &Answer) -> Value {
    let choice = answer.choice().to_string();
    match answer {
        Answer::Always(_) => json!({ "choice": "always" }),
        Answer::Deny { reason: Some(reason) } => json!({ "choice": choice, "reason": reason }),
        Answer::Questions(answers) => json!({ "choice": choice, "answers": answers }),
        Answer::Allow | Answer::Deny { .. } => json!({ "choice": choice }),
    }
}

impl Adapter {
    pub fn route(&self) -> Route {
        match self.delivery() {
            Delivery::PerLaunch(_) => Route::PerLaunch,
            Delivery::Installed(_) => Route::Installed,
            Delivery::Manual => Route::Manual,
        }
    }

    /// The first way to give it hooks after so many that it has refused, with its place among them.
    pub fn arm_after(
        &self,
        refused: usize,
        argv: &[String],
        environment: &Environment,
        setup: &HookSetup<'_>,
    ) -> Option<(usize, Arming)> {
        let best = match self.delivery() {
            Delivery::PerLaunch(best) => best,
            Delivery::Installed(_) => &self.dialect().beside_installed,
            Delivery::Manual => return None,
        };
        let launch =
            Unarmed { adapter: self, argv, invocation: self.read(argv), environment, setup };
        let ways = [best].into_iter().chain(self.dialect().fallbacks).enumerate();
        ways.skip(refused).find_map(|(place, way)| Some((place, way(&launch)?)))
    }

    pub fn installed_files(&self) -> Vec<InstalledFile> {
        if let Delivery::Installed(files) = self.delivery() { files(self) } else { Vec::new() }
    }

    /// Whether its hooks are the user's own scripts, and not those of a dialect.
    pub fn has_scripted_hooks(&self) -> bool {
        self.kind == Kind::Generic && self.dialect_name().is_none()
    }

    pub fn answers_by_hook(&self, from_subagent: bool) -> bool {
        self.hook_layers().find_map(|it| it.agent.answers_by_hook).unwrap_or(false)
            && (!from_subagent || self.hooks(|it| it.answers_subagents).unwrap_or(true))
    }

    /// Whether its reviewer or another hook may settle a request that our hook has been told of.
    pub fn others_may_settle(&self) -> bool {
        self.hooks(|it| it.others_may_settle).unwrap_or(false)
    }

    /// Whether it may ask about a tool's call with no hook but that of the tool's start.
    pub fn asks_after_tool_start(&self) -> bool {
        self.hooks(|it| it.asks_after_tool_start).unwrap_or(false)
    }

    pub fn has_workers(&self) -> bool {
        self.hooks(|it| it.worker.as_ref()).is_some()
    }

    /// Whether a child of the agent with this command line calls the agent's own hooks.
    pub fn is_worker(&self, argv: &[String]) -> bool {
        let words = self.hooks(|it| it.worker.as_ref());
        words.zip(argv.get(1..)).is_some_and(|(words, arguments)| arguments.starts_with(words))
    }

    pub fn confirms_recording(&self) -> bool {
        self.dialect().confirms_recording
    }

    /// What a hook that asked with `payload` prints to give this answer.
    pub fn reply(&self, payload: &Value, answer: &Answer) -> Value {
        (self.dialect().reply)(payload, answer)
    }

    /// The plan that the last turn has proposed, by the end of the transcript.
    pub fn plan_in(&self, tail: &str) -> Option<String> {
        (self.dialect().plan)(tail)
    }

    /// A turn's last words, for an agent whose hook does not have them. `tail` reads the end of
    /// its transcript.
    pub fn last_words<'a>(&self, tail: impl FnOnce() -> Option<&'a str>) -> Option<String> {
        self.dialect().last_words?(tail()?).map(|words| super::payload::excerpt(&words))
    }

    /// Whether a turn that a hook calls finished was stopped by its user, by that same `tail`.
    pub fn was_stopped<'a>(&self, tail: impl FnOnce() -> Option<&'a str>) -> bool {
        self.dialect().was_stopped.is_some_and(|finds| tail().is_some_and(finds))
    }

    /// Further variables that are credentials for this launch. `read` gives a file by its path
    /// from the agent's home.
    pub fn named_credentials(
        &self,
        argv: &[String],
        environment: &Environment,
        read: impl Fn(&str) -> Option<String>,
    ) -> Vec<String> {
        let switched = self.layers.iter().flat_map(|it| &it.environment.credentials_if);
        let used = switched.filter(|(switch, _)| environment.contains_key(*switch));
        let in_settings = (self.dialect().credentials)(&self.read(argv), &read);
        used.flat_map(|(_, names)| names.clone()).chain(in_settings).collect()
    }

    pub(crate) fn dialect(&self) -> &'static Dialect {
        let folder = self.dialect_name().and_then(Folder::named);
        folder.and_then(|it| it.dialect).unwrap_or(&Dialect::PLAIN)
    }

    /// The manifests that speak of its hooks: its own, and then that of a borrowed dialect.
    pub(crate) fn hook_layers(&self) -> impl DoubleEndedIterator<Item = &Manifest> {
        let borrowed = self.dialect_name().filter(|&name| name != self.kind.name());
        self.layers.iter().chain(borrowed.and_then(registry::manifest)).map(AsRef::as_ref)
    }

    pub(crate) fn hooks<'a, T>(&'a self, field: impl Fn(&'a HooksTable) -> Option<T>) -> Option<T> {
        self.hook_layers().find_map(|manifest| field(&manifest.hooks))
    }

    fn dialect_name(&self) -> Option<&'static str> {
        self.first(|it| it.hooks.dialect)
    }

    fn delivery(&self) -> &'static Delivery {
        match &self.dialect().delivery {
            _ if self.hooks(|it| it.manual) == Some(true) => &Delivery::Manual,
            // Hooks are installed under the agent's home, so there is no place for them without one.
            Delivery::Installed(_) if !self.has_home() => &Delivery::Manual,
            delivery => delivery,
        }
    }
}
