//! A few things to fill in. If the server refuses them, the form comes back as it was.

mod draw;
mod long_text;

use std::rc::Rc;
use std::time::Instant;

use rekindle_protocol::Error;
use rekindle_terminal::input::Key;

use super::{Dialog, Field, Flow, directories, is_cancel, step_of};
use crate::app::App;
use crate::view::Canvas;

/// An item is a row's number times this, and an option's number.
const PER_ROW: usize = 1000;
const SUBMIT: usize = usize::MAX;
const CANCEL: usize = usize::MAX - 1;

type Submit = dyn Fn(&mut App, &Form) -> Result<(), Error>;
type Placeholder = dyn Fn(&App, &Form) -> String;
/// Gives the row with this label its value, or leaves it as it is.
type Defaults = dyn Fn(&App, &Form, &str) -> Option<String>;

#[derive(Clone)]
enum Entry {
    Text(Field, Kind, Rc<Placeholder>),
    Choice(Vec<String>, usize),
}

#[derive(Clone, Copy)]
enum Kind {
    Line,
    /// It has several rows.
    Long,
    Directory,
    /// While it is empty, this is shown in it, and Right takes that.
    Suggested(fn(&App, &Form) -> Option<String>),
}

#[derive(Clone)]
struct Row {
    label: &'static str,
    entry: Entry,
    /// The user has changed it, so no default may.
    is_touched: bool,
    /// It is there only while the row with this label has this value.
    condition: Option<(&'static str, &'static str)>,
}

#[derive(Clone)]
pub(super) struct Form {
    title: String,
    verb: &'static str,
    rows: Vec<Row>,
    focus: usize,
    problem: String,
    submit: Rc<Submit>,
    defaults: Option<Rc<Defaults>>,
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
            defaults: None,
        }
    }

    pub(super) fn text(self, label: &'static str, text: &str, placeholder: &'static str) -> Self {
        self.text_with(label, text, move |_, _| placeholder.to_owned())
    }

    /// For a row whose placeholder depends on the others.
    pub(super) fn text_with(
        self,
        label: &'static str,
        text: &str,
        placeholder: impl Fn(&App, &Self) -> String + 'static,
    ) -> Self {
        self.row(label, Entry::Text(Field::new(text), Kind::Line, Rc::new(placeholder)))
    }

    pub(super) fn long_text(self, label: &'static str, placeholder: &'static str) -> Self {
        self.field(label, Kind::Long, "", placeholder)
    }

    pub(super) fn directory(self, label: &'static str, text: &str) -> Self {
        self.field(label, Kind::Directory, text, "")
    }

    pub(super) fn suggested(
        self,
        label: &'static str,
        suggest: fn(&App, &Self) -> Option<String>,
        placeholder: &'static str,
    ) -> Self {
        self.field(label, Kind::Suggested(suggest), "", placeholder)
    }

    pub(super) fn choice(self, label: &'static str, options: Vec<String>, chosen: usize) -> Self {
        self.row(label, Entry::Choice(options, chosen))
    }

    /// The last row is there only while the row with this label has this value.
    pub(super) fn only_if(mut self, label: &'static str, value: &'static str) -> Self {
        if let Some(row) = self.rows.last_mut() {
            row.condition = Some((label, value));
        }
        self
    }

    /// The rows that the user has left alone follow these, now and as the others change.
    pub(super) fn with_defaults(
        mut self,
        app: &App,
        defaults: impl Fn(&App, &Self, &str) -> Option<String> + 'static,
    ) -> Self {
        self.defaults = Some(Rc::new(defaults));
        self.follow_defaults(app);
        self
    }

    fn field(self, label: &'static str, kind: Kind, text: &str, placeholder: &'static str) -> Self {
        self.row(label, Entry::Text(Field::new(text), kind, Rc::new(|_, _| placeholder.to_owned())))
    }

    fn row(mut self, label: &'static str, entry: Entry) -> Self {
        self.rows.push(Row { label, entry, is_touched: false, condition: None });
        self
    }

    /// What was typed or chosen in the row with this label. It is empty if that row is not there.
    pub(super) fn value(&self, label: &str) -> &str {
        let row = self.rows.iter().find(|row| row.label == label && self.shows(row));
        row.map_or("", |row| row.entry.value().trim())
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
        let mut fields = self.shown_from_focus();
        fields.retain(|&it| matches!(self.rows[it].entry, Entry::Text(..)));
        let is_named = |&&it: &&usize| error.message.contains(&self.rows[it].label.to_lowercase());
        self.focus = *fields.iter().find(is_named).or(fields.first()).unwrap_or(&self.focus);
    }

    fn shows(&self, row: &Row) -> bool {
        row.condition.is_none_or(|(label, value)| self.value(label) == value)
    }

    /// The numbers of the rows that are there, going round from the one with the focus.
    fn shown_from_focus(&self) -> Vec<usize> {
        let all = (self.focus..self.rows.len()).chain(0..self.focus);
        all.filter(|&index| self.shows(&self.rows[index])).collect()
    }

    fn move_focus(&mut self, step: isize) {
        let shown = self.shown_from_focus();
        self.focus = *if step < 0 { shown.last() } else { shown.get(1) }.unwrap_or(&self.focus);
    }

    fn follow_defaults(&mut self, app: &App) {
        let Some(defaults) = self.defaults.clone() else { return };
        for index in 0..self.rows.len() {
            let row = &self.rows[index];
            let default = if row.is_touched { None } else { defaults(app, self, row.label) };
            if let Some(value) = default.filter(|value| value != row.entry.value()) {
                self.rows[index].entry.set(&value);
            }
        }
    }

    fn change(&mut self, app: &App, change: impl FnOnce(&mut Entry)) {
        let row = &mut self.rows[self.focus];
        let before = row.entry.value().to_owned();
        change(&mut row.entry);
        row.is_touched |= row.entry.value() != before;
        self.follow_defaults(app);
    }

    /// What is being typed, if that is a directory.
    fn typed_directory(&self) -> Option<&str> {
        match &self.rows[self.focus] {
            Row { entry: Entry::Text(field, Kind::Directory, _), is_touched: true, .. } => {
                Some(field.text()).filter(|_| field.is_at_end())
            }
            _ => None,
        }
    }

    /// What this key makes of the field, if it completes that.
    fn completion(&self, key: &str, app: &App) -> Option<String> {
        match (key, &self.rows[self.focus].entry, self.typed_directory()) {
            ("Tab", _, Some(typed)) => {
                directories::extended(typed, &directories::completions(app, typed))
            }
            ("Right", _, Some(typed)) => directories::completions(app, typed).into_iter().next(),
            ("Right", Entry::Text(field, Kind::Suggested(suggest), _), _)
                if field.text().is_empty() =>
            {
                suggest(app, self)
            }
            _ => None,
        }
    }
}

