use rekindle_agents::base_name;
use rekindle_model::text;
use rekindle_protocol::Remedy;
use rekindle_protocol::methods::{FocusPane, ListPanes, PaneState, RenamePane, ShowPane};
use rekindle_protocol::view::{AgentView, DecisionView, PaneView, Process, Request, word};

use super::filter::FilterOptions;
use super::{Done, SUCCESS, wait};
use crate::output::{BOLD, Cell, DIM, fields, quoted, table};
use crate::session::Session;

/// List the panes
#[derive(clap::Args)]
pub(crate) struct Ls {
    /// Only the panes in one of these states, as `wait --until` names them
    #[arg(long = "state", value_name = "STATE,...", value_delimiter = ',', value_parser = wait::state)]
    states: Vec<PaneState>,
    #[command(flatten)]
    filter: FilterOptions,
    /// Print only their ids, one a line
    #[arg(long, short)]
    quiet: bool,
}

impl Ls {
    pub(crate) fn run(self, session: &Session) -> Done {
        let row = |pane: &PaneView| {
            let own = pane.argv.first().map(|program| base_name(program));
            let program = pane.agent.as_ref().map(|agent| agent.name.as_str()).or(own);
            [
                Cell::plain(pane.id),
                name_or_prompt(pane),
                Cell::new(pane.workspace, DIM),
                Cell::plain(program.unwrap_or_default()),
                process(pane),
                Cell::state(pane.lifecycle),
                Cell::state(pane.attention),
                Cell::new(pane.memory.map_or("-".to_owned(), text::bytes), DIM),
                Cell::plain(message_and_remedy(pane)),
            ]
        };
        let headings =
            ["ID", "NAME", "WS", "PROGRAM", "PROCESS", "STATE", "ATTENTION", "MEMORY", "MESSAGE"];
        let (filter, mut panes) = (self.filter.resolve(session)?, session.ask(|| ListPanes {})?);
        let has_any = !panes.is_empty();
        panes.retain(|pane| {
            let is_in_state = self.states.iter().any(|it| it.describes(pane));
            filter.admits(pane) && (is_in_state || self.states.is_empty())
        });
        if self.quiet {
            let ids = Vec::from_iter(panes.iter().map(|pane| pane.id));
            session.out.print(&ids, |ids| ids.iter().map(|id| format!("{id}\n")).collect());
            session.warn_of_obstacle();
            return SUCCESS;
        }
        if session.out.json {
            panes.iter_mut().for_each(|pane| session.fetch_requests(pane));
        }
        session.out.print(&panes, |panes| match panes.as_slice() {
            [] if has_any => "No pane matches.\n".to_owned(),
            [] => "No panes. `rekindle new -- claude` starts one.\n".to_owned(),
            panes => table(headings, panes.iter().map(row)),
        });
        session.warn_of_obstacle();
        SUCCESS
    }
}

fn process(pane: &PaneView) -> Cell {
    let is_asleep = pane.asleep && pane.process == Process::Live;
    if is_asleep { Cell::new("asleep", DIM) } else { Cell::state(pane.process) }
}

fn name_or_prompt(pane: &PaneView) -> Cell {
    const WIDEST_PROMPT: usize = 24;
    match &pane.first_prompt {
        Some(prompt) => Cell::new(format!("\"{}\"", text::fit(prompt, WIDEST_PROMPT)), DIM),
        None => Cell::new(pane.name.as_deref().unwrap_or("-"), BOLD),
    }
}

/// A plain resume is left out, since the row says `resumable` or `exited` already.
fn message_and_remedy(pane: &PaneView) -> String {
    let remedy = pane.remedy.as_ref().filter(|it| !matches!(it, Remedy::Resume { .. }));
    Remedy::append(remedy, pane.message.as_deref().unwrap_or_default(), |it| it.as_command(None))
}

/// Show one pane
#[derive(clap::Args)]
pub(crate) struct Show {
    pane: String,
}

impl Show {
    pub(crate) fn run(self, session: &Session) -> Done {
        let pane = session.pane(&self.pane)?;
        session.out.print(&session.ask(|| ShowPane { pane: pane.clone() })?, describe);
        SUCCESS
    }
}

