//! A task's diff, to read before merging it.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_protocol::methods::{Diff, DiffTask, FileChange, LineKind};
use rekindle_protocol::{Code, Error};
use rekindle_terminal::input::Key;

use super::{Dialog, Flow, finish, is_cancel};
use crate::app::App;
use crate::view::{Canvas, Target, Theme, counted};

const BUTTONS: [(&str, &str); 4] =
    [("m", "merge"), ("n", "next file"), ("p", "previous"), ("q", "close")];
const SIDEWAYS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Note,
    File,
    Hunk,
    Added,
    Removed,
}

struct Reader {
    task: String,
    title: String,
    lines: Vec<(Kind, String)>,
    top: usize,
    left: usize,
    height: usize,
}

pub(crate) fn open_focused(app: &mut App) {
    if let Some(pane) = app.focused() {
        open(app, pane.task.clone().unwrap_or(pane.id.to_string()));
    }
}

/// `task` may be a pane in its worktree.
pub(crate) fn open(app: &mut App, task: String) {
    let params =
        DiffTask { task, stat: false, lines: true, env: Some(app.here.environment.clone()) };
    app.attempt_and_wait(params, move |app, reply, is_awaited| match reply {
        _ if !is_awaited => {}
        Ok(diff) => app.open(Reader::new(diff)),
        Err(Error { code: Code::UnknownTask, .. }) => app.say("This pane is in no task"),
        Err(error) => app.fail(&error),
    });
}

impl Reader {
    fn new(Diff { task, files, .. }: Diff) -> Self {
        let total =
            |count: fn(&FileChange) -> Option<u64>| files.iter().filter_map(count).sum::<u64>();
        let (added, removed) = (total(|it| it.added), total(|it| it.removed));
        let title = format!("{task}: {}, +{added} -{removed}", counted(files.len(), "file"));
        let summary = |file: &FileChange| match file.added.zip(file.removed) {
            Some((added, removed)) => {
                format!("{:>6} {:>6}  {}", format!("+{added}"), format!("-{removed}"), file.path)
            }
            None => format!("{:>6} {:>6}  {}", "-", "-", file.path),
        };
        let mut lines: Vec<_> = files.iter().map(|file| (Kind::Plain, summary(file))).collect();
        if files.is_empty() {
            lines.push((Kind::Note, "It has changed nothing yet.".to_owned()));
        }
        lines.extend(files.iter().flat_map(section));
        for (_, text) in &mut lines {
            *text = text.replace('\t', "    ").replace(char::is_control, "\u{fffd}");
        }
        Self { task, title, lines, top: 0, left: 0, height: 1 }
    }

    fn press(&mut self, name: &str, app: &mut App) -> Flow {
        let (page, is_file) =
            (self.height.cast_signed(), |at: &usize| self.lines[*at].0 == Kind::File);
        match name {
            "m" => finish::open(app, self.task.clone()),
            "n" => self.top = (self.top + 1..self.lines.len()).find(is_file).unwrap_or(self.top),
            "p" => self.top = (0..self.top).rfind(is_file).unwrap_or(0),
            "h" | "Left" => self.left = self.left.saturating_sub(SIDEWAYS),
            "l" | "Right" => self.left += SIDEWAYS,
            "g" | "Home" => self.top = 0,
            "G" | "End" => return self.wheel(isize::MAX, app),
            "j" | "Down" | "Enter" => return self.wheel(1, app),
            "k" | "Up" => return self.wheel(-1, app),
            "Space" | "PageDown" | "C-f" | "C-d" => return self.wheel(page, app),
            "b" | "PageUp" | "C-u" => return self.wheel(-page, app),
            name if is_cancel(name) || name == "q" => return Flow::Close,
            _ => {}
        }
        Flow::Stay
    }
}

fn section(file: &FileChange) -> impl Iterator<Item = (Kind, String)> {
    let lines = file.lines.iter().map(|line| {
        let kind = match line.kind {
            LineKind::Hunk => Kind::Hunk,
            LineKind::Context => Kind::Plain,
            LineKind::Added => Kind::Added,
            LineKind::Removed => Kind::Removed,
        };
        (kind, line.text.clone())
    });
    let notes = (!file.notes.is_empty()).then(|| (Kind::Note, file.notes.join(", ")));
    [(Kind::Plain, String::new()), (Kind::File, file.path.clone())]
        .into_iter()
        .chain(notes)
        .chain(lines)
}

fn style(kind: Kind, theme: &Theme) -> Style {
    match kind {
        Kind::Plain => Style::new(),
        Kind::Note => theme.muted,
        Kind::File => theme.selected.bold(),
        Kind::Hunk => theme.accent,
        Kind::Added => theme.done,
        Kind::Removed => theme.failed,
    }
}

impl Dialog for Reader {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        let theme = canvas.theme;
        let mut room = canvas.panel(
            Rect { height: app.areas().bar.y, ..canvas.area() },
            &self.title,
            theme.accent,
        );
        room.height = room.height.saturating_sub(1);
        self.height = usize::from(room.height).max(1);
        for ((kind, text), row) in self.lines.iter().skip(self.top).zip(room.rows()) {
            canvas.shade(row, style(*kind, &theme));
            canvas.write(
                row,
                text.chars().skip(self.left).take(2 * usize::from(row.width)).collect::<String>(),
            );
        }
        let mut foot = Rect { y: room.bottom(), height: 1, ..room };
        for (index, (key, words)) in BUTTONS.into_iter().enumerate() {
            let place = canvas.button(&mut foot, key, words);
            canvas.target(place, Target::Item(index));
        }
        let read = (self.top + self.height).min(self.lines.len()) * 100 / self.lines.len();
        canvas.right(&mut foot, Span::styled(format!("{read}%"), theme.muted));
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        self.press(&key.to_string(), app)
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        BUTTONS.get(item).map_or(Flow::Stay, |(key, _)| self.press(key, app))
    }

    fn wheel(&mut self, rows: isize, _: &mut App) -> Flow {
        let lowest = self.lines.len().saturating_sub(self.height).max(self.top);
        self.top = self.top.saturating_add_signed(rows).min(lowest);
        Flow::Stay
    }
}
