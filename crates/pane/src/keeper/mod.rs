//! The keeper: one process for each pane, which owns its terminal.
//!
//! It is a single thread around `poll`. It answers queries and drains output with no server, and
//! no viewer can slow it: a slow one just gets fewer frames.

mod answer;
mod choices;
mod clock;
mod control;
mod foreground;
mod held_keys;
mod observer;
mod peer;
pub mod popup;
mod reporter;
mod saving;
mod setbacks;
mod sleep;
mod start_up;
mod stop;
mod tracker;

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

use rekindle_agents::secret::{Secrets, Unredacted};
use rekindle_model::Escaped;
use rekindle_model::text::one_line;
use rekindle_model::{Pane, PaneId, ProcessId, Record, ending};
use rekindle_os::{self as os, LOOK_AGAIN, Pty, Signals, process};
use rekindle_protocol::socket;
use rekindle_protocol::stream::Control;
use rekindle_terminal::{Event, Size, State, Terminal};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

use self::clock::{Pace, Settling};
use self::foreground::Foreground;
use self::held_keys::Held;
use self::observer::Observer;
pub(crate) use self::observer::own_lines;
use self::peer::Peer;
use self::reporter::Reporter;
pub(crate) use self::sleep::FALLING_TIMEOUT;
use self::sleep::Sleep;
pub use self::stop::{stop, stop_all};
use self::tracker::AgentTracker;
use crate::launcher;
use crate::store::{History, StateDir};

/// How long the program gets to end after a hang-up, before it is killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
/// Viewers are not read from while this much input waits for the program.
const INPUT_BACKLOG: usize = 1 << 20;
/// The same, for input that waits for a sleeping agent. It is more than the longest paste.
const MOST_HELD: usize = 40 << 20;
const MOST_PEERS: usize = 256;
/// Output is read this many times before anything else gets a turn.
const READS_PER_TURN: usize = 16;

/// What a keeper is to do. It comes on standard input, since `argv` may hold secrets.
#[derive(Serialize, Deserialize)]
pub struct Spec {
    #[serde(with = "Escaped")]
    pub state: PathBuf,
    pub pane: PaneId,
    #[serde(with = "Escaped")]
    pub socket: PathBuf,
    pub size: Size,
    pub history_lines: u64,
    #[serde(with = "Escaped")]
    pub executable: PathBuf,
    pub argv: Vec<String>,
    #[serde(with = "Escaped")]
    pub cwd: PathBuf,
    pub is_launcher: bool,
    pub is_agent: bool,
    pub is_asleep: bool,
}

/// Has the pane's keeper read the journal again, to learn which agent it is to follow.
pub fn nudge(pane: &Pane) {
    pane.processes.keeper.iter().for_each(|keeper| process::nudge(keeper, LOOK_AGAIN));
}

pub fn run() -> io::Result<()> {
    let spec: Spec = serde_json::from_reader(io::stdin().lock())?;
    let state = StateDir(spec.state.clone());
    let directory = state.pane(spec.pane);
    let Some(_only_keeper) = directory.lock()? else { return Ok(()) };
    let signals = Signals::for_parent()?;
    let listener = socket::listen(&spec.socket)?;
    let journal = directory.journal();
    journal.append(&Record::KeeperStarted { keeper: process::own_id()? })?;

    let mut terminal = saving::reopen(directory.scrolled(), spec.size, spec.history_lines);
    terminal.set_palette(state.palette());
    let result = match Keeper::start(
        &spec,
        terminal,
        Reporter::new(journal.clone(), &spec),
        listener,
        signals,
    ) {
        Ok(keeper) => keeper.serve(),
        Err(cause) => {
            journal.append(&Record::Held { hold: launcher::spawn_failed(&spec.executable, &cause) })
        }
    };
    _ = std::fs::remove_file(&spec.socket);
    result
}

struct Keeper {
    terminal: Terminal<History>,
    pty: Pty,
    recording: Option<File>,
    /// `None` once it has exited.
    child: Option<Child>,
    /// What the program has yet to read.
    input: Vec<u8>,
    listener: UnixListener,
    socket: PathBuf,
    peers: Vec<Peer>,
    /// The last size that was not borrowed. The pane is restored with it.
    own_size: Size,
    signals: Signals,
    reporter: Reporter,
    observer: Observer,
    /// The secrets in the pane's command, which the program may quote.
    secrets: Secrets,
    tracker: AgentTracker,
    foreground: Foreground,
    sleep: Sleep,
    /// The pane slept when this keeper started, and no launcher has taken that over yet.
    may_start_asleep: bool,
    /// The launcher that has been told to wake the agent, until it has launched that.
    woken: Option<ProcessId>,
    held: Option<Held>,
    /// The pane has news, and has a viewer who may not have seen it.
    awaits_look: bool,
    pace: Pace,
    settling: Settling,
    shutting_down: bool,
    /// The job that had the terminal when the shutdown began.
    last_job: Option<Pid>,
    /// When to kill the child, or with no child, when to exit.
    deadline: Option<Instant>,
}

