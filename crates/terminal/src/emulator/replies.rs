//! Answers to a program's queries, in the order it asked.

use std::cell::RefCell;
use std::rc::Rc;

use rio_vt::config::colors::term::TermColors;
use rio_vt::config::colors::{ColorRgb, NamedColor};
use rio_vt::event::{EventListener, RioEvent, WindowId, WindowSize};

use crate::{Event, Palette, Rgb, Size, Slot};

/// A pane has no pixels, but programs divide by these.
pub(super) const CELL_WIDTH: u16 = 8;
pub(super) const CELL_HEIGHT: u16 = 16;

#[derive(Default)]
struct Pending {
    raised: Vec<RioEvent>,
    replies: Vec<u8>,
    events: Vec<Event>,
}

/// Shared with the emulator, which reports through a listener.
#[derive(Clone, Default)]
pub(super) struct Outbox(Rc<RefCell<Pending>>);

impl EventListener for Outbox {
    fn send_event(&self, event: RioEvent, _: WindowId) {
        use RioEvent::{Bell, ColorRequest, PtyWrite, TextAreaSizeRequest};
        if matches!(event, Bell(..) | ColorRequest(..) | PtyWrite(..) | TextAreaSizeRequest(..)) {
            self.0.borrow_mut().raised.push(event);
        }
    }
}

impl Outbox {
    /// Turns what the emulator has raised into replies and events.
    pub(super) fn collect(&self, colors: &TermColors, palette: &Palette, size: Size) {
        let raised = std::mem::take(&mut self.0.borrow_mut().raised);
        for event in raised {
            match event {
                RioEvent::PtyWrite(_, reply) => self.reply(in_our_name(&reply)),
                RioEvent::ColorRequest(_, index, format) => {
                    self.reply(&format(color(colors, palette, index)))
                }
                RioEvent::TextAreaSizeRequest(_, format) => self.reply(&format(WindowSize {
                    rows: size.rows,
                    cols: size.cols,
                    width: size.cols * CELL_WIDTH,
                    height: size.rows * CELL_HEIGHT,
                })),
                _ => self.raise(Event::Bell),
            }
        }
    }

    /// For use while the emulator runs: the reply goes behind those that it has raised.
    pub(super) fn reply_in_turn(&self, text: &str) {
        self.0.borrow_mut().raised.push(RioEvent::PtyWrite(0, text.to_owned()));
    }

    pub(super) fn reply(&self, text: &str) {
        self.0.borrow_mut().replies.extend_from_slice(text.as_bytes());
    }

    pub(super) fn raise(&self, event: Event) {
        let events = &mut self.0.borrow_mut().events;
        if events.last() != Some(&event) {
            events.push(event);
        }
    }

    pub(super) fn take_replies(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.borrow_mut().replies)
    }

    pub(super) fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut self.0.borrow_mut().events)
    }
}

/// The emulator calls itself Rio and offers sixel graphics, which no pane has.
fn in_our_name(reply: &str) -> &str {
    match reply.as_bytes() {
        [_, b'[', b'?', .., b'c'] => "\x1b[?62;22;52c",
        [_, b'[', b'>', .., b'c'] => "\x1b[>1;10;0c",
        [_, b'P', b'>', b'|', ..] => {
            concat!("\x1bP>|Rekindle ", env!("CARGO_PKG_VERSION"), "\x1b\\")
        }
        _ => reply,
    }
}

/// The colour that the program has set, or else the user's terminal's, or else xterm's.
fn color(colors: &TermColors, palette: &Palette, index: usize) -> ColorRgb {
    const BASIC: [u32; 16] = [
        0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, //
        0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
    ];
    if let Some(chosen) = colors[index] {
        return ColorRgb::from_color_arr(chosen);
    }
    let slot = match u8::try_from(index) {
        Ok(index) => Slot::Indexed(index),
        Err(_) if index == NamedColor::Background as usize => Slot::Background,
        Err(_) => Slot::Foreground,
    };
    if let Some(Rgb(r, g, b)) = palette.get(slot) {
        return ColorRgb { r, g, b };
    }
    let level = |step: usize| if step == 0 { 0 } else { 55 + 40 * step as u8 };
    let [_, r, g, b] = match index {
        ..16 => BASIC[index].to_be_bytes(),
        16..232 => {
            [0, level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6)]
        }
        232..256 => [8 + 10 * (index - 232) as u8; 4],
        _ if slot == Slot::Background => BASIC[0].to_be_bytes(),
        _ => BASIC[7].to_be_bytes(),
    };
    ColorRgb { r, g, b }
}
