//! Tokens, context and quotas: a few words in each pane's rule, and a dialog with all the sums.

use std::cell::RefCell;
use std::rc::Rc;

use jiff::{ToSpan, Zoned};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_config::Action;
use rekindle_model::PaneId;
use rekindle_model::text::{printable, word};
use rekindle_protocol::Error;
use rekindle_protocol::methods::{Facet, SumUsage, UsageReport, Zone};
use rekindle_protocol::usage::{PaneUsage, rounded};
use rekindle_protocol::view::PaneView;
use rekindle_terminal::input::Key;
use unicode_width::UnicodeWidthStr;

use super::{Dialog, Flow, is_cancel, step_of};
use crate::app::{App, callback, label};
use crate::view::{Canvas, Target, home_as_tilde};

/// From here on, a context or a quota is shown as a warning.
const NEARLY_FULL: u8 = 80;
const WIDTH: u16 = 76;
const MOST_ROWS: usize = 16;
/// The width of a column of numbers.
const COLUMN: usize = 9;
/// Each has that many days before today.
const PERIODS: [(&str, Option<i64>); 4] =
    [("today", Some(0)), ("7 days", Some(6)), ("30 days", Some(29)), ("all time", None)];
// The numbers of its buttons.
const PERIOD_BUTTON: usize = 0;
const FACET_BUTTON: usize = 1;

/// The most telling part comes first, and all of them leave half of the rule to the pane's name.
pub(crate) fn draw_in_rule(canvas: &mut Canvas, room: &mut Rect, pane: &PaneView) {
    let Some(usage) = &pane.usage else { return };
    let (theme, id, mut spare) = (canvas.theme, pane.id, usize::from(room.width / 2));
    let mut spans = Vec::new();
    for (words, percent) in in_brief(usage, canvas.now) {
        let words = format!("{} {words} ", if spans.is_empty() { "" } else { "·" });
        let Some(left) = spare.checked_sub(words.width()) else { break };
        spare = left;
        spans.push(Span::styled(
            words,
            if percent < NEARLY_FULL { theme.muted } else { theme.blocked },
        ));
    }
    let place = canvas.right(room, spans);
    let open = callback(move |app| {
        app.go_to(id);
        app.act(Action::Usage);
    });
    canvas.target(place, Target::Button(open));
}

/// Each part, with how full its subject is.
fn in_brief(usage: &PaneUsage, now: i64) -> Vec<(String, u8)> {
    let quotas = usage.quotas.iter().filter(|it| it.holds_at(now));
    let quota = quotas.map(|it| it.used_percent).max().map(|it| (format!("quota {it}%"), it));
    let context = usage.context_percent.map(|it| (format!("context {it}%"), it));
    let tokens = (format!("{} tokens", rounded(usage.spent.tokens())), 0);
    let mut parts = Vec::from_iter(context.into_iter().chain([tokens]).chain(quota));
    parts.sort_by_key(|&(_, percent)| percent < NEARLY_FULL);
    parts
}

type Answer = Rc<RefCell<Option<Result<UsageReport, Error>>>>;

struct Usage {
    pane: Option<PaneId>,
    /// Indexes of `PERIODS` and of `Facet::ALL`.
    period: usize,
    facet: usize,
    /// Each question has a place of its own, so a late answer to an earlier one is lost.
    answer: Answer,
    top: usize,
}

pub(crate) fn open(app: &mut App) {
    let mut dialog =
        Usage { pane: app.focus(), period: 1, facet: 0, answer: Rc::default(), top: 0 };
    dialog.ask(app);
    app.open(dialog);
}

/// Asks again for as long as the index has more to read, and the dialog wants the answer.
fn fetch(app: &mut App, params: SumUsage, answer: &Answer) {
    let place = Rc::downgrade(answer);
    app.attempt(params.clone(), move |app, reply| {
        let Some(answer) = place.upgrade() else { return };
        if reply.as_ref().is_ok_and(|it| it.indexing.is_some()) {
            fetch(app, params, &answer);
        }
        answer.replace(Some(reply));
        app.is_dirty = true;
    });
}

impl Usage {
    fn ask(&mut self, app: &mut App) {
        let start = |days: i64| Zoned::now().checked_sub(days.days()).ok()?.start_of_day().ok();
        let params = SumUsage {
            by: vec![Facet::ALL[self.facet]],
            since: PERIODS[self.period].1.and_then(start).map(|it| it.timestamp().as_second()),
            zone: Some(Zone::here()),
            env: Some(app.here.environment.clone()),
            hosts: true,
            ..SumUsage::default()
        };
        (self.answer, self.top) = Default::default();
        fetch(app, params, &self.answer);
    }

    /// The lines above the sums, each with its name: the pane's usage, and each account's quotas.
    fn facts(&self, app: &App, report: Option<&UsageReport>, now: i64) -> Vec<(String, String)> {
        let mut lines = Vec::new();
        let pane = self.pane.and_then(|it| app.world.panes.get(&it));
        if let Some((pane, usage)) = pane.and_then(|it| Some((it, it.usage.as_ref()?))) {
            lines.push((label(pane).to_owned(), usage.spent.to_string()));
            lines.extend(usage.context().map(|it| (String::new(), format!("context: {it}"))));
        }
        for account in report.iter().flat_map(|it| &it.accounts) {
            let mut name = format!("{} {}", account.agent, home_as_tilde(app, &account.home));
            let quotas = account.quotas.iter().filter(|it| it.holds_at(now));
            lines.extend(quotas.map(|it| (std::mem::take(&mut name), it.describe(now))));
        }
        lines
    }

