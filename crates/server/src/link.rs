//! A connection from the server to a keeper.

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rekindle_agents::request::Step;
use rekindle_model::sleep::WhyAwake;
use rekindle_model::{DecisionId, Pane, PaneId, ProcessId};
use rekindle_os::{LISTEN_AGAIN, process};
use rekindle_protocol::stream::{
    Audience, Control, Decoder, KEEPER_VERSION, Packet, Refusal, Typing,
};
use rekindle_protocol::{Code, Error, Paths, Remedy, socket};
use rekindle_terminal::{Screen, Snapshot};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::UnixStream;
use tokio::time::timeout;

use crate::background::register;

/// A keeper that takes longer to answer is unreachable.
pub(crate) const PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Link {
    pane: PaneId,
    stream: UnixStream,
    decoder: Decoder,
    /// The screen, as far as frames have been read.
    pub(crate) screen: Screen,
    /// When the last frame was read.
    pub(crate) drawn: Instant,
}

impl Link {
    pub(crate) async fn greet(paths: &Paths, pane: PaneId, keeper: &ProcessId) -> io::Result<Self> {
        let path = paths.keeper_socket(pane);
        let mut pauses = socket::retry_pauses().take_while(|_| process::is_alive(keeper));
        let stream = loop {
            match socket::connect_now(&path) {
                Ok(stream) => break UnixStream::from_std(stream)?,
                Err(cause) => {
                    process::nudge(keeper, LISTEN_AGAIN);
                    tokio::time::sleep(pauses.next().ok_or(cause)?).await;
                }
            }
        };
        let mut link = Self {
            pane,
            stream,
            decoder: Decoder::default(),
            screen: Screen::default(),
            drawn: Instant::now(),
        };
        link.write(Control::Hello { version: KEEPER_VERSION }).await?;
        link.read().await?;
        Ok(link)
    }

    pub(crate) async fn capture(&mut self) -> Result<Snapshot, Error> {
        let snapshot =
            |packet| if let Packet::Snapshot(snapshot) = packet { Some(snapshot) } else { None };
        self.ask(Control::Capture, snapshot).await
    }

    /// Whatever the pane shows.
    pub(crate) async fn type_in(&mut self, input: Typing) -> Result<(), Error> {
        self.try_typing(input, false)
            .await?
            .map_or(Ok(()), |refusal| Err(refused(self.pane, refusal)))
    }

    /// `None` if it was typed.
    pub(crate) async fn try_typing(
        &mut self,
        input: Typing,
        unless_blocked: bool,
    ) -> Result<Option<Refusal>, Error> {
        self.ask(Control::Type { input, unless_blocked }, typed).await
    }

    /// `None` if the step was taken. A whole answer in one step goes as the first release's keepers know it.
    pub(crate) async fn take_step(
        &mut self,
        decision: DecisionId,
        question: Option<&str>,
        step: Step,
    ) -> Result<Option<Refusal>, Error> {
        let request = match (question.map(str::to_owned), step) {
            (None, Step::Choose(choice)) => Control::Answer { decision, choice },
            (question, step) => Control::Step { decision, question, step },
        };
        self.ask(request, typed).await
    }

    /// `None` if nothing keeps the agent awake.
    pub(crate) async fn put_to_sleep(
        &mut self,
        quiet: Duration,
        is_dry_run: bool,
    ) -> Result<Option<WhyAwake>, Error> {
        let quiet_ms = quiet.as_millis().try_into().unwrap_or(u64::MAX);
        let reply = |packet| match packet {
            Packet::Control(Control::Slept { why_awake }) => Some(why_awake),
            Packet::Control(Control::Refused { .. }) => Some(Some(WhyAwake::OldKeeper)),
            _ => None,
        };
        self.ask(Control::Sleep { quiet_ms, is_dry_run }, reply).await
    }

    /// For the requests that are answered so.
    pub(crate) async fn audience(&mut self, request: Control) -> Result<Audience, Error> {
        let audience = |packet| match packet {
            Packet::Control(Control::Audience(audience)) => Some(audience),
            Packet::Control(Control::Refused { .. }) => Some(Audience::default()),
            _ => None,
        };
        self.ask(request, audience).await
    }

    /// Keeps [`Self::screen`] current from now on, as frames are read.
    pub(crate) async fn watch(&mut self) -> Result<(), Error> {
        self.ask(Control::Watch, |packet| matches!(packet, Packet::Frame(_)).then_some(())).await
    }

