//! What the user's terminal sends, cut anywhere, and the names of keys.
#![no_main]

use rekindle_terminal::Modes;
use rekindle_terminal::input::{Input, Key, Reader};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut reader = Reader::default();
    let mut inputs =
        Vec::from_iter(data.split(|&byte| byte == 0xfe).flat_map(|it| reader.feed(it)));
    inputs.extend(reader.flush());
    for kitty_keys in [0, 1, 31] {
        let modes = Modes { kitty_keys, other_keys: 2, ..Modes::default() };
        for input in &inputs {
            if let Input::Key(stroke) = input {
                stroke.encode(modes);
            }
        }
        _ = String::from_utf8_lossy(data).parse::<Key>().map(|key| key.encode(modes));
    }
});
