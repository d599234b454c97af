//! Turns another machine's names for its things into ours, such as `p7` into `box:p7`.

use std::path::PathBuf;

use rekindle_agents::environment::Environment;
use rekindle_model::{Host, NotificationId, PaneId, TabId, Tree, Workspace, WorkspaceId};

use crate::stream::Audience;

/// Something that a host can send.
pub trait Qualify {
    /// Puts the host's name before each id, task and directory. Text and decision ids stay as they
    /// are: a decision is always named together with its pane.
    fn qualify(&mut self, _host: Host) {}

    /// Whether the host has this from a host of its own. Two machines may well list each other.
    fn is_second_hand(&self) -> bool {
        false
    }
}

impl Qualify for () {}
impl Qualify for Audience {}
impl Qualify for Environment {}

impl Qualify for PathBuf {
    fn qualify(&mut self, host: Host) {
        let mut qualified = std::ffi::OsString::from(format!("{host}:"));
        qualified.push(&self);
        *self = qualified.into();
    }
}

/// For a name.
impl Qualify for String {
    fn qualify(&mut self, host: Host) {
        *self = format!("{host}:{self}");
    }
}

macro_rules! qualify_ids {
    ($($id:ty),*) => {$(
        impl Qualify for $id {
            fn qualify(&mut self, host: Host) {
                self.host = Some(host);
            }

            fn is_second_hand(&self) -> bool {
                self.host.is_some()
            }
        }
    )*};
}

qualify_ids!(PaneId, TabId, WorkspaceId, NotificationId);

impl<T: Qualify> Qualify for Option<T> {
    fn qualify(&mut self, host: Host) {
        self.iter_mut().for_each(|it| it.qualify(host));
    }

    fn is_second_hand(&self) -> bool {
        self.as_ref().is_some_and(T::is_second_hand)
    }
}

impl<T: Qualify> Qualify for Vec<T> {
    fn qualify(&mut self, host: Host) {
        self.retain(|it| !it.is_second_hand());
        self.iter_mut().for_each(|it| it.qualify(host));
    }
}

impl Qualify for Workspace {
    fn qualify(&mut self, host: Host) {
        self.id.qualify(host);
        self.name.qualify(host);
        self.directory.qualify(host);
        for tab in &mut self.tabs {
            tab.id.qualify(host);
            tab.tree.qualify(host);
        }
    }

    fn is_second_hand(&self) -> bool {
        self.id.is_second_hand()
    }
}

impl Qualify for Tree {
    fn qualify(&mut self, host: Host) {
        match self {
            Self::Pane(pane) => pane.qualify(host),
            Self::Split { first, second, .. } => {
                first.qualify(host);
                second.qualify(host);
            }
        }
    }
}
