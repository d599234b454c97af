mod file;

use std::path::{Path, PathBuf};

use rekindle_agents::base_name;
use rekindle_agents::environment::Environment;
use rekindle_model::text::{from_os, to_path};
use rekindle_model::{Direction, PaneId};
use rekindle_protocol::methods::{AgentEntry, EditTab, ListAgents, ListPanes, NewPane};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

use super::layout::locate;
use super::new::directory;
use super::{Done, SUCCESS, input};
use crate::session::{Occasion, Session};

/// Open the workspace that a file describes, and print its id; what is open already is left alone
#[derive(clap::Args)]
pub(crate) struct Up {
    #[arg(default_value = "rekindle-up.toml")]
    file: PathBuf,
}

/// What is the same for each of its panes.
struct Opening<'a> {
    session: &'a Session,
    file: PathBuf,
    root: PathBuf,
    environment: Environment,
    agents: Vec<AgentEntry>,
    /// Those that were open before.
    old: Vec<PaneView>,
    /// The workspace's name, and then its id.
    workspace: String,
}

impl Up {
    pub(crate) fn run(self, session: &Session) -> Done {
        let described = file::Workspace::parse(&input::read("the workspace", &self.file)?)
            .map_err(|problem| {
                Error::new(
                    Code::Usage,
                    format!("{}: {problem}", self.file.display()),
                    "put that right; nothing was started",
                )
            })?;
        let (file, environment) =
            (self.file.canonicalize().unwrap_or(self.file), session.environment());
        let root = directory(&beneath(
            file.parent().unwrap_or(&file),
            described.directory.as_deref(),
            &environment,
        ))?;
        session.start(Occasion::Needed)?;
        let mut opening = Opening {
            agents: session.ask(|| ListAgents { reload: false, env: Some(environment.clone()) })?,
            old: session.ask(|| ListPanes {})?,
            workspace: described.name.clone().unwrap_or_else(|| base_name(&root).to_owned()),
            root: to_path(root),
            session,
            file,
            environment,
        };
        // All is checked before anything starts.
        let tabs = (1..).zip(&described.tabs).map(|(number, tab)| opening.requests(number, tab));
        let tabs = tabs.collect::<Result<Vec<_>, _>>()?;
        let is_ours = |pane: &&PaneView| tabs.iter().flatten().any(|it| it.key == pane.key);
        opening.workspace = opening
            .old
            .iter()
            .find(is_ours)
            .map_or(opening.workspace, |it| it.workspace.to_string());

        let mut panes = Vec::new();
        for (tab, requests) in described.tabs.iter().zip(tabs) {
            panes.extend(opening.open(tab, requests)?);
        }
        session.out.print(&panes, |_| format!("{}\n", opening.workspace));
        SUCCESS
    }
}

impl Opening<'_> {
    fn requests(&self, number: usize, tab: &file::Tab) -> Result<Vec<NewPane>, Error> {
        let program_of = |name: &str| {
            let known = self
                .agents
                .iter()
                .find(|it| it.name == name)
                .and_then(|it| it.executable.as_deref());
            known.map_or(name, base_name).to_owned()
        };
        let request = |(index, pane): (usize, &file::Pane)| {
            let place = format!("{}.{index}", tab.name.clone().unwrap_or(number.to_string()));
            Ok(NewPane {
                key: Some(format!(
                    "{}#{}",
                    from_os(&self.file),
                    pane.name.as_ref().unwrap_or(&place)
                )),
                name: pane.name.clone(),
                argv: pane.argv(program_of),
                prompt: pane.prompt.clone(),
                restart: pane.restart,
                cwd: directory(&beneath(&self.root, pane.directory.as_deref(), &self.environment))?,
                env: Some(self.environment.clone()),
                ..NewPane::default()
            })
        };
        tab.panes.iter().enumerate().map(request).collect()
    }

    fn open(&mut self, tab: &file::Tab, requests: Vec<NewPane>) -> Result<Vec<PaneView>, Error> {
        let survivor =
            self.old.iter().find(|old| requests.iter().any(|it| it.key == old.key)).map(|it| it.id);
        let mut panes: Vec<PaneView> = Vec::new();
        for (pane, request) in tab.panes.iter().zip(requests) {
            let named = tab.panes.iter().position(|it| it.name.is_some() && it.name == pane.beside);
            let beside: Option<PaneId> =
                named.map_or(panes.last(), |it| panes.get(it)).map(|it| it.id).or(survivor);
            let request = NewPane {
                workspace: beside.is_none().then(|| self.workspace.clone()),
                split: beside.map(|_| pane.split.unwrap_or(Direction::Right)),
                beside: beside.map(String::from),
                ..request
            };
            let pane = self.session.ask(|| request.clone()).map_err(|error| Error {
                hint: format!("{}; `up` then starts only what is missing", error.hint),
                ..error
            })?;
            self.workspace =
                request.workspace.map_or(self.workspace.clone(), |_| pane.workspace.to_string());
            panes.push(pane);
        }
        if let Some(new) = panes.iter().find(|it| self.old.iter().all(|old| old.id != it.id)) {
            let (_, made) = locate(self.session, &new.id.to_string())?;
            let tree = tab.layout.and_then(|it| it.of(&made.tree.panes()));
            self.session.call(&EditTab {
                tab: made.id,
                name: made.name.or(tab.name.clone()),
                tree,
                index: None,
            })?;
        }
        Ok(panes)
    }
}

fn beneath(base: &Path, path: Option<&str>, environment: &Environment) -> PathBuf {
    let path = Path::new(path.unwrap_or("."));
    match path.strip_prefix("~").ok().zip(environment.get("HOME")) {
        Some((rest, home)) => to_path(home).join(rest),
        None => base.join(path),
    }
}
