//! The index's thread. It has the file open only while it has work, and otherwise waits for an order.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, iter, mem, thread};

use rekindle_protocol::methods::Indexing;
use rusqlite::Connection;

use super::passage::erase_dropped;
use super::reading::Due;
use super::removals::Removals;
use super::shelf::{Changes, Followed};
use super::{Done, Result, Shelf, db};
use crate::Archive;

/// After this long, what was read is committed, so that searches see it, and new orders are taken.
const BATCH: Duration = Duration::from_millis(500);

pub(super) struct Order {
    pub(super) task: Task,
    pub(super) done: Done,
}

#[derive(Clone, PartialEq)]
pub(super) enum Task {
    Update(Vec<Shelf>),
    Sweep,
    Discard,
}

pub(super) struct Worker {
    file: PathBuf,
    archive: Archive,
    progress: Arc<Mutex<Indexing>>,
    removals: Option<Arc<Removals>>,
    /// By the agent's id and its home.
    shelves: HashMap<(String, PathBuf), Followed>,
    /// The one that was last in use is last, and is read first.
    due: Vec<Due>,
    /// How many conversations the last update was about.
    total: usize,
    /// Those that are yet to be begun.
    tasks: Vec<Task>,
    /// The last update of this spell of work, which is done again if the index has to be rebuilt.
    update: Option<Task>,
    waiting: Vec<Done>,
    /// Something was deleted, so those who wait are told only once it is erased.
    has_lost: bool,
}

impl Worker {
    pub(super) fn new(file: PathBuf, archive: Archive, progress: Arc<Mutex<Indexing>>) -> Self {
        let (removals, shelves, due, total, tasks, update, waiting, has_lost) = Default::default();
        Self {
            file,
            archive,
            progress,
            removals,
            shelves,
            due,
            total,
            tasks,
            update,
            waiting,
            has_lost,
        }
    }

    pub(super) fn start(mut self) -> io::Result<Sender<Order>> {
        let (sender, orders) = mpsc::channel();
        let own = sender.clone();
        let sweep = move || _ = own.send(Order { task: Task::Sweep, done: Box::new(drop) });
        self.removals = Removals::follow(sweep).ok();
        thread::Builder::new().name("index".to_owned()).spawn(move || {
            rekindle_os::lower_thread_priority();
            orders.iter().for_each(|first| self.serve(first, &orders));
        })?;
        Ok(sender)
    }

    fn serve(&mut self, first: Order, orders: &Receiver<Order>) {
        self.accept(iter::once(first).chain(orders.try_iter()));
        let result = match self.work(orders) {
            Err(error) if error.is_damage() => {
                self.tasks = Vec::from_iter(self.update.clone());
                db::delete(&self.file).and_then(|()| self.work(orders))
            }
            result => result,
        };
        if result.is_err() {
            self.start_over();
        }
        (self.tasks, self.update) = Default::default();
        self.answer(&result.map_err(|error| error.to_string()));
    }

    /// A task that is ordered several times is done once, so orders cannot come faster than they are done.
    fn accept(&mut self, orders: impl Iterator<Item = Order>) {
        for Order { task, done } in orders {
            self.waiting.push(done);
            if matches!(task, Task::Update(_)) {
                self.update = Some(task.clone());
            }
            self.tasks.retain(|other| *other != task);
            self.tasks.push(task);
        }
    }

    fn answer(&mut self, result: &std::result::Result<(), String>) {
        self.waiting.drain(..).for_each(|done| done(result.clone()));
    }

    fn start_over(&mut self) {
        self.shelves.clear();
        self.due.clear();
    }

    /// Goes on until nothing is due, also for the orders that come meanwhile.
    fn work(&mut self, orders: &Receiver<Order>) -> Result<()> {
        if self.update.is_none() && !self.file.exists() {
            return Ok(());
        }
        let (mut db, is_new) = db::open_to_write(&self.file)?;
        if is_new {
            self.start_over();
        }
        let mut has_read = false;
        loop {
            mem::take(&mut self.tasks).into_iter().try_for_each(|task| self.plan(&mut db, task))?;
            has_read |= !self.due.is_empty();
            self.read_batch(&mut db)?;
            if self.due.is_empty() {
                break;
            }
            self.accept(orders.try_iter());
        }
        if !self.has_lost {
            self.answer(&Ok(()));
        }
        erase_dropped(&mut db)?;
        db::empty_log(&db)?;
        self.has_lost = false;
        self.report_progress();
        drop(db);
        if has_read {
            rekindle_os::release_memory();
        }
        Ok(())
    }

    /// Forgets what is gone, and notes what is to be read.
    fn plan(&mut self, db: &mut Connection, task: Task) -> Result<()> {
        let gone = match task {
            Task::Update(shelves) => self.look_at(db, shelves)?,
            Task::Sweep => {
                let mut files = db::files(db)?;
                files.iter().for_each(|(_, file)| self.watch(file));
                files.retain(|(_, file)| matches!(file.try_exists(), Ok(false)));
                self.shelves.values_mut().filter(|_| !files.is_empty()).for_each(Followed::doubt);
                files.into_iter().map(|(key, _)| key).collect()
            }
            Task::Discard => return Err(super::Error::Damaged),
        };
        self.has_lost |= !gone.is_empty();
        self.report_progress();
        let changes = db.transaction()?;
        gone.into_iter().try_for_each(|key| db::forget(&changes, key))?;
        Ok(changes.commit()?)
    }

    /// Returns the keys of the conversations that are gone.
    fn look_at(&mut self, db: &Connection, shelves: Vec<Shelf>) -> Result<Vec<i64>> {
        let (mut all_gone, mut total) = (Vec::new(), 0);
        for shelf in shelves {
            let followed = self.shelves.entry((shelf.agent.id.clone(), shelf.home.clone()));
            let followed = followed.or_default();
            let Changes { due, gone } = followed.changes(db, shelf, &self.archive)?;
            total += followed.count;
            all_gone.extend(gone);
            self.due.splice(..0, due);
        }
        // Of two accounts of one conversation, the later is in front, and stays.
        self.due.sort_by(|a, b| a.name().cmp(&b.name()));
        self.due.dedup_by(|a, b| a.name() == b.name());
        self.due.sort_by_key(|it| it.conversation.view.time);
        self.total = total;
        Ok(all_gone)
    }

    fn read_batch(&mut self, db: &mut Connection) -> Result<()> {
        let (changes, start) = (db.transaction()?, Instant::now());
        while let Some(due) = self.due.pop_if(|_| start.elapsed() < BATCH) {
            self.watch(&due.conversation.file);
            self.has_lost |= due.read(&changes)?;
        }
        changes.commit()?;
        self.report_progress();
        Ok(())
    }

    fn watch(&self, file: &Path) {
        self.removals.iter().for_each(|removals| removals.watch(file));
    }

    /// Erasing may take a while, and counts as one conversation.
    fn report_progress(&self) {
        let left = self.due.len().max(self.has_lost.into());
        let total = self.total.max(left);
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) =
            Indexing { done: total - left, total };
    }
}