    /// The heading, the rows from `top` on, and the total.
    fn table(&mut self, app: &App, report: &UsageReport, most: usize) -> Vec<Row> {
        let facet = Facet::ALL[self.facet];
        self.top = self.top.min(report.rows.len().saturating_sub(most));
        let rows = report.rows.iter().skip(self.top).take(most).map(|it| {
            let name = home_as_tilde(app, it.heading.get(facet).unwrap_or("unknown"));
            (name, it.spent.columns(), Style::new())
        });
        let headings = ["input", "cached", "output", "cost"].map(str::to_owned);
        let total = if report.rows.len() > most { "↑↓ total" } else { "total" }.to_owned();
        let (first, last) = ((word(facet), headings), (total, report.total.columns()));
        let bold = |(name, numbers)| (name, numbers, Style::new().bold());
        [bold(first)].into_iter().chain(rows).chain([bold(last)]).collect()
    }
}

/// A row of the table: its name, its numbers and its style.
type Row = (String, [String; 4], Style);

/// What stands below the table, or in its place.
fn remarks(answer: Option<&Result<UsageReport, Error>>) -> Vec<String> {
    match answer {
        None => vec!["Counting…".to_owned()],
        Some(Err(error)) => vec![error.message.clone()],
        Some(Ok(UsageReport { rows, indexing, skipped, .. })) => {
            let none =
                rows.is_empty().then(|| "No agent has recorded tokens in that time.".to_owned());
            let progress = indexing.map(|it| it.to_string()).or(none);
            progress.into_iter().chain(skipped.iter().map(|it| it.message.clone())).collect()
        }
    }
}

impl Dialog for Usage {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        let (theme, answer) = (canvas.theme, self.answer.clone());
        let answer = answer.borrow();
        let report = answer.as_ref().and_then(|it| it.as_ref().ok());
        let (facts, remarks) = (self.facts(app, report, canvas.now), remarks(answer.as_ref()));
        // The frame, the buttons and their gap take four rows, and the table's heading and total two.
        let around = facts.len() + remarks.len() + 4 + usize::from(!facts.is_empty());
        let most = usize::from(canvas.area().height).saturating_sub(around + 2).clamp(1, MOST_ROWS);
        let report = report.filter(|it| !it.rows.is_empty());
        let table = report.map(|it| self.table(app, it, most)).unwrap_or_default();
        let place = canvas.middle(WIDTH, (around + table.len()) as u16);
        let mut rows = canvas.panel(place, "Usage", theme.accent).rows();

        if let Some(mut row) = rows.next() {
            let period = canvas.button(&mut row, "p", PERIODS[self.period].0);
            canvas.target(period, Target::Item(PERIOD_BUTTON));
            let facet =
                canvas.button(&mut row, "b", &format!("by {}", word(Facet::ALL[self.facet])));
            canvas.target(facet, Target::Item(FACET_BUTTON));
        }
        rows.next();
        for ((name, words), mut row) in facts.iter().zip(&mut rows) {
            let width = row.width / 3;
            canvas.write(
                Rect { width: width.saturating_sub(1), ..row },
                Span::styled(printable(name), theme.muted),
            );
            (row.x, row.width) = (row.x + width, row.width - width);
            canvas.write(row, words.as_str());
        }
        let mut rows = rows.skip(usize::from(!facts.is_empty()));
        let columns = if report.is_some_and(|it| it.total.cost_usd.is_some()) { 4 } else { 3 };
        for ((name, numbers, style), mut row) in table.into_iter().zip(&mut rows) {
            let numbers = numbers[..columns].iter().map(|it| format!("{it:>COLUMN$}"));
            canvas.right(&mut row, Span::styled(String::from_iter(numbers), style));
            canvas.write(row, Span::styled(ending(&printable(&name), row.width), style));
        }
        for (remark, row) in remarks.iter().zip(rows) {
            canvas.write(row, Span::styled(printable(remark), theme.muted));
        }
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        match key.to_string().as_str() {
            name if is_cancel(name) || name == "q" => Flow::Close,
            "p" => self.click(PERIOD_BUTTON, app),
            "b" => self.click(FACET_BUTTON, app),
            name => self.wheel(step_of(name).unwrap_or(0), app),
        }
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        match item {
            PERIOD_BUTTON => self.period = (self.period + 1) % PERIODS.len(),
            _ => self.facet = (self.facet + 1) % Facet::ALL.len(),
        }
        self.ask(app);
        Flow::Stay
    }

    fn wheel(&mut self, rows: isize, _: &mut App) -> Flow {
        self.top = self.top.saturating_add_signed(rows);
        Flow::Stay
    }
}

/// Paths and the names of models differ at their ends, so a long one loses its start.
fn ending(name: &str, width: u16) -> String {
    let starts = name.char_indices().map(|(at, _)| at);
    let mut cut =
        starts.map(|at| if at == 0 { name.to_owned() } else { format!("…{}", &name[at..]) });
    cut.find(|it| it.width() <= usize::from(width)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use rekindle_protocol::usage::Quota;

    use super::*;

    #[test]
    fn a_quota_that_is_nearly_used_up_comes_first_until_it_resets() {
        let quota =
            |used_percent, reset| Quota { used_percent, minutes: None, resets_at: Some(reset) };
        let quotas = vec![quota(95, 10), quota(40, 20)];
        let usage = PaneUsage { context_percent: Some(8), quotas, ..PaneUsage::default() };
        let words =
            |now| Vec::from_iter(in_brief(&usage, now).into_iter().map(|it| it.0)).join(", ");
        assert_eq!(words(0), "quota 95%, context 8%, 0 tokens");
        assert_eq!(words(10), "context 8%, 0 tokens, quota 40%");
        assert_eq!(words(20), "context 8%, 0 tokens");
    }
}
