//! The open decisions, then the notifications.

use std::time::{Duration, Instant};

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_model::{DecisionId, NoticeKind, NotificationId, PaneId};
use rekindle_protocol::methods::{Answer, SeenAll};
use rekindle_protocol::view::{DecisionView, Notification, PaneView, Status};
use rekindle_terminal::input::Key;

use super::{Dialog, Flow, is_cancel, step_of};
use crate::app::{App, label};
use crate::view::{Canvas, Target, wrap};

const WIDTH: u16 = 84;
const MOST_ROWS: usize = 21;
/// A click or a key that comes sooner after a change was meant for what was there before.
const REACTION_TIME: Duration = Duration::from_millis(400);
const MOST_READ: usize = 50;
/// An item is an entry's number times this, and a reply's number from one.
const PER_ENTRY: usize = 100;
const MARK_ALL: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Id {
    Decision(PaneId, DecisionId),
    Notification(NotificationId),
}

struct Entry {
    id: Id,
    pane: Option<PaneId>,
    status: Status,
    title: String,
    body: String,
    time: i64,
    is_read: bool,
    /// Each one's key and choice.
    replies: Vec<(String, String)>,
}

#[derive(Default)]
struct Inbox {
    /// By what it is and not by its place, so that a key never answers what has slid under it.
    selected: Option<Id>,
    /// Those from `top` on that were drawn whole, with their rows. No other can be answered.
    shown: Vec<(Id, u16)>,
    /// When those last moved, and when the selection last moved on by itself.
    shifted: Option<Instant>,
    advanced: Option<Instant>,
    top: usize,
}

pub(crate) fn open(app: &mut App) {
    app.open(Inbox { selected: entries(app).first().map(|entry| entry.id), ..Inbox::default() });
    app.refresh_inbox();
}

fn entries(app: &App) -> Vec<Entry> {
    let needy = app.world.needy();
    let mut entries: Vec<_> = needy
        .iter()
        .flat_map(|&pane| pane.decisions.iter().map(move |it| asked(pane, it)))
        .collect();
    let open: Vec<_> = entries.iter().map(|entry| entry.id).collect();
    let is_open = |it: &Notification| {
        it.pane.zip(it.notice.decision).is_some_and(|it| open.contains(&Id::Decision(it.0, it.1)))
    };
    let mut read: Vec<_> = app.world.read.iter().collect();
    read.sort_by_key(|it| std::cmp::Reverse(it.id));
    let all = app.world.unread.iter().chain(read.into_iter().take(MOST_READ));
    entries.extend(all.filter(|it| !is_open(it)).map(|it| notification_entry(it, app)));
    entries
}

fn asked(pane: &PaneView, decision: &DecisionView) -> Entry {
    let pair = |key: &str, choice: &str| (key.to_owned(), choice.to_owned());
    let is_cut = decision.prompt.ends_with('…');
    let is_permission = decision.options == ["allow", "deny"];
    let numbered = (1..10).zip(&decision.options).map(|(number, it)| pair(&number.to_string(), it));
    let yes: Vec<_> = if is_permission { vec![pair("y", "allow")] } else { numbered.collect() };
    Entry {
        id: Id::Decision(pane.id, decision.id),
        pane: Some(pane.id),
        status: Status::Question,
        title: format!(
            "{} {}",
            label(pane),
            if is_permission { "needs permission" } else { "has a question" }
        ),
        body: format!(
            "{}{}",
            decision.prompt,
            if is_cut { "\nThis is cut short; Enter shows it all." } else { "" }
        ),
        time: pane.since,
        is_read: false,
        replies: yes.into_iter().chain([pair("n", "deny")]).collect(),
    }
}

fn notification_entry(
    Notification { id, pane, notice, read, time, .. }: &Notification,
    app: &App,
) -> Entry {
    let status = match notice.kind {
        _ if *read => Status::DoneAndSeen,
        NoticeKind::Done => Status::Done,
        NoticeKind::Failed => Status::Failed,
        NoticeKind::Blocked | NoticeKind::Message => Status::Message,
    };
    let (title, body) = (notice.title.clone(), notice.body_with(|remedy| app.word(remedy)));
    Entry {
        id: Id::Notification(*id),
        pane: *pane,
        status,
        title,
        body,
        time: *time,
        is_read: *read,
        replies: Vec::new(),
    }
}

impl Entry {
    fn body_rows(&self, width: u16) -> Vec<String> {
        if self.replies.is_empty() {
            vec![self.body.clone()]
        } else {
            wrap(&self.body, width.saturating_sub(2))
        }
    }

    /// The replies are side by side, unless that would cut one off.
    fn stacks_replies(&self, width: u16) -> bool {
        self.replies.iter().map(|it| it.1.len() + 5).sum::<usize>() > usize::from(width)
    }

    fn height(&self, width: u16) -> usize {
        let replies =
            if self.stacks_replies(width) { self.replies.len() } else { self.replies.len().min(1) };
        1 + self.body_rows(width).len() + replies
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, item: usize) {
        let theme = canvas.theme;
        canvas.target(area, Target::Item(item));
        let (mut head, age) = (Rect { height: 1, ..area }, canvas.age(self.time, false));
        canvas.right(&mut head, Span::styled(format!(" {age}"), theme.muted));
        let [title, body] =
            if self.is_read { [theme.muted; 2] } else { [Style::new().bold(), Style::new()] };
        canvas.write(
            head,
            vec![theme.glyph(self.status), Span::styled(format!(" {}", self.title), title)],
        );
        let mut rows =
            Rect { x: area.x + 2, width: area.width.saturating_sub(2), ..area }.rows().skip(1);
        for (line, row) in self.body_rows(area.width).into_iter().zip(&mut rows) {
            canvas.write(row, Span::styled(line, body));
        }
        let mut row = rows.next().unwrap_or_default();
        for (number, (key, choice)) in (1..).zip(&self.replies) {
            let place = canvas.button(&mut row, key, choice);
            canvas.target(place, Target::Item(item + number));
            if self.stacks_replies(area.width) {
                row = rows.next().unwrap_or_default();
            }
        }
    }
}

