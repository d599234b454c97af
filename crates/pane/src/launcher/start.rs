//! Arms an agent, starts it, and records both. Every launch goes this way.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::escaped::{from_os, to_path};
use rekindle_agents::{Adapter, Arming, Choices, HookSetup, Route, resume};
use rekindle_model::plan::{Plan, Stored};
use rekindle_model::text::short_id;
use rekindle_model::{
    Conversation, Guest, Hint, Hold, Launch, Launching, Origin, Pane, ProcessId, Record, Remedy,
};
use rekindle_os::{self as os, process};
use rekindle_protocol::view::Topic;

use super::chain::Chain;
use super::checks::{self, spawn_failed};
use super::refusal::{Refusals, Refused, Trial};
use crate::evidence::AgentHome;
use crate::install::Installation;
use crate::shell;
use crate::store::{Claim, StateDir, Ticket, ensure_file};

pub(super) struct Start<'a> {
    pub(super) state: &'a StateDir,
    pub(super) pane: &'a Pane,
    pub(super) adapter: &'a Adapter,
    pub(super) launch: &'a Launch,
    pub(super) executable: PathBuf,
    /// With its secrets, and without our hooks.
    pub(super) argv: &'a [String],
    pub(super) environment: Environment,
    pub(super) conversation: Option<Conversation>,
    /// The conversation whose unsaved first prompt `argv` gives again.
    pub(super) repeats: Option<String>,
    /// What `argv` carries over from inside the agent's last run.
    pub(super) choices: Choices,
    /// For a command that the user has just typed. That is theirs to run, whatever else does.
    pub(super) guest: Option<Guest>,
}

impl<'a> Start<'a> {
    /// For a launch that we make of our own accord, or at the user's request.
    pub(super) fn following(
        state: &'a StateDir,
        pane: &'a Pane,
        plan: &'a Plan,
        adapter: &'a Adapter,
        mut environment: Environment,
    ) -> Result<Self, Hold> {
        environment.retain(|name, _| !plan.command.unset.contains(name));
        let (launch, argv, conversation) =
            (&plan.launch, &plan.command.argv, plan.conversation.clone());
        let executable = argv.first().ok_or_else(|| Hold::failed("the resume command is empty"))?;
        Ok(Self {
            state,
            pane,
            adapter,
            launch,
            executable: to_path(executable),
            argv,
            environment,
            conversation,
            repeats: plan.repeats.clone(),
            choices: plan.choices.clone(),
            guest: None,
        })
    }

    /// `spawn` returns the agent's process, and whatever stands for it while it runs.
    pub(super) fn run<J>(
        mut self,
        spawn: impl FnOnce(Command) -> io::Result<(ProcessId, J)>,
    ) -> Result<(J, Trial), Hold> {
        let Self { state, pane, adapter, .. } = self;
        let executable = self.executable.clone();
        let (files, failed) = (state.pane(pane.id), |cause| spawn_failed(&executable, &cause));
        let conversation = self.conversation.take();
        let id = conversation.as_ref().map(|conversation| conversation.id.as_str());
        let claim =
            id.filter(|_| self.guest.is_none()).map(|id| Claim::new(state, &adapter.id, id));
        let _until_recorded = claim.as_ref().map(Claim::lock).transpose().map_err(failed)?;
        if self.guest.is_none() {
            checks::is_free(state, pane, adapter, self.launch, id)?;
        }
        conversation.iter().try_for_each(|conversation| self.repair_transcript(conversation))?;

        let (trial, unarmed) = self.arm().map_err(failed)?;
        let argv = trial.arming.as_ref().map_or(self.argv, |(_, arming)| &arming.argv);
        let (argv, typed_prompt) = adapter.take_typed_prompt(argv);
        let hooks = if unarmed.is_none() { "armed" } else { "not armed" };
        let trace = format!(
            "starting {} in conversation {}, {hooks}",
            adapter.id,
            id.map_or("-", short_id)
        );
        let launching = Launching {
            agent: adapter.profile(),
            conversation: id.map(str::to_owned),
            forks: adapter.forked_by(self.argv),
            remedy: unarmed.as_ref().and_then(|it| it.remedy.clone()).map(Box::new),
            unarmed: unarmed.map(|it| it.advice),
            prompted: adapter.read(self.argv).has_prompt(),
            typed_prompt,
            is_fresh: !adapter.read(self.argv).selects_conversation(),
            launcher: process::own_id().ok(),
            repeats: self.repeats.take(),
            choices: std::mem::take(&mut self.choices),
            lacks: self.launch.environment.others_missing_from(&self.environment),
            guest: self.guest.take(),
        };
        Ticket::void(&files);
        files.journal().append(&Record::Launching(launching)).map_err(failed)?;
        state.trace(Topic::Restore, Some(pane.id), trace);
        let (process, job) = spawn(self.command(&argv)).map_err(failed)?;

        // From here on the agent runs, whatever becomes of the disk.
        let stored = conversation.as_ref().map_or(&[][..], |conversation| &conversation.resume);
        let resume = resume::keep_executable(&self.launch.exact_argv(), stored);
        _ = files.journal().append(&Record::Launched { process, resume });
        _ = claim.map(|claim| claim.give_to(pane.id));
        crate::keeper::nudge(pane);
        Ok((job, trial))
    }

