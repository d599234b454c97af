//! What the user is told of a pane, beside its status.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Attention, Evidence, PaneId, Subject};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct News {
    /// What the user has yet to look at, of all that has no [`Subject`] and so stays true.
    pub(crate) unseen: Attention,
    /// The same, for each subject. An open decision counts apart from both.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unseen_of: BTreeMap<Subject, Attention>,
    pub warning: Option<String>,
    /// The other pane in which its conversation runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_with: Option<PaneId>,
    /// What last changed the pane's state.
    pub cause: Option<Evidence>,
    /// When the server saw that change, in seconds since 1970.
    pub since: i64,
}

impl News {
    /// The most urgent of all that the user has yet to look at.
    pub fn attention(&self) -> Attention {
        self.unseen_of.values().copied().fold(self.unseen, Ord::max)
    }

    pub fn mark_seen(&mut self) {
        self.unseen = Attention::None;
        self.unseen_of.clear();
    }

    pub(crate) fn add(&mut self, subject: Option<Subject>, attention: Attention) {
        let unseen = subject.map_or(&mut self.unseen, |it| self.unseen_of.entry(it).or_default());
        *unseen = attention.max(*unseen);
    }

    pub(crate) fn withdraw(&mut self, subject: Subject) {
        self.unseen_of.remove(&subject);
    }

    /// Leaves all that is unseen as merely unread.
    pub(crate) fn calm(&mut self) {
        for unseen in self.unseen_of.values_mut().chain([&mut self.unseen]) {
            *unseen = Attention::Unread.min(*unseen);
        }
    }
}