    /// Waits for the screen to change. It can be cancelled without loss.
    pub(crate) async fn next_frame(&mut self) -> Result<(), Error> {
        while !matches!(self.read().await.map_err(|cause| self.lost(&cause))?, Packet::Frame(_)) {}
        Ok(())
    }

    /// Gives a client's connection to the keeper. From then on nothing passes through the server.
    pub(crate) fn hand_over(self, client: BorrowedFd<'_>) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut ancillary = SendAncillaryBuffer::new(&mut space);
        let (fds, packet) = ([client], Packet::from(Control::Adopt).encode());
        ancillary.push(SendAncillaryMessage::ScmRights(&fds));
        sendmsg(&self.stream, &[IoSlice::new(&packet)], &mut ancillary, SendFlags::NOSIGNAL)?;
        Ok(())
    }

    async fn ask<T>(
        &mut self,
        request: Control,
        reply: impl Fn(Packet) -> Option<T>,
    ) -> Result<T, Error> {
        let exchange = async {
            self.write(request).await?;
            loop {
                if let Some(reply) = reply(self.read().await?) {
                    return Ok(reply);
                }
            }
        };
        let result = timeout(10 * PATIENCE, exchange)
            .await
            .unwrap_or_else(|elapsed| Err(io::Error::from(elapsed)));
        result.map_err(|cause| self.lost(&cause))
    }

    pub(crate) async fn write(&mut self, control: Control) -> io::Result<()> {
        self.stream.write_all(&Packet::from(control).encode()).await
    }

    async fn read(&mut self) -> io::Result<Packet> {
        let mut buffer = vec![0; 16 << 10];
        loop {
            if let Some(packet) = self.decoder.next_packet()? {
                if let Packet::Frame(frame) = &packet {
                    self.screen.apply(frame.clone());
                    self.drawn = Instant::now();
                }
                return Ok(packet);
            }
            match self.stream.read(&mut buffer).await? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                read => self.decoder.push(&buffer[..read]),
            }
        }
    }

    fn lost(&self, cause: &io::Error) -> Error {
        let pane = self.pane;
        Error::new(
            Code::NotRunning,
            format!("lost the terminal of {pane}: {cause}"),
            Remedy::Look { pane },
        )
    }
}

pub(crate) async fn ended(process: &ProcessId) -> Result<(), Error> {
    let wait = async {
        if let Some(handle) = process::handle(process)? {
            _ = register(handle, Interest::READABLE)?.readable().await?;
        }
        Ok(())
    };
    wait.await.map_err(|cause: std::io::Error| {
        Error::failed(format!("watch process {}", process.pid), cause)
    })
}

fn typed(reply: Packet) -> Option<Option<Refusal>> {
    match reply {
        Packet::Control(Control::Typed) => Some(None),
        Packet::Control(Control::Refused { reason }) => Some(Some(reason)),
        _ => None,
    }
}

pub(crate) fn refused(pane: PaneId, refusal: Refusal) -> Error {
    let (code, cause, hint) = match refusal {
        Refusal::Blocked => return blocked(pane, "a dialog is open"),
        Refusal::Ended => {
            return Error::new(
                Code::NotRunning,
                format!("{pane} has ended"),
                Remedy::Resume { pane },
            );
        }
        Refusal::InputFull => (Code::Failed, "is not reading its input", "wait until it does"),
        Refusal::InBackground => (
            Code::NotRunning,
            "has its agent in the background; nothing was typed",
            "run `fg` in its shell",
        ),
        _ => (Code::Failed, "has a keeper too old for this", "restart the pane"),
    };
    Error::new(code, format!("{pane} {cause}"), hint)
}

pub(crate) fn not_running(pane: &Pane) -> Error {
    let why = pane.message().map(|message| format!(": {message}")).unwrap_or_default();
    let hint = Remedy::Resume { pane: pane.id };
    Error::new(Code::NotRunning, format!("{} is not running{why}", pane.label()), hint)
}

pub(crate) fn blocked(pane: PaneId, question: &str) -> Error {
    let message =
        format!("{pane} waits for an answer, and text could give the wrong one: {question}");
    Error::new(Code::Blocked, message, Remedy::Answer { pane })
}
