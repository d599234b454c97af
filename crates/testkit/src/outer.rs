//! The user's terminal: a real PTY, with an emulator on its other end.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::Engine;
use rekindle_terminal::{Event, Palette, Screen, Size, Terminal, paint};
use rustix::process::{Pid, Signal, kill_process_group};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcgetwinsize, tcsetwinsize};

use crate::{Call, eventually, patience};

pub struct Outer {
    master: File,
    shared: Arc<Mutex<Shared>>,
    child: Child,
}

#[derive(Default)]
struct Shared {
    screen: Screen,
    events: Vec<Event>,
    output: Vec<u8>,
    /// With none, it answers no question.
    palette: Option<Palette>,
}

impl Call {
    pub fn in_terminal(self, cols: u16, rows: u16) -> Outer {
        self.in_terminal_with(Size { cols, rows }, Some(Palette::default()))
    }

    /// One with no palette answers no question at all.
    pub fn in_terminal_with(mut self, size: Size, palette: Option<Palette>) -> Outer {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = File::from(openpt(flags).unwrap());
        unlockpt(&master).unwrap();
        set_size(&master, size);
        let slave = || ioctl_tiocgptpeer(&master, flags).unwrap();
        self.command.stdin(slave()).stdout(slave()).stderr(slave()).env("TERM", "xterm-256color");
        let take_terminal = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: between fork and exec, it makes two system calls and nothing else.
        let child = unsafe { self.command.pre_exec(take_terminal) }.spawn().unwrap();

        let shared = Arc::new(Mutex::new(Shared { palette, ..Shared::default() }));
        let (output, seen) = (master.try_clone().unwrap(), shared.clone());
        std::thread::spawn(move || emulate(output, size, &seen));
        Outer { master, shared, child }
    }
}

fn emulate(mut master: File, size: Size, shared: &Mutex<Shared>) {
    let (mut terminal, mut buffer) = (Terminal::new(size, Vec::new()), [0; 4096]);
    while let Ok(read @ 1..) = master.read(&mut buffer) {
        let (size, mut shared) = (tcgetwinsize(&master).unwrap(), shared.lock().unwrap());
        terminal.resize(Size { cols: size.ws_col, rows: size.ws_row });
        terminal.set_palette(shared.palette.clone().unwrap_or_default());
        terminal.feed(&buffer[..read]);
        let replies = terminal.take_replies();
        if shared.palette.is_some() {
            _ = master.write_all(&replies);
        }
        shared.output.extend(&buffer[..read]);
        shared.events.extend(terminal.take_events());
        if !terminal.is_drawing() {
            shared.screen = terminal.screen();
        }
    }
}

impl Outer {
    pub fn type_text(&self, text: &str) {
        (&self.master).write_all(text.as_bytes()).unwrap();
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        set_size(&self.master, Size { cols, rows });
    }

    /// As when the desktop turns light or dark.
    pub fn recolor(&self, palette: Palette) {
        self.shared.lock().unwrap().palette = Some(palette);
        self.type_text("\x1b[?997;1n");
    }

    /// `button` is its number in a report. The place counts from zero.
    pub fn mouse(&self, button: u8, (col, row): (u16, u16), is_release: bool) {
        let last = if is_release { 'm' } else { 'M' };
        self.type_text(&format!("\x1b[<{button};{};{}{last}", col + 1, row + 1));
    }

    pub fn click(&self, button: u8, at: (u16, u16)) {
        [false, true].into_iter().for_each(|is_release| self.mouse(button, at, is_release));
    }

    pub fn drag(&self, from: (u16, u16), to: (u16, u16)) {
        self.mouse(0, from, false);
        self.mouse(32, to, false);
        self.mouse(0, to, true);
    }

    /// Waits until it shows `text`, and returns where that first starts.
    #[track_caller]
    pub fn find(&self, text: &str) -> (u16, u16) {
        eventually(&format!("the terminal shows {text:?}"), || {
            (0..).zip(&self.screen().lines).find_map(|(row, line)| {
                let start = line.text()[line.text().find(text)?..].as_ptr();
                Some((line.cells().find(|cell| cell.1.as_ptr() == start)?.0 as u16, row))
            })
        })
    }

    pub fn screen(&self) -> Screen {
        self.shared.lock().unwrap().screen.clone()
    }

    /// All that it has been sent.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.shared.lock().unwrap().output).into_owned()
    }

    pub fn notifications(&self) -> Vec<String> {
        let body = |event: &Event| match event {
            Event::Notification { body, .. } => Some(body.clone()),
            _ => None,
        };
        self.shared.lock().unwrap().events.iter().filter_map(body).collect()
    }

    pub fn clipboard(&self) -> Option<String> {
        let text = |event: &Event| match event {
            Event::Copy(data) => {
                String::from_utf8(base64::prelude::BASE64_STANDARD.decode(data).ok()?).ok()
            }
            _ => None,
        };
        self.shared.lock().unwrap().events.iter().rev().find_map(text)
    }

    pub fn is_raw(&self) -> bool {
        !tcgetattr(&self.master)
            .unwrap()
            .local_modes
            .contains(LocalModes::ICANON | LocalModes::ECHO)
    }

    /// The screen as `rekindle read` would print it.
    pub fn text(&self) -> String {
        self.screen().used_lines().iter().map(|line| paint::plain(line) + "\n").collect()
    }

    #[track_caller]
    pub fn await_text(&self, text: &str) {
        crate::until(&format!("the terminal shows {text:?}"), || self.text().contains(text));
    }

    /// Like [`Self::await_text`], which looks too seldom for a measurement.
    pub fn watch_for(&self, text: &str) {
        let start = Instant::now();
        while !self.text().contains(text) {
            assert!(start.elapsed() < patience(), "the terminal does not show {text:?}");
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    #[track_caller]
    pub fn await_no_text(&self, text: &str) {
        crate::until(&format!("the terminal no longer shows {text:?}"), || {
            !self.text().contains(text)
        });
    }

    pub fn pid(&self) -> serde_json::Value {
        self.child.id().into()
    }

    /// Hangs up the program together with those that it has started, and waits for it to end.
    pub fn end_job(&mut self) {
        kill_process_group(Pid::from_child(&self.child), Signal::HUP).unwrap();
        self.await_exit();
    }

    #[track_caller]
    pub fn await_exit(&mut self) -> Option<i32> {
        eventually("the client exits", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Outer {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The terminal:\n{}", self.text());
        }
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn set_size(master: &File, size: Size) {
    tcsetwinsize(
        master,
        Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: 0, ws_ypixel: 0 },
    )
    .unwrap();
}