impl Keeper {
    fn start(
        spec: &Spec,
        terminal: Terminal<History>,
        mut reporter: Reporter,
        listener: UnixListener,
        signals: Signals,
    ) -> io::Result<Self> {
        let (pty, state) = (Pty::open(terminal.size())?, StateDir(spec.state.clone()));
        _ = std::fs::write(state.pane(spec.pane).terminal_file(), pty.device()?.to_string());
        let mut command = os::command(&spec.executable, &spec.argv);
        command.current_dir(&spec.cwd);
        let child = pty.spawn(command)?;
        reporter.record(Record::ChildStarted {
            child: process::identify(child.id() as i32)?,
            launcher: spec.is_launcher,
        });
        Ok(Self {
            own_size: terminal.size(),
            terminal,
            pty,
            recording: state.output_recording(spec.pane),
            child: Some(child),
            input: Vec::new(),
            listener,
            socket: spec.socket.clone(),
            peers: Vec::new(),
            signals,
            reporter,
            observer: Observer::default(),
            secrets: Unredacted::from(spec.argv.clone()).with_stand_ins(None).1,
            tracker: AgentTracker::new(state, spec.pane, spec.is_agent),
            foreground: Foreground::default(),
            sleep: Sleep::Awake,
            may_start_asleep: spec.is_asleep,
            woken: None,
            held: None,
            awaits_look: false,
            pace: Pace::new(Instant::now()),
            settling: Settling::default(),
            shutting_down: false,
            last_job: None,
            deadline: None,
        })
    }

    fn serve(mut self) -> io::Result<()> {
        self.take_up_held_keys();
        while self.child.is_some()
            || self.deadline.is_some_and(|deadline| Instant::now() < deadline)
        {
            let ready = self.wait()?;
            let ([output, signal, caller, agent_ended, launcher_ended], peers) =
                ready.split_first_chunk().unwrap_or((&[false; 5], &[]));
            for index in (0..peers.len()).filter(|&index| peers[index]) {
                self.serve_peer(index);
            }
            if *output {
                self.read_output();
            }
            self.write_input();
            if *agent_ended {
                self.handle_agent_exit();
            }
            if *signal {
                self.handle_signals()?;
            }
            if *launcher_ended {
                self.handle_launcher_exit();
            }
            if *caller && let Ok((stream, _)) = self.listener.accept() {
                self.admit(Peer::new(stream));
            }
            let now = Instant::now();
            self.send_frames(now);
            self.keep_time(now);
        }
        self.end_grace();
        self.leave_held_keys();
        self.save();
        self.terminal.scrollback().sync()
    }

    /// Whether each of the terminal, the signals, the listener, the agent's process, its
    /// sleeping launcher and the peers has something to tell.
    fn wait(&self) -> io::Result<Vec<bool>> {
        let writing = if self.input.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
        let nothing = || PollFd::new(&self.signals, PollFlags::empty());
        let mut fds = vec![
            PollFd::new(&self.pty.master, PollFlags::IN | writing),
            PollFd::new(&self.signals, PollFlags::IN),
            PollFd::new(&self.listener, PollFlags::IN),
            self.tracker.interest().unwrap_or_else(nothing),
            self.sleep.interest().unwrap_or_else(nothing),
        ];
        let takes_input = self.input.len() < INPUT_BACKLOG && self.held_bytes() < MOST_HELD;
        fds.extend(self.peers.iter().map(|peer| peer.interest(takes_input)));
        let deadlines = [
            self.deadline,
            self.pace.due(),
            self.settling.due(),
            self.reporter.due(),
            self.observer.due(),
            self.tracker.due(),
            self.foreground.due(),
            self.sleep.due(),
            self.held.as_ref().and_then(|held| held.due),
        ];
        os::poll(&mut fds, deadlines.into_iter().flatten().min())?;
        Ok(fds.iter().map(|fd| !(fd.revents() - PollFlags::OUT).is_empty()).collect())
    }

    /// Returns whether more output may be waiting.
    fn read_output(&mut self) -> bool {
        // One read from a terminal returns at most this much.
        let mut buffer = [0; 4096];
        for _ in 0..READS_PER_TURN {
            let Ok(read @ 1..) = self.pty.master.read(&mut buffer) else { return false };
            if self.sleep.is_falling() {
                continue;
            }
            self.terminal.feed(&buffer[..read]);
            _ = self.recording.as_mut().map(|file| file.write_all(&buffer[..read]));
            self.changed();
            self.pass_replies();
            // Status reports go first, so that a bell or message sent with one is known as its
            // echo.
            let mut events = self.terminal.take_events();
            events.sort_by_key(|event| matches!(event, Event::Bell | Event::Notification { .. }));
            events.into_iter().for_each(|event| self.handle_event(event));
            // A short read is an echo or the end of a burst, and someone may be waiting to see it.
            if read < 1024 {
                break;
            }
        }
        true
    }

