use std::io::{self, Write};

use clap::Command;
use rekindle_protocol::Error;

use super::{Done, SUCCESS};
use crate::cli::Cli;
use crate::session::Session;

const ENDING: &str = "\
.SH EXIT STATUS
0 done, 1 failed, 2 wrong usage, 3 the turn waits for a decision, 124 timed out.
.SH ENVIRONMENT
.TP
REKINDLE_HOME
Keeps config, state and sockets under this directory, which gives a separate instance.
.TP
REKINDLE_PANE
Is set in each pane, to its id.
.SH FILES
.TP
~/.config/rekindle/config.toml
The settings.
.TP
~/.local/state/rekindle
Panes, history, worktrees and server.log.
";

/// Print the man page; to read it: rekindle man | man -l -
#[derive(clap::Args)]
pub(crate) struct Man;

impl Man {
    pub(crate) fn run(self, session: &Session) -> Done {
        session.out.print_raw(page().map_err(|cause| Error::failed("make the page", cause))?);
        SUCCESS
    }
}

fn page() -> io::Result<Vec<u8>> {
    let (root, mut page) = (Cli::whole(), Vec::new());
    let man = clap_mangen::Man::new(root.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    own_commands(&root).try_for_each(|it| describe("rekindle", it, &mut page))?;
    page.extend(ENDING.bytes());
    Ok(page)
}

/// `clap_mangen` would give each command a page of its own. These are their parts, as one.
fn describe(parent: &str, command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let (name, mut parts) = (format!("{parent} {}", command.get_name()), Vec::new());
    let mut named = command.clone().bin_name(&name).mut_args(|option| {
        let is_common = option.is_global_set() || option.get_id() == "help";
        if is_common { option.hide(true) } else { option }
    });
    // Its own synopsis leaves out the values of options.
    let usage = named.render_usage().to_string();
    writeln!(parts, "{}", usage.trim_start_matches("Usage: ").replace('-', "\\-"))?;
    let man = clap_mangen::Man::new(named);
    man.render_description_section(&mut parts)?;
    man.render_options_section(&mut parts)?;
    writeln!(page, ".SS {name}")?;
    for line in String::from_utf8_lossy(&parts).lines().filter(|it| !it.contains(".ds Aq")) {
        writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
    }
    own_commands(command).try_for_each(|it| describe(&name, it, page))
}

fn own_commands(parent: &Command) -> impl Iterator<Item = &Command> {
    parent.get_subcommands().filter(|command| command.get_name() != "help")
}
