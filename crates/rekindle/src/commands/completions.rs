//! Shell completions. The shell calls us at each Tab, so they know what is open now.

use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};
use rekindle_config::EVENT_TYPES;
use rekindle_model::text::printable;
use rekindle_protocol::methods::{
    GetLayout, ListAgents, ListConversations, ListHosts, ListPanes, ListTasks,
};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Client, Error, Method, Paths};

use super::{Done, SUCCESS};
use crate::cli::Cli;
use crate::session::Session;

const VARIABLE: &str = "REKINDLE_COMPLETE";
const PATIENCE: Duration = Duration::from_secs(1);

/// Print the script that completes commands and live names; in bash: source <(rekindle completions bash)
#[derive(clap::Args)]
pub(crate) struct Completions {
    #[arg(value_parser = PossibleValuesParser::new(["bash", "zsh", "fish", "elvish"]))]
    shell: String,
}

impl Completions {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (shells, mut script) = (Shells::builtins(), Vec::new());
        let written = shells.completer(&self.shell).map(|it| {
            it.write_registration(VARIABLE, "rekindle", "rekindle", "rekindle", &mut script)
        });
        written.transpose().map_err(|cause| Error::failed("make the script", cause))?;
        session.out.print_raw(script);
        SUCCESS
    }
}

/// If a shell is asking, this answers it and exits.
pub(crate) fn complete_if_asked() {
    CompleteEnv::with_factory(|| with_live_names(Cli::whole())).var(VARIABLE).complete();
}

/// Gives names, each with a line of help.
type Source = fn() -> Vec<(String, String)>;

fn with_live_names(command: Command) -> Command {
    let live = |arg: Arg| {
        let source: Source = match arg.get_id().as_str() {
            "pane" | "panes" | "beside" => panes,
            "task" => tasks,
            "workspace" => workspaces,
            "tab" => tabs,
            "host" | "machine" => hosts,
            "agent" => agents,
            "until" | "states" => states,
            "types" => event_types,
            "conversation" => conversations,
            _ => return arg,
        };
        arg.add(candidates(source))
    };
    command.mut_args(live).mut_subcommands(with_live_names)
}

/// For an argument that may be a pane, though its id does not say so.
pub(super) fn pane_names() -> ArgValueCandidates {
    candidates(panes)
}

fn candidates(source: Source) -> ArgValueCandidates {
    let candidate = |(name, help): (String, String)| {
        CompletionCandidate::new(printable(&name)).help(Some(printable(&help).into()))
    };
    ArgValueCandidates::new(move || source().into_iter().map(candidate).collect())
}

/// A Tab starts no server.
fn ask<M: Method>(params: M) -> Option<M::Reply> {
    let mut client = Client::connect(&Paths::from_env().ok()?).ok()?;
    client.check_every(PATIENCE, || Err(Error::lost("it is silent")));
    client.call(&params).ok()
}

fn panes() -> Vec<(String, String)> {
    let names = |pane: PaneView| {
        let help = pane.argv.join(" ");
        pane.full_name().into_iter().chain([pane.id.to_string()]).map(move |it| (it, help.clone()))
    };
    ask(ListPanes {}).into_iter().flatten().flat_map(names).collect()
}

fn tasks() -> Vec<(String, String)> {
    let all = ask(ListTasks { cached: true, ..ListTasks::default() }).into_iter().flatten();
    all.map(|task| (task.name, task.worktree.display().to_string())).collect()
}

fn workspaces() -> Vec<(String, String)> {
    let all = ask(GetLayout {}).into_iter().flat_map(|it| it.workspaces);
    all.map(|it| (it.name, it.directory.display().to_string())).collect()
}

fn tabs() -> Vec<(String, String)> {
    let all = ask(GetLayout {}).into_iter().flat_map(|it| it.workspaces).flat_map(|it| it.tabs);
    all.map(|it| (it.id.to_string(), it.name.unwrap_or_default())).collect()
}

fn hosts() -> Vec<(String, String)> {
    ask(ListHosts {})
        .into_iter()
        .flatten()
        .map(|it| (it.name.to_string(), it.destination))
        .collect()
}

fn agents() -> Vec<(String, String)> {
    let all = ask(ListAgents { reload: false, env: None }).into_iter().flatten();
    all.filter_map(|it| Some((it.name, it.display_name?))).collect()
}

fn states() -> Vec<(String, String)> {
    let each = |(kind, words): (&'static str, &'static str)| {
        words.split(", ").map(move |word| (word.to_owned(), kind.to_owned()))
    };
    super::wait::STATES.into_iter().flat_map(each).collect()
}

fn event_types() -> Vec<(String, String)> {
    EVENT_TYPES.map(|name| (name.to_owned(), String::new())).into()
}

/// Those that panes have had, since the others take a search of the agents' files.
fn conversations() -> Vec<(String, String)> {
    let all = ask(ListConversations { own: true, ..ListConversations::default() });
    all.into_iter().flatten().map(|it| (it.id, it.title.unwrap_or(it.agent))).collect()
}
