//! What a keeper was asked, and what it answered.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use rekindle_protocol::stream::{Control, Decoder, KEEPER_VERSION, Packet, Typing};
use rekindle_testkit::Instance;

use super::fixture;
use crate::assert_holds;

const VERSIONS: [u32; 1] = [1];
const SCREEN: &str =
    r"\033]2;title\007\033[1;38;2;1;2;3mold \033]8;;file:///a\007keeper\033]8;;\007\033[m 日本\n";

fn with_pane(screen: &str) -> Instance {
    let instance = Instance::default();
    let script = format!("stty -echo; printf '{screen}'; exec sleep 600");
    instance.call("new --size 40x5 -- sh -c").arg(script).succeed();
    instance.run("wait p1 --match 'keeper'");
    instance
}

/// Each request with its reply, as bytes.
fn exchange(version: u32) -> Vec<[Vec<u8>; 2]> {
    let text = std::fs::read_to_string(fixture(&format!("keeper-{version}.txt"))).unwrap();
    let pair = |line: &str| {
        <[_; 2]>::from(line.split_once(' ').unwrap()).map(|it| BASE64.decode(it).unwrap())
    };
    text.lines().map(pair).collect()
}

fn next_packet(stream: &mut UnixStream) -> Option<Vec<u8>> {
    let mut header = [0; 5];
    stream.read_exact(&mut header).ok()?;
    let mut payload = vec![0; u32::from_le_bytes(*header.first_chunk()?) as usize];
    stream.read_exact(&mut payload).ok()?;
    Some([&header[..], &payload].concat())
}

fn decode(bytes: &[u8]) -> Packet {
    let mut decoder = Decoder::default();
    decoder.push(bytes);
    match decoder.next_packet().unwrap().unwrap() {
        Packet::Control(Control::Hello { .. }) => Control::Hello { version: 0 }.into(),
        packet => packet,
    }
}

#[test]
fn a_new_server_adopts_an_old_keeper() {
    for version in VERSIONS {
        let (instance, exchange) = (with_pane("new keeper"), exchange(version));
        let before = instance.show("p1");
        instance.kill_server();
        let socket = instance.path("rekindle/run/p1.sock");
        std::fs::remove_file(&socket).unwrap();
        let listener = UnixListener::bind(socket).unwrap();
        // It understands only what the old one was seen to.
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                while let Some(request) = next_packet(&mut stream) {
                    let known = exchange.iter().find(|[old, _]| {
                        *old == request
                            || matches!(decode(old), Packet::Control(Control::Hello { .. }))
                                && decode(old) == decode(&request)
                    });
                    _ = known.map(|[_, reply]| stream.write_all(reply));
                }
            }
        });
        assert_eq!(instance.run("read p1"), "old keeper 日本\n");
        assert_holds(&instance.run("read p1 --ansi"), "file:///a");
        instance.run("send p1 text");
        instance.run("keys p1 Enter");
        assert_eq!(instance.show("p1"), before);
    }
}

#[test]
fn a_new_keeper_answers_an_old_client_as_an_old_one_did() {
    for version in VERSIONS {
        let instance = with_pane(SCREEN);
        let mut keeper = UnixStream::connect(instance.path("rekindle/run/p1.sock")).unwrap();
        for [request, reply] in exchange(version) {
            keeper.write_all(&request).unwrap();
            let (now, then) = (next_packet(&mut keeper).unwrap(), reply);
            assert_eq!(decode(&now), decode(&then));
            // Control packets are JSON, and may grow. The others are frozen.
            assert!(now == then || matches!(decode(&now), Packet::Control(_)));
        }
    }
}

#[test]
#[ignore = "makes a fixture"]
fn record_the_exchange() {
    let instance = with_pane(SCREEN);
    let mut keeper = UnixStream::connect(instance.path("rekindle/run/p1.sock")).unwrap();
    let mut file =
        std::fs::File::create_new(fixture(&format!("keeper-{KEEPER_VERSION}.txt"))).unwrap();
    let typing = |input| Control::Type { input, unless_blocked: false };
    for request in [
        Control::Hello { version: KEEPER_VERSION },
        Control::Watch,
        Control::Capture,
        typing(Typing::Text("text".into())),
        typing(Typing::Keys(vec!["Enter".into()])),
        Control::Type { input: Typing::Paste("paste".into()), unless_blocked: true },
        Control::Answer { decision: "d1".parse().unwrap(), choice: rekindle_agents::Choice::Allow },
        Control::AwaitLook,
        Control::Notify { id: "n1".parse().unwrap(), title: "title".into(), body: "body".into() },
        Control::Resize { size: "30x4".parse().unwrap(), is_passive: false },
        Control::Borrow { size: "20x3".parse().unwrap() },
    ] {
        let request = Packet::from(request).encode();
        keeper.write_all(&request).unwrap();
        let [request, reply] =
            [request, next_packet(&mut keeper).unwrap()].map(|it| BASE64.encode(it));
        writeln!(file, "{request} {reply}").unwrap();
    }
}
