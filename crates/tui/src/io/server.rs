//! The threads that talk to the server, so that a slow one holds up no key.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rekindle_agents::environment::Environment;
use rekindle_model::PaneId;
use rekindle_protocol::methods::{Attach, Follow, GetLayout, ListPanes, OpenPopup};
use rekindle_protocol::{Client, Code, Error};

use super::errands::Report;
use crate::Dial;
use crate::app::{Link, News, Request, Snapshot, StreamId};

/// A server that is lost is not replaced sooner: another may be starting, or the machine stopping.
const RESTART_DELAY: Duration = Duration::from_secs(1);
/// The pause between tries to connect grows from the first of these to the second.
const SHORTEST_PAUSE: Duration = Duration::from_millis(40);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const MOST_UNREAD: usize = 1024;
const FINISH_TIMEOUT: Duration = Duration::from_millis(300);

pub(super) enum Mail {
    News(News),
    /// The number is the pid of the pane's keeper.
    Attached(StreamId, Option<i32>, Client),
    NotAttached(StreamId),
    NoPopup(StreamId, Error),
    Done(Report),
}

#[derive(Clone)]
struct Connector {
    dial: Arc<dyn Dial>,
    mail: mpsc::SyncSender<Mail>,
    waker: Arc<UnixStream>,
}

pub(super) struct Server {
    connector: Connector,
    mail: mpsc::Receiver<Mail>,
    wakeups: UnixStream,
    in_order: mpsc::Sender<Box<dyn FnOnce() + Send>>,
}

impl Server {
    /// With `restarts`, a server that has died is replaced.
    pub(super) fn follow(dial: Arc<dyn Dial>, restarts: bool) -> io::Result<Self> {
        let ((waker, wakeups), (sender, mail)) =
            (UnixStream::pair()?, mpsc::sync_channel(MOST_UNREAD));
        [&waker, &wakeups].into_iter().try_for_each(|end| end.set_nonblocking(true))?;
        let connector = Connector { dial, mail: sender, waker: Arc::new(waker) };
        let (follower, (in_order, queue)) =
            (connector.clone(), mpsc::channel::<Box<dyn FnOnce() + Send>>());
        thread::spawn(move || follower.keep_following(restarts));
        thread::spawn(move || queue.into_iter().for_each(|work| work()));
        Ok(Self { connector, mail, wakeups, in_order })
    }

    pub(super) fn request(&self, Request { id, method, params, is_in_order, interest }: Request) {
        let connector = self.connector.clone();
        let work = move || {
            let reply = connector.connect().and_then(|mut client| {
                if let Some((interest, Ok(socket))) = interest.map(|it| (it, client.socket())) {
                    thread::spawn(move || {
                        interest.recv().map_err(|_| socket.shutdown(Shutdown::Both))
                    });
                }
                client.call_by_name(method, &params)
            });
            connector.post(Mail::News(News::Reply(id, reply)));
        };
        if is_in_order { _ = self.in_order.send(Box::new(work)) } else { _ = thread::spawn(work) }
    }

    pub(super) fn attach(&self, stream: StreamId, pane: PaneId, env: Environment) {
        let connector = self.connector.clone();
        thread::spawn(move || {
            let attached = connector.connect().and_then(|mut client| {
                let view = client.call(&Attach { pane: pane.to_string(), quiet: true, env })?;
                Ok(Mail::Attached(stream, view.keeper_pid, client))
            });
            connector.post(attached.unwrap_or(Mail::NotAttached(stream)));
        });
    }

    pub(super) fn open_popup(&self, stream: StreamId, params: OpenPopup) {
        let connector = self.connector.clone();
        thread::spawn(move || {
            let opened = connector.connect().and_then(|mut client| {
                client.call(&params).map(|()| Mail::Attached(stream, None, client))
            });
            connector.post(opened.unwrap_or_else(|error| Mail::NoPopup(stream, error)));
        });
    }

    pub(super) fn start(&self) {
        let connector = self.connector.clone();
        thread::spawn(move || {
            connector
                .dial
                .start()
                .map_err(|it| connector.post(Mail::News(News::Link(Link::Broken(it)))))
        });
    }

    /// For slow work that is not the server's, whose outcome comes by the same mail.
    pub(super) fn aside(&self, work: impl FnOnce() -> Report + Send + 'static) {
        let connector = self.connector.clone();
        thread::spawn(move || connector.post(Mail::Done(work())));
    }

    pub(super) fn take_mail(&self) -> Vec<Mail> {
        while (&self.wakeups).read(&mut [0; 256]).is_ok_and(|read| read > 0) {}
        self.mail.try_iter().take(2 * MOST_UNREAD).collect()
    }

    /// Waits briefly for the queued requests, so that the last move of the focus is remembered.
    pub(super) fn finish(&self) {
        let (done, finished) = mpsc::channel();
        _ = self.in_order.send(Box::new(move || _ = done.send(())));
        _ = finished.recv_timeout(FINISH_TIMEOUT);
    }
}

/// The descriptor is readable when there is mail.
impl AsFd for Server {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wakeups.as_fd()
    }
}

impl Connector {
    fn post(&self, mail: Mail) {
        _ = self.mail.send(mail);
        _ = (&*self.waker).write(&[0]);
    }

    fn connect(&self) -> Result<Client, Error> {
        let gone = || {
            Error::new(Code::ServerLost, "the server is not running", "try again when it is back")
        };
        self.dial.reach().ok_or_else(gone)
    }

    fn keep_following(&self, restarts: bool) {
        let (mut lost, mut told) = (Instant::now(), Link::Opening);
        loop {
            let is_delay_over = lost.elapsed() > RESTART_DELAY;
            let connected =
                if restarts && is_delay_over { self.dial.revive() } else { self.connect() };
            let link = match connected.and_then(|client| self.begin_following(client)) {
                Ok(mut events) => {
                    while let Ok(event) = events.next_line() {
                        self.post(Mail::News(News::Event(event)));
                    }
                    (lost, told) = (Instant::now(), Link::Up);
                    Link::Lost
                }
                Err(Error { code: Code::ServerStopped, .. }) => Link::Stopped,
                Err(Error { code: Code::ServerLost, .. }) => Link::Lost,
                Err(error) => Link::Broken(error),
            };
            if told != link {
                self.post(Mail::News(News::Link(link.clone())));
            }
            if link == Link::Stopped {
                self.dial.await_start();
                lost = Instant::now();
            }
            told = link;
            thread::sleep((lost.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }

    /// The state is read after the events have begun, so that no change falls between the two.
    fn begin_following(&self, mut events: Client) -> Result<Client, Error> {
        events.call(&Follow { since: None })?;
        let mut client = self.connect()?;
        let snapshot =
            Snapshot { layout: client.call(&GetLayout {})?, panes: client.call(&ListPanes {})? };
        self.post(Mail::News(News::Connected(snapshot)));
        Ok(events)
    }
}
