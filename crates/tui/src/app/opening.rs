//! Opens what a pane shows: an address in the browser, and a file in the editor.

use rekindle_model::PaneId;
use rekindle_model::text::{fit, printable};
use rekindle_terminal::Line;

use super::{App, Effect, Errand};
use crate::editor;
use crate::geometry::Tile;
use crate::links::{Link, Passage, Wrapping};

impl App {
    /// The lines that a tile shows a part of, and the first of that part.
    pub(crate) fn lines_of(&self, tile: &Tile) -> (&[Line], usize) {
        match (self.scrolls.get(&tile.pane), self.windows.get(&tile.pane)) {
            (Some(scroll), _) => scroll.lines(),
            (_, Some(it)) => (&it.screen.lines, it.hidden_rows(tile.body.height).into()),
            _ => (&[], 0),
        }
    }

    /// The column and the row count from the tile's corner.
    pub(super) fn link_at(&self, tile: &Tile, (col, row): (u16, u16)) -> Option<Link> {
        let (lines, top) = self.lines_of(tile);
        Link::at(lines, (top + usize::from(row), col.into()), self.wrapping_of(tile))
    }

    /// Whether the word at a column and a row of the tile takes several rows.
    pub(super) fn is_word_wrapped(&self, tile: &Tile, (col, row): (u16, u16)) -> bool {
        let (lines, top) = self.lines_of(tile);
        let point = (top + usize::from(row), col.into());
        let passage = Passage::around(lines, point.0, self.wrapping_of(tile));
        passage.word_at(point).is_some_and(|word| passage.places(word).len() > 1)
    }

    pub(crate) fn wrapping_of(&self, tile: &Tile) -> Wrapping {
        let agent = self.world.panes.get(&tile.pane).and_then(|pane| pane.agent.as_ref());
        Wrapping {
            cols: tile.body.width.into(),
            at_marks: agent.is_some_and(|it| it.wraps_at_marks),
        }
    }

    pub(super) fn open_at_cursor(&mut self, pane: PaneId) {
        let place = self.tiling().tile(pane).zip(self.scrolls.get(&pane));
        match place.and_then(|(tile, scroll)| self.link_at(&tile, scroll.cursor())) {
            Some(link) => self.open_link(pane, link),
            None => self.say("There is no address or file at the cursor"),
        }
    }

    pub(super) fn open_link(&mut self, pane: PaneId, link: Link) {
        self.is_dirty = true;
        match link {
            Link::Address(address) if is_for_the_web(&address) => {
                let environment = self.here.environment.clone();
                self.effects.push(Effect::Errand(Errand::Browse(address, environment)));
            }
            // Any other scheme starts some program, and a link's text need not show its address.
            Link::Address(address) => self.copy_address(address, "Only web addresses are opened"),
            Link::File { path, line } => {
                let Some(cwd) = self.world.panes.get(&pane).map(|it| it.cwd.clone()) else {
                    return;
                };
                let argv = editor::command(&self.here.environment, &path, line);
                self.popup(printable(&path), argv, cwd);
            }
        }
    }

    pub(crate) fn browsed(&mut self, address: String, has_opened: bool) {
        self.is_dirty = true;
        match has_opened {
            true => self.say(format!("Opened {}", fit(&printable(&address), 60))),
            false => self.copy_address(address, "No browser could be started here"),
        }
    }

    fn copy_address(&mut self, address: String, why: &str) {
        self.copy(address);
        self.say(format!("{why}, so the address was copied"));
    }
}

fn is_for_the_web(address: &str) -> bool {
    let scheme = address.split_once("://").unwrap_or_default().0;
    ["http", "https"].iter().any(|it| it.eq_ignore_ascii_case(scheme))
}
