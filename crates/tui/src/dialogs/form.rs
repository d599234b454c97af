//! A few things to fill in. If the server refuses them, the form comes back as it was.

use std::rc::Rc;

use ratatui::layout::Rect;
use ratatui::text::Span;
use rekindle_protocol::Error;
use rekindle_terminal::input::Key;

use super::{Dialog, Field, Flow, is_cancel, step_of};
use crate::app::App;
use crate::view::{Canvas, Target, wrap};

const WIDTH: u16 = 72;
const LABEL_WIDTH: usize = 11;
/// An item is a row's number times this, and an option's number.
const PER_ROW: usize = 1000;
const SUBMIT: usize = usize::MAX;
const CANCEL: usize = usize::MAX - 1;

type Submit = dyn Fn(&mut App, &Form) -> Result<(), Error>;
type Placeholder = dyn Fn(&App, &Form) -> String;

#[derive(Clone)]
enum Entry {
    Text(Field, Rc<Placeholder>),
    Choice(Vec<String>, usize),
}

#[derive(Clone)]
pub(super) struct Form {
    title: String,
    verb: &'static str,
    rows: Vec<(&'static str, Entry)>,
    focus: usize,
    problem: String,
    submit: Rc<Submit>,
}

impl Form {
    pub(super) fn new(
        title: impl Into<String>,
        verb: &'static str,
        submit: impl Fn(&mut App, &Self) -> Result<(), Error> + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            verb,
            rows: Vec::new(),
            focus: 0,
            problem: String::new(),
            submit: Rc::new(submit),
        }
    }

    pub(super) fn text(self, label: &'static str, text: &str, placeholder: &'static str) -> Self {
        self.text_with(label, text, move |_, _| placeholder.to_owned())
    }

    /// For a row whose placeholder depends on the others.
    pub(super) fn text_with(
        mut self,
        label: &'static str,
        text: &str,
        placeholder: impl Fn(&App, &Self) -> String + 'static,
    ) -> Self {
        self.rows.push((label, Entry::Text(Field::new(text), Rc::new(placeholder))));
        self
    }

    pub(super) fn choice(
        mut self,
        label: &'static str,
        options: Vec<String>,
        chosen: usize,
    ) -> Self {
        self.rows.push((label, Entry::Choice(options, chosen)));
        self
    }

    /// What was typed or chosen in the row with this label.
    pub(super) fn value(&self, label: &str) -> &str {
        match self.rows.iter().find(|row| row.0 == label) {
            Some((_, Entry::Text(field, _))) => field.text().trim(),
            Some((_, Entry::Choice(options, chosen))) => {
                options.get(*chosen).map_or("", String::as_str)
            }
            None => "",
        }
    }

    /// Gives a function that opens the form again, with the server's refusal.
    pub(super) fn reopener(&self) -> impl FnOnce(&mut App, Error) + use<> {
        let mut form = self.clone();
        move |app, error| {
            form.refuse(&error, app);
            app.open(form);
        }
    }

    /// The focus goes to the field that the error names, since typing would change a choice.
    pub(super) fn refuse(&mut self, error: &Error, app: &App) {
        self.problem = format!("{}; {}", error.message, app.hint(error));
        let from_focus = (0..self.rows.len()).map(|step| (self.focus + step) % self.rows.len());
        let mut fields = from_focus.filter(|&it| matches!(self.rows[it].1, Entry::Text(..)));
        let is_named = |&it: &usize| error.message.contains(&self.rows[it].0.to_lowercase());
        self.focus = fields.clone().find(is_named).or(fields.next()).unwrap_or(self.focus);
    }

