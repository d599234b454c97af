//! A whole request as rows of a given width. Nothing in it is cut.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use rekindle_protocol::methods::{FileChange, LineKind};
use rekindle_protocol::view::{Question, Request};

use super::card::{Asked, Card};
use super::offers::{Step, option_key};
use crate::app::App;
use crate::view::{Theme, counted, home_as_tilde, markdown, prose, verbatim};

/// What is scrolled through.
pub(super) struct Sheet {
    pub(super) rows: Vec<Row>,
    /// The row at which the current question begins.
    pub(super) question_row: usize,
    theme: Theme,
    width: u16,
}

pub(super) struct Row {
    pub(super) line: Line<'static>,
    /// What a click on it does.
    pub(super) step: Option<Step>,
}

impl Sheet {
    pub(super) fn new(theme: Theme, width: u16) -> Self {
        Self { rows: Vec::new(), question_row: 0, theme, width }
    }

    pub(super) fn say(&mut self, text: &str, style: Style) {
        self.add(prose(Span::raw(""), &[Span::styled(text, style)], self.width), None);
    }

    pub(super) fn request(&mut self, asked: &Asked, card: &Card, app: &App) {
        let theme = self.theme;
        match &asked.whole.request {
            Request::Command { command, directory, notes } => {
                self.exactly(command, Style::new().bold());
                if let Some(directory) = directory {
                    self.exactly(&format!("in {}", home_as_tilde(app, directory)), theme.muted);
                }
                notes.iter().for_each(|note| self.say(note, theme.muted));
            }
            Request::Edit { files } => self.edit(files),
            Request::Tool { name, input } => {
                self.exactly(name, Style::new().bold());
                self.exactly(input, Style::new());
            }
            Request::Plan { markdown: text } => self.add(markdown(text, &theme, self.width), None),
            Request::Dialog { text } => self.exactly(text, Style::new()),
            Request::Questions { questions } => {
                return questions.iter().enumerate().for_each(|it| self.question(it, card));
            }
        }
        for (index, label) in asked.plain_options().enumerate() {
            let lead = Span::styled(key_column(option_key(index)), theme.accent.bold());
            self.add(prose(lead, &[label.into()], self.width), Some(Step::Choose(label.clone())));
        }
    }

    fn add(&mut self, lines: Vec<Line<'static>>, step: Option<Step>) {
        self.rows.extend(lines.into_iter().map(|line| Row { line, step: step.clone() }));
    }

    fn exactly(&mut self, text: &str, style: Style) {
        self.add(verbatim(text, style, &self.theme, self.width), None);
    }

    /// Several files are listed first, so that a deletion is not found only far down.
    fn edit(&mut self, files: &[FileChange]) {
        let theme = self.theme;
        if files.len() > 1 {
            self.say(&counted(files.len(), "file"), Style::new().bold());
            files.iter().for_each(|file| self.heading(file, Style::new()));
        }
        for file in files {
            if files.len() > 1 {
                self.add(vec![Line::default()], None);
            }
            self.heading(file, Style::new().bold());
            if file.left_out {
                self.say("Its changes are too large to be shown here.", theme.blocked);
            }
            for line in &file.lines {
                let style = match line.kind {
                    LineKind::Hunk => theme.muted,
                    LineKind::Context => Style::new(),
                    LineKind::Added => theme.done,
                    LineKind::Removed => theme.failed,
                };
                self.exactly(&line.text, style);
            }
        }
    }

    fn heading(&mut self, file: &FileChange, style: Style) {
        let from = file.from.as_ref().map(|from| format!("{from} → ")).unwrap_or_default();
        let mut spans = vec![Span::styled(format!("{from}{}", file.path), style)];
        if let Some((added, removed)) = file.added.zip(file.removed) {
            spans.push(Span::styled(format!("  +{added}"), self.theme.done));
            spans.push(Span::styled(format!(" -{removed}"), self.theme.failed));
        }
        if !file.notes.is_empty() {
            spans.push(Span::styled(format!("  {}", file.notes.join(", ")), self.theme.blocked));
        }
        self.add(prose(Span::raw(""), &spans, self.width), None);
    }

    fn question(&mut self, (index, question): (usize, &Question), card: &Card) {
        let (theme, answer, is_current) =
            (self.theme, &card.answers[index], index == card.question);
        if index > 0 {
            self.add(vec![Line::default()], None);
        }
        if is_current {
            self.question_row = self.rows.len();
        }
        let header = question.header.as_ref().map(|it| format!("{it}: ")).unwrap_or_default();
        let several = if question.takes_several { " (choose any)" } else { "" };
        let words = [
            Span::styled(header, theme.muted),
            Span::styled(
                &question.question,
                if is_current { Style::new().bold() } else { Style::new() },
            ),
            Span::styled(several, theme.muted),
        ];
        self.add(prose(Span::raw(""), &words, self.width), None);
        let lead = |key: Option<String>, is_chosen| {
            let mark = match (question.takes_several, is_chosen) {
                _ if card.takes_one_step() => "",
                (true, true) => "[x] ",
                (true, false) => "[ ] ",
                (false, true) => "(•) ",
                (false, false) => "( ) ",
            };
            Span::styled(key_column(key.filter(|_| is_current)) + mark, theme.accent.bold())
        };
        for (option, it) in question.options.iter().enumerate() {
            let description = it.description.as_ref().map(|it| format!("\n{it}"));
            let words =
                [Span::raw(&it.label), Span::styled(description.unwrap_or_default(), theme.muted)];
            let lead = lead(option_key(option), answer.options.contains(&it.label));
            self.add(prose(lead, &words, self.width), Some(Step::Pick { question: index, option }));
        }
        if let Some(text) = &answer.text {
            self.add(prose(lead(Some("t".to_owned()), true), &[text.into()], self.width), None);
        }
    }
}

fn key_column(key: Option<String>) -> String {
    format!("{:2}", key.unwrap_or_default())
}
