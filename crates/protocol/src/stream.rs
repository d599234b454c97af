//! The packets that a keeper exchanges with the server and with attached clients.
//!
//! A packet is its payload's length (32 bits, little-endian), a tag byte and the payload. Keepers
//! outlive upgrades, so this only ever grows: unknown tags and messages are skipped or refused.

use rekindle_agents::request::{Choice, Step};
use rekindle_model::sleep::WhyAwake;
use rekindle_model::{DecisionId, Exit, NotificationId};
use rekindle_terminal::{Frame, Palette, Size, Snapshot};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const KEEPER_VERSION: u32 = 1;

const HEADER: usize = 5;
/// More than the largest screen, with every cell in its own colour.
const LONGEST_PACKET: usize = 64 << 20;

const CONTROL: u8 = 0;
const INPUT: u8 = 1;
const FRAME: u8 = 2;
const SNAPSHOT: u8 = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Packet {
    /// JSON.
    Control(Control),
    /// Bytes for the program, as a terminal sent them.
    Input(Vec<u8>),
    /// In the postcard format, as is a snapshot.
    Frame(Frame),
    Snapshot(Snapshot),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Control {
    // To the keeper.
    /// Answered in kind.
    Hello {
        version: u32,
    },
    /// Starts the frames.
    Watch,
    /// Comes with a client's connection, which gets frames from then on.
    Adopt,
    /// The viewer has room for this. Unless it is passive, it decides the size from now on.
    Resize {
        size: Size,
        #[serde(default, rename = "passive")]
        is_passive: bool,
    },
    /// Like `Resize`, but the pane has its earlier size again when this viewer leaves.
    Borrow {
        size: Size,
    },
    /// The colours to tell the program of.
    Palette {
        palette: Palette,
    },
    KeepHistory {
        lines: u64,
    },
    /// Answered with a snapshot, once the history before it is on disk.
    Capture,
    /// Answered with `Typed` or `Refused`.
    Type {
        input: Typing,
        unless_blocked: bool,
    },

    /// Presses the keys that give this answer, if the screen shows this decision's dialog.
    /// Answered with `Typed` or `Refused`.
    Answer {
        decision: DecisionId,
        choice: Choice,
    },
    /// Like `Answer`, for one step of a longer one. The dialog must also ask this `question`.
    Step {
        decision: DecisionId,
        question: Option<String>,
        step: Step,
    },
    /// From a viewer, whose terminal has gained or lost the focus.
    Focus {
        has_focus: bool,
    },
    /// Answered with `Audience`. A viewer's next key then counts as having seen the pane.
    AwaitLook,
    /// Passed on to the viewers, and answered with `Audience`.
    Notify {
        id: NotificationId,
        title: String,
        body: String,
    },
    /// Puts the agent to sleep, unless that would lose something or a key has come within
    /// `quiet_ms`. Answered with `Slept`.
    Sleep {
        quiet_ms: u64,
        is_dry_run: bool,
    },

    // From the keeper.
    Slept {
        why_awake: Option<WhyAwake>,
    },
    Audience(Audience),
    Typed,
    Refused {
        reason: Refusal,
    },
    /// Text for the clipboard, in base64.
    Copy {
        data: String,
    },
    Bell,
    /// The program has ended, and the last frame has been sent.
    Ended,
    /// The same, from a popup, which has no pane to tell how it ended.
    Exited {
        exit: Exit,
    },

    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Audience {
    pub viewers: usize,
    /// How long ago a viewer whose terminal has the focus attached or typed.
    pub idle_ms: Option<u64>,
}

/// Input that the keeper encodes for the modes in force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Typing {
    Text(String),
    Paste(String),
    Keys(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    /// A dialog is open.
    Blocked,
    /// The program has not read what it was sent before.
    InputFull,
    Ended,
    /// The agent is a job that does not have the terminal.
    InBackground,
    /// The decision is over.
    Stale,
    /// Its dialog is not ready on the screen, but may soon be.
    NotShown,
    /// Only a key that leads up to the step was pressed, so it must be asked for again.
    Prepared,
    /// No key gives that answer.
    NoKey,
    #[serde(other)]
    Unsupported,
}

impl From<Control> for Packet {
    fn from(control: Control) -> Self {
        Self::Control(control)
    }
}

impl Packet {
    pub fn encode(&self) -> Vec<u8> {
        // These types have no shape that either format refuses.
        let (tag, payload) = match self {
            Self::Control(control) => (CONTROL, serde_json::to_vec(control).unwrap_or_default()),
            Self::Input(bytes) => (INPUT, bytes.clone()),
            Self::Frame(frame) => (FRAME, postcard::to_stdvec(frame).unwrap_or_default()),
            Self::Snapshot(snapshot) => {
                (SNAPSHOT, postcard::to_stdvec(snapshot).unwrap_or_default())
            }
        };
        [&(payload.len() as u32).to_le_bytes()[..], &[tag], &payload].concat()
    }

    fn decode(tag: u8, payload: &[u8]) -> Option<Self> {
        match tag {
            CONTROL => {
                Some(Self::Control(serde_json::from_slice(payload).unwrap_or(Control::Unknown)))
            }
            INPUT => Some(Self::Input(payload.to_vec())),
            FRAME => postcard::from_bytes(payload).ok().map(Self::Frame),
            SNAPSHOT => postcard::from_bytes(payload).ok().map(Self::Snapshot),
            _ => None,
        }
    }
}

/// Cuts a byte stream into packets.
#[derive(Debug, Default)]
pub struct Decoder {
    buffer: Vec<u8>,
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    pub fn next_packet(&mut self) -> std::io::Result<Option<Packet>> {
        while let Some((&[a, b, c, d, tag], rest)) = self.buffer.split_first_chunk::<HEADER>() {
            let length = u32::from_le_bytes([a, b, c, d]) as usize;
            if length > LONGEST_PACKET {
                return Err(std::io::Error::other("the packet is too long"));
            }
            let Some(payload) = rest.get(..length) else { break };
            let packet = Packet::decode(tag, payload);
            self.buffer = self.buffer.split_off(HEADER + length);
            if packet.is_some() {
                return Ok(packet);
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_survive_any_cut_and_unknown_ones_are_skipped() {
        let from_the_future =
            [&[2, 0, 0, 0, 99, 1, 2][..], b"\x0e\0\0\0\0{\"type\":\"new\"}"].concat();
        let bytes = [
            Packet::Input(b"hi".into()).encode(),
            from_the_future,
            Packet::from(Control::Watch).encode(),
        ];
        let (mut decoder, mut packets) = (Decoder::default(), Vec::new());
        for byte in bytes.concat() {
            decoder.push(&[byte]);
            packets.extend(decoder.next_packet().unwrap());
        }
        assert_eq!(
            packets,
            [Packet::Input(b"hi".into()), Control::Unknown.into(), Control::Watch.into()]
        );
    }

    #[test]
    fn an_absurd_length_is_refused_before_it_is_read() {
        let mut decoder = Decoder::default();
        decoder.push(b"GET / HTTP/1.1");
        assert!(decoder.next_packet().is_err());
    }
}
