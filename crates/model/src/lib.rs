//! Rekindle's state, and every decision about it. No I/O.
//!
//! A [`Pane`] changes only by [`Pane::apply`], which folds one journal [`Record`] into it.

mod agent;
pub mod answering;
pub mod checkpointing;
pub mod continuing;
pub mod ending;
mod evidence;
mod hold;
mod host;
mod id;
mod launch;
mod layout;
mod notice;
mod pane;
pub mod plan;
mod process;
mod record;
mod reduce;
pub mod relaunch;
mod remedy;
pub mod resuming;
pub mod sleep;
mod status;
pub mod supervision;
mod task;
pub mod text;
pub mod typing;

pub use agent::{Absence, Agent, Conversation, Guest, Hooks, Origin};
pub use evidence::Evidence;
pub use hold::{Hold, HoldKind, Lack};
pub use host::Host;
pub use id::{DecisionId, NotificationId, PaneId, TabId, WorkspaceId};
pub use launch::{Launch, Program};
pub use layout::{
    Arrangement, Direction, Layout, MOST_PANES_IN_TAB, Placement, Tab, Tree, WHOLE, Workspace,
};
pub use notice::{Notice, NoticeKind, Subject};
pub use pane::{Child, Jobs, News, OtherAgents, Pane, Phase, Place, Processes};
pub use process::{Exit, ProcessId};
pub use record::{HookCall, Launching, Record};
pub use reduce::{CONTINUE, Effect, Limit, Relocation, Saved, UnsavedTurn};
pub use rekindle_agents::escaped::Escaped;
pub use rekindle_agents::{Attention, Lifecycle};
pub use remedy::{Hint, Remedy};
pub use status::{Decision, Ended, LaunchPrompt, Outcome, Progress, Status};
pub use task::{Assignment, Squash, TakenUp, Task, Unfinished};
