//! Carries out the commands of a diff.

use rekindle_protocol::methods::{Comment, EditReview, SendReview, TurnView, Undo, Undone};
use rekindle_terminal::input::Key;

use super::commands::{COMMANDS, Command, neighbour, shown_turn};
use super::reader::{Purpose, Reader, Typing};
use super::{DiffView, sheet};
use crate::app::{App, callback};
use crate::dialogs::{Field, Flow, Menu, finish, is_cancel};
use crate::editor;
use crate::view::counted;

impl DiffView {
    pub(super) fn run(&self, command: Command, app: &mut App) -> Flow {
        match command {
            Command::Close => return Flow::Close,
            Command::Turn { is_older } => {
                let turn = neighbour(&self.0.borrow().reader, is_older);
                turn.into_iter().for_each(|turn| self.turn_to(turn, app));
            }
            Command::Delete => {
                let comment = self.0.borrow().reader.comment().cloned();
                comment
                    .into_iter()
                    .for_each(|it| self.save(Comment { text: String::new(), ..it }, app));
            }
            Command::Send => self.send(app),
            Command::MarkRead => _ = self.mark(app),
            Command::Undo => _ = self.offer_undo(app),
            Command::Keys => self.list_keys(app),
            _ => _ = self.0.borrow_mut().reader.run(command, app),
        }
        Flow::Stay
    }

    pub(super) fn type_key(&self, key: Key, app: &mut App) {
        let mut state = self.0.borrow_mut();
        let (reader, name) = (&mut state.reader, key.to_string());
        let Some(Typing { mut field, purpose }) = reader.typing.take() else { return };
        match (name.as_str(), purpose) {
            ("Enter", Purpose::Comment(comment)) => {
                reader.selected_from = None;
                drop(state);
                self.save(Comment { text: field.text().to_owned(), ..comment }, app);
            }
            ("Enter", Purpose::Search(_)) => {}
            (name, Purpose::Search(start)) if is_cancel(name) => {
                reader.sought = None;
                reader.go_to(start);
            }
            (name, Purpose::Comment(_)) if is_cancel(name) => {}
            (_, purpose) => {
                field.key(key);
                reader.typing = Some(Typing { field, purpose });
                reader.search_as_typed();
            }
        }
    }

    fn subject(&self) -> String {
        self.0.borrow().following.subject.clone()
    }

    /// A comment that is refused goes back into the field, so that it is not lost.
    fn save(&self, comment: Comment, app: &mut App) {
        let params = EditReview {
            pane: self.subject(),
            comment: Some(comment.clone()),
            ..EditReview::default()
        };
        let view = self.clone();
        app.attempt_and_wait(params, move |app, reply, _| {
            let reader = &mut view.0.borrow_mut().reader;
            match reply {
                Ok(review) => reader.show_review(review),
                Err(error) => {
                    app.fail(&error);
                    reader.typing =
                        Some(Typing::comment(comment)).filter(|it| !it.field.text().is_empty());
                }
            }
        });
    }

    fn send(&self, app: &mut App) {
        let (view, count) = (self.clone(), self.0.borrow().reader.review.comments.len());
        app.ask_and_wait(SendReview { pane: self.subject(), sender: None }, move |app, review| {
            view.0.borrow_mut().reader.show_review(review);
            app.say(format!("Sent {} to the agent", counted(count, "comment")));
        });
    }

    /// Goes on to the next file, if this one is now read.
    fn mark(&self, app: &mut App) -> Option<()> {
        let (state, view) = (self.0.borrow(), self.clone());
        let file = state.reader.file()?;
        let was_read = sheet::is_read(&state.reader.review, file);
        let [read, unread] = [false, true].map(|it| file.digest.clone().filter(|_| was_read == it));
        app.ask_and_wait(
            EditReview { pane: self.subject(), comment: None, read, unread },
            move |_, review| {
                let reader = &mut view.0.borrow_mut().reader;
                reader.show_review(review);
                match (was_read, reader.is_in_list(reader.cursor)) {
                    (true, _) => {}
                    (false, true) => reader.step(1),
                    (false, false) => reader.step_file(true),
                }
            },
        );
        Some(())
    }

    fn offer_undo(&self, app: &mut App) -> Option<()> {
        let TurnView { number, undone: redo, files, .. } =
            shown_turn(&self.0.borrow().reader)?.clone();
        let (verb, done, effect) =
            if redo { ("Redo", "Put back", "put back") } else { ("Undo", "Undid", "taken back") };
        let text = format!(
            "Its changes to {} are {effect}, and later changes stay. The agent is told with its next prompt.",
            counted(files?, "file")
        );
        // The diff is in sight, with its warnings.
        let params = Undo { pane: self.subject(), turn: Some(number), redo, force: true };
        let go_on = callback(move |app| {
            app.ask_and_wait(params.clone(), move |app, Undone { files, warnings, .. }| {
                let title = format!("{done} turn {number} in {}", counted(files.len(), "file"));
                app.report_outcome(title, &warnings);
            });
        });
        let menu = Menu::question(format!("{verb} turn {number}?"), text).with(
            "y",
            &format!("{verb} it"),
            go_on,
        );
        app.open(menu.with_cancel().over(Box::new(self.clone())));
        Some(())
    }

    fn list_keys(&self, app: &mut App) {
        let mut menu = Menu::question("Keys of the diff", "");
        for bound in COMMANDS {
            let Some(label) =
                bound.command.label(&self.0.borrow().reader).filter(|it| !it.is_empty())
            else {
                continue;
            };
            let view = self.clone();
            let run = callback(move |app| {
                if view.run(bound.command, app) == Flow::Close {
                    app.dialog = None;
                }
            });
            menu = menu.with(bound.key(), &label, run);
        }
        app.open(menu.over(Box::new(self.clone())));
    }
}

impl Typing {
    fn comment(comment: Comment) -> Self {
        Self { field: Field::new(&comment.text), purpose: Purpose::Comment(comment) }
    }
}

impl Reader {
    /// The commands that need nothing of the server.
    fn run(&mut self, command: Command, app: &mut App) -> Option<()> {
        match command {
            Command::Step(rows) => self.step(rows),
            Command::Page(pages) => {
                let (rows, top) = (pages * self.height().cast_signed(), self.top);
                self.scroll(rows);
                if self.top == top {
                    self.step(rows);
                }
            }
            Command::File { is_forward } => self.step_file(is_forward),
            Command::Match { is_forward } if !self.step_match(is_forward) => {
                app.say("Nothing matches")
            }
            Command::Choose if self.is_in_list(self.cursor) => {
                self.go_to_file(self.file_at(self.cursor)?)
            }
            Command::Choose | Command::Comment => {
                self.typing = Some(Typing::comment(self.draft(uuid::Uuid::new_v4().to_string())?));
            }
            Command::Select => self.selected_from = Some(self.cursor),
            Command::Search => {
                self.typing =
                    Some(Typing { field: Field::default(), purpose: Purpose::Search(self.cursor) });
            }
            Command::Edit => {
                let path = &self.file()?.path;
                let argv = editor::command(&app.here.environment, path, self.line_number());
                app.popup(path.clone(), argv, self.diff.checkout.clone());
            }
            Command::Task => finish::open(app, self.diff.task.clone()?),
            Command::Leave if self.selected_from.take().is_none() => self.sought = None,
            _ => {}
        }
        Some(())
    }
}
