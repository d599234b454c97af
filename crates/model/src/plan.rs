//! What to run in a pane that has no program or no agent, or why nothing may run.

use std::path::PathBuf;

use rekindle_agents::environment::Environment;
use rekindle_agents::resume::{self, Command};
use rekindle_agents::{Adapter, Brief, Catalog, Choices, Template, secret};
use serde::{Deserialize, Serialize};

use crate::agent::FirstPrompt;
use crate::{
    Agent, CONTINUE, Conversation, Hold, HoldKind, Lack, Launch, Origin, Pane, Program, Remedy,
    ending,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    /// Nobody asked: run only what is certain.
    Restore,
    /// Like `Restore`, but an agent waits for a key.
    Ask,
    /// The user asked for this conversation, or for the last one.
    Resume(Option<String>),
    /// The user asked for the launch command, in no conversation.
    Fresh,
    /// The user asked for the shell's job that was cut.
    Job,
}

impl Wish {
    pub fn is_unasked(&self) -> bool {
        matches!(self, Self::Restore | Self::Ask)
    }

    /// The id of the conversation that it is for.
    pub fn conversation<'a>(&'a self, agent: &'a Agent) -> Option<&'a str> {
        match self {
            Self::Fresh | Self::Job => None,
            Self::Resume(Some(id)) => Some(id),
            Self::Resume(None) => agent.last_conversation().map(|it| it.id.as_str()),
            Self::Restore | Self::Ask => agent.conversation_id(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub command: Command,
    /// The launch that it continues, which has its directory and its variables.
    pub launch: Launch,
    /// `None` for a shell or a plain command.
    pub agent: Option<Adapter>,
    pub conversation: Option<Conversation>,
    /// The conversation whose unsaved first prompt the command gives again.
    pub repeats: Option<String>,
    /// What the command carries over of what was chosen inside the agent.
    pub choices: Choices,
}

impl Plan {
    /// For a command that begins no earlier conversation.
    pub fn new(command: Command, launch: Launch, agent: Option<Adapter>) -> Self {
        Self {
            command,
            launch,
            agent,
            conversation: None,
            repeats: None,
            choices: Choices::default(),
        }
    }
}

/// Whether the agent can still open a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stored {
    /// With this transcript.
    At(PathBuf),
    /// Only the agent can tell.
    Unknown,
    /// It was cut off before it had saved anything, but its first prompt was kept.
    OnlyPrompt(String),
    /// The agent has dropped every turn from it, as some do with those that fail.
    Emptied,
    Missing,
}

/// In a shell, this is the plan for its guest if [`wants_guest`]; the shell itself needs none.
/// `find` gives all that is needed from the disk, with the choices that a transcript records.
pub fn plan(
    pane: &Pane,
    agents: &Catalog,
    wish: &Wish,
    environment: &Environment,
    find: impl Fn(&Adapter, &Conversation) -> (Stored, Choices),
) -> Result<Plan, Hold> {
    let agent = pane.agent.as_ref().filter(|_| pane.launch.is_agent() || wants_guest(pane, wish));
    let Some(agent) = agent else { return own_program(pane, wish) };
    let mut plan =
        Planner { pane, agent, adapter: agents.of(&agent.profile), wish }.choose(find)?;
    let missing = plan.launch.environment.missing_from(environment);
    if plan.agent.is_none() {
        return Ok(plan);
    }
    if plan.launch.is_agent() && !missing.is_empty() {
        let names = missing.join(", ");
        let (was, is, it) =
            if missing.len() == 1 { ("was", "is", "it") } else { ("were", "are", "them") };
        let reason = format!(
            "{names} {was} set at launch and {is} not now, so another account might be used; \
             resume it from a shell that has {it}"
        );
        return Err(Hold::new(HoldKind::Unsure, reason).for_lack_of(Lack::Credentials));
    }
    plan.command.doubts.extend(agent.guest.as_ref().and_then(|guest| guest.doubt.clone()));
    let doubts: Vec<_> = plan.command.doubts.iter().map(ToString::to_string).collect();
    if wish.is_unasked() && !doubts.is_empty() {
        return Err(Hold::new(HoldKind::Unsure, doubts.join(". ")));
    }
    if *wish == Wish::Ask {
        let reason = format!("{} is ready to resume (restore = \"ask\")", agent.profile);
        return Err(Hold::new(HoldKind::Ask, reason));
    }
    Ok(plan)
}

/// Whether an agent that ran in the pane's shell or command is to come back.
pub fn wants_guest(pane: &Pane, wish: &Wish) -> bool {
    let Some(agent) = &pane.agent else { return false };
    match wish {
        Wish::Restore | Wish::Ask => {
            !agent.was_quit() && (agent.guest.is_some() || agent.conversation().is_some())
        }
        Wish::Resume(None) => !agent.was_quit() || !agent.earlier.is_empty(),
        Wish::Resume(Some(_)) => true,
        Wish::Fresh => pane.is_shell() && agent.guest.is_some(),
        Wish::Job => false,
    }
}

struct Planner<'a> {
    pane: &'a Pane,
    agent: &'a Agent,
    adapter: Adapter,
    wish: &'a Wish,
}

impl Planner<'_> {
    fn choose(
        self,
        find: impl Fn(&Adapter, &Conversation) -> (Stored, Choices),
    ) -> Result<Plan, Hold> {
        let Some(conversation) = self.conversation()? else { return self.start_again() };
        let is_blank = !conversation.has_past && self.adapter.needs_turn_to_resume();
        let (stored, saved) = find(&self.adapter, &conversation);
        match stored {
            // A hook keeps the prompt before it records the turn, and may be cut off in between.
            Stored::OnlyPrompt(prompt) if is_blank => self.repeat(conversation.id, prompt),
            _ if is_blank => self.start_again(),
            _ if conversation.resume.is_empty() && self.agent.profile.resume.is_empty() => {
                if self.wish.is_unasked() {
                    Err(self.only_fresh("has no resume command"))
                } else {
                    self.fresh()
                }
            }
            Stored::OnlyPrompt(prompt) => self.repeat(conversation.id, prompt),
            Stored::Missing if conversation.has_past && !conversation.is_in_first_turn => {
                Err(Hold::failed(format!(
                    "the transcript of conversation {} is missing",
                    conversation.id
                ))
                .for_lack_of(Lack::Transcript))
            }
            // The pane's chat has those turns until the user starts fresh.
            Stored::Emptied if self.wish.is_unasked() => {
                Err(self.only_fresh("has dropped every turn of its conversation"))
            }
            Stored::Missing | Stored::Emptied => self.start_again(),
            Stored::At(transcript) => Ok(self.resume(conversation, Some(transcript), saved)),
            Stored::Unknown => Ok(self.resume(conversation, None, saved)),
        }
    }

