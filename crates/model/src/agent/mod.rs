//! A pane's agent, and its conversations.

mod conversation;
mod guest;
mod identity;
mod states;

use rekindle_agents::{Choices, Profile, resume};
use serde::{Deserialize, Serialize};

pub use self::conversation::{Conversation, Origin};
pub(crate) use self::guest::Displaced;
pub use self::guest::{Absence, Guest};
pub(crate) use self::identity::Placed;
use self::states::Current;
pub use self::states::Hooks;
use crate::{Hold, Launch, Launching, ProcessId};

const MOST_EARLIER: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FirstPrompt {
    Due,
    /// The agent has no hooks, so it may have carried out the prompt unreported.
    Unheard,
    /// In this conversation.
    TakenIn(String),
}

/// What is known of one launch. The next starts blank.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Run {
    /// The conversation that we asked for, until the agent confirms it.
    expected: Option<String>,
    /// The conversation that it is to copy. It may name that one until it has an id of its own.
    forks: Option<String>,
    /// The launcher, which is there before the agent's process is known.
    launcher: Option<ProcessId>,
    /// Its terminal's status was cleared, as agents do when they leave in good order.
    signed_off: bool,
    /// The agent, or someone on its behalf, has named the conversation.
    identified: bool,
    heard_hook: bool,
    /// The conversation that its process has shown since a hook last moved it.
    held: Option<String>,
    /// The terminal's conversation was closed, so the next one to start is the terminal's.
    left: bool,
    /// The agent has been at work, so the user may have moved it to another conversation.
    used: bool,
    /// The conversation that the agent opened instead of the expected one.
    strayed_to: Option<String>,
    /// The variables that it was restored without, until its next turn.
    lacks: Vec<String>,
    /// The first prompt, if the agent takes none on its command line.
    #[serde(skip_serializing_if = "Option::is_none")]
    typed_prompt: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    pub profile: Profile,
    /// How it was started, if it is not the pane's own program.
    pub guest: Option<Guest>,
    pub absence: Option<Absence>,
    pub process: Option<ProcessId>,
    #[serde(flatten)]
    current: Current,
    /// Oldest first.
    pub earlier: Vec<Conversation>,
    #[serde(flatten)]
    pub hooks: Hooks,
    /// It was launched to copy this conversation, and has taken no turn in the copy.
    pub unused_fork_of: Option<String>,
    /// Its last launch chose no earlier conversation, whatever the pane's first command did.
    pub(crate) started_fresh: bool,
    /// What became of the prompt that it was last started with.
    pub(crate) first_prompt: FirstPrompt,
    /// The conversation whose unsaved first prompt it was started with, until it has taken that.
    #[serde(default)]
    pub(crate) repeats: Option<String>,
    /// The mode and the model that were last chosen inside it.
    #[serde(default)]
    pub choices: Choices,
    /// Conversations that run in the background with this pane's hooks. They can outlast a launch.
    elsewhere: Vec<String>,
    run: Run,
}

