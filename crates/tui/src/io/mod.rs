//! The one loop: it waits on the terminal, the keepers and the server, and carries out effects.
//!
//! A key and its echo never leave this thread. Whatever may block, such as a request, does.

mod announce;
mod clipboard;
mod errands;
mod outer;
mod probe;
mod server;
mod status_command;
mod streams;

use std::io;
use std::mem::MaybeUninit;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rekindle_config::{Action, Config};
use rekindle_os::{self as os, FileWatch, Signals, clock};
use rekindle_protocol::stream::Packet;
use rekindle_protocol::{Code, Error, Paths};
use rekindle_terminal::Mirror;
use rekindle_terminal::input::{Input, Reader};
use rustix::event::{PollFd, PollFlags};
use rustix::stdio::stdin;

use self::clipboard::Clipboard;
pub use self::outer::Outer;
use self::probe::Probe;
use self::server::{Mail, Server};
use self::streams::Streams;
use crate::app::{App, Effect, Here, StreamId};
use crate::view::{self, Picture};
use crate::{Dial, Options};

/// A full disk raises no event, and stops the server from sending any. So the disk is checked, at
/// most this often, when the loop is awake anyway.
const BETWEEN_DISK_LOOKS: Duration = Duration::from_secs(5);

/// Returns the words to leave with, once the terminal is as it was.
pub fn run(
    dial: Arc<dyn Dial>,
    Options { environment, paths, only }: Options,
) -> Result<String, Error> {
    let unusable = |cause| {
        Error::new(Code::Failed, format!("cannot use the terminal: {cause}"), "open it again")
    };
    let here = Here {
        memory: rekindle_os::machine_memory(),
        environment,
        cwd: rekindle_os::directory::current().unwrap_or("/".into()),
        size: os::terminal_size().unwrap_or_default(),
        palette: Default::default(),
        has_focus: true,
    };
    let mut config =
        ConfigFile { path: paths.config_file(), watch: FileWatch::new().ok(), due: None };
    let mut client = Client {
        server: Server::follow(dial, only.is_none()).map_err(unusable)?,
        signals: Signals::for_viewer().map_err(unusable)?,
        probe: Probe::new(&here.environment),
        clipboard: Clipboard::new(&here.environment),
        app: App::new(here, config.read(&Config::default()), only),
        outer: Outer::take().map_err(unusable)?,
        config,
        streams: Streams::default(),
        keys: Keys::default(),
        drawing: Drawing::default(),
        paths,
        next_disk_look: Instant::now(),
    };
    client.app.habits = errands::read_habits(&client.paths);
    client.run().map_err(unusable)?
}

struct Client {
    app: App,
    outer: Outer,
    signals: Signals,
    server: Server,
    streams: Streams,
    probe: Probe,
    clipboard: Clipboard,
    config: ConfigFile,
    keys: Keys,
    drawing: Drawing,
    paths: Paths,
    /// When the state's disk may next be checked for room.
    next_disk_look: Instant,
}

struct ConfigFile {
    path: PathBuf,
    watch: Option<FileWatch>,
    due: Option<Instant>,
}

impl ConfigFile {
    fn read(&mut self, last: &Config) -> Config {
        if let Some(watch) = &mut self.watch {
            watch.follow([self.path.as_path()]);
        }
        last.reloaded(&self.path)
    }
}

#[derive(Default)]
struct Keys {
    reader: Reader,
    /// When to stop waiting for the rest of a sequence.
    due: Option<Instant>,
}

#[derive(Default)]
struct Drawing {
    mirror: Mirror,
    picture: Picture,
    /// The picture is right, but a pane's cursor has moved, or these rows of it have changed.
    touched: Option<Vec<u16>>,
    /// When an age in it will be wrong.
    due: Option<Instant>,
    /// Drawing waits until this time for a pane's first frame.
    put_off: Option<Instant>,
}

