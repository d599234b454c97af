//! What is wrong with a task, and telling its agent.

use rekindle_model::text::{printable, word};
use rekindle_protocol::methods::{CheckView, FixTask, TaskChecks, TaskProblem};

use crate::commands::{Done, SUCCESS};
use crate::output::{Cell, DIM, table};
use crate::session::Session;

/// Show a task's pull request and its checks, through gh
#[derive(clap::Args)]
pub(crate) struct Checks {
    #[arg(id = "task", value_name = "NAME")]
    name: String,
}

impl Checks {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (task, env) = (session.pane(&self.name)?, Some(session.environment()));
        session.out.print(&session.call(&TaskChecks { task, env })?, |found| {
            let heading = format!("{}  {}\n", found.badge().words, printable(&found.url));
            match found.checks.as_slice() {
                [] => heading + "It has no checks.\n",
                checks => heading + &table(["CHECK", "STATE", "DETAILS"], checks.iter().map(row)),
            }
        });
        SUCCESS
    }
}

fn row(CheckView { name, state, url }: &CheckView) -> [Cell; 3] {
    let details = url.as_deref().unwrap_or("-");
    [Cell::plain(name), Cell::toned(word(state), state.tone()), Cell::new(details, DIM)]
}

/// Queue a prompt that tells a task's agent of a problem, and asks for a fix
#[derive(clap::Args)]
pub(crate) struct Fix {
    #[arg(id = "task", value_name = "NAME")]
    name: String,
    problem: Problem,
    /// Print the prompt, and send nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Problem {
    /// The conflict that it is in, or would have with its base
    Conflict,
    /// The checks of its pull request that have failed, with the ends of their logs
    Checks,
    /// The reviews and comments of its pull request
    Comments,
}

impl Fix {
    pub(crate) fn run(self, session: &Session) -> Done {
        let problem = match self.problem {
            Problem::Conflict => TaskProblem::Conflict,
            Problem::Checks => TaskProblem::Checks,
            Problem::Comments => TaskProblem::Comments,
        };
        let (task, env) = (session.pane(&self.name)?, Some(session.environment()));
        let params = FixTask { task, problem, dry_run: self.dry_run, env, ..FixTask::default() };
        session.out.print(&session.call(&params)?, |fixing| match fixing.pane {
            Some(pane) => format!("Queued for {pane}, whose agent gets it when it is ready.\n"),
            None => fixing
                .prompt
                .split('\n')
                .map(|line| line.replace(char::is_control, " ") + "\n")
                .collect(),
        });
        SUCCESS
    }
}
