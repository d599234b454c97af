//! Lets a file that its user has not touched since `agents install` go back to its very bytes.
//!
//! The file may hold API keys, so a receipt has only the changes and none of what stayed.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The length and the checksum of the file as we left it.
    stamp: (usize, u32),
    /// There are none if we made the file.
    pieces: Option<Vec<Piece>>,
}

/// A part of the file as it was.
#[derive(Serialize, Deserialize)]
enum Piece {
    /// These bytes of the file as we left it.
    Kept(Range<usize>),
    Replaced(Vec<u8>),
}

impl Receipt {
    pub(super) fn new(before: Option<&str>, after: &str) -> Self {
        let pieces = before.map(str::as_bytes).map(|before| {
            let changes = capture_diff_slices(Algorithm::Myers, before, after.as_bytes());
            let piece = |(tag, old, new): (DiffTag, Range<usize>, _)| match tag {
                DiffTag::Equal => Some(Piece::Kept(new)),
                DiffTag::Insert => None,
                DiffTag::Delete | DiffTag::Replace => Some(Piece::Replaced(before[old].to_vec())),
            };
            changes.iter().filter_map(|it| piece(it.as_tag_tuple())).collect()
        });
        Self { stamp: stamp(after), pieces }
    }

    pub(super) fn is_for(&self, text: &str) -> bool {
        self.stamp == stamp(text)
    }

    /// What the file held before it held `after`, if there was one.
    pub(super) fn undo(&self, after: &str) -> Option<String> {
        let bytes = self.pieces.as_ref()?.iter().flat_map(|piece| match piece {
            Piece::Kept(range) => after.as_bytes().get(range.clone()).unwrap_or_default(),
            Piece::Replaced(bytes) => bytes,
        });
        Some(String::from_utf8_lossy(&Vec::from_iter(bytes.copied())).into_owned())
    }
}

fn stamp(text: &str) -> (usize, u32) {
    (text.len(), crc32fast::hash(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_undoes_an_edit_and_holds_only_what_that_took_out() {
        let before = "\u{feff}{\"key\":\"s3cret é\"}";
        let after = "{\n  \"key\":\"s3cret é\",\n  \"hooks\": {}\n}";
        let receipt = Receipt::new(Some(before), after);
        assert_eq!(receipt.undo(after).as_deref(), Some(before));
        assert!(receipt.is_for(after) && !receipt.is_for(&after.replace('3', "e")));
        let stored = receipt.pieces.iter().flatten().flat_map(|piece| match piece {
            Piece::Replaced(bytes) => bytes.clone(),
            Piece::Kept(_) => Vec::new(),
        });
        assert_eq!(Vec::from_iter(stored), "\u{feff}".as_bytes());
        assert_eq!(Receipt::new(None, after).undo(after), None);
    }
}
