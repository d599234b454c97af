//! The shell that the user types in, where their start-up files have put it in the place of ours or
//! under a wrapper such as `script`. It has read no file of ours, so the keeper has it do that.

use std::fs::File;

use rekindle_model::{Pane, ProcessId};
use rekindle_os::process::{self, Stat};

use super::callbacks::name_of;
use super::start::{MODE, is_interactive};
use crate::STATE_VARIABLE;
use crate::store::PaneDir;

/// This variable is set while the user's files run, so whatever they start has it, and nothing else
/// does.
pub(super) const STARTING: &str = "REKINDLE_PANE_STARTING";

fn is_inner(process: &Stat) -> bool {
    let variables = || process::variables_of(process.pid);
    process.terminal != 0
        && is_interactive(&process::command_line(process.pid))
        && variables().is_some_and(|it| it.contains_key(STARTING))
}

/// `None` if the pane's own shell has got as far as a prompt, or has started no other.
pub(crate) fn inner_shell(files: &PaneDir, child: i32) -> Option<Stat> {
    let may_have_one = !files.prompt_file().exists() || files.inner_shell_file().exists();
    may_have_one.then(|| process::descendants(child))?.into_iter().find(is_inner)
}

/// The line to type in an idle inner shell, so that it has our hook. It is given only once.
pub(crate) fn line_for_hook(files: &PaneDir, inner: &Stat) -> Option<String> {
    let file = match name_of(inner.pid).as_str() {
        "bash" => "bashrc",
        "zsh" => "zsh/.zshenv",
        "fish" => "init.fish",
        _ => return None,
    };
    File::create_new(files.inner_shell_file()).ok()?;
    // The space keeps it out of most histories.
    Some(format!(" {MODE}=none source \"${STATE_VARIABLE}/shell/{file}\"\r"))
}

/// Drops what is above an inner shell from this process's `lineage`. A resume runs under it again.
pub(crate) fn cut_at_inner_shell(files: &PaneDir, lineage: &mut Vec<Stat>) {
    let may_have_one = std::env::var_os(STARTING).is_some() || files.inner_shell_file().exists();
    let inner = may_have_one.then(|| lineage.iter().rposition(is_inner)).flatten();
    lineage.truncate(inner.map_or(lineage.len(), |inner| inner + 1));
}

/// The shell in which the user types.
pub fn of_user(files: &PaneDir, pane: &Pane) -> Option<ProcessId> {
    let child = pane.processes.child.clone().filter(process::is_alive)?;
    let inner = inner_shell(files, child.pid).and_then(|it| process::identify(it.pid).ok());
    inner.or(Some(child))
}

/// The program that the start-up files have given the terminal to, if no shell can be seen in it.
/// That is so for tmux, whose shells are children of its server.
pub fn hidden_by(files: &PaneDir, pane: &Pane) -> Option<String> {
    let child = pane
        .processes
        .child
        .as_ref()
        .filter(|_| pane.is_shell() && !files.prompt_file().exists())?;
    let was_started = |it: &Stat| {
        let variables = process::variables_of(it.pid);
        it.group == it.foreground && variables.is_some_and(|it| it.contains_key(STARTING))
    };
    let program = process::family(child.pid).into_iter().rfind(was_started)?;
    inner_shell(files, child.pid).is_none().then(|| name_of(program.pid))
}
