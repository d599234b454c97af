//! Asks the server for the colours of the lines in sight. Until they come, those lines are plain.

use std::collections::HashMap;

use rekindle_protocol::methods::{DiffLine, FileChange, MOST_PAINTED, Paint, Piece};

use super::DiffView;
use super::sheet::Row;
use crate::app::App;

/// By a file's path and the number of a run of its lines. A run is empty while it is being painted.
#[derive(Default)]
pub(super) struct Colours(HashMap<(String, usize), Vec<Vec<Piece>>>);

impl Colours {
    pub(super) fn of(&self, file: &FileChange, line: usize) -> Option<&[Piece]> {
        let run = self.0.get(&(file.path.clone(), line / MOST_PAINTED))?;
        run.get(line % MOST_PAINTED).map(Vec::as_slice)
    }

    pub(super) fn keep_unchanged(&mut self, old: &[FileChange], new: &[FileChange]) {
        self.0.retain(|(path, run), _| lines_of(old, path, *run) == lines_of(new, path, *run));
    }
}

fn lines_of<'a>(files: &'a [FileChange], path: &str, run: usize) -> Option<&'a [DiffLine]> {
    files.iter().find(|it| it.path == path)?.lines.chunks(MOST_PAINTED).nth(run)
}

impl DiffView {
    /// One run is asked for at a time, so that scrolling past thousands of lines queues up none.
    pub(super) fn ask_for_colours(&self, app: &mut App) -> Option<()> {
        let state = &mut *self.0.borrow_mut();
        let reader = &mut state.reader;
        let key = |row: &Row| match *row {
            Row::Code { file, line, .. } => {
                Some((reader.diff.files[file].path.clone(), line / MOST_PAINTED))
            }
            _ => None,
        };
        let mut shown = reader.rows[reader.shown()].iter().filter_map(key);
        let key =
            shown.find(|it| !state.following.is_painting && !reader.colours.0.contains_key(it))?;
        let lines = lines_of(&reader.diff.files, &key.0, key.1)?.to_vec();
        reader.colours.0.insert(key.clone(), Vec::new());
        state.following.is_painting = true;
        let view = self.clone();
        app.attempt(Paint { path: key.0.clone(), lines: lines.clone() }, move |_, pieces| {
            let state = &mut *view.0.borrow_mut();
            state.following.is_painting = false;
            if lines_of(&state.reader.diff.files, &key.0, key.1) == Some(&lines) {
                state.reader.colours.0.insert(key, pieces.unwrap_or_default());
            }
        });
        Some(())
    }
}