    fn conversation(&self) -> Result<Option<Conversation>, Hold> {
        let agent = self.agent;
        Ok(match self.wish {
            Wish::Fresh | Wish::Job => None,
            Wish::Resume(Some(id)) => Some(self.named(id)?),
            _ if let Some(unsaved) = &agent.repeats => agent.known(unsaved).cloned(),
            Wish::Resume(None) => agent.last_conversation().cloned(),
            Wish::Restore | Wish::Ask if agent.was_quit() => return Err(ending::quit(agent)),
            Wish::Restore | Wish::Ask if self.has_unnamed_past() => {
                let why = "never named its conversation, so look for it among the past ones";
                return Err(self.only_fresh(why));
            }
            Wish::Restore | Wish::Ask => agent.conversation().cloned(),
        })
    }

    /// `why` completes a sentence whose subject is the agent.
    fn only_fresh(&self, why: &str) -> Hold {
        Hold::new(HoldKind::Unsure, format!("{} {why}", self.agent.profile))
            .with_remedy(Remedy::StartFresh { pane: self.pane.id })
    }

    /// Starting fresh unasked would hide the loss of such a past.
    fn has_unnamed_past(&self) -> bool {
        let Self { agent, .. } = *self;
        let launch = self.pane.agent_launch();
        let selects = launch.is_agent() && self.adapter.read(&launch.argv).selects_conversation();
        let was_discovered = agent.guest.as_ref().is_some_and(|guest| guest.was_discovered);
        let is_first = (agent.earlier.is_empty() || agent.guest.is_some()) && !agent.started_fresh;
        let is_unnamed = agent.conversation().is_none() && agent.unused_fork_of.is_none();
        let may_have_one =
            (selects && is_first) || was_discovered || agent.first_prompt == FirstPrompt::Unheard;
        agent.has_unnamed_past() || (is_unnamed && may_have_one)
    }

