//! A keeper's packets, as a client takes them.
#![no_main]

use rekindle_protocol::stream::{Decoder, Packet};
use rekindle_terminal::{Mirror, rewrap};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((tag, payload)) = data.split_first() else { return };
    let mut decoder = Decoder::default();
    decoder.push(&[&(payload.len() as u32).to_le_bytes()[..], &[tag % 5], payload, data].concat());
    while let Ok(Some(packet)) = decoder.next_packet() {
        match packet {
            Packet::Frame(frame) => {
                frame.changed.iter().for_each(|(_, line)| _ = line.cut(1..4).count());
                Mirror::default().show(frame);
            }
            Packet::Snapshot(snapshot) => _ = rewrap(snapshot.lines_after(1).cloned(), 7),
            other => _ = other.encode(),
        }
    }
});
