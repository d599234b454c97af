//! All that is kept of one conversation.
//!
//! Each copy has its original's name. Beside it, `NAME.origin` holds that file's path, and
//! `NAME.earlier` the copy from before the agent rewrote the file or began it again.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rekindle_agents::Adapter;
use rekindle_chat::{Transcript, Wanted, is_database, write_ahead_log};
use rekindle_model::text::short_id;
use rekindle_protocol::methods::Role;

use crate::log::{Likeness, Log};
use crate::{Source, database, disk};

const ORIGIN: &str = "origin";
const EARLIER: &str = "earlier";
const FIRST_PROMPT: &str = "first-prompt";
/// No more is copied in one call, so that a long transcript holds up no other pane's turn.
const LONGEST_STEP: u64 = 4 << 20;
/// So many messages are enough to show that a transcript has begun.
const FIRST_PAGE: usize = 5;
const NEW_PROMPT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Copies {
    pub(crate) directory: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// There is more to copy, so the call must be made again.
    Partial,
    Complete,
}

/// Keeping.
impl Copies {
    /// Syncs the agent's files, and adds to the copies what they have gained.
    pub fn keep(&self, source: &Source) -> io::Result<Progress> {
        let database = source.database().filter(|(file, _)| file.exists());
        let log = source.log();
        if log.is_none() && database.is_none() {
            return Ok(Progress::Complete);
        }
        let _alone = self.lock()?;
        let progress =
            log.map_or(Ok(Progress::Complete), |log| self.keep_with_ancestors(source, &log))?;
        if let Some((file, tables)) = database {
            // SQLite syncs the database itself, and closing that here would drop a reader's locks.
            disk::if_present(disk::sync(&write_ahead_log(&file)))?;
            database::keep(&file, &self.copy_of(&file), tables, &source.id)?;
            self.note_origin(&file)?;
        }
        if progress == Progress::Complete && self.unsaved_prompt(source).is_none() {
            self.forget_prompt()?;
        }
        Ok(progress)
    }

    /// A fork's file holds only what came after the fork, so those that it goes on from are copied
    /// once. Its origin is noted last, which marks that as done.
    fn keep_with_ancestors(&self, source: &Source, log: &Transcript) -> io::Result<Progress> {
        let file = log.file.as_path();
        let is_new = self.origin_of(&self.copy_of(file)).as_deref() != Some(file);
        let ancestors = if is_new { log.ancestors() } else { Vec::new() };
        for file in [file].into_iter().chain(ancestors.iter().map(PathBuf::as_path)) {
            if self.keep_log(file)? == Progress::Partial {
                return Ok(Progress::Partial);
            }
        }
        if is_new {
            sync_names(source, file)?;
            ancestors.iter().try_for_each(|ancestor| self.note_origin(ancestor))?;
            self.note_origin(file)?;
        }
        Ok(Progress::Complete)
    }

    fn keep_log(&self, file: &Path) -> io::Result<Progress> {
        let (original, path) = (Log::new(rekindle_chat::open(file)?)?, self.copy_of(file));
        let mut copy = Log::new(disk::open_or_create(&path)?)?;
        match original.compare(&copy)? {
            Likeness::Whole => {}
            Likeness::CutShort => return Ok(Progress::Complete),
            Likeness::Different => {
                set_aside(&path)?;
                copy = Log::new(disk::open_or_create(&path)?)?;
            }
        }
        let until = original.length.min(copy.end + LONGEST_STEP);
        let until = if until >= original.end { original.length } else { until };
        if (copy.end, copy.length) != (original.end, original.length) {
            // The agent's file goes first, so what a copy holds is never unsynced there.
            original.file.sync_data()?;
            copy.extend(&original, until)?;
        }
        let is_stuck = Log::new(copy.file)?.end == copy.end;
        Ok(if until == original.length || is_stuck {
            Progress::Complete
        } else {
            Progress::Partial
        })
    }

