//! The colours of the user's own terminal.

use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rgb(pub u8, pub u8, pub u8);

impl Rgb {
    pub fn is_light(self) -> bool {
        let [r, g, b] = [self.0, self.1, self.2].map(u32::from);
        299 * r + 587 * g + 114 * b > 1000 * 127
    }

    /// So many percent of the way to `other`.
    pub fn towards(self, other: Self, percent: u16) -> Self {
        let mix = |a, b| ((u16::from(a) * (100 - percent) + u16::from(b) * percent) / 100) as u8;
        Self(mix(self.0, other.0), mix(self.1, other.1), mix(self.2, other.2))
    }
}

/// `#rrggbb`, or a terminal's `rgb:rrrr/gggg/bbbb` with one to four digits each.
impl FromStr for Rgb {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let parts: Vec<_> = match (text.strip_prefix('#'), text.split_once(':')) {
            (Some(digits), _) if digits.len() == 6 => {
                (0..3).filter_map(|at| digits.get(2 * at..2 * at + 2)).collect()
            }
            (_, Some(("rgb" | "rgba", parts))) => parts.split('/').collect(),
            _ => return Err(()),
        };
        let level = |at: usize| {
            let digits = parts.get(at).filter(|it| it.len() <= 4).ok_or(())?;
            let value = u32::from_str_radix(digits, 16).map_err(drop)?;
            Ok((value * 255 / ((1 << (4 * digits.len())) - 1)) as u8)
        };
        Ok(Self(level(0)?, level(1)?, level(2)?))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Foreground,
    Background,
    Indexed(u8),
}

/// From the numbers that the command for it has.
impl FromStr for Slot {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text {
            "10" => Ok(Self::Foreground),
            "11" => Ok(Self::Background),
            _ => text.strip_prefix("4;").ok_or(())?.parse().map(Self::Indexed).map_err(drop),
        }
    }
}

/// As much of it as the terminal has told.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Palette {
    pub foreground: Option<Rgb>,
    pub background: Option<Rgb>,
    /// By their numbers, which are text because they are keys in JSON.
    indexed: BTreeMap<String, Rgb>,
}

impl Palette {
    /// Asks a terminal for it.
    pub fn questions() -> String {
        let slots =
            ["10".into(), "11".into()].into_iter().chain((0..16).map(|it| format!("4;{it}")));
        slots.map(|slot: String| format!("\x1b]{slot};?\x1b\\")).collect()
    }

    pub fn get(&self, slot: Slot) -> Option<Rgb> {
        match slot {
            Slot::Foreground => self.foreground,
            Slot::Background => self.background,
            Slot::Indexed(index) => self.indexed.get(&index.to_string()).copied(),
        }
    }

    pub fn set(&mut self, slot: Slot, color: Rgb) {
        match slot {
            Slot::Foreground => self.foreground = Some(color),
            Slot::Background => self.background = Some(color),
            Slot::Indexed(index) => _ = self.indexed.insert(index.to_string(), color),
        }
    }

    pub fn is_light(&self) -> bool {
        self.background.is_some_and(Rgb::is_light)
    }
}
