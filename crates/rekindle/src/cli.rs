//! The command line.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Instant;

use clap::{CommandFactory, Parser, Subcommand};
use rekindle_protocol::{Code, Error, Remedy};

use crate::commands::*;
use crate::output::Output;
use crate::remote;
use crate::session::{Reached, Session, caller, patience};

/// Keeps coding agents alive, and brings them back as they were.
///
/// With no command, opens the TUI: C-b ? lists its keys, and C-b d detaches.
/// PANE is an id such as p7, a name, "." inside a pane, or HOST:PANE.
#[derive(Parser)]
#[command(name = "rekindle", version)]
pub(crate) struct Cli {
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
    /// Run the command on this machine, through ssh; paths are then that machine's
    #[arg(long, global = true, value_name = "NAME")]
    host: Option<String>,
    #[command(subcommand)]
    command: Option<Command>,
}

impl Cli {
    /// The grammar with every command's arguments and description.
    pub(crate) fn whole() -> clap::Command {
        let mut root = Self::command();
        root.build();
        root
    }
}

// Building the arguments of every command would take a seventh of the time of `ls`.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    New(new::New),
    #[command(visible_alias = "list")]
    Ls(panes::Ls),
    Show(panes::Show),
    Attach(attach::Attach),
    Read(terminal::Read),
    Send(terminal::Send),
    Keys(terminal::Keys),
    Prompt(prompt::Prompt),
    Unqueue(prompt::Unqueue),
    Continue(prompt::Continue),
    Interrupt(prompt::Interrupt),
    Wait(wait::Wait),
    Answer(answer::Answer),
    Chat(chat::Chat),
    Diff(review::Diff),
    Undo(review::Undo),
    Inbox(inbox::Inbox),
    Seen(inbox::Seen),
    Notify(inbox::Notify),
    Resume(resume::Resume),
    Sleep(sleep::Sleep),
    Wake(sleep::Wake),
    Fork(fork::Fork),
    Conversations(conversations::Conversations),
    Search(search::Search),
    Forget(conversations::Forget),
    Usage(usage::Usage),
    Rename(panes::Rename),
    Focus(panes::Focus),
    Move(layout::Move),
    Swap(layout::Swap),
    Resize(layout::Resize),
    Close(close::Close),
    Events(events::Events),
    /// Record an agent's event, with the payload on stdin; agents call this, and it always exits 0
    Hook {
        agent: String,
        event: String,
    },
    ReportSession(resume::ReportSession),
    Agents(agents::Agents),
    Explain(explain::Explain),
    Doctor(doctor::Doctor),
    #[command(subcommand)]
    Task(task::Task),
    #[command(subcommand)]
    Workspace(workspace::Workspace),
    #[command(subcommand)]
    Tab(tab::Tab),
    Up(up::Up),
    Web(web::Web),
    #[command(subcommand)]
    Host(host::Host),
    Mcp(mcp::Mcp),
    Schema(schema::Schema),
    Completions(completions::Completions),
    Man(man::Man),
    #[command(subcommand)]
    Server(server::Server),
    #[command(subcommand)]
    Service(service::Service),
    Demo(demo::Demo),
}

impl Command {
    fn deadline(&self) -> Option<Instant> {
        match self {
            Self::Wait(command) => command.timeout.deadline,
            Self::Prompt(prompt::Prompt { follow, .. })
            | Self::Continue(prompt::Continue { follow, .. }) => follow.timeout.deadline,
            _ => None,
        }
    }

    fn run(self, session: &Session) -> Done {
        match self {
            Self::New(command) => command.run(session),
            Self::Ls(command) => command.run(session),
            Self::Show(command) => command.run(session),
            Self::Attach(command) => command.run(session),
            Self::Read(command) => command.run(session),
            Self::Send(command) => command.run(session),
            Self::Keys(command) => command.run(session),
            Self::Prompt(command) => command.run(session),
            Self::Unqueue(command) => command.run(session),
            Self::Continue(command) => command.run(session),
            Self::Wait(command) => command.run(session),
            Self::Chat(command) => command.run(session),
            Self::Diff(command) => command.run(session),
            Self::Undo(command) => command.run(session),
            Self::Inbox(command) => command.run(session),
            Self::Seen(command) => command.run(session),
            Self::Notify(command) => command.run(session),
            Self::Resume(command) => command.run(session),
            Self::Sleep(command) => command.run(session),
            Self::Wake(command) => command.run(session),
            Self::Rename(command) => command.run(session),
            Self::Focus(command) => command.run(session),
            Self::Conversations(command) => command.run(session),
            Self::Search(command) => command.run(session),
            Self::Forget(command) => command.run(session),
            Self::Usage(command) => command.run(session),
            Self::Close(command) => command.run(session),
            Self::Events(command) => command.run(session),
            Self::ReportSession(command) => command.run(session),
            Self::Answer(command) => command.run(session),
            Self::Fork(command) => command.run(session),
            Self::Agents(command) => command.run(session),
            Self::Explain(command) => command.run(session),
            Self::Doctor(command) => command.run(session),
            Self::Task(command) => command.run(session),
            Self::Interrupt(command) => command.run(session),
            Self::Move(command) => command.run(session),
            Self::Swap(command) => command.run(session),
            Self::Resize(command) => command.run(session),
            Self::Workspace(command) => command.run(session),
            Self::Tab(command) => command.run(session),
            Self::Up(command) => command.run(session),
            Self::Host(command) => command.run(session),
            Self::Mcp(command) => command.run(session),
            Self::Completions(command) => command.run(session),
            Self::Man(command) => command.run(session),
            Self::Web(command) => command.run(session),
            Self::Schema(command) => command.run(session),
            Self::Server(command) => command.run(session),
            Self::Service(command) => command.run(session),
            Self::Demo(command) => command.run(session),
            // It is here for the help text. `roles` has run it already.
            Self::Hook { .. } => SUCCESS,
        }
    }
}

pub(crate) fn run(argv: Vec<OsString>, reached: Reached) -> ExitCode {
    completions::complete_if_asked();
    let cli = match Cli::try_parse_from(&argv) {
        Ok(cli) => cli,
        Err(mistake) => {
            // Help and suggestions need the commands that were not asked for.
            let mistake = Cli::whole().try_get_matches_from(&argv).err().unwrap_or(mistake);
            return report_usage(&mistake, &argv);
        }
    };
    let out = Output { json: cli.json };
    if matches!(cli.command, Some(Command::Mcp(_))) {
        caller::take_for_mcp_server();
    }
    let via = cli.host.clone().filter(|_| reached == Reached::ThroughSsh);
    let done = caller::paths().and_then(|paths| {
        let deadline = cli.command.as_ref().and_then(Command::deadline);
        deadline.into_iter().for_each(|deadline| patience::end_at(deadline, paths.clone(), out));
        if let Some(host) = cli.host.as_ref().filter(|_| reached == Reached::Directly) {
            return remote::run_on(&paths, host, &argv);
        }
        let session =
            Session { paths, out, reached, via: via.clone(), has_deadline: deadline.is_some() };
        cli.command.map_or_else(|| attach::open(&session), |command| command.run(&session))
    });
    done.unwrap_or_else(|error| out.fail(&error.for_command_line(via.as_deref())))
}

fn report_usage(mistake: &clap::Error, argv: &[OsString]) -> ExitCode {
    let json = argv.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    if !json || !mistake.use_stderr() {
        mistake.exit();
    }
    let text = mistake.to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    Output { json }.fail(&Error::new(
        Code::Usage,
        rekindle_model::text::printable(cause),
        Remedy::command("--help", "lists the commands"),
    ))
}
