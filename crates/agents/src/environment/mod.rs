//! Which variables reach a pane, and a command that an agent runs.

mod remembered;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub use self::remembered::{Inline, Remembered};
use crate::escaped::{from_os, to_os, to_path};
use crate::{Adapter, Catalog, hook};

pub type Environment = BTreeMap<String, String>;

/// An [`Environment`] in the system's own types.
pub trait Variables {
    fn path(&self, name: &str) -> Option<PathBuf>;
    fn set(&mut self, name: &str, value: impl AsRef<OsStr>);
    fn to_os(&self) -> impl Iterator<Item = (OsString, OsString)>;
}

impl Variables for Environment {
    fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(to_path)
    }

    fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.insert(name.to_owned(), from_os(value));
    }

    fn to_os(&self) -> impl Iterator<Item = (OsString, OsString)> {
        self.iter().map(|(name, value)| (to_os(name), to_os(value)))
    }
}

/// These describe the caller's terminal, which is not the pane's.
const OUTER_TERMINAL: &str = "
    ALACRITTY_* COLUMNS GHOSTTY_* ITERM_* KITTY_* KONSOLE_* LC_TERMINAL* LINES STY TERMCAP
    TERM_PROGRAM* TERM_SESSION_ID TMUX TMUX_PANE VTE_VERSION WEZTERM_* WT_SESSION ZELLIJ*
    REKINDLE_PANE* REKINDLE_TICKET";

/// Names the directory of a separate instance.
pub const HOME_VARIABLE: &str = "REKINDLE_HOME";
/// Holds the id of the pane that a process runs in.
pub const PANE_VARIABLE: &str = "REKINDLE_PANE";

/// Each directory of shims has this name, which tells it from the user's on `PATH`.
pub const SHIMS: &str = "rekindle-shims";

fn is_listed<'a>(name: &str, patterns: impl IntoIterator<Item = &'a str>) -> bool {
    // A launch tries thousands of pairs, so only a pattern that starts alike is compiled.
    let starts_alike =
        |pattern: &&str| pattern.starts_with(['*', '?']) || pattern.get(..1) == name.get(..1);
    patterns.into_iter().filter(starts_alike).any(|it| wildmatch::WildMatch::new(it).matches(name))
}

/// Removes what must not reach a new pane. A marker makes an agent take itself for a nested one.
pub fn scrub(environment: &mut Environment, agents: &Catalog) {
    let agents = agents.all();
    // Its caller could not undo what the tool did, as in a sandbox that hides the agent.
    for agent in &agents {
        if environment.keys().any(|name| is_marker(name, agent)) {
            environment.retain(|name, value| !is_set_by_tool(name, value, agent));
        }
    }
    environment.retain(|name, value| {
        !is_listed(name, OUTER_TERMINAL.split_whitespace())
            && !agents.iter().any(|agent| is_marker(name, agent))
            && !hook::is_hook_file(value)
    });
    environment.entry("PATH".to_owned()).and_modify(|path| *path = without_shims(path));
}

fn is_marker(name: &str, agent: &Adapter) -> bool {
    is_listed(name, agent.merged(|it| &it.environment.markers).map(String::as_str))
}

fn is_set_by_tool(name: &str, value: &str, agent: &Adapter) -> bool {
    is_listed(
        &format!("{name}={value}"),
        agent.merged(|it| &it.environment.tool).map(String::as_str),
    )
}

/// What is known of the way in which an agent has started a command.
#[derive(Clone, Copy)]
pub enum Tool<'a> {
    /// Through a shell that had these variables before it read the command line.
    Shell(&'a Environment),
    /// Through a shell that has since become the command.
    Unseen,
    /// As an MCP server, with no command line that could have unset anything.
    Server,
}

/// The environment `own` of a command that an agent runs, with the agent's `launch` in place of
/// what its tool has set or withheld. What the command line itself has set or unset stays.
pub fn undo_tool(
    agent: &Adapter,
    launch: &Environment,
    tool: Tool<'_>,
    own: &Environment,
) -> Environment {
    let in_shell = |name: &str| if let Tool::Shell(shell) = tool { shell.get(name) } else { None };
    let was_set = |name: &str, value: &String| {
        in_shell(name) == Some(value)
            || is_set_by_tool(name, value, agent)
            || is_marker(name, agent)
    };
    // A command that names another instance, as a test does, is not to get this one's credentials.
    let is_elsewhere = own
        .get(HOME_VARIABLE)
        .is_some_and(|it| launch.get(HOME_VARIABLE) != Some(it) && !was_set(HOME_VARIABLE, it));
    // `env -i` would have left no marker.
    let is_filtered = launch.contains_key(PANE_VARIABLE)
        && !own.contains_key(PANE_VARIABLE)
        && own.keys().any(|it| is_marker(it, agent));
    let is_tools = |name: &String| match (own.get(name), tool) {
        (Some(value), _) => was_set(name, value),
        (None, _) if is_elsewhere => false,
        (None, Tool::Server) => true,
        (None, Tool::Shell(shell)) => is_filtered || !shell.contains_key(name),
        (None, Tool::Unseen) => is_filtered,
    };
    let from_launch = launch.iter().filter(|(name, _)| is_tools(name));
    let variables = own.iter().filter(|(name, _)| !is_tools(name)).chain(from_launch);
    variables.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Whether its shell tool reads the user's profile, which may choose another account.
pub fn tool_reads_profile(agent: &Adapter) -> bool {
    agent.is(|it| it.environment.tool_reads_profile)
}

pub fn without_shims(path: &str) -> String {
    path.split(':').filter(|it| crate::base_name(it) != SHIMS).collect::<Vec<_>>().join(":")
}