    /// Puts back what the agent's own files have lost of the conversation, and tells them of a
    /// directory that has moved or of a worktree, which they may have noted as the main checkout.
    fn repair_transcript(&self, conversation: &Conversation) -> Result<(), Hold> {
        let (id, home) =
            (&conversation.id, checks::home(self.adapter, self.launch, &self.environment));
        home.clear_stale_marks(id);
        let copies = self.state.archive().of(&self.adapter.id, id);
        let was_put_back = copies.put_back(&home.source(conversation)).map_err(|cause| {
            let remedy = Remedy::command(format!("forget {id}"), "lets it go on without our copy");
            Hold::failed(format!("cannot put its transcript back: {cause}")).with_remedy(remedy)
        })?;
        if was_put_back {
            let note = format!("put back the transcript of conversation {}", short_id(id));
            self.state.trace(Topic::Restore, Some(self.pane.id), note);
        }
        let is_elsewhere =
            conversation.has_moved || self.adapter.read(&self.launch.exact_argv()).makes_worktree();
        let moved_to = conversation.directory.as_deref().filter(|_| is_elsewhere);
        let real = moved_to.and_then(|directory| directory.canonicalize().ok());
        real.map_or(Ok(()), |real| home.source(conversation).relocate(&from_os(real))).map_err(
            |cause| {
                Hold::failed(format!(
                    "cannot tell {} that its directory has moved: {cause}",
                    self.adapter.id
                ))
            },
        )
    }

    /// What is added to the launch, and why it will have no hooks if it will not.
    fn arm(&mut self) -> io::Result<(Trial, Option<Hint>)> {
        let (adapter, directory) = (self.adapter, self.state.hook_files());
        let setup = HookSetup {
            program: &self.state.program(),
            directory: &directory,
            exists: Path::exists,
        };
        let home = checks::home(adapter, self.launch, &self.environment).directory;
        let refusals = Refusals::of(self.state, &self.executable, &home);
        let Refused { ways, words } = &refusals.so_far;
        let arming = adapter.arm_after(*ways, self.argv, &self.environment, &setup);
        let is_installed =
            || Installation::new(adapter, &self.environment, &self.launch.cwd).is_complete();
        let unarmed = match adapter.route() {
            _ if !adapter.read(self.argv).allows_hooks() => Some("a flag turns them off".into()),
            Route::PerLaunch if arming.is_none() && *ways > 0 => {
                Some(format!("it refused them: {words}").into())
            }
            Route::PerLaunch if arming.is_none() => {
                Some("your own variables leave no way to add them".into())
            }
            Route::Installed if !is_installed() => Some(
                Remedy::InstallHooks { pane: self.pane.id }
                    .after("none were installed when it started"),
            ),
            Route::Manual if adapter.is_read_from_terminal() => {
                Some("its status is read from its terminal".into())
            }
            Route::Manual => Some("it has called none yet".into()),
            Route::PerLaunch | Route::Installed => None,
        };
        if let Some((_, Arming { files, variables, .. })) = &arming {
            files.iter().try_for_each(|(name, text)| ensure_file(&directory.join(name), text))?;
            self.environment.extend(variables.clone());
        }
        Ok((Trial { refusals, own_argv: self.argv.to_vec(), arming }, unarmed))
    }

    fn command(&mut self, argv: &[String]) -> Command {
        let mut command = os::command(&self.executable, argv);

        self.environment.set("PWD", &self.launch.cwd);
        shell::refresh_path(self.state, self.pane.id, &mut self.environment);
        Chain::default().hand_on(
            &self.executable,
            Some(self.adapter),
            argv,
            &mut self.environment,
            Some(&self.state.pane(self.pane.id)),
        );
        os::set_environment(command.current_dir(&self.launch.cwd), &self.environment);
        command
    }
}

/// The conversation that the user's own command resumes, if it gives its id.
pub(super) fn named_in(
    state: &StateDir,
    adapter: &Adapter,
    argv: &[String],
    launch: &Launch,
) -> Option<Conversation> {
    let profile = adapter.profile();
    let mut conversation =
        Conversation::new(&profile, &adapter.resumed_by(argv)?, Origin::Launch, launch);
    if !profile.resume.needs_transcript() {
        return Some(conversation);
    }
    // Given a path at which there is nothing, the agent would start a new conversation there.
    let invocation = adapter.read(argv);
    let path = invocation.resumes().filter(|word| word.contains('/') || word.ends_with(".jsonl"));
    let transcript = match path.map(|path| launch.cwd.join(to_path(path))) {
        Some(path) => path.is_file().then_some(path)?,
        None => match AgentHome::of(adapter, launch).find(&conversation, &state.archive()) {
            Stored::At(path) => path,
            Stored::Unknown | Stored::OnlyPrompt(_) | Stored::Emptied | Stored::Missing => {
                return None;
            }
        },
    };
    conversation.resume = rekindle_agents::Template::complete(&conversation.resume, &transcript);
    Some(conversation)
}
