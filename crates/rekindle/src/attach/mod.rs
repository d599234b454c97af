//! Shows one pane on this terminal, talking to its keeper directly.
//!
//! The terminal is given the pane's input modes, so what it sends needs no translation.

mod announce;
mod focus;
mod prefix;

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use rekindle_model::PaneId;
use rekindle_pane::os::{self, Signals, TtyModes};
use rekindle_protocol::stream::{Control, Decoder, Packet};
use rekindle_terminal::Switches;
use rekindle_terminal::paint::Mirror;
use rustix::event::{PollFd, PollFlags};
use rustix::stdio::{stdin, stdout};

pub(crate) use self::focus::FocusWatch;
use self::prefix::{Prefix, Typed};

/// The keyboard is not read while this much waits for the pane.
const INPUT_BACKLOG: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parting {
    Detached,
    Ended,
    TurnedTo(PaneId),
}

/// `received` is what has already been read from `keeper`.
pub(crate) fn view(
    (keeper, received): (UnixStream, Vec<u8>),
    signals: &Signals,
    focus: &mut Option<FocusWatch>,
    resume: &dyn Fn(),
) -> io::Result<Parting> {
    keeper.set_nonblocking(true)?;
    let modes = TtyModes::save()?;
    modes.make_raw()?;
    draw(Mirror::ENTER)?;
    let mut viewer = Viewer {
        keeper,
        decoder: Decoder::default(),
        unsent: Vec::new(),
        mirror: Mirror::new(os::terminal_size().unwrap_or_default()),
        prefix: Prefix::default(),
        _modes: modes,
    };
    viewer.decoder.push(&received);
    viewer.resize()?;
    viewer.run(signals, focus, resume)
}

struct Viewer {
    keeper: UnixStream,
    decoder: Decoder,
    unsent: Vec<u8>,
    mirror: Mirror,
    prefix: Prefix,
    _modes: TtyModes,
}

/// Also after a panic, the terminal is put back.
impl Drop for Viewer {
    fn drop(&mut self) {
        _ = draw(&self.mirror.leave());
    }
}

impl Viewer {
    fn run(
        &mut self,
        signals: &Signals,
        focus: &mut Option<FocusWatch>,
        resume: &dyn Fn(),
    ) -> io::Result<Parting> {
        let mut buffer = vec![0; 64 << 10];
        loop {
            self.send();
            if self.show()? {
                return Ok(Parting::Ended);
            }
            let [typed, received, signalled, told] = self.wait(signals, focus.as_ref())?;
            if typed {
                let read = rustix::io::read(stdin(), &mut buffer).unwrap_or(0);
                let wants_focus = self.mirror.screen().modes.switches.contains(Switches::FOCUS);
                let Typed { input, has_focus, resumes, detaches } =
                    self.prefix.filter(&buffer[..read], wants_focus);
                let focus = has_focus.map(|has_focus| Control::Focus { has_focus }.into());
                let packets =
                    focus.into_iter().chain((!input.is_empty()).then_some(Packet::Input(input)));
                self.unsent.extend(packets.flat_map(|packet| packet.encode()));
                self.send();
                if resumes {
                    resume();
                }
                if detaches || read == 0 {
                    return Ok(Parting::Detached);
                }
            }
            if received {
                let Ok(read @ 1..) = self.keeper.read(&mut buffer) else {
                    return Ok(Parting::Ended);
                };
                self.decoder.push(&buffer[..read]);
            }
            match focus.as_mut().filter(|_| told).map(FocusWatch::read) {
                Some(Ok(Some(pane))) => return Ok(Parting::TurnedTo(pane)),
                Some(Err(_)) => *focus = None,
                _ => {}
            }
            if signalled {
                signals.drain();
                if signals.told_to_end() {
                    return Ok(Parting::Detached);
                }
                self.resize()?;
            }
        }
    }

    fn wait(&self, signals: &Signals, focus: Option<&FocusWatch>) -> io::Result<[bool; 4]> {
        let when = |wanted, flags| if wanted { flags } else { PollFlags::empty() };
        let mut fds = [
            PollFd::from_borrowed_fd(
                stdin(),
                when(self.unsent.len() < INPUT_BACKLOG, PollFlags::IN),
            ),
            PollFd::new(
                &self.keeper,
                PollFlags::IN | when(!self.unsent.is_empty(), PollFlags::OUT),
            ),
            PollFd::new(signals, PollFlags::IN),
            focus.map_or(PollFd::new(signals, PollFlags::empty()), |focus| {
                PollFd::new(focus, PollFlags::IN)
            }),
        ];
        os::poll(&mut fds, None)?;
        Ok(fds.map(|fd| !(fd.revents() - PollFlags::OUT).is_empty()))
    }

    /// A keeper that is gone shows when it is read from.
    fn send(&mut self) {
        if !self.unsent.is_empty()
            && let Ok(written) = self.keeper.write(&self.unsent)
        {
            self.unsent.drain(..written);
        }
    }

    /// Returns whether the pane's program has ended.
    fn show(&mut self) -> io::Result<bool> {
        let mut drawing = String::new();
        while let Some(packet) = self.decoder.next_packet()? {
            match packet {
                Packet::Frame(frame) => drawing += &self.mirror.show(frame),
                Packet::Control(Control::Copy { data }) => {
                    drawing += &format!("\x1b]52;c;{data}\x07")
                }
                Packet::Control(Control::Notify { id, title, body }) => {
                    drawing += &announce::sequence(&os::environment(), id, &title, &body)
                }
                Packet::Control(Control::Bell) => drawing.push('\x07'),
                Packet::Control(Control::Ended) => return draw(&drawing).map(|()| true),
                _ => {}
            }
        }
        draw(&drawing).map(|()| false)
    }

    fn resize(&mut self) -> io::Result<()> {
        let Some(size) = os::terminal_size() else { return Ok(()) };
        self.unsent.extend(Packet::from(Control::Resize { size }).encode());
        draw(&self.mirror.resize(size))
    }
}

/// Unbuffered, so that a frame is one write.
fn draw(text: &str) -> io::Result<()> {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        match rustix::io::write(stdout(), rest) {
            Ok(written) => rest = &rest[written..],
            Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => {
                os::poll(&mut [PollFd::from_borrowed_fd(stdout(), PollFlags::OUT)], None)?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
