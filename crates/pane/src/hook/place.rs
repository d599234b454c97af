//! Which pane an event belongs to, if any: by the hook's processes, then by its conversation.

use rekindle_agents::{Adapter, Catalog, base_name, wrapper};
use rekindle_model::{Agent, Pane, PaneId, Record};
use rekindle_os::process::{self, Stat};

use super::route::{self, Ancestor, Role, Route, Why};
use crate::STATE_VARIABLE;
use crate::discover::Running;
use crate::store::{Claim, Journal, StateDir};
use crate::whereabouts::Whereabouts;

/// What is known of where a hook was called from.
pub(super) struct Caller {
    pub(super) state: StateDir,
    inside: Option<Whereabouts>,
}

pub(super) struct Place {
    pub(super) pane: Pane,
    pub(super) adapter: Adapter,
    pub(super) evidence: &'static str,
    pub(super) is_relayed: bool,
    /// What makes this agent the pane's, if it is not yet.
    introduction: Option<Record>,
}

impl Caller {
    /// `None` if nothing connects this process with any pane.
    pub(super) fn find() -> Option<Self> {
        let inside = Whereabouts::find();
        let state =
            inside.as_ref().map(|it| it.state.clone()).or_else(|| Some(StateDir::own_pane()?.0))?;
        Some(Self { state, inside })
    }

    pub(super) fn place(
        &self,
        agents: &Catalog,
        agent: &str,
        conversation: Option<&str>,
    ) -> Result<Place, Why> {
        let at = |pane: PaneId, evidence| {
            let pane = self.state.pane(pane).journal().replay().map_err(|_| "its pane is gone")?;
            Place::in_pane(pane, agents, agent, evidence)
        };
        let by_conversation = || {
            let (id, own) = (agents.named(agent, "")?.id, self.inside.as_ref().map(|it| it.pane));
            let pane = Claim::new(&self.state, &id, conversation?).running_outside(own)?;
            Some(Place { is_relayed: true, ..at(pane, "its conversation").ok()? })
        };
        let Some(inside) = &self.inside else {
            // A pane's processes inherit both variables, so one alone was set on purpose.
            return match StateDir::own_pane().filter(|_| std::env::var_os(STATE_VARIABLE).is_none())
            {
                Some((_, pane)) => at(pane, "the variable that its caller set"),
                None => by_conversation().ok_or("it came from outside any pane"),
            };
        };
        let place = at(inside.pane, "its process")?;
        match place.by_lineage(inside, agents) {
            Ok((place, Route::Direct)) => Ok(place),
            Ok((place, _)) => Ok(by_conversation().unwrap_or(place)),
            Err(why) => by_conversation().ok_or(why),
        }
    }
}

impl Place {
    fn in_pane(
        pane: Pane,
        agents: &Catalog,
        name: &str,
        evidence: &'static str,
    ) -> Result<Self, Why> {
        let unknown = agents.named(name, "").ok_or("there is no such agent")?;
        let known =
            pane.agent.as_ref().map(|agent| &agent.profile).filter(|it| it.id == unknown.id);
        let adapter = known.map_or(unknown, |profile| agents.of(profile));
        let mut profile = adapter.profile();
        // An agent that runs has the plugin that it was started with, and so its way to quit.
        if let Some(running) = known.filter(|_| pane.agent_process().is_some()) {
            profile.quit_sign = running.quit_sign;
        }
        let introduction =
            (Some(&profile) != known).then_some(Record::Introduced { agent: profile });
        Ok(Self { pane, adapter, evidence, is_relayed: false, introduction })
    }

    /// Fails for the hook of an agent that runs under the pane's own.
    fn by_lineage(mut self, inside: &Whereabouts, agents: &Catalog) -> Result<(Self, Route), Why> {
        let pane = &self.pane;
        let root = pane.agent.as_ref().and_then(Agent::root);
        let top = inside.lineage.iter().position(|it| root.is_some_and(|root| it.is(root)));
        let lineage = &inside.lineage[..top.map_or(inside.lineage.len(), |top| top + 1)];
        let (hook, above) = lineage.split_first().ok_or("it has no process")?;
        let mut running = agents_in(above, agents);
        let mut above = above.to_vec();
        above.retain(|it| !is_worker(it, &running, pane, agents));
        running.retain(|it| above.contains(&it.process));
        let ancestors: Vec<_> =
            above.iter().map(|it| ancestor(it, &running, pane, agents)).collect();
        let route = route::judge(&self.adapter.id, hook.session, &ancestors)?;

        if let Some(found) = running.last()
            && let Some(discovery) = found.discovery(&inside.state, pane)
        {
            (self.adapter, self.introduction) = (found.adapter.clone(), Some(discovery));
        } else {
            // The pane's agent runs, and this came from something beside it.
            self.is_relayed = top.is_none() && root.is_some_and(process::is_alive);
        }
        // The user's own scripts may call a hook from a session of their own.
        self.is_relayed |= route == Route::Detached && !self.adapter.has_scripted_hooks();
        Ok((self, route))
    }

    pub(super) fn introduce(&self, journal: &Journal) {
        let Some(record) = self.introduction.as_ref().filter(|_| !self.is_relayed) else { return };
        _ = journal.append(record);
        crate::keeper::nudge(&self.pane);
    }
}

/// Nearest first. A script's subshell has the script's command line, and is no second agent.
fn agents_in(lineage: &[Stat], agents: &Catalog) -> Vec<Running> {
    let is_fork = |it: &Running| {
        process::command_line(it.process.pid) == process::command_line(it.process.parent)
    };
    let running = lineage.iter().filter_map(|it| Running::recognise(it, agents));
    running.filter(|it| !is_fork(it) || process::is_ours(it.process.parent)).collect()
}

/// Only an agent with a terminal has workers, so what a worker's tool starts is never one.
fn is_worker(process: &Stat, running: &[Running], pane: &Pane, agents: &Catalog) -> bool {
    let parent = running.iter().find(|it| it.process.pid == process.parent);
    parent.filter(|it| it.adapter.has_workers()).is_some_and(|parent| {
        let readings = Catalog::own_words(&process::command_line(process.pid));
        readings.iter().any(|it| parent.adapter.is_worker(it)) && parent.is_session(pane, agents)
    })
}

fn ancestor(process: &Stat, running: &[Running], pane: &Pane, agents: &Catalog) -> Ancestor {
    let is_plumbing = |argv: Vec<String>| {
        let is_starter = |program: &String| matches!(base_name(program), "setsid" | "timeout");
        wrapper::is_shell_command(&argv) || argv.first().is_some_and(is_starter)
    };
    let role = match running.iter().find(|it| it.process == *process) {
        Some(agent) => Role::Agent {
            id: agent.adapter.id.clone(),
            is_session: agent.is_session(pane, agents),
            input: process::descriptor(process.pid, 0),
        },
        None if pane.agent_process().is_some_and(|it| process.is(it)) => Role::Launched,
        None if is_plumbing(process::command_line(process.pid)) => Role::Plumbing,
        None => Role::Other,
    };
    Ancestor { session: process.session, role }
}
