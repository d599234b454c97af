//! Takes the secret that a launcher of the first release quoted out of a pane's history.

use std::{fs, io};

use rekindle_agents::secret;
use rekindle_terminal::Line;

use super::{Scrolled, block, notice};
use crate::store::replace_file;

const MARK: &str = "unclean";

impl Scrolled {
    /// Only a keeper may rewrite its files, so the pane's next one does it.
    pub fn mark_unclean(&self) -> io::Result<()> {
        replace_file(&self.directory.join(MARK), b"")
    }

    pub(crate) fn clean_if_marked(&self) -> io::Result<()> {
        if !self.directory.join(MARK).exists() {
            return Ok(());
        }
        for path in self.starts().into_iter().map(|start| self.segment(start)) {
            let (old, mut new) = (fs::read(&path)?, Vec::new());
            for piece in block::pieces(&old) {
                let mut lines =
                    piece.compressed.map_or_else(|| vec![super::gap()], block::decode_lines);
                lines.resize(piece.lines as usize, Line::default());
                clean(lines.iter_mut());
                let encoded =
                    lines.iter().try_fold(Vec::new(), |all, line| postcard::to_extend(line, all));
                new.extend(block::encode(piece.lines, &encoded.map_err(io::Error::other)?));
            }
            replace_file(&path, &new)?;
        }
        if let Some(mut snapshot) = self.snapshot() {
            clean(snapshot.above.iter_mut().chain(&mut snapshot.screen.lines));
            self.save_snapshot(&snapshot)?;
        }
        fs::remove_file(self.directory.join(MARK))
    }
}

fn clean<'a>(lines: impl Iterator<Item = &'a mut Line>) {
    let mut lines = Vec::from_iter(lines);
    for rows in lines.split_inclusive_mut(|line| !line.wrapped) {
        if secret::without_quoted_secret(&String::from_iter(rows.iter().map(|it| it.text())))
            .is_some()
        {
            rows.iter_mut().for_each(|row| **row = Line::default());
            *rows[0] = notice("a line with a secret was removed");
        }
    }
}
