//! Mouse reports.

use crate::{Modes, Switches};

const MODIFIERS: u16 = 4 | 8 | 16;
const SHIFT: u16 = 4;
const CONTROL: u16 = 16;
const MOTION: u16 = 32;
const WHEEL: u16 = 64;
/// As a button: none. In the old form it also stands for any release.
const NO_BUTTON: u16 = 3;
/// The old form adds this to each number, to make it a printable byte.
const OFFSET: u16 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Left,
    Middle,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gesture {
    Press(Button),
    Release,
    Drag,
    Hover,
    /// By so many steps; up is negative.
    Wheel(i8),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mouse {
    /// From zero.
    pub col: u16,
    pub row: u16,
    code: u16,
    is_release: bool,
}

impl Mouse {
    /// One step of the wheel, over the first cell.
    pub fn wheel(is_up: bool) -> Self {
        Self { col: 0, row: 0, code: WHEEL + u16::from(!is_up), is_release: false }
    }

    /// `report` follows the CSI.
    pub(super) fn decode(report: &[u8]) -> Option<Self> {
        let (numbers, is_release): (Vec<u16>, _) = match report {
            [b'<', numbers @ .., last] => {
                let numbers = str::from_utf8(numbers).ok()?.split(';').map(|it| it.parse().ok());
                (numbers.collect::<Option<_>>()?, *last == b'm')
            }
            [b'M', bytes @ ..] => {
                let numbers = bytes.iter().map(|&byte| u16::from(byte).saturating_sub(OFFSET));
                let numbers: Vec<_> = numbers.collect();
                let is_release = numbers.first()? & !MODIFIERS == NO_BUTTON;
                (numbers, is_release)
            }
            _ => return None,
        };
        let [code, col, row] = numbers.try_into().ok()?;
        Some(Self { col: col.saturating_sub(1), row: row.saturating_sub(1), code, is_release })
    }

    pub fn gesture(self) -> Gesture {
        match self.code & !MODIFIERS {
            _ if self.is_release => Gesture::Release,
            0 => Gesture::Press(Button::Left),
            1 => Gesture::Press(Button::Middle),
            2 => Gesture::Press(Button::Right),
            code if code == MOTION | NO_BUTTON => Gesture::Hover,
            MOTION..WHEEL => Gesture::Drag,
            WHEEL => Gesture::Wheel(-1),
            code if code == WHEEL + 1 => Gesture::Wheel(1),
            _ => Gesture::Other,
        }
    }

    pub fn has_shift(self) -> bool {
        self.code & SHIFT != 0
    }

    pub fn has_control(self) -> bool {
        self.code & CONTROL != 0
    }

    pub fn at(self, col: u16, row: u16) -> Self {
        Self { col, row, ..self }
    }

    /// It is empty if the program has not asked for this kind of report.
    pub fn encode(self, modes: Modes) -> Vec<u8> {
        let wanted_by = match self.gesture() {
            Gesture::Hover => Switches::MOUSE_MOTION,
            Gesture::Drag => Switches::MOUSE_MOTION | Switches::MOUSE_DRAG,
            Gesture::Release => Switches::MOUSE - Switches::MOUSE_PRESS,
            _ => Switches::MOUSE,
        };
        let (col, row) = (u32::from(self.col) + 1, u32::from(self.row) + 1);
        let code = if self.is_release { self.code | NO_BUTTON } else { self.code };
        let numbers = [code.into(), col, row].map(|number| number + u32::from(OFFSET));
        if !modes.switches.intersects(wanted_by) {
            Vec::new()
        } else if modes.switches.contains(Switches::MOUSE_SGR) {
            let last = if self.is_release { 'm' } else { 'M' };
            format!("\x1b[<{};{col};{row}{last}", self.code).into()
        } else if modes.switches.contains(Switches::MOUSE_UTF8) {
            let text: String = numbers.into_iter().filter_map(char::from_u32).collect();
            format!("\x1b[M{text}").into()
        } else {
            [b"\x1b[M", &numbers.map(|number| number.try_into().unwrap_or(u8::MAX))[..]].concat()
        }
    }
}
