//! The archive's own thread, which does one job after another.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::{io, thread};

use crate::Archive;

type Job = Box<dyn FnOnce(&Archive) + Send>;

/// Each caller waits for its job before it gives another, which bounds the queue.
pub struct Archivist(Sender<Job>);

impl Archivist {
    pub fn start(archive: Archive) -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel::<Job>();
        // A transcript that makes one job panic must not stop every other pane's turns.
        let work = move || {
            jobs.into_iter().for_each(|job| _ = catch_unwind(AssertUnwindSafe(|| job(&archive))))
        };
        thread::Builder::new().name("archive".to_owned()).spawn(work)?;
        Ok(Self(sender))
    }

    pub fn give(&self, job: impl FnOnce(&Archive) + Send + 'static) {
        _ = self.0.send(Box::new(job));
    }
}