    fn note_origin(&self, file: &Path) -> io::Result<()> {
        let copy = self.copy_of(file);
        if self.origin_of(&copy).as_deref() == Some(file) {
            return Ok(());
        }
        disk::write(&copy.with_added_extension(ORIGIN), file.as_os_str().as_bytes())
    }
}

/// Putting back.
impl Copies {
    /// Mends each file that is missing, empty or cut short, and leaves every other as it is.
    /// The conversation must not be running. Returns whether any needed it.
    pub fn put_back(&self, source: &Source) -> io::Result<bool> {
        if !self.exist() {
            return Ok(false);
        }
        let (_alone, mut has_mended) = (self.lock()?, false);
        for (copy, origin) in self.all() {
            // The agent may have moved the file, and must not find it twice.
            let moved = source.store.clone().filter(|found| self.copy_of(found) == copy);
            let file = moved.unwrap_or(origin);
            has_mended |= if is_database(&file) || file == source.home {
                let tables = source.database().map_or(&[][..], |(_, tables)| tables);
                database::put_back(&copy, &file, tables, &source.id)?
            } else {
                put_log_back(&copy, &file)?
            };
        }
        Ok(has_mended)
    }

    /// The file that a resume needs: the agent's own, or where [`Self::put_back`] would put it.
    pub fn file_to_resume(&self, source: &Source) -> Option<PathBuf> {
        let is_store = |file: &PathBuf| {
            let is_own = file.as_os_str().to_string_lossy().contains(short_id(&source.id));
            let is_alike = source.adapter.resumes_from_transcript() != is_database(file);
            is_alike && (is_own || source.adapter.store().is_none())
        };
        let kept = self.all().into_iter().filter(|(copy, _)| has_content(copy));
        let origin =
            kept.map(|(_, origin)| rekindle_chat::uncompressed(&origin)).filter(is_store).max();
        source.store.clone().filter(|own| origin.is_some() || has_content(own)).or(origin)
    }

    /// The agent's transcript, or our copy if that is the longer.
    pub fn fullest(&self, source: &Source) -> Option<Transcript> {
        let copy = self.stand_in(&source.adapter, &source.id, None);
        let length = |it: &Transcript| it.file.metadata().map_or(0, |it| it.len());
        // The length of a database says nothing, since its last rows are in a log beside it.
        let is_longer = |copy: &Transcript, own: &Transcript| {
            !is_database(&own.file) && length(copy) > length(own)
        };
        match (copy, source.transcript()) {
            (Some(copy), Some(own)) if is_longer(&copy, &own) => Some(copy),
            (copy, own) => own.or(copy),
        }
    }

    /// The copy to read the chat from, if the agent's `own` transcript is missing or empty.
    pub fn stand_in(
        &self,
        agent: &Adapter,
        id: &str,
        own: Option<Transcript>,
    ) -> Option<Transcript> {
        if own.as_ref().is_some_and(|it| has_content(&it.file)) {
            return own;
        }
        let copies = self.all().into_iter().map(|(copy, _)| copy);
        // A log comes before a database, and an ancestor's name starts with an earlier time.
        let file = copies.max_by_key(|copy| (!is_database(copy), copy.clone()));
        file.map(|file| Transcript::at(agent, id, file)).or(own)
    }
}

/// The first prompt, which an agent may not save until it has answered.
impl Copies {
    pub fn keep_prompt(&self, prompt: &str) -> io::Result<()> {
        disk::make_directory(&self.directory)?;
        disk::write(&self.directory.join(FIRST_PROMPT), prompt.as_bytes())
    }

    pub fn prompt(&self) -> Option<String> {
        fs::read_to_string(self.directory.join(FIRST_PROMPT)).ok()
    }

    /// `None` once anything was said in the transcript. A prompt that was a command is hidden there.
    pub fn unsaved_prompt(&self, source: &Source) -> Option<String> {
        let prompt = self.prompt()?;
        let has_prompt = |transcript: Transcript| {
            let page = transcript.page(&Wanted { count: FIRST_PAGE, ..Wanted::default() });
            page.is_ok_and(|it| {
                it.more.is_some() || it.messages.iter().any(|it| it.role != Role::System)
            })
        };
        (!source.transcript().is_some_and(has_prompt)).then_some(prompt)
    }

