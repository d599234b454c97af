use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{Code, Error, LONGEST_REQUEST, Method, Paths, Received, VERSION, socket};

/// One connection to a running server.
pub struct Client {
    reader: BufReader<UnixStream>,
}

impl Client {
    pub fn connect(paths: &Paths) -> io::Result<Self> {
        Ok(Self { reader: BufReader::new(socket::connect(&paths.server_socket())?) })
    }

    pub fn server_pid(&self) -> Option<i32> {
        Some(rustix::net::sockopt::socket_peercred(self.reader.get_ref()).ok()?.pid.as_raw_pid())
    }

    /// How long to wait for each reply.
    pub fn set_patience(&mut self, patience: Option<Duration>) -> Result<(), Error> {
        self.reader.get_ref().set_read_timeout(patience).map_err(lost)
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
        self.reader.get_mut().write_all(line.as_bytes()).map_err(lost)?;
        self.next_line::<Received<T>>()?.into_result()
    }

    /// The next line of a stream, such as an event.
    pub fn next_line<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let mut line = Vec::new();
        self.reader.read_until(b'\n', &mut line).map_err(lost)?;
        if !line.ends_with(b"\n") {
            return Err(lost(io::ErrorKind::UnexpectedEof.into()));
        }
        serde_json::from_slice(&line).map_err(Error::strange_reply)
    }

    /// The connection, and what has been read from it past the last line.
    pub fn into_stream(self) -> (UnixStream, Vec<u8>) {
        let unread = self.reader.buffer().to_vec();
        (self.reader.into_inner(), unread)
    }
}

fn lost(cause: io::Error) -> Error {
    if cause.kind() == io::ErrorKind::WouldBlock {
        return Error::new(
            Code::Timeout,
            "the server does not answer",
            "see whether its process is stopped",
        );
    }
    Error::lost(cause)
}
