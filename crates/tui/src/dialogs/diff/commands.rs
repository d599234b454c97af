//! The keys of a diff, and when each is offered.

use rekindle_protocol::methods::TurnView;

use super::reader::Reader;
use super::sheet;
use crate::view::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Command {
    Step(isize),
    Page(isize),
    File {
        is_forward: bool,
    },
    Match {
        is_forward: bool,
    },
    /// Towards older turns, or back.
    Turn {
        is_older: bool,
    },
    /// Enter or a click: goes to a listed file, and otherwise comments.
    Choose,
    Comment,
    Select,
    Delete,
    Send,
    MarkRead,
    Search,
    Edit,
    Undo,
    Task,
    Keys,
    /// Ends a selection or a search.
    Leave,
    Close,
}

pub(super) struct Bound {
    pub(super) command: Command,
    /// Of two commands with one key, the first that is offered gets it.
    pub(super) keys: &'static str,
}

const fn bind(command: Command, keys: &'static str) -> Bound {
    Bound { command, keys }
}

/// The most useful come first, since the last may not fit on the screen.
pub(super) const COMMANDS: &[Bound] = &[
    bind(Command::Match { is_forward: true }, "n"),
    bind(Command::Leave, "Esc"),
    bind(Command::Send, "s"),
    bind(Command::Comment, "c"),
    bind(Command::Delete, "x"),
    bind(Command::Undo, "u"),
    bind(Command::Task, "m"),
    bind(Command::MarkRead, "r"),
    bind(Command::Turn { is_older: true }, "t Left h"),
    bind(Command::Turn { is_older: false }, "T Right l"),
    bind(Command::File { is_forward: true }, "n ] Tab"),
    bind(Command::Search, "/"),
    bind(Command::Edit, "e"),
    bind(Command::Select, "v"),
    bind(Command::Match { is_forward: false }, "N"),
    bind(Command::File { is_forward: false }, "p [ S-Tab"),
    bind(Command::Close, "q Esc C-c C-g"),
    bind(Command::Keys, "?"),
    bind(Command::Choose, "Enter"),
    bind(Command::Step(1), "j Down C-n"),
    bind(Command::Step(-1), "k Up C-p"),
    bind(Command::Step(isize::MAX), "G End"),
    bind(Command::Step(isize::MIN), "g Home f"),
    bind(Command::Page(1), "Space PageDown C-f C-d"),
    bind(Command::Page(-1), "b PageUp C-u"),
];

impl Bound {
    pub(super) fn key(&self) -> &'static str {
        self.keys.split(' ').next().unwrap_or_default()
    }
}

impl Command {
    /// `None` if it cannot be done now. It is empty for what needs no button.
    pub(super) fn label(self, reader: &Reader) -> Option<String> {
        let (diff, file) = (&reader.diff, reader.file());
        let words = match self {
            Self::Step(_) | Self::Page(_) | Self::Choose | Self::Keys => "",
            Self::File { is_forward: true } => (diff.files.len() > 1).then_some("next file")?,
            Self::File { .. } => (diff.files.len() > 1).then_some("previous file")?,
            Self::Match { is_forward: true } => reader.sought.as_ref().and(Some("next match"))?,
            Self::Match { .. } => reader.sought.as_ref().and(Some("previous match"))?,
            Self::Turn { is_older } => {
                return Some(
                    neighbour(reader, is_older)?
                        .map_or("all changes".to_owned(), |it| format!("turn {it}")),
                );
            }
            Self::Comment if reader.comment().is_some() => "change",
            Self::Comment => file.and(Some("comment"))?,
            Self::Select => {
                file.filter(|_| reader.selected_from.is_none()).and(Some("select lines"))?
            }
            Self::Delete => reader.comment().and(Some("delete"))?,
            Self::Send => {
                let count =
                    diff.addressee.and(Some(reader.review.comments.len())).filter(|&it| it > 0)?;
                return Some(format!("send {}", counted(count, "comment")));
            }
            Self::MarkRead if sheet::is_read(&reader.review, file?) => "unread",
            Self::MarkRead => file?.digest.as_ref().and(Some("read"))?,
            Self::Search => diff.files.first().and(Some("search"))?,
            Self::Edit => file
                .filter(|it| it.notes.iter().all(|note| note != "deleted"))
                .and(Some("editor"))?,
            Self::Undo if shown_turn(reader)?.undone => "redo",
            Self::Undo => shown_turn(reader)?.files.filter(|&it| it > 0).and(Some("undo"))?,
            Self::Task => diff.task.as_ref().and(Some("merge"))?,
            Self::Leave if reader.selected_from.is_some() => "unselect",
            Self::Leave => reader.sought.as_ref().and(Some("end search"))?,
            Self::Close => "close",
        };
        Some(words.to_owned())
    }
}

pub(super) fn shown_turn(reader: &Reader) -> Option<&TurnView> {
    reader.diff.turns.iter().find(|it| Some(it.number) == reader.diff.turn)
}

/// The whole checkout comes after the last turn. Earlier turns that changed nothing are left out.
pub(super) fn neighbour(Reader { diff, .. }: &Reader, is_older: bool) -> Option<Option<u64>> {
    let last = diff.turns.last().map(|it| it.number);
    let turns = diff
        .turns
        .iter()
        .filter(|it| it.files.is_some_and(|files| files > 0) || Some(it.number) == last);
    let mut numbers = turns.map(|it| it.number);
    match (is_older, diff.turn) {
        (true, shown) => numbers.rfind(|&it| shown.is_none_or(|shown| it < shown)).map(Some),
        (false, Some(shown)) => Some(numbers.find(|&it| it > shown)),
        (false, None) => None,
    }
}
