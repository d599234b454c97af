//! Where a tab's panes go. Each has a rule above it, and a column parts it from its neighbour.

use ratatui::layout::Rect;
use rekindle_config::Side;
use rekindle_model::{Direction, PaneId, Tree, WHOLE};
use rekindle_terminal::Size;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tile {
    pub(crate) pane: PaneId,
    /// With its rule.
    pub(crate) frame: Rect,
    pub(crate) body: Rect,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Divider {
    /// To its split, as [`Tree::set_share`] takes it.
    pub(crate) path: Vec<bool>,
    pub(crate) direction: Direction,
    /// The column, or the rule of the panes below.
    pub(crate) line: Rect,
    area: Rect,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tiling {
    pub(crate) tiles: Vec<Tile>,
    pub(crate) dividers: Vec<Divider>,
}

impl Tile {
    pub(crate) fn ruled(pane: PaneId, frame: Rect) -> Self {
        let rule = frame.height.min(1);
        Self { pane, frame, body: Rect { y: frame.y + rule, height: frame.height - rule, ..frame } }
    }

    pub(crate) fn size(&self) -> Size {
        Size { cols: self.body.width, rows: self.body.height }.clamped()
    }

    /// The column and the row of its body that are nearest to a place on the screen.
    pub(crate) fn cell_at(&self, col: u16, row: u16) -> (u16, u16) {
        let within =
            |at: u16, start, length: u16| at.saturating_sub(start).min(length.saturating_sub(1));
        (within(col, self.body.x, self.body.width), within(row, self.body.y, self.body.height))
    }

    /// The cells just outside one of its sides.
    fn beyond(&self, side: Side) -> Rect {
        let Rect { x, y, width, height } = self.frame;
        match side {
            Side::Left => Rect::new(x.saturating_sub(2), y, x.min(2), height),
            Side::Right => Rect::new(x + width, y, 2, height),
            Side::Up => Rect::new(x, y.saturating_sub(1), width, y.min(1)),
            Side::Down => Rect::new(x, y + height, width, 1),
        }
    }
}

impl Divider {
    /// Its column or row.
    pub(crate) fn position(&self) -> u16 {
        if self.direction == Direction::Right { self.line.x } else { self.line.y }
    }

    /// The share that puts it there.
    pub(crate) fn share_at(&self, position: u16) -> u16 {
        let start = if self.direction == Direction::Right { self.area.x } else { self.area.y };
        let room = u32::from(room(self.area, self.direction).max(1));
        let cells = u32::from(position.saturating_sub(start)).min(room);
        ((cells * u32::from(WHOLE) + room / 2) / room) as u16
    }
}

impl Tiling {
    pub(crate) fn of(tree: &Tree, area: Rect) -> Self {
        let mut tiling = Self::default();
        tiling.add(tree, area, &[]);
        tiling
    }

    pub(crate) fn tile(&self, pane: PaneId) -> Option<Tile> {
        self.tiles.iter().copied().find(|tile| tile.pane == pane)
    }

    pub(crate) fn is_beside(&self, pane: PaneId, side: Side, other: PaneId) -> bool {
        let pair = self.tile(pane).zip(self.tile(other));
        pair.is_some_and(|(own, other)| !own.beyond(side).intersection(other.frame).is_empty())
    }

    /// As in tmux: the one after the pane if there is one, and else the one before it.
    pub(crate) fn divider_of(&self, pane: PaneId, direction: Direction) -> Option<&Divider> {
        let frame = self.tile(pane)?.frame;
        let edges = match direction {
            Direction::Right => [frame.right(), frame.x.wrapping_sub(1)],
            Direction::Down => [frame.bottom(), frame.y],
        };
        let is_around = |it: &&Divider| it.direction == direction && it.area.intersects(frame);
        let at = |edge| self.dividers.iter().filter(is_around).find(|it| it.position() == edge);
        edges.into_iter().find_map(at)
    }

    fn add(&mut self, tree: &Tree, area: Rect, path: &[bool]) {
        match tree {
            Tree::Pane(pane) => self.tiles.push(Tile::ruled(*pane, area)),
            Tree::Split { direction, share, first, second } => {
                let least = [first, second].map(|half| least(half, *direction));
                let [before, line, after] = halves(area, *direction, *share, least);
                self.dividers.push(Divider {
                    path: path.to_vec(),
                    direction: *direction,
                    line,
                    area,
                });
                self.add(first, before, &[path, &[false]].concat());
                self.add(second, after, &[path, &[true]].concat());
            }
        }
    }
}

/// The first half, the line between them and the second, each at least so large if there is room.
pub(crate) fn halves(area: Rect, direction: Direction, share: u16, least: [u16; 2]) -> [Rect; 3] {
    let room = room(area, direction);
    let wanted = (u32::from(room) * u32::from(share) + u32::from(WHOLE / 2)) / u32::from(WHOLE);
    let first = (wanted as u16).min(room.saturating_sub(least[1])).max(least[0]).min(room);
    let Rect { x, y, width, height } = area;
    match direction {
        Direction::Right => [
            Rect::new(x, y, first, height),
            Rect::new(x + first, y, width.min(1), height),
            Rect::new(x + first + 1, y, room - first, height),
        ],
        Direction::Down => [
            Rect::new(x, y, width, first),
            Rect::new(x, y + first, width, (room - first).min(1)),
            Rect::new(x, y + first, width, room - first),
        ],
    }
}

fn room(area: Rect, direction: Direction) -> u16 {
    if direction == Direction::Right { area.width.saturating_sub(1) } else { area.height }
}

/// Two columns for each pane, or its rule and a row.
fn least(tree: &Tree, along: Direction) -> u16 {
    let Tree::Split { direction, first, second, .. } = tree else { return 2 };
    let [first, second] = [first, second].map(|half| least(half, along));
    match *direction == along {
        true => first + second + u16::from(along == Direction::Right),
        false => first.max(second),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn panes(count: u32) -> Vec<PaneId> {
        (1..=count).map(PaneId::new).collect()
    }

    #[test]
    fn tiles_never_overlap_or_leave_their_area_however_small_it_is() {
        let tree = Tree::grid(&panes(7), 3).unwrap();
        for (width, height) in (0..30).flat_map(|width| (0..12).map(move |it| (width, it))) {
            let area = Rect::new(3, 0, width, height);
            let mut frames =
                Vec::from_iter(Tiling::of(&tree, area).tiles.iter().map(|it| it.frame));
            frames.retain(|frame| !frame.is_empty());
            assert!(frames.len() == 7 || width < 8 || height < 6, "{area}");
            for (index, &frame) in frames.iter().enumerate() {
                assert_eq!(area.intersection(frame), frame);
                assert!(frames[..index].iter().all(|other| !other.intersects(frame)));
            }
        }
    }

    #[test]
    fn a_divider_goes_exactly_where_it_is_put() {
        let (mut tree, area) = (Tree::grid(&panes(2), 2).unwrap(), Rect::new(33, 0, 231, 50));
        let divider = |tree: &Tree| Tiling::of(tree, area).dividers.remove(0);
        for column in 35..262 {
            tree.set_share(&[], divider(&tree).share_at(column));
            assert_eq!(divider(&tree).position(), column);
        }
    }
}