fn describe(pane: &PaneView) -> String {
    let own = [
        ("id", Some(Cell::plain(pane.id))),
        ("name", pane.name.as_ref().map(Cell::plain)),
        ("first prompt", pane.first_prompt.as_ref().map(Cell::plain)),
        ("workspace", Some(Cell::plain(pane.workspace))),
        ("task", pane.task.as_ref().map(Cell::plain)),
        ("directory", Some(Cell::plain(pane.cwd.display()))),
        ("command", Some(Cell::plain(quoted(&pane.argv)))),
        ("size", Some(Cell::plain(pane.size))),
        ("pid", pane.pid.map(Cell::plain)),
        ("memory", pane.memory.map(|it| Cell::plain(text::bytes(it)))),
        ("quit agent", pane.quit_agent.as_ref().map(|it| Cell::plain(&it.name))),
    ];
    let all = own
        .into_iter()
        .chain(describe_state(pane))
        .chain(pane.agent.iter().flat_map(describe_agent))
        .chain(pane.usage.iter().flat_map(super::usage::describe));
    let requests = String::from_iter(pane.decisions.iter().filter_map(describe_request));
    fields(all.filter_map(|(name, value)| Some((name, value?)))) + &requests
}

/// The request is behind a bar, so that none of its lines can pass for one of ours.
fn describe_request(decision: &DecisionView) -> Option<String> {
    let whole = decision.whole.as_ref()?;
    let mut about = Vec::new();
    if let Request::Command { directory, notes, .. } = &whole.request {
        about.extend(directory.iter().map(|it| ("directory", Cell::plain(it))));
        about.extend(notes.iter().map(|it| ("note", Cell::plain(it))));
    }
    about.extend(whole.always.iter().map(|it| ("always covers", Cell::plain(it))));
    about.extend(whole.obstacle.iter().map(|it| ("only in its terminal", Cell::plain(it))));
    let lines = whole.detail.lines().map(|line| format!("{DIM}│{DIM:#} {line}\n"));
    Some(format!(
        "\n{BOLD}{} asks{BOLD:#}\n{}{}",
        decision.id,
        String::from_iter(lines),
        fields(about)
    ))
}

type Field = (&'static str, Option<Cell>);

pub(super) fn describe_state(pane: &PaneView) -> impl Iterator<Item = Field> {
    let state = [
        ("process", Some(process(pane))),
        ("state", Some(Cell::state(pane.lifecycle))),
        ("attention", Some(Cell::state(pane.attention))),
        ("message", pane.message.as_ref().map(Cell::plain)),
        ("remedy", pane.remedy.as_ref().map(|it| Cell::plain(it.as_command(None)))),
    ];
    let decisions = pane.decisions.iter().map(|it| {
        let options = if it.options.is_empty() {
            String::new()
        } else {
            format!(" [{}]", it.options.join(" | "))
        };
        ("decision", Some(Cell::plain(format!("{}: {}{options}", it.id, it.prompt))))
    });
    let background = pane.background.iter().map(|work| ("background", Some(Cell::plain(work))));
    let queue = pane.queue.iter().map(|it| {
        let problem =
            it.problem.as_ref().map(|it| format!(" [{}]", it.message)).unwrap_or_default();
        let files = String::from_iter(it.attachments.iter().map(|it| format!(" +{}", it.name)));
        ("queued", Some(Cell::plain(format!("{}: {}{files}{problem}", it.key, it.text))))
    });
    let drafts = pane
        .drafts
        .iter()
        .map(|it| ("draft", Some(Cell::plain(format!("{}: {}", it.key, it.text)))));
    state.into_iter().chain(decisions).chain(queue).chain(drafts).chain(background)
}

pub(super) fn describe_agent(agent: &AgentView) -> [Field; 6] {
    let conversation = agent.conversation.as_ref().zip(agent.origin);
    let why = agent.unarmed.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
    [
        ("agent", Some(Cell::plain(&agent.name))),
        ("started as", (!agent.argv.is_empty()).then(|| Cell::plain(quoted(&agent.argv)))),
        ("agent pid", agent.pid.map(Cell::plain)),
        (
            "hooks",
            Some(Cell::plain(if agent.armed {
                "armed".to_owned()
            } else {
                format!("not armed{why}")
            })),
        ),
        (
            "conversation",
            conversation.map(|(id, origin)| Cell::plain(format!("{id} (by {})", word(origin)))),
        ),
        ("earlier", (!agent.earlier.is_empty()).then(|| Cell::plain(agent.earlier.join(" ")))),
    ]
}

/// Give a pane a name
#[derive(clap::Args)]
pub(crate) struct Rename {
    pane: String,
    name: String,
}

impl Rename {
    pub(crate) fn run(self, session: &Session) -> Done {
        session.out.quietly(
            &session.call(&RenamePane { pane: session.pane(&self.pane)?, name: self.name })?,
        );
        SUCCESS
    }
}

/// Turn every open TUI to a pane
#[derive(clap::Args)]
pub(crate) struct Focus {
    pane: String,
}

impl Focus {
    pub(crate) fn run(self, session: &Session) -> Done {
        session
            .out
            .quietly(&session.call(&FocusPane { pane: session.pane(&self.pane)?, quiet: false })?);
        SUCCESS
    }
}
