//! The keeper of a popup: a terminal for one command and one viewer.
//!
//! It has no journal, socket or history, so nothing of it is left once either has gone. Its
//! standard output is the viewer's connection.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::Child;
use std::time::Instant;

use rekindle_model::{Escaped, Exit};
use rekindle_os::{self as os, Pty, Signals, process};
use rekindle_protocol::stream::{Control, Packet};
use rekindle_terminal::{Event, Line, Palette, Scrollback, Size, Terminal};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

use super::clock::Pace;
use super::peer::Peer;
use super::{EXIT_TIMEOUT, INPUT_BACKLOG, READS_PER_TURN};

/// A shell's status for a program that it cannot run.
const CANNOT_RUN: Exit = Exit::Code(126);

/// What a popup is to run. It comes on standard input, since `argv` may hold secrets.
#[derive(Serialize, Deserialize)]
pub struct Spec {
    #[serde(with = "Escaped")]
    pub executable: PathBuf,
    pub argv: Vec<String>,
    #[serde(with = "Escaped")]
    pub cwd: PathBuf,
    pub size: Size,
    pub palette: Palette,
}

pub fn run() -> io::Result<()> {
    let spec: Spec = serde_json::from_reader(io::stdin().lock())?;
    let mut popup = Popup {
        terminal: Terminal::new(spec.size, NoHistory::default()),
        pty: Pty::open(spec.size)?,
        viewer: Peer::viewer(io::stdout().as_fd().try_clone_to_owned()?.into()),
        signals: Signals::for_parent()?,
        input: Vec::new(),
        pace: Pace::new(Instant::now()),
    };
    popup.terminal.set_palette(spec.palette);
    let mut command = os::command(&spec.executable, &spec.argv);
    command.current_dir(&spec.cwd);
    match popup.pty.spawn(command) {
        Ok(mut child) => match popup.serve(&mut child)? {
            Some(exit) => popup.tell_of_end(exit),
            None => popup.hang_up(child),
        },
        Err(cause) => {
            let words = format!("cannot run {}: {cause}", spec.executable.display());
            popup.terminal.feed(words.as_bytes());
            popup.tell_of_end(CANNOT_RUN)
        }
    }
}

struct Popup {
    terminal: Terminal<NoHistory>,
    pty: Pty,
    viewer: Peer,
    signals: Signals,
    /// What the program has yet to read.
    input: Vec<u8>,
    pace: Pace,
}

impl Popup {
    /// `None` if the viewer leaves, or the machine shuts down, while the program still runs.
    fn serve(&mut self, child: &mut Child) -> io::Result<Option<Exit>> {
        while !self.viewer.is_closed && !self.signals.told_to_end() {
            let writing = if self.input.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
            let mut fds = [
                self.viewer.interest(self.input.len() < INPUT_BACKLOG),
                PollFd::new(&self.pty.master, PollFlags::IN | writing),
                PollFd::new(&self.signals, PollFlags::IN),
            ];
            os::poll(&mut fds, self.pace.due())?;
            let [has_packets, has_output, has_signal] =
                fds.map(|fd| !(fd.revents() - PollFlags::OUT).is_empty());
            if has_packets {
                self.viewer.receive().into_iter().for_each(|packet| self.obey(packet));
            }
            if has_output {
                self.read_output();
            }
            if has_signal {
                self.signals.drain();
                if let Some(status) = child.try_wait()? {
                    return Ok(Some(process::exit_of(status)));
                }
            }
            self.write_input();
            self.send_frame();
        }
        Ok(None)
    }

    fn obey(&mut self, packet: Packet) {
        match packet {
            Packet::Input(bytes) => {
                self.input.extend(bytes);
                self.pace.refill(Instant::now());
            }
            Packet::Control(Control::Resize { size, .. })
                if self.pty.resize(size.clamped()).is_ok() =>
            {
                self.terminal.resize(size);
                self.viewer.mark_stale();
            }
            _ => {}
        }
    }

    fn read_output(&mut self) {
        let mut buffer = [0; 4096];
        for _ in 0..READS_PER_TURN {
            let Ok(read @ 1..) = self.pty.master.read(&mut buffer) else { break };
            self.terminal.feed(&buffer[..read]);
            self.viewer.mark_stale();
        }
        for event in self.terminal.take_events() {
            match event {
                _ if self.viewer.is_behind() => {}
                Event::Copy(data) => self.viewer.send(&Control::Copy { data }.into()),
                Event::Bell => self.viewer.send(&Control::Bell.into()),
                _ => {}
            }
        }
    }

    fn write_input(&mut self) {
        let replies = self.terminal.take_replies();
        if self.input.len() < INPUT_BACKLOG {
            self.input.extend(replies);
        }
        if !self.input.is_empty()
            && let Ok(written) = self.pty.master.write(&self.input)
        {
            self.input.drain(..written);
        }
    }

    fn send_frame(&mut self) {
        self.viewer.flush();
        if !self.viewer.wants_frame() {
            self.pace.rest();
        } else if self.pace.admit(Instant::now(), self.terminal.is_drawing()) {
            self.show();
        }
    }

    fn show(&mut self) {
        let screen = self.terminal.followed_screen();
        self.viewer.show(screen, screen.modes);
    }

    /// Sends the last screen and the status, and stays until the viewer has them or has left.
    fn tell_of_end(mut self, exit: Exit) -> io::Result<()> {
        self.read_output();
        self.show();
        self.viewer.send(&Control::Exited { exit }.into());
        while self.viewer.has_unsent() && !self.viewer.is_closed && !self.signals.told_to_end() {
            os::poll(&mut [self.viewer.interest(false)], None)?;
            self.viewer.flush();
        }
        Ok(())
    }

    /// Ends the program as a terminal that is closed would, and kills one that stays.
    fn hang_up(self, mut child: Child) -> io::Result<()> {
        let (group, deadline) = (Pid::from_child(&child), Instant::now() + EXIT_TIMEOUT);
        drop(self.pty);
        process::signal_group(group, Signal::HUP);
        if !process::wait_for_end(&process::identify(group.as_raw_pid())?, deadline)? {
            process::signal_group(group, Signal::KILL);
        }
        child.wait().map(drop)
    }
}

/// Counts the lines that scroll away, and keeps none.
#[derive(Default)]
struct NoHistory(u64);

impl Scrollback for NoHistory {
    fn push(&mut self, _: &Line) {
        self.0 += 1;
    }

    fn clear(&mut self) {}

    fn end(&self) -> u64 {
        self.0
    }
}
