//! What a terminal shows, and the changes from one moment to the next.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Line;
use crate::line::trim_blank_end;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Size {
    const LARGEST: u16 = 1000;

    /// The nearest size that a pane can have.
    pub fn clamped(self) -> Self {
        Self { cols: self.cols.clamp(2, Self::LARGEST), rows: self.rows.clamp(1, Self::LARGEST) }
    }
}

impl Default for Size {
    fn default() -> Self {
        Self { cols: 120, rows: 40 }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.cols, self.rows)
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once(['x', 'X'])
            .and_then(|(cols, rows)| {
                Some(Self { cols: cols.parse().ok()?, rows: rows.parse().ok()? })
            })
            .filter(|size| *size == size.clamped())
            .ok_or("write COLSxROWS, from 2x1 to 1000x1000, such as 120x40")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub row: u16,
    pub col: u16,
    pub visible: bool,
    /// The parameter of DECSCUSR; 0 is the viewer's default.
    pub shape: u8,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Switches: u32 {
        const ALTERNATE_SCREEN = 1;
        const APPLICATION_CURSOR = 1 << 1;
        const APPLICATION_KEYPAD = 1 << 2;
        const BRACKETED_PASTE = 1 << 3;
        const FOCUS = 1 << 4;
        const MOUSE_PRESS = 1 << 5;
        const MOUSE_CLICK = 1 << 6;
        const MOUSE_DRAG = 1 << 7;
        const MOUSE_MOTION = 1 << 8;
        const MOUSE_UTF8 = 1 << 9;
        const MOUSE_SGR = 1 << 10;
        const WHEEL_AS_ARROWS = 1 << 11;
    }
}

impl Switches {
    /// Each of these asks for mouse reports.
    pub const MOUSE: Self = Self::MOUSE_PRESS
        .union(Self::MOUSE_CLICK)
        .union(Self::MOUSE_DRAG)
        .union(Self::MOUSE_MOTION);
}

/// What the program has asked of its keyboard and mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modes {
    pub switches: Switches,
    /// The flags of the kitty keyboard protocol.
    pub kitty_keys: u8,
    /// The level of xterm's `modifyOtherKeys`.
    pub other_keys: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screen {
    pub size: Size,
    pub lines: Vec<Line>,
    pub cursor: Cursor,
    pub modes: Modes,
    pub title: String,
}

/// The rows that changed, with everything else that a screen has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub size: Size,
    pub changed: Vec<(u16, Line)>,
    pub cursor: Cursor,
    pub modes: Modes,
    pub title: String,
}

impl From<Screen> for Frame {
    fn from(Screen { size, lines, cursor, modes, title }: Screen) -> Self {
        Self { size, changed: (0..).zip(lines).collect(), cursor, modes, title }
    }
}

impl Frame {
    pub fn changes(&self, shown: &Screen) -> bool {
        let Self { size, changed, cursor, modes, title } = self;
        !changed.is_empty()
            || (size, cursor, modes, title)
                != (&shown.size, &shown.cursor, &shown.modes, &shown.title)
    }
}

impl Screen {
    /// The frame that turns `shown` into this screen.
    pub fn frame_since(&self, shown: &Screen) -> Frame {
        let changed = (0..)
            .zip(&self.lines)
            .filter(|&(row, line)| shown.lines.get(usize::from(row)) != Some(line))
            .map(|(row, line)| (row, line.clone()))
            .collect();
        let Self { size, cursor, modes, .. } = *self;
        Frame { size, changed, cursor, modes, title: self.title.clone() }
    }

    pub fn apply(&mut self, frame: Frame) {
        self.lines.resize_with(frame.size.rows.into(), Line::default);
        for (row, line) in frame.changed {
            if let Some(slot) = self.lines.get_mut(usize::from(row)) {
                *slot = line;
            }
        }
        (self.size, self.cursor, self.modes) = (frame.size, frame.cursor, frame.modes);
        self.title = frame.title;
    }

    /// The lines down to the last that holds text.
    pub fn used_lines(&self) -> &[Line] {
        trim_blank_end(&self.lines)
    }

    pub fn is_alternate(&self) -> bool {
        self.modes.switches.contains(Switches::ALTERNATE_SCREEN)
    }
}

/// Everything that a terminal holds and its [`Scrollback`](crate::Scrollback) does not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// How many lines the scrollback had been given. `above` follows them.
    pub scrollback_end: u64,
    /// The newest history, then the main screen if the alternate one covers it.
    pub above: Vec<Line>,
    pub screen: Screen,
}

impl Snapshot {
    /// The number that the screen's first line has, counting from the start of history.
    pub fn screen_start(&self) -> u64 {
        self.scrollback_end + self.above.len() as u64
    }

    /// The lines that are missing from a scrollback that has since grown to `scrollback_end`.
    pub fn lines_after(&self, scrollback_end: u64) -> impl Iterator<Item = &Line> {
        let stored = scrollback_end.saturating_sub(self.scrollback_end);
        let mut stored = usize::try_from(stored).unwrap_or(usize::MAX);
        if self.screen.is_alternate() {
            stored = stored.min(self.above.len());
        }
        self.above.iter().chain(self.screen.used_lines()).skip(stored)
    }
}
