//! Writes the characters that take one cell each, whatever follows or precedes them.
//!
//! For any other character that is not ASCII, the grid builds two tables. Those take each keeper
//! 256 KiB and several milliseconds, and most panes show only letters, boxes and symbols.

use rio_unicode::UnicodeWidthChar;
use rio_vt::crosswords::pos::Column;
use rio_vt::crosswords::square::{Square, Wide};
use rio_vt::crosswords::{Crosswords, Mode};

use super::replies::Outbox;

/// Returns false, having done nothing, if the grid must write the character itself.
pub(super) fn write(term: &mut Crosswords<Outbox>, character: char) -> bool {
    let is_simple = has_no_marks(character)
        && character.width() == Some(1)
        && !term.mode().contains(Mode::INSERT)
        && cell_before(term).is_none_or(is_complete);
    if is_simple {
        if term.grid.cursor.should_wrap {
            term.wrapline();
        }
        term.write_at_cursor(character);
        let (columns, cursor) = (term.columns(), &mut term.grid.cursor);
        if cursor.pos.col + 1 < columns { cursor.pos.col += 1 } else { cursor.should_wrap = true }
    }
    is_simple
}

/// Whether the character is in a block of Unicode that has no combining marks or joiners: Latin,
/// Greek, Cyrillic, punctuation, and the symbols from arrows to Braille.
fn has_no_marks(character: char) -> bool {
    matches!(u32::from(character), ..0x300 | 0x370..0x483 | 0x2010..0x2028 | 0x2030..0x205f | 0x2100..0x2c00)
}

fn cell_before(term: &Crosswords<Outbox>) -> Option<Square> {
    let cursor = &term.grid.cursor;
    let column = cursor.pos.col.0.checked_sub(usize::from(!cursor.should_wrap))?;
    Some(term.grid[cursor.pos.row][Column(column)])
}

/// A cell that ends in a joiner would take the next symbol into itself.
fn is_complete(cell: Square) -> bool {
    cell.wide() == Wide::Narrow && !cell.has_grapheme() && has_no_marks(cell.c())
}

#[cfg(test)]
mod tests {
    use rio_unicode::grapheme::{GraphemeClass, grapheme_class};

    use super::*;

    #[test]
    fn no_character_of_those_blocks_joins_its_neighbour() {
        for character in ('\0'..=char::MAX).filter(|&it| has_no_marks(it)) {
            use GraphemeClass::{CR, Control, ExtPic, LF, Other};
            let class = grapheme_class(character);
            assert!(matches!(class, Other | ExtPic | Control | CR | LF), "{character:?}");
        }
    }
}
