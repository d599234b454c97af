//! Reaches the server, starting it if that is allowed.

pub(crate) mod caller;
pub(crate) mod patience;
mod starting;
pub(crate) mod turns;
pub(crate) mod uploads;

use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};

use rekindle_agents::environment::Environment;
use rekindle_os::{LISTEN_AGAIN, process};
use rekindle_protocol::methods::ShowPane;
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Client, Code, Error, Method, Paths, Remedy, socket};

use crate::output::Output;

/// A server that is lost this soon, again and again, is not coming back.
const QUICK_LOSS: Duration = Duration::from_secs(3);

/// Why a server is being started.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// By `server start` or `server restart`. Restored panes may use the caller's credentials.
    Asked,
    /// On the way to something else. A key that is set for this command or this directory alone
    /// must not become the key of every restored pane.
    Needed,
}

/// What every command is given.
#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) paths: Paths,
    pub(crate) out: Output,
    pub(crate) reached: Reached,
    /// What that other machine calls this one, for the commands in hints.
    pub(crate) via: Option<String>,
    /// The command has a `--timeout`, and waits for a silent server until then.
    pub(crate) has_deadline: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reached {
    Directly,
    /// By another machine's `--host`.
    ThroughSsh,
}

impl Session {
    /// The caller's.
    pub(crate) fn environment(&self) -> Environment {
        match self.reached {
            Reached::Directly => caller::environment().clone(),
            Reached::ThroughSsh => rekindle_server::login_environment(&self.paths.state),
        }
    }

    pub(crate) fn call<M: Method>(&self, params: &M) -> Result<M::Reply, Error> {
        self.connect()?.call(params)
    }

    /// For requests that can be repeated: they are asked again if the server is lost meanwhile.
    pub(crate) fn ask<M: Method>(&self, params: impl Fn() -> M) -> Result<M::Reply, Error> {
        let mut quick_losses = 0;
        loop {
            let since = Instant::now();
            let reply = self.call(&params());
            quick_losses = if since.elapsed() < QUICK_LOSS { quick_losses + 1 } else { 0 };
            if !matches!(&reply, Err(error) if error.code == Code::ServerLost) || quick_losses > 10
            {
                return reply;
            }
        }
    }

    /// Does `work` for each item on a thread of its own, and gives the results as they come.
    pub(crate) fn at_once<I, T, W>(&self, items: Vec<I>, work: W) -> mpsc::IntoIter<(I, T)>
    where
        I: Send + 'static,
        T: Send + 'static,
        W: Fn(&Self, &I) -> T + Clone + Send + 'static,
    {
        let (sender, results) = mpsc::channel();
        for item in items {
            let (session, work, sender) = (self.clone(), work.clone(), sender.clone());
            thread::spawn(move || {
                let result = work(&session, &item);
                _ = sender.send((item, result));
            });
        }
        results.into_iter()
    }

    /// Gives a listed pane's decisions their whole requests, if it can still be reached.
    pub(crate) fn fetch_requests(&self, pane: &mut PaneView) {
        if !pane.decisions.is_empty()
            && let Ok(shown) = self.call(&ShowPane { pane: pane.id.to_string() })
        {
            *pane = shown;
        }
    }

    /// Starts the server if it is not running, unless the user stopped it.
    pub(crate) fn connect(&self) -> Result<Client, Error> {
        self.connect_or(|| {
            let hint = Remedy::command("server start", "starts it and brings the panes back");
            let stopped = self.paths.stop_marker().exists();
            if stopped {
                Err(Error::new(Code::ServerStopped, "the server is stopped", hint))
            } else {
                self.spawn_server(Occasion::Needed)
            }
        })
    }

    /// Starts the server even after `server stop`.
    pub(crate) fn start(&self, occasion: Occasion) -> Result<Client, Error> {
        self.connect_or(|| self.spawn_server(occasion))
    }

    /// The server, if one is running. It is asked to make its socket again if that has been removed.
    pub(crate) fn reach(&self) -> Option<Client> {
        let mut pauses = socket::retry_pauses();
        loop {
            if let Ok(client) = self.dial() {
                return Some(client);
            }
            let server = patience::server_process(&self.paths);
            process::nudge(&server.filter(|it| !process::is_exiting(it.pid))?, LISTEN_AGAIN);
            thread::sleep(pauses.next()?);
        }
    }

    fn dial(&self) -> io::Result<Client> {
        let mut client = Client::connect(&self.paths)?;
        if !self.has_deadline {
            patience::watch(&mut client, &self.paths);
        }
        let is_dying = client.server_pid().is_some_and(process::is_exiting);
        if is_dying { Err(io::ErrorKind::ConnectionRefused.into()) } else { Ok(client) }
    }

    fn connect_or(&self, start: impl Fn() -> Result<(), Error>) -> Result<Client, Error> {
        if let Some(client) = self.reach() {
            return Ok(client);
        }
        let _alone = self.lock_starting()?;
        self.dial().or_else(|_| {
            match start() {
                Ok(()) => self.dial().map_err(|cause| Error::failed("reach the server", cause)),
                // One that no client started, such as the unit's, may have come first.
                Err(error) if error.code == Code::AlreadyRunning => self.reach().ok_or(error),
                Err(error) => Err(error),
            }
        })
    }

    /// Warns that the output may be out of date, because the server cannot save its state.
    pub(crate) fn warn_of_obstacle(&self) {
        self.out.warn_people(self.paths.obstacle().as_slice());
    }

    /// The pane that this command runs in, if it is one of this instance's.
    pub(crate) fn own_pane(&self) -> Option<String> {
        caller::pane(&self.paths)
    }

    /// Resolves `.`.
    pub(crate) fn pane(&self, pane: &str) -> Result<String, Error> {
        if pane != "." {
            return Ok(pane.to_owned());
        }
        let outside = || {
            Error::new(
                Code::UnknownPane,
                "this command is not running in a pane",
                Remedy::ListPanes.after("name one"),
            )
        };
        self.own_pane().ok_or_else(outside)
    }
}
