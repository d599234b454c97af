//! Opens a past conversation in a new pane.

use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::to_path;
use rekindle_agents::secret;
use rekindle_model::plan::Wish;
use rekindle_model::text::one_line;
use rekindle_model::{Agent, Origin, Pane, Record, Relocation};
use rekindle_os::directory;
use rekindle_pane::launcher::{Described, Order};
use rekindle_protocol::methods::NewPane;
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error, Remedy};

use super::sources::{Outside, find_outside, last_to_have, newest_first};
use super::worktrees::{WayOut, Worktrees, nearest_directory};
use crate::Answer;
use crate::background::to_the_end;
use crate::panes::creating::{self, Start};
use crate::panes::environment_for;
use crate::server::Shared;
use crate::store::State;

pub(crate) async fn reopen(
    server: Shared,
    params: NewPane,
    id: String,
    caller: Environment,
) -> Answer<PaneView> {
    // A pane holds a conversation from outside only once its agent runs.
    let alone = server.conversation_locks.lock(&id).await;
    to_the_end(async move {
        let _alone = alone;
        let panes = newest_first(&server).await?;
        let worktrees = Worktrees::known_to(&server, &panes).await?;
        let Some((last, _)) = last_to_have(&panes, &id) else {
            return adopt(server, params, id, &worktrees, caller).await;
        };
        let mut earlier = last.clone();
        last.hand_down(&id, &mut earlier);
        if let Some(way) = worktrees.way_out(&earlier.agent_launch().cwd, earlier.task.as_ref()) {
            leave_worktree(&server, &mut earlier, way);
        }
        inherit(server, params, id, earlier, &caller).await
    })
    .await
}

/// Opens a conversation from outside Rekindle, whose flags nobody knows.
async fn adopt(
    server: Shared,
    mut params: NewPane,
    id: String,
    worktrees: &Worktrees,
    caller: Environment,
) -> Answer<PaneView> {
    let Outside { agent, found, .. } = find_outside(&server, &id, &caller).await?;
    let directory = found.view.directory.map_or(params.cwd, to_path);
    let way_out = worktrees.way_out(&directory, None);
    params.cwd = way_out.as_ref().map_or(directory, |way| way.to.clone());
    if !params.cwd.is_dir() {
        let message = format!(
            "the conversation's directory {} is gone",
            one_line(&params.cwd.to_string_lossy())
        );
        return Err(Error::new(Code::LaunchFailed, message, "make it again, even empty"));
    }
    let argv = agent.profile().resume.fill(&id, Some(&found.file));
    let described = creating::describe(&server, &argv, &params.cwd, &caller)?;
    let Some(way) = way_out else {
        return creating::start_pane(server, params, described, caller, |_| {}).await;
    };
    // Only a resume of ours tells an agent's own files that the directory is another.
    let Described { launch, .. } = described;
    let (pane, workspace, size) = Default::default();
    let mut earlier = Pane::new(pane, workspace, launch, Some(agent.profile()), size);
    let conversation = id.clone();
    earlier.apply(Record::Identified { agent: agent.id, conversation, origin: Origin::Report });
    leave_worktree(&server, &mut earlier, way);
    inherit(server, params, id, earlier, &caller).await
}

/// Makes the pane one of the main checkout. Its agent keeps its flags, and the role of its task.
fn leave_worktree(server: &Shared, pane: &mut Pane, WayOut { worktree, checkout, to }: WayOut) {
    let agent = pane.agent.as_ref().map(|it| server.agents().of(&it.profile));
    if let Some((task, agent)) = pane.task.take().zip(agent) {
        let argv = task.brief.for_resume(&agent, &pane.launch.argv, None);
        pane.launch.argv = secret::redact(&argv, Some(&agent));
    }
    // A shell whose guest the agent was needs a directory too.
    if !pane.launch.cwd.is_dir() {
        pane.launch.cwd.clone_from(&to);
    }
    pane.apply(Record::Relocated(Relocation {
        cwd_stamp: directory::stamp(&to),
        cwd: Some(to),
        renamed: vec![(worktree, checkout)],
        executable: None,
    }));
    for conversation in pane.agent.iter_mut().flat_map(Agent::conversations_mut) {
        conversation.directory = conversation.directory.as_deref().map(nearest_directory);
    }
}

/// Opens a conversation with the flags, the directory and the account that `earlier` had.
async fn inherit(
    server: Shared,
    params: NewPane,
    id: String,
    earlier: Pane,
    caller: &Environment,
) -> Answer<PaneView> {
    let environment = environment_for(&server, &earlier, caller).await;
    let start = Start::Launcher(Order::Follow(Wish::Resume(Some(id.clone()))));
    let make = move |state: &mut State, mut params: NewPane| {
        if let Some(pane) = state.holder(&id) {
            let message = format!("conversation {id} is open in pane {}", pane.id);
            let hint = Remedy::Attach { pane: pane.id };
            return Err(Error::new(Code::AlreadyRunning, message, hint));
        }
        let tasks = state.db.tasks()?;
        let task = earlier.task.clone().filter(|task| {
            tasks.iter().any(|it| it.assignment == *task)
                && state.panes().all(|it| it.task != earlier.task)
        });
        params.name =
            params.name.or(earlier.place.name.clone().filter(|it| state.find(it).is_err()));
        params.cwd.clone_from(&earlier.launch.cwd);
        creating::create(state, &params, earlier.launch.clone(), None, |pane| {
            earlier.hand_down(&id, pane);
            pane.task = task;
        })
    };
    creating::make_and_start(server, params, make, start, environment).await
}
