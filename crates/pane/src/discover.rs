//! Recognises an agent among a pane's processes, and reads its launch from it.

use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::escaped::to_path;
use rekindle_agents::resume::Doubt;
use rekindle_agents::{Adapter, Catalog, base_name, secret, wrapper};
use rekindle_model::{Guest, Launch, Pane, Record};
use rekindle_os::directory;
use rekindle_os::process::{self, Stat};

use crate::identify::{agent_at, agent_called};
use crate::launcher::{called_for_no_session, describe_agent, find_executable};
use crate::shell;
use crate::store::StateDir;

/// A process that runs an agent's program.
pub(crate) struct Running {
    pub(crate) process: Stat,
    pub(crate) adapter: Adapter,
    /// Its command line from that program on.
    argv: Vec<String>,
}

impl Running {
    /// A launcher has its agent's name, and is not one.
    pub(crate) fn recognise(process: &Stat, agents: &Catalog) -> Option<Self> {
        let mut readings = Catalog::own_words(&process::command_line(process.pid)).into_iter();
        let (adapter, argv) = readings.find_map(|argv| {
            let program = to_path(&argv[0]);
            let file = || match argv[0].contains('/') {
                true => Some(process::directory_of(process.pid)?.join(&program)),
                false => process::executable(process.pid),
            };
            Some((agent_called(&program, file, agents)?, argv))
        })?;
        // One that has begun to exit no longer shows its executable.
        let is_other = !process::is_ours(process.pid) && !process::is_exiting(process.pid);
        is_other.then(|| Self { process: process.clone(), adapter, argv })
    }

    /// Whether it holds a conversation on its terminal.
    pub(crate) fn is_session(&self, pane: &Pane, agents: &Catalog) -> bool {
        self.adapter.read(&self.argv).is_session()
            && process::writes_to_terminal(self.process.pid)
            && !(self.hides_flags() && self.began_as_command(pane, agents))
    }

    fn hides_flags(&self) -> bool {
        self.adapter.hides_arguments() && self.argv[1..].iter().all(String::is_empty)
    }

    /// Whether `new` or a shim saw its arguments, and ran it as an ordinary command.
    fn began_as_command(&self, pane: &Pane, agents: &Catalog) -> bool {
        let by_new = (!pane.launch.is_agent()).then(|| pane.launch.executable.clone());
        let by_shim =
            process::variables_of(self.process.pid).and_then(|it| called_for_no_session(&it));
        let mut called = by_new.iter().chain(&by_shim).filter_map(|it| agent_at(it, agents));
        called.any(|agent| agent.id == self.adapter.id)
    }

    /// The record that makes it the pane's agent. `None` if it is that already, or runs under it.
    pub(crate) fn discovery(&self, state: &StateDir, pane: &Pane) -> Option<Record> {
        let (pid, root) = (self.process.pid, pane.agent.as_ref().and_then(|agent| agent.root()));
        // Every hook comes this far, and finding the user's shell may read all the pane's processes.
        if pane.launch.is_agent()
            || root.is_some_and(|root| process::lineage(pid).any(|it| it.is(root)))
        {
            return None;
        }
        let child = shell::of_user(&state.pane(pane.id), pane)?;
        let is_inside =
            |it: &Stat| process::stat(child.pid).is_some_and(|top| top.parent != it.pid);
        let lineage: Vec<_> = process::lineage(pid).take_while(is_inside).collect();
        let id = process::identify(pid).ok()?;
        let (environment, cwd) = (process::environment_of(&id)?, process::directory_of(pid)?);
        let cwd = directory::by_name(&cwd, environment.path("PWD"));
        let hides_flags = self.hides_flags();
        let argv = if hides_flags { &self.argv[..1] } else { &self.argv };
        let executable = find_executable(self.program(&environment), &cwd, &environment);
        let executable = executable.unwrap_or(to_path(&argv[0]));

        let launch = describe_agent(&self.adapter, argv, executable, cwd, &environment);
        let guest = describe_guest(state, pane, &lineage, &self.adapter, launch, &environment);
        let hidden = hides_flags.then(|| Doubt::HiddenFlags(self.adapter.binary.clone()));
        let guest = Guest { doubt: guest.doubt.or(hidden), was_discovered: true, ..guest };
        Some(Record::Discovered { agent: self.adapter.profile(), process: id, guest })
    }

    /// An agent may have overwritten its path, which bash and zsh also leave in `$_`.
    fn program<'a>(&'a self, environment: &'a Environment) -> &'a str {
        let is_same = |path: &&String| base_name(path) == self.argv[0];
        environment.get("_").filter(is_same).unwrap_or(&self.argv[0])
    }
}

/// Adds to the launch of the agent at the start of `lineage` what only its pane can tell.
pub(crate) fn describe_guest(
    state: &StateDir,
    pane: &Pane,
    lineage: &[Stat],
    agent: &Adapter,
    mut launch: Launch,
    environment: &Environment,
) -> Guest {
    // A known secret is kept by its name, and outside a shell the pane's command has the value.
    let may_be_stored = |name: &str, value: &str| {
        secret::is_secret_variable(name, value)
            || !pane.is_shell()
            || !secret::could_be_credential(value)
    };
    let inline = shell::inline_variables(&state.pane(pane.id), pane, environment);
    launch.environment.keep_inline(inline, environment, may_be_stored);
    Guest {
        launch,
        doubt: wrapper_of(state, pane, lineage, agent, environment),
        was_discovered: false,
    }
}

/// What the agent runs under, that a resume would go without.
fn wrapper_of(
    state: &StateDir,
    pane: &Pane,
    lineage: &[Stat],
    agent: &Adapter,
    environment: &Environment,
) -> Option<Doubt> {
    let is_agent = |name: &str| base_name(name) == agent.binary;
    let ancestors = || {
        let others = lineage.iter().skip(1).filter(|it| !process::is_ours(it.pid));
        others
            .map(|it| process::command_line(it.pid))
            .find_map(|it| Some(wrapper::of_process(&it)?.to_owned()))
    };
    // One that has replaced itself with the agent is known only to whatever started it.
    let replaced = || {
        let argv = &pane.launch.argv;
        if pane.is_shell() {
            shell::wrapper_typed(&state.pane(pane.id), &agent.binary, environment)
        } else if wrapper::is_shell_command(argv) {
            let commands = wrapper::commands(argv.last()?, |_| false, |_| true);
            wrapper::of_commands(&commands, &agent.binary).map(str::to_owned)
        } else {
            let program = argv.iter().position(|word| !wrapper::is_preamble(word))?;
            wrapper::of_process(&argv[program..]).filter(|name| !is_agent(name)).map(str::to_owned)
        }
    };
    ancestors().or_else(replaced).map(Doubt::Wrapper)
}