    fn pass_replies(&mut self) {
        let replies = self.terminal.take_replies();
        // A program that never reads its input gets no more answers.
        if self.input.len() < INPUT_BACKLOG {
            self.input.extend(replies);
        }
    }

    fn changed(&mut self) {
        let now = Instant::now();
        self.settling.output(now);
        self.observer.output(now);
        self.held.iter_mut().for_each(|held| held.drawn = now);
        self.peers.iter_mut().for_each(Peer::mark_stale);
    }

    fn write_input(&mut self) {
        if !self.input.is_empty()
            && let Ok(written) = self.pty.master.write(&self.input)
        {
            self.input.drain(..written);
        }
    }

    fn handle_event(&mut self, event: Event) {
        let is_watched = self.peers.iter().any(Peer::is_viewer);
        match event {
            Event::Copy(data) => _ = self.tell_viewers(Control::Copy { data }),
            Event::Bell if is_watched => _ = self.tell_viewers(Control::Bell),
            Event::Bell | Event::Notification { .. } if self.observer.has_just_told() => {
                self.reporter.said([Record::Echo])
            }
            Event::Bell => self.reporter.said([Record::Bell]),
            Event::Notification { title, body } => self
                .reporter
                .said([Record::Message { title: one_line(&title), body: one_line(&body) }]),
            Event::AgentEnded { last_words } => {
                self.observer.agent_ended();
                // If the program printed nothing, the last line is the launcher's own offer.
                if !launcher::is_offer(&last_words) {
                    let text = one_line(&self.secrets.mask(&last_words, &os::environment()));
                    self.reporter.said([Record::LastWords { text }]);
                }
            }
            Event::Status(report) => {
                // Whoever hears that a turn is over may count on its screen being saved.
                if self.observer.is_working() && matches!(report.state, State::Done | State::Error)
                {
                    self.save();
                }
                if self.observer.is_news(&report) {
                    self.look_for_agent();
                    let reported = self.observer.report(report, Instant::now());
                    self.record_seen(reported);
                    self.look_for_conversation();
                }
            }
        }
    }

    fn handle_signals(&mut self) -> io::Result<()> {
        self.signals.drain();
        if self.signals.take_nudge() {
            self.reload_agent();
        }
        if !self.socket.exists()
            && let Ok(listener) = socket::listen(&self.socket)
        {
            self.listener = listener;
        }
        if self.signals.told_to_end() && !std::mem::replace(&mut self.shutting_down, true) {
            self.settle();
            self.reporter.record(Record::Shutdown);
            self.last_job = self.top().and_then(|top| Pid::from_raw(top.foreground.max(0)));
            self.signal_child(Signal::HUP);
            self.deadline = self.child.is_some().then(|| Instant::now() + EXIT_TIMEOUT);
        }
        if let Some(status) = self.child.as_mut().map(Child::try_wait).transpose()?.flatten() {
            self.child = None;
            // Bash hangs up no job that its prompt hook started, and takes the terminal from it first.
            if let Some(job) = self.last_job.take() {
                process::signal_group(job, Signal::HUP);
            }
            // Bounded, because a process that the child left behind may write for ever.
            _ = (0..64).all(|_| self.read_output());
            self.settle();
            self.reporter.record(Record::ChildExited { exit: process::exit_of(status) });
            // If this exit was the start of a shutdown, our own signal is on its way.
            self.deadline = (!self.shutting_down).then(|| Instant::now() + ending::GRACE);
        }
        Ok(())
    }

    fn signal_child(&self, signal: Signal) {
        if let Some(child) = &self.child {
            process::signal_group(Pid::from_child(child), signal);
        }
    }

    fn keep_time(&mut self, now: Instant) {
        if self.settling.is_due(now, self.terminal.is_drawing()) {
            self.settle();
        }
        self.check_start_up(now);
        let seen = self.observer.keep_time(now, || self.terminal.screen());
        self.record_seen(seen);
        self.reporter.keep_time(now);
        self.run_tracker_timers(now);
        self.run_sleep_timers(now);
        self.give_held_keys(now);
        self.record_job_end(now);
        if self.child.is_some() && self.deadline.take_if(|deadline| *deadline <= now).is_some() {
            self.signal_child(Signal::KILL);
        }
    }
}