impl Entry {
    fn value(&self) -> &str {
        match self {
            Self::Text(field, ..) => field.text(),
            Self::Choice(options, chosen) => options.get(*chosen).map_or("", String::as_str),
        }
    }

    /// A choice that has no such option stays as it is.
    fn set(&mut self, value: &str) {
        match self {
            Self::Text(field, ..) => *field = Field::new(value),
            Self::Choice(options, chosen) => {
                *chosen = options.iter().position(|it| it == value).unwrap_or(*chosen)
            }
        }
    }

    fn key(&mut self, key: Key) {
        match (key.to_string().as_str(), self) {
            (_, Self::Text(field, ..)) => field.key(key),
            ("Left", Self::Choice(options, chosen)) => {
                *chosen = (*chosen + options.len() - 1) % options.len()
            }
            ("Right" | "Space", Self::Choice(options, chosen)) => {
                *chosen = (*chosen + 1) % options.len()
            }
            (letter, Self::Choice(options, chosen)) => {
                let mut after = (1..=options.len()).map(|step| (*chosen + step) % options.len());
                *chosen = after.find(|&it| options[it].starts_with(letter)).unwrap_or(*chosen);
            }
        }
    }
}

impl Dialog for Form {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        draw::form(canvas, app, self);
    }

    fn tend(&mut self, _: Instant, app: &mut App) {
        directories::follow(app, self.typed_directory());
    }

    fn takes_text(&self) -> bool {
        matches!(self.rows[self.focus].entry, Entry::Text(..))
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        let (name, width) = (key.to_string(), draw::field_width(self, app.here.size.cols));
        if let Entry::Text(field, Kind::Long, _) = &mut self.rows[self.focus].entry
            && long_text::takes(field, &name, width)
        {
            return Flow::Stay;
        }
        match name.as_str() {
            name if is_cancel(name) => return Flow::Close,
            "Enter" => return self.click(SUBMIT, app),
            name if let Some(text) = self.completion(name, app) => {
                self.change(app, |it| it.set(&text))
            }
            name if let Some(step) = step_of(name) => self.move_focus(step),
            _ => self.change(app, |entry| entry.key(key)),
        }
        Flow::Stay
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        match item {
            SUBMIT => match self.submit.clone()(app, self) {
                Ok(()) => return Flow::Close,
                Err(error) => self.refuse(&error, app),
            },
            _ if item / PER_ROW < self.rows.len() => {
                self.focus = item / PER_ROW;
                self.change(app, |entry| match entry {
                    Entry::Choice(options, chosen) if item % PER_ROW < options.len() => {
                        *chosen = item % PER_ROW
                    }
                    _ => {}
                });
            }
            _ => return Flow::Close,
        }
        Flow::Stay
    }

    fn paste(&mut self, text: &str, app: &mut App) -> Flow {
        self.change(app, |entry| {
            if let Entry::Text(field, ..) = entry {
                field.paste(text);
            }
        });
        Flow::Stay
    }

    /// A stray click must not cost what was typed.
    fn click_outside(&mut self) -> Flow {
        Flow::Stay
    }
}
