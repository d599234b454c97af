//! The user's terminal: a real PTY, with an emulator on its other end.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::{Arc, Mutex};

use rekindle_terminal::{Event, Screen, Size, Terminal, paint};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcgetwinsize, tcsetwinsize};

use crate::{Call, eventually};

pub struct Outer {
    master: File,
    screen: Arc<Mutex<Screen>>,
    notifications: Arc<Mutex<Vec<String>>>,
    child: Child,
}

impl Call {
    pub fn in_terminal(mut self, cols: u16, rows: u16) -> Outer {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = File::from(openpt(flags).unwrap());
        unlockpt(&master).unwrap();
        set_size(&master, Size { cols, rows });
        let slave = || ioctl_tiocgptpeer(&master, flags).unwrap();
        self.command.stdin(slave()).stdout(slave()).stderr(slave()).env("TERM", "xterm-256color");
        let take_terminal = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: between fork and exec, it makes two system calls and nothing else.
        let child = unsafe { self.command.pre_exec(take_terminal) }.spawn().unwrap();

        let (screen, notifications) = (Arc::new(Mutex::default()), Arc::<Mutex<Vec<_>>>::default());
        let told = notifications.clone();
        let (mut output, shared) = (master.try_clone().unwrap(), screen.clone());
        std::thread::spawn(move || {
            let (mut terminal, mut buffer) =
                (Terminal::new(Size { cols, rows }, Vec::new()), [0; 4096]);
            while let Ok(read @ 1..) = output.read(&mut buffer) {
                let size = tcgetwinsize(&output).unwrap();
                terminal.resize(Size { cols: size.ws_col, rows: size.ws_row });
                terminal.feed(&buffer[..read]);
                *shared.lock().unwrap() = terminal.screen();
                for event in terminal.take_events() {
                    if let Event::Notification { body, .. } = event {
                        told.lock().unwrap().push(body);
                    }
                }
            }
        });
        Outer { master, screen, notifications, child }
    }
}

impl Outer {
    pub fn type_text(&self, text: &str) {
        (&self.master).write_all(text.as_bytes()).unwrap();
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        set_size(&self.master, Size { cols, rows });
    }

    pub fn screen(&self) -> Screen {
        self.screen.lock().unwrap().clone()
    }

    pub fn notifications(&self) -> Vec<String> {
        self.notifications.lock().unwrap().clone()
    }

    /// The screen as `rekindle read` would print it.
    pub fn text(&self) -> String {
        self.screen().used_lines().iter().map(|line| paint::plain(line) + "\n").collect()
    }

    #[track_caller]
    pub fn await_text(&self, text: &str) {
        crate::until(&format!("the terminal shows {text:?}"), || self.text().contains(text));
    }

    pub fn pid(&self) -> serde_json::Value {
        self.child.id().into()
    }

    #[track_caller]
    pub fn await_exit(&mut self) -> Option<i32> {
        eventually("the client exits", || self.child.try_wait().unwrap()).code()
    }
}

fn set_size(master: &File, size: Size) {
    tcsetwinsize(
        master,
        Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: 0, ws_ypixel: 0 },
    )
    .unwrap();
}
