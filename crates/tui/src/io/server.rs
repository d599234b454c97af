//! The threads that talk to the server, so that a slow one holds up no key.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rekindle_agents::environment::Environment;
use rekindle_model::PaneId;
use rekindle_protocol::methods::{Attach, Follow, GetLayout, ListPanes};
use rekindle_protocol::{Client, Code, Error};

use crate::Dial;
use crate::app::{Link, News, Request, Snapshot, StreamId};

/// A server that is lost is not replaced sooner: another may be starting, or the machine stopping.
const MOURNING: Duration = Duration::from_secs(1);
/// Between tries.
const SHORTEST_PAUSE: Duration = Duration::from_millis(40);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const MOST_UNREAD: usize = 1024;
const LAST_REQUESTS: Duration = Duration::from_millis(300);

pub(super) enum Mail {
    News(News),
    /// With its keeper's pid.
    Attached(StreamId, Option<i32>, Client),
    NotAttached(StreamId),
}

#[derive(Clone)]
struct Courier {
    dial: Arc<dyn Dial>,
    mail: mpsc::SyncSender<Mail>,
    bell: Arc<UnixStream>,
}

pub(super) struct Server {
    courier: Courier,
    mail: mpsc::Receiver<Mail>,
    rung: UnixStream,
    in_order: mpsc::Sender<Box<dyn FnOnce() + Send>>,
}

impl Server {
    /// With `revives`, a server that has died is replaced.
    pub(super) fn follow(dial: Arc<dyn Dial>, revives: bool) -> io::Result<Self> {
        let ((bell, rung), (sender, mail)) = (UnixStream::pair()?, mpsc::sync_channel(MOST_UNREAD));
        [&bell, &rung].into_iter().try_for_each(|end| end.set_nonblocking(true))?;
        let courier = Courier { dial, mail: sender, bell: Arc::new(bell) };
        let (follower, (in_order, queue)) =
            (courier.clone(), mpsc::channel::<Box<dyn FnOnce() + Send>>());
        thread::spawn(move || follower.keep_following(revives));
        thread::spawn(move || queue.into_iter().for_each(|work| work()));
        Ok(Self { courier, mail, rung, in_order })
    }

    pub(super) fn request(&self, Request { id, method, params, is_in_order }: Request) {
        let courier = self.courier.clone();
        let work = move || {
            let reply =
                courier.connect().and_then(|mut client| client.call_by_name(method, &params));
            courier.post(Mail::News(News::Reply(id, reply)));
        };
        if is_in_order { _ = self.in_order.send(Box::new(work)) } else { _ = thread::spawn(work) }
    }

    pub(super) fn attach(&self, stream: StreamId, pane: PaneId, env: Environment) {
        let courier = self.courier.clone();
        thread::spawn(move || {
            let attached = courier.connect().and_then(|mut client| {
                let view = client.call(&Attach { pane: pane.to_string(), quiet: true, env })?;
                Ok(Mail::Attached(stream, view.keeper_pid, client))
            });
            courier.post(attached.unwrap_or(Mail::NotAttached(stream)));
        });
    }

    pub(super) fn start(&self) {
        let courier = self.courier.clone();
        thread::spawn(move || {
            courier
                .dial
                .start()
                .map_err(|it| courier.post(Mail::News(News::Link(Link::Broken(it)))))
        });
    }

    pub(super) fn take_mail(&self) -> Vec<Mail> {
        while (&self.rung).read(&mut [0; 256]).is_ok_and(|read| read > 0) {}
        self.mail.try_iter().take(2 * MOST_UNREAD).collect()
    }

    /// The last move of the focus is to be remembered too.
    pub(super) fn finish(&self) {
        let (done, finished) = mpsc::channel();
        _ = self.in_order.send(Box::new(move || _ = done.send(())));
        _ = finished.recv_timeout(LAST_REQUESTS);
    }
}

/// It is readable when there is mail.
impl AsFd for Server {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.rung.as_fd()
    }
}

impl Courier {
    fn post(&self, mail: Mail) {
        _ = self.mail.send(mail);
        _ = (&*self.bell).write(&[0]);
    }

    fn connect(&self) -> Result<Client, Error> {
        let gone = || {
            Error::new(Code::ServerLost, "the server is not running", "try again when it is back")
        };
        self.dial.reach().ok_or_else(gone)
    }

    fn keep_following(&self, revives: bool) {
        let (mut lost, mut told) = (Instant::now(), Link::Opening);
        loop {
            let is_over = lost.elapsed() > MOURNING;
            let connected = if revives && is_over { self.dial.revive() } else { self.connect() };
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