    fn draw_row(&self, canvas: &mut Canvas, app: &App, index: usize, mut row: Rect) {
        let (theme, (label, entry), has_focus) =
            (canvas.theme, &self.rows[index], index == self.focus);
        canvas.target(row, Target::Item(index * PER_ROW + PER_ROW - 1));
        if has_focus {
            canvas.highlight(row);
        }
        canvas.left(
            &mut row,
            Span::styled(
                format!("{label:LABEL_WIDTH$}"),
                if has_focus { theme.accent } else { theme.muted },
            ),
        );
        let (options, chosen) = match entry {
            Entry::Text(field, placeholder) => {
                return field.draw(canvas, row, &placeholder(app, self), has_focus);
            }
            Entry::Choice(options, chosen) => (options, *chosen),
        };
        let fits = |first: &usize| {
            options[*first..=chosen].iter().map(|it| it.len() + 4).sum::<usize>()
                <= usize::from(row.width)
        };
        for (number, option) in
            options.iter().enumerate().skip((0..chosen).find(fits).unwrap_or(chosen))
        {
            let (mark, style) =
                if number == chosen { ("◉", theme.accent.bold()) } else { ("○", theme.muted) };
            let place = canvas.left(&mut row, Span::styled(format!("{mark} {option}  "), style));
            canvas.target(place, Target::Item(index * PER_ROW + number));
        }
    }
}

impl Dialog for Form {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        let theme = canvas.theme;
        let problem = wrap(&self.problem, WIDTH.min(canvas.area().width).saturating_sub(4));
        let place = canvas.middle(WIDTH, (self.rows.len() + problem.len()) as u16 + 4);
        let mut rows = canvas.panel(place, &self.title, theme.accent).rows();
        for (index, row) in (0..self.rows.len()).zip(&mut rows) {
            self.draw_row(canvas, app, index, row);
        }
        for (line, row) in [String::new()].into_iter().chain(problem).zip(&mut rows) {
            canvas.write(row, Span::styled(line, theme.failed));
        }
        let Some(mut row) = rows.next() else { return };
        for (key, verb, item) in [("Enter", self.verb, SUBMIT), ("Esc", "cancel", CANCEL)] {
            let place = canvas.button(&mut row, key, verb);
            canvas.target(place, Target::Item(item));
        }
        if self.rows.len() > 1 {
            canvas.right(&mut row, Span::styled("Tab next · ←→ choose", theme.muted));
        }
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        let (name, count) = (key.to_string(), self.rows.len().cast_signed());
        match (name.as_str(), &mut self.rows[self.focus].1) {
            (name, _) if is_cancel(name) => return Flow::Close,
            ("Enter", _) => return self.click(SUBMIT, app),
            (name, _) if let Some(step) = step_of(name) => {
                self.focus =
                    (self.focus.cast_signed() + step.signum()).rem_euclid(count).cast_unsigned()
            }
            (_, Entry::Text(field, _)) => field.key(key),
            ("Left", Entry::Choice(options, chosen)) => {
                *chosen = (*chosen + options.len() - 1) % options.len()
            }
            ("Right" | "Space", Entry::Choice(options, chosen)) => {
                *chosen = (*chosen + 1) % options.len()
            }
            (letter, Entry::Choice(options, chosen)) => {
                let mut after = (1..=options.len()).map(|step| (*chosen + step) % options.len());
                *chosen = after.find(|&it| options[it].starts_with(letter)).unwrap_or(*chosen);
            }
        }
        Flow::Stay
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        match (item, self.rows.get_mut(item / PER_ROW)) {
            (SUBMIT, _) => match self.submit.clone()(app, self) {
                Ok(()) => return Flow::Close,
                Err(error) => self.refuse(&error, app),
            },
            (_, Some((_, entry))) => {
                self.focus = item / PER_ROW;
                if let Entry::Choice(options, chosen) = entry
                    && item % PER_ROW < options.len()
                {
                    *chosen = item % PER_ROW;
                }
            }
            _ => return Flow::Close,
        }
        Flow::Stay
    }

    fn paste(&mut self, text: &str, _: &mut App) -> Flow {
        if let Entry::Text(field, _) = &mut self.rows[self.focus].1 {
            field.paste(text);
        }
        Flow::Stay
    }

    /// A stray click must not cost what was typed.
    fn click_outside(&mut self) -> Flow {
        Flow::Stay
    }
}
