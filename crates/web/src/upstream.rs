//! One connection to the server.

use std::io;

use rekindle_protocol::stream::{Decoder, Packet};
use rekindle_protocol::{Code, Error, Method, Outcome, Response, VERSION};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

pub type Dial = Box<dyn Fn() -> io::Result<UnixStream> + Send + Sync>;

/// Its reads can be cancelled, and lose nothing.
pub(crate) struct Upstream {
    stream: BufReader<UnixStream>,
    line: Vec<u8>,
    packets: Decoder,
}

impl Upstream {
    pub(crate) fn open(dial: &Dial) -> Result<Self, Error> {
        let stream = BufReader::new(dial().map_err(lost)?);
        Ok(Self { stream, line: Vec::new(), packets: Decoder::default() })
    }

    pub(crate) async fn call<M: Method>(&mut self, params: M) -> Result<M::Reply, Error> {
        self.call_by_name(M::NAME, params).await
    }

    pub(crate) async fn call_by_name<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: impl Serialize,
    ) -> Result<T, Error> {
        let line = format!("{}\n", json!({ "v": VERSION, "method": method, "params": params }));
        self.stream.write_all(line.as_bytes()).await.map_err(lost)?;
        match self.next_line::<Response<T>>().await?.outcome {
            Outcome::Result(reply) => Ok(reply),
            Outcome::Error(error) => Err(error),
        }
    }

    pub(crate) async fn next_line<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        self.stream.read_until(b'\n', &mut self.line).await.map_err(lost)?;
        serde_json::from_slice(&std::mem::take(&mut self.line)).map_err(lost)
    }

    pub(crate) async fn next_packet(&mut self) -> Result<Packet, Error> {
        loop {
            if let Some(packet) = self.packets.next_packet().map_err(lost)? {
                return Ok(packet);
            }
            let bytes = self.stream.fill_buf().await.map_err(lost)?;
            self.packets.push(bytes);
            match bytes.len() {
                0 => return Err(lost("the pane has closed it")),
                length => self.stream.consume(length),
            }
        }
    }

    pub(crate) async fn send(&mut self, packet: impl Into<Packet>) -> Result<(), Error> {
        self.stream.write_all(&packet.into().encode()).await.map_err(lost)
    }
}

pub(crate) fn lost(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::ServerLost, format!("lost the connection: {cause}"), "try again")
}
