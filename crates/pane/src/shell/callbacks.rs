//! `rekindle shell …`: what the hooks in the start-up files call.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::{from_os, to_os};
use rekindle_agents::{base_name, wrapper};
use rekindle_model::{Exit, Pane, ProcessId, Record};
use rekindle_os::process::{self, Signal};
use rekindle_os::{self as os, directory};

use super::shims::{found_on_path, refresh_path};
use crate::store::{PaneDir, StateDir, TICKET_VARIABLE, Ticket, replace_file};

/// Tells the shell to ask for [`resume`].
const TICKET_WAITS: u8 = 10;
const LINE: &str = "REKINDLE_PANE_LINE";
const LONGEST_NAMES: u64 = 4 << 20;

/// Runs before each prompt. Prints a new `PATH` if one is needed. `status` is that of the last
/// command.
pub fn prompt(status: &str) -> Option<ExitCode> {
    let (state, id) = StateDir::own_pane()?;
    let (files, mut environment) = (state.pane(id), os::environment());
    _ = fs::remove_file(files.typed_file());

    if refresh_path(&state, id, &mut environment) {
        print_line(&environment["PATH"]);
    }
    super::inline::note_prompt(&files, &environment);
    if let Ok(pane) = files.journal().replay() {
        let exit = status.parse().ok().and_then(|status| exit_of_agent(&pane, status));
        let cwd = directory::current().ok().filter(|cwd| *cwd != pane.cwd);
        let records = exit.into_iter().chain(cwd.map(|cwd| Record::Moved { cwd }));
        records.for_each(|record| _ = files.journal().append(&record));
    }
    Ticket::waiting(&files).map(|_| TICKET_WAITS.into())
}

/// Only the shell has the exit status of an agent that passed no launcher.
fn exit_of_agent(pane: &Pane, status: i32) -> Option<Record> {
    let agent = pane.agent.as_ref().filter(|agent| agent.runs_unlaunched())?;
    let process = Some(agent.process.clone().filter(|process| !process::is_alive(process))?);
    Some(Record::GuestExited {
        process,
        exit: Exit::from_shell_status(status),
        was_signalled: false,
    })
}

/// Prints the command that presents the waiting ticket, for a shell of this dialect.
pub fn resume(dialect: &str) -> Option<ExitCode> {
    let (state, id) = StateDir::own_pane()?;
    let ticket = Ticket::waiting(&state.pane(id))?;
    let start =
        ["env", &format!("{TICKET_VARIABLE}={}", ticket.nonce), &from_os(state.program()), "run"];
    let words = start.iter().copied().chain(ticket.argv.iter().map(String::as_str));
    print_line(&words.map(|word| quote(word, dialect)).collect::<Vec<_>>().join(" "));
    None
}

fn quote(word: &str, dialect: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_./=:".contains(it);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    let inside = match dialect {
        "fish" => word.replace('\\', r"\\").replace('\'', r"\'"),
        "tcsh" => word.replace('\'', r"'\''").replace('!', r"\!"),
        _ => word.replace('\'', r"'\''"),
    };
    format!("'{inside}'")
}

fn print_line(text: &str) {
    _ = io::stdout().write_all(to_os(format!("{text}\n")).as_encoded_bytes());
}

/// Runs before each command, with the shell's functions and aliases on standard input. Of the line,
/// which may hold secrets, only the names of agents and of programs that exist are stored.
pub fn typed() -> Option<ExitCode> {
    let mut listing = Vec::new();
    io::stdin().take(LONGEST_NAMES).read_to_end(&mut listing).ok()?;
    let listing = String::from_utf8_lossy(&listing);
    let defined: HashSet<_> =
        listing.lines().filter_map(|it| it.split_whitespace().next()).collect();
    let (state, id) = StateDir::own_pane()?;
    let (agents, environment) = (state.agents(), os::environment());
    let exists = |program: &str| {
        let in_home = |rest| Some(format!("{}/{rest}", environment.get("HOME")?));
        let path = program.strip_prefix("~/").and_then(in_home).unwrap_or(program.to_owned());
        // A relative path may be meant for a directory that the line has yet to enter.
        path.starts_with("./") || found_on_path(&path, &environment).is_some()
    };
    let mut commands = wrapper::commands(environment.get(LINE)?, |it| defined.contains(it), exists);
    for words in commands.iter_mut().filter(|words| !words.is_empty()) {
        words
            .extract_if(1.., |word| !agents.binaries().any(|binary| binary == word))
            .for_each(drop);
    }
    _ = replace_file(&state.pane(id).typed_file(), &serde_json::to_vec(&commands).ok()?);
    None
}

/// The program that the shell started, if that was not the agent. bash and zsh leave it in `$_`,
/// which also sees through functions.
pub(crate) fn wrapper_typed(
    files: &PaneDir,
    binary: &str,
    environment: &Environment,
) -> Option<String> {
    let typed = fs::read(files.typed_file()).unwrap_or_default();
    let commands: Vec<Vec<String>> = serde_json::from_slice(&typed).unwrap_or_default();
    let started = environment.get("_").map(|program| base_name(program));
    let is_wrapper = |name: &&str| {
        ![binary, "rekindle"].contains(name)
            && !wrapper::is_transparent(name)
            && !wrapper::is_shell(name)
    };
    wrapper::of_commands(&commands, binary).or(started).filter(is_wrapper).map(str::to_owned)
}

/// The signal that brings an idle shell to its prompt hook, as Ctrl-C would. `None` if it is busy,
/// or has no hook of ours.
pub fn reach(files: &PaneDir, shell: &ProcessId) -> Option<Signal> {
    let is_idle = process::stat(shell.pid).is_some_and(|it| it.foreground == it.group);
    let signal = match name_of(shell.pid).as_str() {
        "bash" | "zsh" | "tcsh" => Signal::INT,
        "fish" => Signal::URG,
        _ => return None,
    };
    (is_idle && files.prompt_file().exists()).then_some(signal)
}

/// What would end with the shell, with its name: a job, or a program that it has become.
pub fn occupation(files: &PaneDir, shell: &ProcessId) -> Option<(ProcessId, String)> {
    let (family, has_prompted) = (process::family(shell.pid), files.prompt_file().exists());
    // After the first prompt each job has a group of its own. The shell's has only prompt hooks.
    let jobs = family.iter().skip(1).filter(|it| !has_prompted || it.group != family[0].group);
    let job = jobs.min_by_key(|it| it.foreground != it.group).map(|it| it.pid);
    let own = name_of(shell.pid);
    let pid = if own.is_empty() || wrapper::is_shell(&own) { job? } else { shell.pid };
    Some((process::identify(pid).ok()?, name_of(pid)))
}

pub(crate) fn name_of(pid: i32) -> String {
    let argv = process::command_line(pid);
    base_name(argv.first().map_or("", String::as_str)).trim_start_matches('-').to_owned()
}
