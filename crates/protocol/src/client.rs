//! A blocking client.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{Error, LONGEST_REQUEST, Method, Paths, Received, VERSION, socket};

/// One connection to a running server.
pub struct Client {
    reader: BufReader<UnixStream>,
    watch: Option<(Duration, Box<Check>)>,
}

type Check = dyn Fn() -> Result<(), Error> + Send;

impl Client {
    pub fn connect(paths: &Paths) -> io::Result<Self> {
        Ok(Self { reader: BufReader::new(socket::connect(&paths.server_socket())?), watch: None })
    }

    pub fn server_pid(&self) -> Option<i32> {
        rekindle_os::socket::peer_pid(self.reader.get_ref())
    }

    /// Another thread can end a call by shutting this down.
    pub fn socket(&self) -> io::Result<UnixStream> {
        self.reader.get_ref().try_clone()
    }

    /// While a call waits, `check` runs after each `interval`. Its error ends the call.
    pub fn check_every(
        &mut self,
        interval: Duration,
        check: impl Fn() -> Result<(), Error> + Send + 'static,
    ) {
        self.watch = Some((interval, Box::new(check)));
    }

    pub fn call<M: Method>(&mut self, params: &M) -> Result<M::Reply, Error> {
        self.call_by_name(M::NAME, params)
    }

    pub fn call_by_name<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: &impl Serialize,
    ) -> Result<T, Error> {
        let line = format!("{}\n", json!({ "v": VERSION, "method": method, "params": params }));
        if line.len() > LONGEST_REQUEST {
            return Err(Error::too_large());
        }
        self.set_timeouts(self.watch.as_ref().map(|it| it.0))?;
        let mut unsent = line.as_bytes();
        while !unsent.is_empty() {
            unsent = &unsent[self.retrying(|reader| reader.get_mut().write(unsent))?..];
        }
        let reply = self.next_line::<Received<T>>()?;
        // A stream that follows may be silent for any time.
        self.set_timeouts(None)?;
        reply.into_result()
    }

    /// The next line of a stream, such as an event.
    pub fn next_line<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let mut line = Vec::new();
        self.retrying(|reader| reader.read_until(b'\n', &mut line))?;
        if !line.ends_with(b"\n") {
            return Err(Error::lost(io::Error::from(io::ErrorKind::UnexpectedEof)));
        }
        serde_json::from_slice(&line).map_err(Error::strange_reply)
    }

    fn retrying<T>(
        &mut self,
        mut step: impl FnMut(&mut BufReader<UnixStream>) -> io::Result<T>,
    ) -> Result<T, Error> {
        loop {
            match (step(&mut self.reader), &self.watch) {
                (Err(cause), Some((_, check))) if cause.kind() == io::ErrorKind::WouldBlock => {
                    check()?
                }
                (Err(cause), _) if cause.kind() == io::ErrorKind::Interrupted => {}
                (done, _) => return done.map_err(Error::lost),
            }
        }
    }

    fn set_timeouts(&self, timeout: Option<Duration>) -> Result<(), Error> {
        let stream = self.reader.get_ref();
        stream
            .set_read_timeout(timeout)
            .and_then(|()| stream.set_write_timeout(timeout))
            .map_err(Error::lost)
    }

    /// The connection, and what has been read from it past the last line.
    pub fn into_stream(self) -> (UnixStream, Vec<u8>) {
        let unread = self.reader.buffer().to_vec();
        (self.reader.into_inner(), unread)
    }
}
