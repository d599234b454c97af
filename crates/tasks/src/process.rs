//! Runs a program that may run the user's hooks and filters, any of which may hang.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rekindle_os as os;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, kill_process_group};

/// How long git gets to remove its lock files.
const CLEAN_UP_TIME: Duration = Duration::from_secs(2);

/// Tells whether whoever asked for the work is still there.
#[derive(Clone)]
pub struct Asker(Arc<PipeReader>);

impl Asker {
    /// The asker counts as gone once the second value is dropped.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        io::pipe().map(|(reader, presence)| (Self(Arc::new(reader)), presence))
    }
}

/// When to stop waiting. By default, never.
#[derive(Default)]
pub(crate) struct Patience<'a> {
    /// The program is ended if the asker leaves, as by Ctrl-C.
    pub(crate) asker: Option<&'a Asker>,
    /// Each time this long has passed, the program is left running if the function says that only
    /// a hook remains.
    pub(crate) leave: Option<(Duration, &'a dyn Fn() -> bool)>,
}

pub(crate) enum Ending {
    Ended(Output),
    /// It still runs, as this process.
    Left(u32),
}

/// Files take its output, since a hook may leave a daemon behind that would hold a pipe open.
pub(crate) fn run(
    command: &mut Command,
    input: &[u8],
    patience: Patience<'_>,
) -> io::Result<Ending> {
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    if patience.asker.is_some() && patience.leave.is_none() {
        // A checkout must not go on while the next server takes it back.
        os::tie_to_us(command);
    }
    let mut child = command.spawn()?;
    let ended = os::process::handle_of_child(&child)?;
    loop {
        let asker = patience.asker.map(|it| it.0.as_fd());
        wait_for([ended.as_fd()].into_iter().chain(asker), patience.leave.map(|it| it.0))?;
        if let Some(status) = child.try_wait()? {
            let (stdout, stderr) = (contents(stdout)?, contents(stderr)?);
            return Ok(Ending::Ended(Output { status, stdout, stderr }));
        }
        if wait_for(asker, Some(Duration::ZERO))? {
            end(child, &ended)?;
            return Err(io::ErrorKind::Interrupted.into());
        }
        if patience.leave.is_some_and(|(_, is_only_a_hook)| is_only_a_hook()) {
            let id = child.id();
            std::thread::spawn(move || child.wait());
            return Ok(Ending::Left(id));
        }
    }
}

fn end(mut child: Child, ended: impl AsFd) -> io::Result<()> {
    let group = Pid::from_child(&child);
    _ = kill_process_group(group, Signal::TERM);
    wait_for([ended], Some(CLEAN_UP_TIME))?;
    _ = kill_process_group(group, Signal::KILL);
    child.wait().map(drop)
}

/// Whether one of the descriptors became readable in time.
fn wait_for(files: impl IntoIterator<Item: AsFd>, longest: Option<Duration>) -> io::Result<bool> {
    let (files, start) = (Vec::from_iter(files), Instant::now());
    let mut wanted = Vec::from_iter(files.iter().map(|it| PollFd::new(it, PollFlags::IN)));
    let ready = rustix::io::retry_on_intr(|| {
        let left = longest.map(|longest| longest.saturating_sub(start.elapsed()));
        rustix::event::poll(&mut wanted, left.and_then(|it| Timespec::try_from(it).ok()).as_ref())
    });
    Ok(ready? > 0)
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(text: &str, patience: Patience<'_>) -> io::Result<Ending> {
        run(Command::new("sh").args(["-c", text]), b"given", patience)
    }

    #[test]
    fn a_daemon_that_keeps_the_output_open_is_not_waited_for() {
        let Ok(Ending::Ended(output)) = script("cat; sleep 999 & echo $! >&2", Patience::default())
        else {
            panic!("it has not ended")
        };
        let daemon = str::from_utf8(&output.stderr).unwrap().trim().parse().unwrap();
        rustix::process::kill_process(Pid::from_raw(daemon).unwrap(), Signal::KILL).unwrap();
        assert_eq!(output.stdout, b"given");
    }

    #[test]
    fn a_program_is_ended_when_its_asker_leaves() {
        let (asker, _) = Asker::new().unwrap();
        let ended = script("sleep 999", Patience { asker: Some(&asker), leave: None });
        assert_eq!(ended.err().unwrap().kind(), io::ErrorKind::Interrupted);
    }

    #[test]
    fn a_slow_hook_is_left_running_once_the_work_before_it_is_done() {
        let looks = std::cell::Cell::new(0);
        let is_done = || looks.replace(looks.get() + 1) == 2;
        let patience = Patience { asker: None, leave: Some((Duration::ZERO, &is_done)) };
        let Ok(Ending::Left(id)) = script("sleep 999", patience) else { panic!("it was not left") };
        kill_process_group(Pid::from_raw(id as i32).unwrap(), Signal::KILL).unwrap();
        assert_eq!(looks.get(), 3);
    }
}
