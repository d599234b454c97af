//! Putting an idle agent to sleep, and waking it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Routing;
use crate::view::PaneView;

method! {
    /// Ends an idle agent's processes, and keeps its pane. It fails with `stays_awake` if that would
    /// lose anything. An agent that sleeps already is left so.
    "pane.sleep", SleepPane { pub pane: String } -> PaneView,
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    /// Resumes a sleeping agent in its conversation, and replies once it is up. A prompt or a key
    /// does that too. An agent that is awake is left so.
    "pane.wake", WakePane { pub pane: String } -> PaneView,
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}
