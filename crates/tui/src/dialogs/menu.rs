//! A few choices, each with a key: at the pointer, or as a question in the middle.

use ratatui::layout::{Position, Rect};
use ratatui::text::Span;
use rekindle_terminal::input::Key;
use unicode_width::UnicodeWidthStr;

use super::{Dialog, Flow, is_cancel, step_of};
use crate::app::{App, Callback, callback};
use crate::view::{Canvas, Target, wrap};

const WIDEST: u16 = 68;

struct Choice {
    /// The last word is the key that picks it.
    keys: String,
    label: String,
    callback: Callback,
}

#[derive(Default)]
pub(crate) struct Menu {
    title: String,
    text: String,
    choices: Vec<Choice>,
    at: Option<Position>,
    selected: usize,
    /// The dialog that it lies over, and goes back to.
    under: Option<Box<dyn Dialog>>,
    takes_letters_as_typed: bool,
}

impl Menu {
    pub(crate) fn question(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { title: title.into(), text: text.into(), ..Self::default() }
    }

    pub(crate) fn at(at: Position, title: &str) -> Self {
        Self { at: Some(at), ..Self::question(title, "") }
    }

    pub(crate) fn with(mut self, keys: &str, label: &str, callback: Callback) -> Self {
        self.choices.push(Choice { keys: keys.to_owned(), label: label.to_owned(), callback });
        self
    }

    pub(crate) fn over(self, dialog: Box<dyn Dialog>) -> Self {
        Self { under: Some(dialog), ..self }
    }

    /// A letter of another alphabet does not stand for the Latin one in its place.
    pub(super) fn with_letters_as_typed(self) -> Self {
        Self { takes_letters_as_typed: true, ..self }
    }

    fn close(&mut self, app: &mut App) -> Flow {
        app.dialog = self.under.take();
        Flow::Close
    }

    pub(crate) fn with_cancel(self) -> Self {
        self.with_way_back("Cancel", callback(|_| {}))
    }

    /// It is the one that Enter picks at first.
    pub(crate) fn with_way_back(self, label: &str, callback: Callback) -> Self {
        Self { selected: self.choices.len(), ..self.with("n", label, callback) }
    }
}

impl Dialog for Menu {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        if let Some(under) = &mut self.under {
            under.draw(canvas, app);
            canvas.target(canvas.area(), Target::Dialog);
        }
        let (theme, screen) = (canvas.theme, canvas.area());
        let mut text = wrap(&self.text, WIDEST.min(screen.width).saturating_sub(4));
        let most = usize::from(screen.height).saturating_sub(self.choices.len() + 3);
        if text.len() > most {
            text.truncate(most.saturating_sub(1));
            text.push("… and more, which does not fit".to_owned());
        }
        text.extend((!text.is_empty()).then(String::new));
        let choices = self.choices.iter().map(|it| it.label.width() + it.keys.width() + 3);
        let width = choices.chain(text.iter().chain([&self.title]).map(|it| it.width())).max();
        let middle = canvas
            .middle(width.unwrap_or(0) as u16 + 4, (text.len() + self.choices.len()) as u16 + 2);
        let place =
            self.at.map_or(middle, |Position { x, y }| Rect { x, y, ..middle }.clamp(screen));
        let mut rows = canvas.panel(place, &self.title, theme.accent).rows();
        for (line, row) in text.into_iter().zip(&mut rows) {
            canvas.write(row, line);
        }
        for ((index, choice), mut row) in self.choices.iter().enumerate().zip(rows) {
            if index == self.selected {
                canvas.highlight(row);
            }
            canvas.target(row, Target::Item(index));
            canvas.right(&mut row, Span::styled(&choice.keys, theme.accent));
            canvas.write(row, choice.label.as_str());
        }
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        let name = key.to_string();
        let keyed = self.choices.iter().position(|it| it.keys.rsplit(' ').next() == Some(&name));
        match (keyed, name.as_str()) {
            (Some(item), _) => self.click(item, app),
            (_, "Enter") => self.click(self.selected, app),
            (_, name) if is_cancel(name) || name == "q" => self.close(app),
            (_, name) => {
                let step =
                    step_of(name).unwrap_or(isize::from(name == "j") - isize::from(name == "k"));
                let next = (self.selected.cast_signed() + step)
                    .rem_euclid(self.choices.len().cast_signed());
                self.hover(next.cast_unsigned())
            }
        }
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        let flow = self.close(app);
        if let Some(choice) = self.choices.get(item) {
            (choice.callback)(app);
        }
        flow
    }

    fn takes_text(&self) -> bool {
        self.takes_letters_as_typed
    }

    fn hover(&mut self, item: usize) -> Flow {
        self.selected = item;
        Flow::Stay
    }
}