impl Client {
    fn run(mut self) -> io::Result<Result<String, Error>> {
        self.outer.write(&self.probe.questions())?;
        loop {
            // A key is sent before anything else is done.
            self.carry_out_effects()?;
            self.keep_time(Instant::now());
            self.carry_out_effects()?;
            if let Some(farewell) = self.app.farewell.take() {
                self.streams.finish();
                self.server.finish();
                return Ok(farewell);
            }
            self.paint()?;
            self.wait()?;
        }
    }

    fn keep_time(&mut self, now: Instant) {
        let is_due = |due: &mut Option<Instant>| due.take_if(|due| *due <= now).is_some();
        if is_due(&mut self.keys.due) {
            let inputs = self.keys.reader.flush();
            self.take_inputs(inputs);
        }
        if is_due(&mut self.config.due) {
            self.app.configure(self.config.read(&self.app.config));
        }
        if now >= self.next_disk_look {
            self.next_disk_look = now + BETWEEN_DISK_LOOKS;
            self.app.set_obstacle(self.paths.obstacle());
        }
        self.app.is_dirty |= is_due(&mut self.drawing.due);
        self.app.settle(now);
    }

    fn carry_out_effects(&mut self) -> io::Result<()> {
        std::mem::take(&mut self.app.effects).into_iter().try_for_each(|it| self.carry_out(it))?;
        self.streams.flush();
        Ok(())
    }

    fn carry_out(&mut self, effect: Effect) -> io::Result<()> {
        match effect {
            Effect::Request(request) => self.server.request(request),
            Effect::StartServer => self.server.start(),
            Effect::Attach(stream, pane) => {
                self.streams.expect(stream);
                self.server.attach(stream, pane, self.app.here.environment.clone());
            }
            Effect::OpenPopup(stream, params) => {
                self.streams.expect(stream);
                self.server.open_popup(stream, params);
            }
            Effect::Send(stream, packet) => self.streams.send(stream, &packet),
            Effect::Detach(stream) => self.streams.close(stream),
            Effect::HangUp(stream) => self.streams.abandon(stream),
            Effect::Write(text) => self.outer.write(&text)?,
            Effect::Announce { id, title, body } => self.outer.write(&announce::sequence(
                &self.app.here.environment,
                id,
                &title,
                &body,
            ))?,
            Effect::Withdraw(id) => {
                self.outer.write(&announce::withdrawal(&self.app.here.environment, &id))?
            }
            Effect::Copy(text) => self.outer.write(&self.clipboard.copy(text))?,
            Effect::Errand(errand) => {
                let paths = self.paths.clone();
                self.server.aside(move || errands::run(errand, &paths));
            }
            Effect::Repaint => self.drawing.mirror.forget(),
        }
        Ok(())
    }

    fn paint(&mut self) -> io::Result<()> {
        let Self { app, drawing, .. } = self;
        let is_first_pending =
            app.waiting.is_on() && !app.waiting.is_shown() && app.windows.is_empty();
        if !(app.is_dirty || drawing.touched.is_some())
            || is_first_pending
            || drawing.puts_off(app.awaited())
        {
            return Ok(());
        }
        let mut touched = drawing.touched.take().filter(|_| !app.is_dirty);
        if std::mem::take(&mut app.is_dirty) {
            drawing.picture = view::draw(app, clock::now());
            drawing.due = drawing
                .picture
                .next_tick
                .map(|it| Instant::now() + Duration::from_secs(it.unsigned_abs()));
            drawing.mirror.set_abilities(self.probe.abilities(app.config.theme.colors));
        }
        touched.take_if(|_| drawing.mirror.needs_every_row(app.here.size));
        self.outer.write(&drawing.mirror.show(drawing.picture.frame(app, touched.as_deref())))
    }

