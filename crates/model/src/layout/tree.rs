//! The splits of one tab.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::PaneId;

/// What a share is a part of.
pub const WHOLE: u16 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Right,
    Down,
}

/// Panes of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arrangement {
    Columns,
    Rows,
    Grid,
}

impl Arrangement {
    pub fn of(self, panes: &[PaneId]) -> Option<Tree> {
        let square = (1..).find(|side| side * side >= panes.len()).unwrap_or(1);
        Tree::grid(
            panes,
            match self {
                Self::Columns => panes.len(),
                Self::Rows => 1,
                Self::Grid => square,
            },
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tree {
    Pane(PaneId),
    Split {
        direction: Direction,
        /// The first half's share, in thousandths.
        share: u16,
        first: Box<Tree>,
        second: Box<Tree>,
    },
}

impl Tree {
    /// In reading order.
    pub fn panes(&self) -> Vec<PaneId> {
        match self {
            Self::Pane(pane) => vec![*pane],
            Self::Split { first, second, .. } => [first.panes(), second.panes()].concat(),
        }
    }

    pub fn holds(&self, pane: PaneId) -> bool {
        match self {
            Self::Pane(own) => *own == pane,
            Self::Split { first, second, .. } => first.holds(pane) || second.holds(pane),
        }
    }

    /// Rows of so many panes each, all of one size. `None` if there is no pane.
    pub fn grid(panes: &[PaneId], per_row: usize) -> Option<Self> {
        let row =
            |row: &[PaneId]| Self::even(row.iter().copied().map(Self::Pane), Direction::Right);
        Self::even(panes.chunks(per_row.max(1)).filter_map(row), Direction::Down)
    }

    fn even(parts: impl DoubleEndedIterator<Item = Self>, direction: Direction) -> Option<Self> {
        let join = |(second, count): (Self, u16), first: Self| {
            let (first, second, share) = (first.into(), second.into(), WHOLE.div_ceil(count + 1));
            (Self::Split { direction, share, first, second }, count + 1)
        };
        let mut parts = parts.rev();
        let last = parts.next()?;
        Some(parts.fold((last, 1), join).0)
    }

    pub fn swap(&mut self, one: PaneId, other: PaneId) {
        match self {
            Self::Pane(pane) if *pane == one => *pane = other,
            Self::Pane(pane) if *pane == other => *pane = one,
            Self::Pane(_) => {}
            Self::Split { first, second, .. } => {
                first.swap(one, other);
                second.swap(one, other);
            }
        }
    }

    /// As for [`Self::set_share`].
    pub fn path_to(&self, pane: PaneId) -> Option<Vec<bool>> {
        let Self::Split { first, second, .. } = self else {
            return self.holds(pane).then(Vec::new);
        };
        let is_second = second.holds(pane);
        Some([vec![is_second], if is_second { second } else { first }.path_to(pane)?].concat())
    }

    /// `path` leads to the split: `true` for each turn into a second half.
    pub fn set_share(&mut self, path: &[bool], wanted: u16) {
        match (self, path) {
            (Self::Pane(_), _) => {}
            (Self::Split { share, .. }, []) => *share = wanted.clamp(1, WHOLE - 1),
            (Self::Split { first, .. }, [false, rest @ ..]) => first.set_share(rest, wanted),
            (Self::Split { second, .. }, [true, rest @ ..]) => second.set_share(rest, wanted),
        }
    }

    /// Whether it has the same panes, each once, and no share that is all or nothing.
    pub fn can_replace(&self, other: &Self) -> bool {
        let [mut own, mut others] = [self, other].map(Self::panes);
        own.sort();
        others.sort();
        own == others && self.has_sound_shares()
    }

    fn has_sound_shares(&self) -> bool {
        let Self::Split { share, first, second, .. } = self else { return true };
        (1..WHOLE).contains(share) && first.has_sound_shares() && second.has_sound_shares()
    }

    pub(super) fn split(&mut self, beside: PaneId, direction: Direction, new: PaneId) {
        match self {
            Self::Pane(pane) if *pane == beside => {
                let (first, second) = (Box::new(Self::Pane(beside)), Box::new(Self::Pane(new)));
                *self = Self::Split { direction, share: WHOLE / 2, first, second };
            }
            Self::Pane(_) => {}
            Self::Split { first, second, .. } => {
                first.split(beside, direction, new);
                second.split(beside, direction, new);
            }
        }
    }

    pub(super) fn without(self, gone: PaneId) -> Option<Self> {
        match self {
            Self::Pane(pane) => (pane != gone).then_some(self),
            Self::Split { direction, share, first, second } => {
                match (first.without(gone), second.without(gone)) {
                    (Some(first), Some(second)) => Some(Self::Split {
                        direction,
                        share,
                        first: first.into(),
                        second: second.into(),
                    }),
                    (first, second) => first.or(second),
                }
            }
        }
    }
}