impl Agent {
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            guest: None,
            absence: None,
            process: None,
            current: Current::Blank,
            earlier: Vec::new(),
            hooks: Hooks::NotRunning,
            unused_fork_of: None,
            started_fresh: false,
            first_prompt: FirstPrompt::Due,
            repeats: None,
            choices: Choices::default(),
            elsewhere: Vec::new(),
            run: Run::default(),
        }
    }

    pub fn conversation(&self) -> Option<&Conversation> {
        self.current.conversation()
    }

    pub fn conversation_id(&self) -> Option<&str> {
        self.conversation().map(|conversation| conversation.id.as_str())
    }

    /// Its conversation, or else the one in which the user quit it.
    pub fn last_conversation(&self) -> Option<&Conversation> {
        self.conversation().or(self.earlier.last().filter(|_| self.was_quit()))
    }

    pub fn was_quit(&self) -> bool {
        self.current == Current::Quit
    }

    pub fn has_unnamed_past(&self) -> bool {
        self.current == Current::Unnamed
    }

    pub fn is_armed(&self) -> bool {
        self.hooks == Hooks::Armed
    }

    pub fn heard_hook(&self) -> bool {
        self.run.heard_hook
    }

    /// The agent has closed a conversation, and a hook will announce the next.
    pub fn is_between_conversations(&self) -> bool {
        self.run.left && self.profile.announces_itself
    }

    /// The process that its hooks descend from, while it runs.
    pub fn root(&self) -> Option<&ProcessId> {
        self.run.launcher.as_ref().or(self.process.as_ref())
    }

    /// The process that runs, or that has ended and is yet to be judged.
    pub fn last_process(&self) -> Option<&ProcessId> {
        match &self.absence {
            Some(Absence::Leaving(process, _)) => Some(process),
            _ => self.process.as_ref(),
        }
    }

    /// Why a guest waits for its user.
    pub fn hold(&self) -> Option<&Hold> {
        if let Some(Absence::Held(hold)) = &self.absence { Some(hold) } else { None }
    }

    /// It runs, is about to, or has ended and is yet to be judged.
    pub(crate) fn is_about(&self) -> bool {
        self.root().or(self.last_process()).is_some() || self.is_due()
    }

    /// It runs with no launcher, so nothing of ours will get its exit status.
    pub fn runs_unlaunched(&self) -> bool {
        self.process.is_some() && self.run.launcher.is_none()
    }

    pub fn conversations(&self) -> impl Iterator<Item = &Conversation> {
        self.conversation().into_iter().chain(&self.earlier)
    }

    pub fn conversations_mut(&mut self) -> impl Iterator<Item = &mut Conversation> {
        self.current.conversation_mut().into_iter().chain(&mut self.earlier)
    }

    pub fn known(&self, id: &str) -> Option<&Conversation> {
        self.conversations().find(|known| known.id == id)
    }

    pub(crate) fn conversation_mut(&mut self, id: &str) -> Option<&mut Conversation> {
        self.conversations_mut().find(|known| known.id == id)
    }

    /// The conversations that can be resumed, newest first.
    pub fn past(&self) -> impl Iterator<Item = &Conversation> {
        self.conversation().into_iter().chain(self.earlier.iter().rev()).filter(|it| it.has_past)
    }

    /// A copy of the agent that has only the conversation `id`, for a new pane to resume.
    pub(crate) fn left_in(&self, id: &str) -> Option<Self> {
        let current = Current::In(self.past().find(|it| it.id == id)?.clone().into());
        Some(Self { current, guest: self.guest.clone(), ..Self::new(self.profile.clone()) })
    }

    /// The guest was quit and has ended, so its late hooks are ignored.
    pub(crate) fn is_gone(&self) -> bool {
        self.was_quit() && self.guest.is_some() && self.root().is_none()
    }

    pub fn is_due(&self) -> bool {
        self.absence == Some(Absence::Due)
    }

    pub(crate) fn has_signed_off(&self) -> bool {
        self.run.signed_off || self.run.left
    }

    pub(crate) fn sign_off(&mut self, has_left: bool) {
        self.run.signed_off = has_left;
    }

    pub(crate) fn was_used(&self) -> bool {
        self.run.used
    }

    pub(crate) fn set_to_work(&mut self) {
        self.run.used = true;
    }

    pub(crate) fn typed_prompt(&self) -> Option<&str> {
        self.run.typed_prompt.as_deref()
    }

    pub fn strayed_to(&self) -> Option<&str> {
        self.run.strayed_to.as_deref()
    }

    pub(crate) fn launching(&mut self, launching: Launching) {
        let Launching { conversation: expected, forks, launcher, unarmed, lacks, .. } = launching;
        self.choices = launching.choices;
        self.elsewhere.retain(|other| Some(other) != expected.as_ref());
        self.unused_fork_of.clone_from(&forks);
        (self.started_fresh, self.repeats) = (launching.is_fresh, launching.repeats);
        if launching.is_fresh && (launching.prompted || launching.guest.is_some()) {
            let is_unheard = launching.prompted && unarmed.is_some();
            self.first_prompt = if is_unheard { FirstPrompt::Unheard } else { FirstPrompt::Due };
        }
        let typed_prompt = launching.typed_prompt;
        self.run = Run { expected, forks, launcher, lacks, typed_prompt, ..Run::default() };
        self.hooks = unarmed.map_or(Hooks::Armed, |why| Hooks::Unarmed {
            why,
            remedy: launching.remedy.map(|it| *it),
        });
        (self.process, self.absence) = (None, None);
        self.guest = launching.guest.or(self.guest.take());
    }

    /// For an agent that was found running. It keeps a conversation that a hook or a report has named.
    pub(crate) fn discovered(&mut self, process: ProcessId, guest: Guest) {
        if self.root().is_some() {
            self.ended();
        }
        if !self.run.identified || self.conversation().is_none() {
            self.leave_for(Current::Blank);
        }
        if let Some(conversation) = self.current.conversation_mut() {
            conversation.resume =
                resume::keep_executable(&guest.launch.exact_argv(), &conversation.resume);
        }
        if !self.is_armed() {
            self.hooks = Hooks::unarmed("it passed no shim");
        }
        (self.process, self.guest, self.absence) = (Some(process), Some(guest), None);
        (self.started_fresh, self.choices) = (false, Choices::default());
    }

    /// The spawn succeeded: only now does the launch change the pane's conversation.
    pub(crate) fn launched(&mut self, process: ProcessId, resume: Vec<String>, launch: &Launch) {
        self.process = Some(process);
        // The agent's first hook can come before this record, and is better evidence.
        if self.run.identified {
            return;
        }
        match self.run.expected.clone() {
            Some(id) => self.enter(&id, Origin::Launch, launch, |it| it.resume = resume),
            None => self.leave_for(Current::Blank),
        }
    }

    pub(crate) fn hooks_installed(&mut self) {
        if self.hooks.remedy().is_some() {
            self.hooks = Hooks::unarmed("they are installed, and work from its next start");
        }
    }

    pub(crate) fn ended(&mut self) {
        (self.process, self.hooks) = (None, Hooks::NotRunning);
        self.run = Run { strayed_to: self.run.strayed_to.take(), ..Run::default() };
    }

    pub(crate) fn choose(&mut self, choices: Choices) {
        self.choices = std::mem::take(&mut self.choices).under(choices);
        self.current
            .conversation_mut()
            .into_iter()
            .for_each(|it| it.choices = self.choices.clone());
    }

    pub(crate) fn lacking_variables(&self) -> Option<String> {
        let names = self.run.lacks.join(", ");
        (!names.is_empty()).then(|| {
            format!("{names} {} missing", if self.run.lacks.len() == 1 { "is" } else { "are" })
        })
    }

    pub(crate) fn user_quit(&mut self) {
        (self.absence, self.unused_fork_of) = (None, None);
        (self.first_prompt, self.repeats) = (FirstPrompt::Due, None);
        self.leave_for(Current::Quit);
    }

    pub(crate) fn took_turn(&mut self, has_ended: bool) {
        self.unused_fork_of = None;
        self.run.lacks.clear();
        if let Some(unsaved) = self.repeats.take() {
            self.earlier.retain(|earlier| earlier.id != unsaved);
        }
        if let (Some(id), FirstPrompt::Due | FirstPrompt::Unheard) =
            (self.conversation_id(), &self.first_prompt)
        {
            self.first_prompt = FirstPrompt::TakenIn(id.to_owned());
        }
        match &mut self.current {
            Current::In(it) => {
                (it.is_in_first_turn, it.has_past) = (!it.has_past && !has_ended, true);
                it.result.take_if(|_| !has_ended);
            }
            Current::Blank => self.current = Current::Unnamed,
            Current::Unnamed | Current::Quit => {}
        }
    }

    /// `amend` adds what the caller knows of the conversation.
    fn enter(
        &mut self,
        id: &str,
        origin: Origin,
        launch: &Launch,
        amend: impl FnOnce(&mut Conversation),
    ) {
        let mut entered = Conversation::new(&self.profile, id, origin, launch);
        // A launch has started another process, whose past is not that of the last.
        let names_past = self.has_unnamed_past() && origin != Origin::Launch;
        let current = self.conversation().filter(|current| current.id == id).cloned();
        if current.is_none() {
            self.leave_for(Current::Blank);
        }
        if let Some(known) =
            current.or(self.earlier.extract_if(.., |earlier| earlier.id == id).last())
        {
            // `has_past` stays too: we resume one that has had no turn only because its file exists.
            entered = Conversation { origin, resume: entered.resume, ..known };
        }
        entered.has_past |= names_past;
        entered.choices = self.choices.clone();
        amend(&mut entered);
        self.current = Current::In(entered.into());
    }

    fn leave_for(&mut self, next: Current) {
        if let Current::In(left) = std::mem::replace(&mut self.current, next)
            && left.has_past
        {
            push_bounded(&mut self.earlier, Conversation { result: None, ..*left }, MOST_EARLIER);
        }
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T, most: usize) {
    if list.len() >= most {
        list.remove(0);
    }
    list.push(item);
}
