//! The launcher as a shim, or as `rekindle run`: decides what a call of an agent's name is.

use std::io::{self, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::ExitCode;

use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::{Adapter, Catalog, base_name};
use rekindle_model::plan::Wish;
use rekindle_model::{Agent, Pane};
use rekindle_os as os;
use rekindle_protocol::view::Topic;

use super::chain::Chain;
use super::checks::spawn_failed;
use super::describe::{describe_agent, executables};
use super::guest::Host;
use crate::discover::describe_guest;
use crate::identify::agent_at;
use crate::store::{StateDir, TICKET_VARIABLE, Ticket};
use crate::whereabouts::Whereabouts;

/// These are the exit statuses that shells use.
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

/// Resumes a pane's guest for a good ticket, and otherwise runs `program` as it was called.
/// Like `exec`, it returns only if nothing could be run.
pub fn shim(program: &str, argv: &[String], ticket: Option<String>) -> ExitCode {
    let mut environment = os::environment();
    let ticket = environment.remove(TICKET_VARIABLE).or(ticket);
    let inside = Whereabouts::find();
    let state =
        inside.as_ref().map(|it| it.state.clone()).or_else(|| Some(StateDir::own_pane()?.0));
    let call = Call {
        program,
        argv,
        agents: state.map(|it| it.agents()).unwrap_or_default(),
        environment,
    };
    match ticket.and_then(|nonce| call.redeem_ticket(&nonce)) {
        Some((host, ticket)) if ticket.wish == Wish::Job => {
            host.rerun_job(&call.agents, &call.environment)
        }
        Some((host, ticket)) => host.resume(&call.agents, &ticket, call.environment),
        None => call.run(inside),
    }
}

struct Call<'a> {
    program: &'a str,
    argv: &'a [String],
    agents: Catalog,
    environment: Environment,
}

impl Call<'_> {
    /// A ticket is spent even if it is for something else.
    fn redeem_ticket(&self, nonce: &str) -> Option<(Host, Ticket)> {
        let ((state, pane), agent) = (StateDir::own_pane()?, self.agents.of_binary(self.program));
        let ticket = Ticket::take(&state.pane(pane), nonce)
            .filter(|it| it.is_for(agent.as_ref(), self.argv));
        let verdict = if ticket.is_some() { "honoured" } else { "refused, as wrong or used" };
        state.trace(Topic::Restore, Some(pane), format!("a ticket was {verdict}"));
        Some((Host { pane: state.pane(pane).journal().replay().ok()?, state }, ticket?))
    }

    fn run(mut self, inside: Option<Whereabouts>) -> ExitCode {
        let (name, cwd) = (base_name(self.program), std::env::current_dir().unwrap_or("/".into()));
        let candidates: Vec<_> = executables(self.program, &cwd, &self.environment).collect();
        let Some(first) = candidates.first() else {
            return fail(NOT_FOUND, &format!("{name}: command not found"));
        };
        let agent = agent_at(first, &self.agents);
        let files = inside.as_ref().map(|it| it.state.pane(it.pane));
        let chain = Chain::inherited(&self.environment, files.as_ref(), agent.as_ref(), self.argv);
        let Some(executable) = chain.next(&candidates) else {
            let cause = format!(
                "{name}: {} looks {name} up on PATH again, and never reaches the agent",
                first.display()
            );
            return fail(
                CANNOT_RUN,
                &format!("{cause}\nhint: have it run the agent by its full path"),
            );
        };
        if let Some((inside, agent)) = inside.zip(agent.as_ref()).filter(|_| chain.is_new()) {
            self.take_pane(inside, agent, executable);
        }
        self.set_last_command_variable(executable);
        chain.hand_on(executable, agent.as_ref(), self.argv, &mut self.environment, files.as_ref());
        let mut command = os::command(executable, self.argv);
        os::set_environment(&mut command, &self.environment);
        fail(CANNOT_RUN, &spawn_failed(executable, &command.exec()).reason)
    }

    /// Returns only if the agent is to run as it would without us.
    fn take_pane(&mut self, inside: Whereabouts, agent: &Adapter, executable: &Path) {
        let (Some(pane), Ok(cwd)) = (self.pane_to_take(&inside, agent), os::directory::current())
        else {
            return;
        };

        let launch =
            describe_agent(agent, self.argv, executable.to_owned(), cwd, &self.environment);
        let guest =
            describe_guest(&inside.state, &pane, &inside.lineage, agent, launch, &self.environment);
        self.set_last_command_variable(executable);
        Host { state: inside.state, pane }.launch(
            agent,
            self.argv,
            guest,
            self.environment.clone(),
        );
    }

    /// The pane, if this call proves to be a conversation on its terminal, and under no other agent.
    fn pane_to_take(&self, inside: &Whereabouts, agent: &Adapter) -> Option<Pane> {
        if !agent.read(self.argv).is_session() || !io::stdout().is_terminal() {
            return None;
        }
        let pane = inside.state.pane(inside.pane).journal().replay().ok()?;
        let root = pane.agent.as_ref().and_then(Agent::root);
        let is_nested = root.is_some_and(|root| inside.lineage.iter().any(|it| it.is(root)));
        let is_own =
            inside.is_on_terminal(inside.lineage.first()?) && !is_nested && !pane.launch.is_agent();
        if !is_own {
            let note = format!(
                "{} runs under another agent or terminal, and does not take the pane",
                agent.id
            );
            inside.state.trace(Topic::Routing, Some(pane.id), note);
        }
        is_own.then_some(pane)
    }

    /// Sets `$_` to the executable, as the shell would have done without the shim.
    fn set_last_command_variable(&mut self, executable: &Path) {
        if self.environment.path("_") == Some(os::program::invoked_path()) {
            self.environment.set("_", executable);
        }
    }
}

fn fail(status: u8, message: &str) -> ExitCode {
    _ = writeln!(io::stderr(), "{message}");
    status.into()
}