    fn wait(&mut self) -> io::Result<()> {
        let idle = || PollFd::new(&self.signals, PollFlags::empty());
        let mut fds = vec![
            PollFd::from_borrowed_fd(stdin(), PollFlags::IN),
            PollFd::new(&self.signals, PollFlags::IN),
            PollFd::new(&self.server, PollFlags::IN),
            self.config.watch.as_ref().map_or_else(idle, |it| PollFd::new(it, PollFlags::IN)),
        ];
        let (ids, streams): (Vec<_>, Vec<_>) = self.streams.interests().unzip();
        fds.extend(streams);
        let dues = [self.app.due(), self.keys.due, self.config.due, self.drawing.due];
        os::poll(&mut fds, dues.into_iter().flatten().min())?;
        let ready: Vec<_> =
            fds.iter().map(|fd| !(fd.revents() - PollFlags::OUT).is_empty()).collect();
        let ([typed, signalled, mailed, configured], streams) =
            ready.split_first_chunk().unwrap_or((&[false; 4], &[]));

        for (&id, _) in ids.iter().zip(streams).filter(|it| *it.1) {
            self.read_stream(id);
        }
        if *mailed {
            self.server.take_mail().into_iter().for_each(|mail| self.open_mail(mail));
        }
        if *configured && self.config.watch.as_ref().is_some_and(FileWatch::take_change) {
            self.config.due = Some(Instant::now() + rekindle_config::SETTLING);
        }
        if *signalled {
            self.handle_signals()?;
        }
        if *typed {
            self.read_terminal();
        }
        Ok(())
    }

    fn read_terminal(&mut self) {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        match rustix::io::read(stdin(), &mut buffer) {
            Ok((read @ [_, ..], _)) => {
                let inputs = self.keys.reader.feed(read);
                self.take_inputs(inputs);
            }
            Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN) => {}
            _ => self.app.act(Action::Detach),
        }
    }

    fn take_inputs(&mut self, inputs: Vec<Input>) {
        self.keys.due = self.keys.reader.patience().map(|patience| Instant::now() + patience);
        for input in inputs {
            match input {
                Input::Reply(reply) => self.probe.hear(reply, &mut self.app),
                input => self.app.input(input),
            }
        }
    }

    fn read_stream(&mut self, id: StreamId) {
        let (packets, is_open) = self.streams.receive(id);
        let touched = self.drawing.touched.get_or_insert_default();
        for packet in packets {
            if let Packet::Frame(frame) = &packet {
                touched.extend(frame.changed.iter().map(|&(row, _)| row));
            }
            self.app.receive(id, packet);
        }
        if !is_open {
            self.app.stream_closed(id);
        }
    }

    fn open_mail(&mut self, mail: Mail) {
        match mail {
            Mail::News(news) => self.app.hear(news),
            Mail::Attached(id, keeper, client) => {
                self.app.stream_opened(id, keeper);
                self.streams.connect(id, client.into_stream());
                self.read_stream(id);
            }
            Mail::Done(report) => report(&mut self.app),
            Mail::NoPopup(id, error) => self.app.popup_refused(id, &error),
            Mail::NotAttached(id) => {
                self.streams.abandon(id);
                self.app.stream_closed(id);
            }
        }
    }

    fn handle_signals(&mut self) -> io::Result<()> {
        self.signals.drain();
        if self.signals.told_to_end() {
            self.app.act(Action::Detach);
        }
        if self.signals.take_nudge() {
            self.outer.suspend()?;
            self.outer.write(&self.probe.questions())?;
            self.drawing.mirror = Mirror::default();
        }
        // A terminal that was resized may have moved what it showed, even if its size is the same.
        self.app.here.size = os::terminal_size().unwrap_or(self.app.here.size);
        self.app.is_dirty = true;
        self.drawing.mirror.forget();
        Ok(())
    }
}

impl Drawing {
    /// A border that is dragged keeps a pane awaited, and must still be seen to move.
    fn puts_off(&mut self, awaited: Option<Instant>) -> bool {
        self.put_off = awaited
            .map(|until| self.put_off.unwrap_or(until))
            .filter(|until| Instant::now() < *until);
        self.put_off.is_some()
    }
}
