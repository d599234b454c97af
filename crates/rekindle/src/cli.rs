//! The command line.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use rekindle_protocol::{Code, Error, Paths};

use crate::commands::*;
use crate::output::Output;
use crate::session::Session;

/// Keeps coding agents alive, and brings them back as they were.
///
/// With no command, opens the TUI: C-b ? lists its keys, and C-b d detaches.
/// PANE is an id such as p7, a name, or "." inside a pane.
#[derive(Parser)]
#[command(name = "rekindle", version)]
struct Cli {
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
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
    Continue(prompt::Continue),
    Interrupt(prompt::Interrupt),
    Wait(wait::Wait),
    Answer(answer::Answer),
    Chat(chat::Chat),
    Inbox(inbox::Inbox),
    Seen(inbox::Seen),
    Notify(inbox::Notify),
    Resume(resume::Resume),
    Fork(fork::Fork),
    Conversations(conversations::Conversations),
    Rename(panes::Rename),
    Focus(panes::Focus),
    Close(panes::Close),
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
    Web(web::Web),
    Schema(schema::Schema),
    #[command(subcommand)]
    Server(server::Server),
}

impl Command {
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
            Self::Continue(command) => command.run(session),
            Self::Wait(command) => command.run(session),
            Self::Chat(command) => command.run(session),
            Self::Inbox(command) => command.run(session),
            Self::Seen(command) => command.run(session),
            Self::Notify(command) => command.run(session),
            Self::Resume(command) => command.run(session),
            Self::Rename(command) => command.run(session),
            Self::Focus(command) => command.run(session),
            Self::Conversations(command) => command.run(session),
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
            Self::Web(command) => command.run(session),
            Self::Schema(command) => command.run(session),
            Self::Server(command) => command.run(session),
            // It is here for the help text. `roles` has run it already.
            Self::Hook { .. } => SUCCESS,
        }
    }
}

pub(crate) fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(mistake) => return report_usage(&mistake),
    };
    let out = Output { json: cli.json };
    let done = Paths::from_env().and_then(|paths| {
        let session = Session { paths, out };
        cli.command.map_or_else(|| attach::open(&session), |command| command.run(&session))
    });
    done.unwrap_or_else(|error| out.fail(&error))
}

fn report_usage(mistake: &clap::Error) -> ExitCode {
    let json = std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
    if !json || !mistake.use_stderr() {
        mistake.exit();
    }
    let text = mistake.to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    Output { json }.fail(&Error::new(
        Code::Usage,
        rekindle_model::text::printable(cause),
        "see `rekindle --help`",
    ))
}
