//! A terminal with no I/O: bytes go in; screens, replies and events come out.

mod direction;
mod emulator;
mod event;
mod filter;
pub mod input;
mod kitty_notification;
mod line;
mod mirror;
pub mod paint;
mod palette;
mod screen;
mod status;
mod style;

pub use direction::{is_direction_control, without_direction_controls};
pub use emulator::{AGENT_ENDED, Scrollback, Terminal};
pub use event::Event;
pub use line::{Line, Shape, Span, rewrap};
pub use mirror::Mirror;
pub use palette::{Palette, Rgb, Slot};
pub use screen::{Cursor, Frame, Modes, Screen, Size, Snapshot, Switches};
pub use status::{BlockKind, Report, State};
pub use style::{Abilities, Attributes, Color, Depth, Style};
