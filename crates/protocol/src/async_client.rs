use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use crate::stream::{Decoder, Packet};
use crate::{Device, Error, Method, Received, VERSION};

/// More than the largest history or diff.
const LONGEST_LINE: usize = 256 << 20;

/// One connection to a server, on any stream.
/// Its reads can be cancelled, and lose nothing.
pub struct AsyncClient<S> {
    stream: BufReader<S>,
    line: Vec<u8>,
    packets: Decoder,
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncClient<S> {
    pub fn new(stream: S) -> Self {
        Self { stream: BufReader::new(stream), line: Vec::new(), packets: Decoder::default() }
    }

    /// With what has been read from it past the last line.
    pub fn into_stream(self) -> BufReader<S> {
        self.stream
    }

    pub async fn call<M: Method>(&mut self, params: M) -> Result<M::Reply, Error> {
        self.call_by_name(M::NAME, params).await
    }

    pub async fn call_by_name<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: impl Serialize,
    ) -> Result<T, Error> {
        self.exchange(json!({ "v": VERSION, "method": method, "params": params })).await
    }

    /// The server refuses what the device may not do.
    pub async fn call_for_device(
        &mut self,
        device: &Device,
        method: &str,
        params: impl Serialize,
    ) -> Result<Value, Error> {
        self.exchange(json!({ "v": VERSION, "method": method, "params": params, "device": device }))
            .await
    }

    async fn exchange<T: DeserializeOwned>(&mut self, request: Value) -> Result<T, Error> {
        let line = format!("{request}\n");
        self.stream.write_all(line.as_bytes()).await.map_err(Error::lost)?;
        self.next_line::<Received<T>>().await?.into_result()
    }

    pub async fn next_line<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let mut rest = (&mut self.stream).take((LONGEST_LINE - self.line.len()) as u64);
        rest.read_until(b'\n', &mut self.line).await.map_err(Error::lost)?;
        if !self.line.ends_with(b"\n") {
            return Err(Error::lost("it was closed"));
        }
        serde_json::from_slice(&std::mem::take(&mut self.line)).map_err(Error::strange_reply)
    }

    pub async fn next_packet(&mut self) -> Result<Packet, Error> {
        loop {
            if let Some(packet) = self.packets.next_packet().map_err(Error::lost)? {
                return Ok(packet);
            }
            let bytes = self.stream.fill_buf().await.map_err(Error::lost)?;
            self.packets.push(bytes);
            match bytes.len() {
                0 => return Err(Error::lost("the pane has closed it")),
                length => self.stream.consume(length),
            }
        }
    }

    pub async fn send(&mut self, packet: impl Into<Packet>) -> Result<(), Error> {
        self.stream.write_all(&packet.into().encode()).await.map_err(Error::lost)
    }
}
