//! An agent's input box: what it holds, and the keys that work it. A manifest's `[composer]`
//! describes it.

mod attaching;
mod keys;
mod reading;
mod shape;
mod text;

use serde::Deserialize;

use self::attaching::Attaching;
pub use self::attaching::{Attachment, FileSigns, is_image_name};
use self::keys::KeyMapSource;
pub use self::keys::{KeyMap, Shelving};
use self::shape::Shape;
use self::text::letters;
pub use self::text::{is_command, opens_alike, submittable};
use crate::screen::key_names;

/// Where typed text would go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputBox {
    Empty,
    Draft(Draft),
    /// What is typed would be no prompt.
    Mode(Mode),
    /// A menu or a dialog, with its footer or its first row.
    Menu(String),
    /// The agent keeps its cursor in its box, and the cursor is in none.
    Hidden,
    Unknown,
}

impl InputBox {
    pub fn is_covered(&self) -> bool {
        matches!(self, Self::Menu(_) | Self::Hidden)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    /// As the screen shows it.
    pub text: String,
    pub extent: Extent,
}

/// How much of a draft the screen shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// It has scrolled, or a label stands for a long paste in it.
    Part,
    /// It is one long paste, of which the box shows only a label.
    Label,
}

impl Draft {
    pub fn is(&self, text: &str) -> bool {
        let shown = letters(&self.text);
        // A word such as `exit` is typed with a full stop.
        shown == letters(text) || shown.strip_suffix('.') == Some(text)
    }

    /// Whether the box could look like this just after `text` had been put into it.
    pub fn may_be(&self, text: &str) -> bool {
        match self.extent {
            Extent::Whole => self.is(text),
            Extent::Part => letters(text).ends_with(&letters(&self.text)),
            Extent::Label => true,
        }
    }
}

/// A mode of the agent's editor, such as one that runs shell commands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Mode {
    pub name: String,
    /// In this mode, the box starts with this in place of its usual pointer.
    pub pointer: Option<char>,
    /// Or else the screen has one of these, from `above` rows over the cursor to its end.
    pub text: Vec<String>,
    pub above: usize,
    /// Or else the screen's first row starts with this.
    pub heading: Option<String>,
    #[serde(deserialize_with = "key_names")]
    pub leave: Vec<String>,
    /// In this mode the agent tells of something other than the conversation's turn.
    pub hides_turn: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Composer {
    modes: Vec<Mode>,
    /// Its empty box has a blank under the cursor, so anything else there is a draft.
    blank_when_empty: Option<bool>,
    /// What is typed in its box has no colour, so a frame with coloured text in it is a menu.
    colourless: Option<bool>,
    shape: Option<Shape>,
    /// How a footer starts that is no menu's, but tells what the agent will do unless Esc cancels it.
    notices: Vec<String>,
    /// How the label for a long paste starts.
    folds: Vec<String>,
    /// It starts its box with this in some modes, in place of a usual pointer.
    other_pointer: Option<char>,
    #[serde(deserialize_with = "key_names")]
    before_erasing: Vec<String>,
    /// The keys that erase a draft, if the usual ones do not.
    #[serde(deserialize_with = "key_names")]
    erase: Vec<String>,
    #[serde(deserialize_with = "key_names")]
    shelve: Vec<String>,
    /// A harmless command that ignores the lines after it, and takes them into the history.
    shelve_command: Option<String>,
    /// The agent obeys a prompt that is just one of these words, as if it were a command.
    command_words: Vec<String>,
    key_map: Option<KeyMapSource>,
    attach: Attaching,
}
