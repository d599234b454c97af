//! A directory that is being typed: which one it is, and how it may go on.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use rekindle_agents::escaped::{from_os, to_path};
use rekindle_model::Host;

use crate::app::{App, Effect, Errand};
use crate::view::home_as_tilde;

/// The directories in the one that was last typed in.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) parent: PathBuf,
    pub(crate) names: Vec<String>,
    /// One is read at a time, since a disk that hangs would keep a thread for each.
    pub(crate) is_reading: bool,
}

/// The focused pane's directory, as it would be typed.
pub(super) fn here(app: &App) -> String {
    home_as_tilde(app, &from_os(app.directory()))
}

pub(super) fn with_home(app: &App, typed: &str) -> String {
    let rest = typed.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let home = app.here.environment.get("HOME");
    home.zip(rest).map_or(typed.to_owned(), |(home, rest)| format!("{home}{rest}"))
}

/// What was typed, as a whole path. One on another machine is `HOST:/…`.
pub(super) fn resolve(app: &App, typed: &str) -> PathBuf {
    let typed = with_home(app, typed);
    let is_abroad = Host::split(&typed).is_some_and(|it| it.1.starts_with('/'));
    let start = if is_abroad { Path::new("") } else { app.directory() };
    let mut path = PathBuf::new();
    for part in start.join(to_path(typed)).components() {
        if part == Component::ParentDir { _ = path.pop() } else { path.push(part) }
    }
    path
}

/// Has the directory listed in which `typed` ends. With nothing typed, the listing is forgotten.
pub(super) fn follow(app: &mut App, typed: Option<&str>) {
    let parent = typed.map(|it| resolve(app, split(it).0)).filter(|it| it.is_absolute());
    match parent {
        _ if app.listing.is_reading => {}
        Some(parent) if parent == app.listing.parent => {}
        Some(parent) => {
            app.listing.is_reading = true;
            app.effects.push(Effect::Errand(Errand::ListDirectories(parent)));
        }
        None => app.listing = Listing::default(),
    }
}

/// The whole texts that `typed` may become. A host's disk is not read, so there it is only the way
/// to one of its panes.
pub(super) fn completions(app: &App, typed: &str) -> Vec<String> {
    let parent = resolve(app, split(typed).0);
    let listed = app.listing.names.iter().filter(|_| app.listing.parent == parent).cloned();
    let abroad = app.world.panes.values().filter(|pane| pane.host.is_some());
    let towards = abroad.filter_map(|pane| pane.cwd.strip_prefix(&parent).ok()?.iter().next());
    among(typed, listed.chain(towards.map(from_os)))
}

/// As in a shell, a hidden directory is offered only after its dot has been typed.
fn among(typed: &str, names: impl Iterator<Item = String>) -> Vec<String> {
    let (parent, start) = split(typed);
    let fits =
        |name: &String| name.starts_with(start) && name.starts_with('.') == start.starts_with('.');
    BTreeSet::from_iter(names.filter(fits))
        .into_iter()
        .map(|name| format!("{parent}{name}/"))
        .collect()
}

/// `typed`, as far as all `completions` agree. It is `None` if that adds nothing, or if `typed` is
/// whole as it is, so that Tab can then go on to the next row.
pub(super) fn extended(typed: &str, completions: &[String]) -> Option<String> {
    let (first, last) = completions.first().zip(completions.last())?;
    let shared = String::from_iter(
        first.chars().zip(last.chars()).take_while(|(a, b)| a == b).map(|it| it.0),
    );
    let is_whole = typed.ends_with('/') || completions.contains(&format!("{typed}/"));
    (!is_whole && shared.len() > typed.len()).then_some(shared)
}

/// Up to and with the last slash, and the rest.
fn split(typed: &str) -> (&str, &str) {
    typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tab_goes_as_far_as_is_sure_and_leaves_a_whole_name_alone() {
        let names =
            || ["project-api", "project-web", "notes", ".git"].map(String::from).into_iter();
        let tab = |typed| extended(typed, &among(typed, names()));
        assert_eq!(tab("~/p").unwrap(), "~/project-");
        assert_eq!(tab("../n").unwrap(), "../notes/");
        assert_eq!(tab(".g").unwrap(), ".git/");
        assert_eq!(["~/project-", "~/notes", "~/", "~/x"].map(tab), [const { None }; 4]);
        assert_eq!(among("/", names()), ["/notes/", "/project-api/", "/project-web/"]);
    }
}