    fn named(&self, id: &str) -> Result<Conversation, Hold> {
        let Self { agent, .. } = *self;
        if !self.adapter.is_conversation_id(id) {
            let reason = format!("{id:?} is not the id of a {} conversation", agent.profile);
            return Err(Hold::failed(reason));
        }
        let known = agent.known(id).cloned();
        let new =
            || Conversation::new(&agent.profile, id, Origin::Launch, &self.pane.agent_launch());
        Ok(Conversation { has_past: true, is_in_first_turn: false, ..known.unwrap_or_else(new) })
    }

    fn resume(
        self,
        mut conversation: Conversation,
        transcript: Option<PathBuf>,
        saved: Choices,
    ) -> Plan {
        let mut launch = self.pane.agent_launch();
        // A manifest may have changed, and a transcript may have moved.
        let template = self.adapter.profile().resume;
        if template.needs_transcript() || conversation.resume.is_empty() {
            conversation.resume = template.fill(&conversation.id, None);
        }
        if let Some(transcript) = transcript.or(conversation.transcript.clone()) {
            conversation.resume = Template::complete(&conversation.resume, &transcript);
        }
        let (mut command, cwd) =
            conversation.command(&self.adapter, &launch, &conversation.resume, saved);
        launch.cwd = cwd;
        if let Some(task) = &self.pane.task {
            let is_cut = self.pane.continues_by_itself()
                && self.agent.conversation_id() == Some(&conversation.id);
            command.argv =
                task.brief.for_resume(&self.adapter, &command.argv, is_cut.then_some(CONTINUE));
        }
        let choices = conversation.choices.clone();
        Plan {
            conversation: Some(conversation),
            choices,
            ..Plan::new(command, launch, Some(self.adapter))
        }
    }

    /// Restarts a conversation that saved nothing. A fork is made again, or it would lose its past.
    fn start_again(self) -> Result<Plan, Hold> {
        let parent = self.agent.unused_fork_of.as_ref().filter(|_| *self.wish != Wish::Fresh);
        let Some(parent) = parent else { return self.fresh() };
        if self.wish.is_unasked() {
            let reason = format!("the fork of {parent} saved nothing, and has to be made again");
            return Err(Hold::new(HoldKind::Unsure, reason));
        }
        let launch = self.pane.agent_launch();
        let command = self.command(&launch, resume::fork_again);
        Ok(self.begin(command, launch))
    }

    fn fresh(self) -> Result<Plan, Hold> {
        let launch = self.pane.agent_launch();
        if launch.is_unknown() {
            return Err(Hold::new(
                HoldKind::Quit,
                format!("{} has nothing to resume", self.agent.profile),
            ));
        }
        if !launch.is_agent() {
            return own_program(self.pane, self.wish);
        }
        if self.is_past_its_prompt() {
            let command = self.blank(&launch);
            return Ok(self.start(command, launch));
        }
        let command = self.command(&launch, resume::fresh);
        Ok(self.begin(command, launch))
    }

