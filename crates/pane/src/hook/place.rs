//! Which pane an event belongs to, if any: by the hook's processes, then by its conversation.

use rekindle_agents::{Adapter, Catalog, Kind, base_name, wrapper};
use rekindle_model::{Agent, Pane, PaneId, ProcessId, Record};

use crate::STATE_VARIABLE;
use crate::discover::Running;
use crate::os::process::{self, Stat};
use crate::os::{self, LOOK_AGAIN};
use crate::store::{Claim, Journal, StateDir};
use crate::whereabouts::Whereabouts;

/// What is known of where a hook was called from.
pub(super) struct Caller {
    pub(super) state: StateDir,
    inside: Option<Whereabouts>,
}

pub(super) struct Place {
    pub(super) pane: PaneId,
    pub(super) adapter: Adapter,
    pub(super) evidence: &'static str,
    pub(super) is_relayed: bool,
    /// What makes this agent the pane's, if it is not yet.
    introduction: Option<Record>,
    keeper: Option<ProcessId>,
}

type Why = &'static str;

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
            Ok::<_, Why>((Place::in_pane(&pane, agents, agent, evidence)?, pane))
        };
        let by_conversation = || {
            let id = agents.named(agent, "")?.id;
            let pane = Claim::new(&self.state, &id, conversation?).running()?;
            Some(Place { is_relayed: true, ..at(pane, "its conversation").ok()?.0 })
        };
        let Some(inside) = &self.inside else {
            // A pane's processes inherit both variables, so one alone was set on purpose.
            return match StateDir::own_pane().filter(|_| std::env::var_os(STATE_VARIABLE).is_none())
            {
                Some((_, pane)) => Ok(at(pane, "the variable that its caller set")?.0),
                None => by_conversation().ok_or("it came from outside any pane"),
            };
        };
        let (mut place, pane) = at(inside.pane, "its process")?;
        match place.check(inside, &pane, agents) {
            Ok(Route::Direct) => Ok(place),
            Ok(Route::Indirect) => {
                Ok(by_conversation().filter(|it| it.pane != place.pane).unwrap_or(place))
            }
            Err(why) => by_conversation().filter(|it| it.pane != place.pane).ok_or(why),
        }
    }
}

enum Route {
    /// Nothing but a shell stands between the agent and the hook.
    Direct,
    /// Something else does, which may serve other agents too.
    Indirect,
}

impl Place {
    fn in_pane(
        pane: &Pane,
        agents: &Catalog,
        name: &str,
        evidence: &'static str,
    ) -> Result<Self, Why> {
        let unknown = agents.named(name, "").ok_or("there is no such agent")?;
        let known =
            pane.agent.as_ref().map(|agent| &agent.profile).filter(|it| it.id == unknown.id);
        let adapter = known.map_or(unknown, |profile| agents.of(profile));
        let profile = Some(adapter.profile()).filter(|profile| Some(profile) != known);
        let introduction = profile.map(|agent| Record::Introduced { agent });
        Ok(Self {
            pane: pane.id,
            adapter,
            evidence,
            is_relayed: false,
            introduction,
            keeper: pane.keeper.clone(),
        })
    }

    /// Whether the hook is from the pane's own agent, and not from one that runs under it.
    fn check(&mut self, inside: &Whereabouts, pane: &Pane, agents: &Catalog) -> Result<Route, Why> {
        let root = pane.agent.as_ref().and_then(Agent::root);
        let top = inside.lineage.iter().position(|it| root.is_some_and(|root| it.is(root)));
        let lineage = &inside.lineage[..top.map_or(inside.lineage.len(), |top| top + 1)];
        let home = lineage.last().ok_or("it has no process")?.session;

        // Agents run hooks and tools in sessions of their own, so a second such is a tool's.
        let away: Vec<_> = lineage.iter().take_while(|it| it.session != home).collect();
        if away.iter().any(|it| it.session != away[0].session) {
            return Err("it came from an agent that a tool ran");
        }
        let running = agents_in(lineage, agents);
        let input = |it: &Running| process::descriptor(it.process.pid, 0);
        if let Some((nearest, outermost)) = running.first().zip(running.last()) {
            if nearest.process.session != home
                || !nearest.is_session()
                || input(nearest) != input(outermost)
            {
                return Err("it came from an agent that does not have the pane's terminal");
            }
            if nearest.adapter.id != self.adapter.id || outermost.adapter.id != self.adapter.id {
                return Err("another agent ran it");
            }
            if let Some(discovery) = outermost.discovery(&inside.state, pane) {
                (self.adapter, self.introduction) = (outermost.adapter.clone(), Some(discovery));
            }
        }
        let is_discovery = matches!(self.introduction, Some(Record::Discovered { .. }));
        let is_beside = root.is_some_and(process::is_alive) && top.is_none() && !is_discovery;
        let has_helper = away.iter().skip(1).any(|it| !is_plumbing(it));
        // A generic agent's hooks are the user's own scripts.
        self.is_relayed = is_beside || (has_helper && self.adapter.kind != Kind::Generic);

        let caller = lineage.iter().skip(1).find(|it| !is_plumbing(it)).map(|it| it.pid);
        let own =
            running.iter().map(|it| it.process.pid).chain(pane.agent_process().map(|it| it.pid));
        Ok(if own.map(Some).any(|pid| pid == caller) { Route::Direct } else { Route::Indirect })
    }

    pub(super) fn introduce(&self, journal: &Journal) {
        let Some(record) = self.introduction.as_ref().filter(|_| !self.is_relayed) else { return };
        _ = journal.append(record);
        self.keeper.iter().for_each(|keeper| os::process::nudge(keeper, LOOK_AGAIN));
    }
}

/// Nearest first. A script's subshell has the script's command line, and is no second agent.
fn agents_in(lineage: &[Stat], agents: &Catalog) -> Vec<Running> {
    let is_fork = |it: &Running| {
        process::command_line(it.process.pid) == process::command_line(it.process.parent)
    };
    let running = lineage.iter().skip(1).filter_map(|it| Running::recognise(it, agents));
    running.filter(|it| !is_fork(it) || process::is_ours(it.process.parent)).collect()
}

/// What runs a hook's command, and is gone with it.
fn is_plumbing(process: &Stat) -> bool {
    let argv = process::command_line(process.pid);
    let is_starter = |program: &String| matches!(base_name(program), "setsid" | "timeout");
    wrapper::is_shell_command(&argv) || argv.first().is_some_and(is_starter)
}
