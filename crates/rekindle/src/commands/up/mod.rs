mod file;

use std::path::{Path, PathBuf};

use rekindle_agents::base_name;
use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::escaped::from_os;
use rekindle_model::{Direction, PaneId};
use rekindle_protocol::methods::{AgentEntry, EditTab, ListAgents, ListPanes, NewPane};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

use super::layout::locate;
use super::place::directory;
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
    /// The panes that were open before.
    old: Vec<PaneView>,
    /// What each pane with no name has been known by so far.
    unnamed: Vec<u32>,
    /// The workspace's name, and then its id.
    workspace: String,
}

impl Up {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (workspace, panes) = open(session, self.file)?;
        session.out.print(&panes, |_| format!("{workspace}\n"));
        SUCCESS
    }
}

/// Returns the workspace's id, and the file's panes.
pub(super) fn open(session: &Session, file: PathBuf) -> Result<(String, Vec<PaneView>), Error> {
    let described =
        file::Workspace::parse(&input::read("the workspace", &file)?).map_err(|problem| {
            Error::new(
                Code::Usage,
                format!("{}: {problem}", file.display()),
                "put that right; nothing was started",
            )
        })?;
    let (file, environment) = (file.canonicalize().unwrap_or(file), session.environment());
    let root = directory(&beneath(
        file.parent().unwrap_or(&file),
        described.cwd.as_deref(),
        &environment,
    ))?;
    session.start(Occasion::Needed)?;
    let mut opening = Opening {
        agents: session.ask(|| ListAgents { reload: false, env: Some(environment.clone()) })?,
        old: session.ask(|| ListPanes {})?,
        workspace: described
            .name
            .clone()
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| root.file_name().unwrap_or_default().display().to_string()),
        unnamed: Vec::new(),
        root,
        session,
        file,
        environment,
    };
    // All is checked before anything starts.
    let tabs =
        described.tabs.iter().map(|tab| tab.panes.iter().map(|it| opening.request(it)).collect());
    let tabs = tabs.collect::<Result<Vec<Vec<_>>, _>>()?;
    let is_ours = |pane: &&PaneView| tabs.iter().flatten().any(|it| it.key == pane.key);
    opening.workspace =
        opening.old.iter().find(is_ours).map_or(opening.workspace, |it| it.workspace.to_string());

    let mut panes = Vec::new();
    for (tab, requests) in described.tabs.iter().zip(tabs) {
        panes.extend(opening.open(tab, requests)?);
    }
    Ok((opening.workspace, panes))
}

impl Opening<'_> {
    fn request(&mut self, pane: &file::Pane) -> Result<NewPane, Error> {
        let program_of = |name: &str| {
            let known = self
                .agents
                .iter()
                .find(|it| it.name == name)
                .and_then(|it| it.executable.as_deref());
            known.map_or(name, base_name).to_owned()
        };
        let argv = pane.argv(program_of);
        let cwd = directory(&beneath(&self.root, pane.cwd.as_deref(), &self.environment))?;
        let identity = pane.name.clone().unwrap_or_else(|| {
            // The command may hold a secret, and the key is stored.
            let likeness = crc32fast::hash(format!("{argv:?}{}", from_os(&cwd)).as_bytes());
            self.unnamed.push(likeness);
            format!("{likeness:08x}.{}", self.unnamed.iter().filter(|&&it| it == likeness).count())
        });
        let key = Some(format!("{}#{identity}", from_os(&self.file)));
        let is_taken = self.old.iter().any(|it| it.name == pane.name && it.key != key);
        let prefix = if is_taken { format!("{}-", self.workspace) } else { String::new() };
        Ok(NewPane {
            key,
            name: pane.name.as_ref().map(|name| format!("{prefix}{name}")),
            argv,
            prompt: pane.prompt.clone(),
            restart: pane.restart,
            cwd,
            env: Some(self.environment.clone()),
            ..NewPane::default()
        })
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
            let pane = self.session.ask(|| request.clone()).map_err(|error| {
                error.advise("`up` can be run again, and starts only what is missing")
            })?;
            self.workspace =
                request.workspace.map_or(self.workspace.clone(), |_| pane.workspace.to_string());
            panes.push(pane);
        }
        if let Some(new) = panes.iter().find(|it| self.old.iter().all(|old| old.id != it.id)) {
            let (_, made) = locate(self.session, &new.id.to_string())?;
            let tree = tab.arrange.and_then(|it| it.of(&made.tree.panes()));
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
    match path.strip_prefix("~").ok().zip(environment.path("HOME")) {
        Some((rest, home)) => home.join(rest),
        None => base.join(path),
    }
}