impl Inbox {
    fn answer(&mut self, app: &mut App, entries: &[Entry], at: usize, reply: usize) -> Flow {
        let Entry { id, replies, .. } = &entries[at];
        let is_shown = self.shown.iter().any(|shown| shown.0 == *id);
        if let (&Id::Decision(pane, decision), Some((_, choice)), true) =
            (id, replies.get(reply), is_shown)
        {
            app.ask(
                Answer {
                    pane: pane.to_string(),
                    choice: choice.clone(),
                    decision: Some(decision),
                    ..Answer::default()
                },
                |_, _| {},
            );
            self.selected = entries.get(at + 1).map(|next| next.id);
            self.advanced = Some(Instant::now());
        }
        Flow::Stay
    }
}

impl Dialog for Inbox {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        let (theme, entries) = (canvas.theme, entries(app));
        let width = canvas.middle(WIDTH, 0).width.saturating_sub(4);
        let rows = entries.iter().map(|it| it.height(width)).sum::<usize>().clamp(1, MOST_ROWS);
        let mut room = canvas.panel(canvas.middle(WIDTH, rows as u16 + 4), "Inbox", theme.accent);
        room.height = room.height.saturating_sub(1);
        let mut foot = Rect { y: room.bottom(), height: 1, ..room };
        let place = canvas.button(&mut foot, "r", "mark all read");
        canvas.target(place, Target::Item(MARK_ALL));
        canvas.right(&mut foot, Span::styled("Enter go there · Esc close", theme.muted));
        if entries.is_empty() {
            canvas.write(room, Span::styled("Nothing needs you.", theme.muted));
        }

        let at = entries.iter().position(|entry| Some(entry.id) == self.selected).unwrap_or(0);
        let fits = |top: &usize| {
            entries[*top..=at].iter().map(|it| it.height(room.width)).sum::<usize>()
                <= usize::from(room.height)
        };
        self.top = (self.top.min(at)..at).find(fits).unwrap_or(at);
        let before = std::mem::take(&mut self.shown);
        for (index, entry) in entries.iter().skip(self.top).enumerate() {
            let area = Rect { height: (entry.height(room.width) as u16).min(room.height), ..room };
            (room.y, room.height) = (area.bottom(), room.height - area.height);
            if area.is_empty() {
                break;
            }
            if Some(entry.id) == self.selected {
                canvas.highlight(area);
            }
            entry.draw(canvas, area, index * PER_ENTRY);
            if usize::from(area.height) == entry.height(room.width) {
                self.shown.push((entry.id, area.y));
            }
        }
        if !self.shown.starts_with(&before) {
            self.shifted = Some(Instant::now());
        }
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        let (name, entries) = (key.to_string(), entries(app));
        let at = entries.iter().position(|entry| Some(entry.id) == self.selected);
        let reply = at.and_then(|at| entries[at].replies.iter().position(|it| it.0 == name));
        match (name.as_str(), at, reply) {
            (_, Some(_), Some(_)) if is_recent(self.advanced) => Flow::Stay,
            (_, Some(at), Some(reply)) => self.answer(app, &entries, at, reply),
            ("Enter", Some(at), _) => visit(app, &entries[at]),
            ("r", ..) => self.click(MARK_ALL, app),
            ("j", ..) => self.wheel(1, app),
            ("k", ..) => self.wheel(-1, app),
            (name, ..) if is_cancel(name) || name == "q" => Flow::Close,
            (name, ..) => step_of(name).map_or(Flow::Stay, |step| self.wheel(step, app)),
        }
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        if item == MARK_ALL {
            app.ask(SeenAll::default(), |_, ()| {});
        }
        let (entries, id) = (entries(app), self.shown.get(item / PER_ENTRY).map(|it| &it.0));
        match (entries.iter().position(|entry| Some(&entry.id) == id), item % PER_ENTRY) {
            (Some(at), 0) => visit(app, &entries[at]),
            (Some(at), number) if !is_recent(self.shifted) => {
                self.answer(app, &entries, at, number - 1)
            }
            _ => Flow::Stay,
        }
    }

    fn wheel(&mut self, rows: isize, app: &mut App) -> Flow {
        let entries = entries(app);
        let at = entries.iter().position(|entry| Some(entry.id) == self.selected);
        let next = at.map_or(0, |at| at.saturating_add_signed(rows.signum()));
        self.advanced = None;
        self.selected = entries.get(next).or(entries.last()).map(|entry| entry.id);
        Flow::Stay
    }
}

fn is_recent(time: Option<Instant>) -> bool {
    time.is_some_and(|time| time.elapsed() < REACTION_TIME)
}

fn visit(app: &mut App, entry: &Entry) -> Flow {
    let Some(pane) = entry.pane.filter(|pane| app.world.panes.contains_key(pane)) else {
        return Flow::Stay;
    };
    app.go_to(pane);
    Flow::Close
}