    /// The launch command with no prompt, but with the role of the pane's task.
    fn blank(&self, launch: &Launch) -> Command {
        let mut command = self.command(launch, resume::blank);
        if let Some(task) = &self.pane.task {
            command.argv = task.brief.for_resume(&self.adapter, &command.argv, None);
        }
        command
    }

    /// Starts a conversation over with its first prompt, as one from the launch command would be.
    fn repeat(self, id: String, prompt: String) -> Result<Plan, Hold> {
        let launch = self.pane.agent_launch();
        if !launch.is_agent() {
            return self.fresh();
        }
        // The launch command has the images that went with its own prompt.
        let mut command = self.command(&launch, resume::fresh);
        command.argv = briefed(self.pane, &self.adapter, command.argv);
        if self.adapter.read(&command.argv).prompt().map(str::trim) != Some(prompt.trim()) {
            // One word alone might be taken for a subcommand.
            let padding = if prompt.contains(' ') { "" } else { " " };
            let brief = Brief { role: None, prompt: Some(prompt + padding) };
            command = self.blank(&launch);
            brief.check(&self.adapter, &command.argv).map_err(|unfit| {
                Hold::failed(format!(
                    "its first prompt, which its chat shows, cannot be given again: {unfit}"
                ))
            })?;
            command.argv = brief.for_start(&self.adapter, &command.argv);
        }
        Ok(Plan { repeats: Some(id), ..self.start(command, launch) })
    }

    /// The user has gone on to a blank conversation, and would not want that work done again.
    fn is_past_its_prompt(&self) -> bool {
        let has_left = matches!(&self.agent.first_prompt,
            FirstPrompt::TakenIn(id) if Some(id.as_str()) != self.agent.conversation_id());
        has_left && *self.wish != Wish::Fresh
    }

    fn begin(self, mut command: Command, launch: Launch) -> Plan {
        command.argv = briefed(self.pane, &self.adapter, command.argv);
        self.start(command, launch)
    }

    fn start(self, command: Command, launch: Launch) -> Plan {
        Plan { choices: self.choices(), ..Plan::new(command, launch, Some(self.adapter)) }
    }

    fn command(&self, launch: &Launch, build: fn(&Adapter, &[String]) -> Command) -> Command {
        let adapter = &self.adapter;
        adapter.with_choices(&launch.exact_argv(), &self.choices(), |argv| build(adapter, argv))
    }

    /// Only a user who asks for the launch command gets its permissions back.
    fn choices(&self) -> Choices {
        if *self.wish == Wish::Fresh { Choices::default() } else { self.agent.choices.clone() }
    }
}

/// A first command, with the role and the prompt of the pane's task if it has one.
pub fn briefed(pane: &Pane, adapter: &Adapter, argv: Vec<String>) -> Vec<String> {
    pane.task.as_ref().map(|task| task.brief.for_start(adapter, &argv)).unwrap_or(argv)
}

/// The plan for a shell or a plain command.
pub fn own_program(pane: &Pane, wish: &Wish) -> Result<Plan, Hold> {
    let launch = pane.jobs.cut.as_ref().filter(|_| *wish == Wish::Job).unwrap_or(&pane.launch);
    let (argv, name) = (launch.exact_argv(), &launch.program_name());
    match (launch.program, wish) {
        (_, Wish::Resume(Some(_))) => Err(Hold::failed(format!("{name} has no conversations"))),
        (Program::Command, _) if wish.is_unasked() && pane.last_exit.was_quit => {
            Err(ending::finished(name))
        }
        _ if secret::was_redacted(&argv) => {
            let reason = format!(
                "{name} was given a secret, which is never stored; start it again yourself"
            );
            Err(Hold::new(HoldKind::Ask, reason))
        }
        (Program::Command, _) if wish.is_unasked() && !pane.restarts => {
            Err(Hold::new(HoldKind::Ask, format!("{name} was interrupted")))
        }
        _ => Ok(Plan::new(Command { argv, ..Command::default() }, launch.clone(), None)),
    }
}