    pub fn forget_prompt(&self) -> io::Result<()> {
        disk::if_present(fs::remove_file(self.directory.join(FIRST_PROMPT))).map(drop)
    }
}

impl Copies {
    pub fn exist(&self) -> bool {
        self.directory.exists()
    }

    /// A hook keeps a first prompt a moment before the server hears of its conversation.
    pub(crate) fn has_new_prompt(&self) -> bool {
        let written = self.directory.join(FIRST_PROMPT).metadata().and_then(|it| it.modified());
        written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < NEW_PROMPT))
    }

    pub fn delete(&self) -> io::Result<()> {
        let _alone = self.lock()?;
        fs::remove_dir_all(&self.directory)?;
        disk::sync(disk::parent(&self.directory))
    }

    /// Keeps the server and a launcher apart, until the file is closed.
    fn lock(&self) -> io::Result<File> {
        disk::make_directory(&self.directory)?;
        let directory = File::open(&self.directory)?;
        directory.lock().map(|()| directory)
    }

    fn copy_of(&self, file: &Path) -> PathBuf {
        self.directory.join(rekindle_chat::uncompressed(file).file_name().unwrap_or_default())
    }

    fn origin_of(&self, copy: &Path) -> Option<PathBuf> {
        let bytes = fs::read(copy.with_added_extension(ORIGIN)).ok()?;
        Some(std::ffi::OsString::from_vec(bytes).into())
    }

    /// Each copy, with its original's path.
    fn all(&self) -> Vec<(PathBuf, PathBuf)> {
        let files = disk::entries(&self.directory).unwrap_or_default().into_iter();
        files.filter_map(|copy| self.origin_of(&copy).map(|origin| (copy, origin))).collect()
    }
}

fn has_content(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| it.len() > 0)
}

/// An agent that has deleted its file under a running conversation begins it again with only the
/// new turns. The longest earlier copy stays, since it may be the only one.
fn set_aside(copy: &Path) -> io::Result<()> {
    let earlier = copy.with_added_extension(EARLIER);
    let length = |path: &Path| path.metadata().map_or(0, |it| it.len());
    if length(copy) >= length(&earlier) { fs::rename(copy, earlier) } else { fs::remove_file(copy) }
}

/// Makes sure that the agent will find a new file: by its name, and in any database that lists it.
fn sync_names(source: &Source, file: &Path) -> io::Result<()> {
    let is_inside = |directory: &&Path| directory.starts_with(&source.home);
    let above = file.ancestors().skip(2).take_while(is_inside);
    [disk::parent(file)].into_iter().chain(above).try_for_each(disk::sync)?;
    let beside = disk::entries(&source.home)?.into_iter();
    let mut logs = beside.filter(|it| it.as_os_str().as_bytes().ends_with(b"-wal"));
    logs.try_for_each(|log| disk::if_present(disk::sync(&log)).map(drop))
}

fn put_log_back(copy: &Path, file: &Path) -> io::Result<bool> {
    let (copy, plain) = (Log::new(File::open(copy)?)?, rekindle_chat::uncompressed(file));
    // An agent reads a compressed file only where there is no plain one.
    let packed = (!plain.exists()).then(|| rekindle_chat::open(&rekindle_chat::compressed(&plain)));
    let present = match packed {
        Some(unpacked) => unpacked.ok(),
        None => Some(File::open(&plain)?),
    };
    let likeness = present.map(|file| Log::new(file)?.compare(&copy)).transpose()?;
    if copy.end == 0 || likeness.is_some_and(|it| it != Likeness::CutShort) {
        return Ok(false);
    }
    Log::new(disk::open_or_create(&plain)?)?.extend(&copy, copy.length).map(|()| true)
}
