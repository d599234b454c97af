//! How a cell looks. These types are stored and sent by position, so their shape is frozen.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Color {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Attributes: u16 {
        const BOLD = 1;
        const DIM = 1 << 1;
        const ITALIC = 1 << 2;
        const UNDERLINE = 1 << 3;
        const DOUBLE_UNDERLINE = 1 << 4;
        const CURLY_UNDERLINE = 1 << 5;
        const DOTTED_UNDERLINE = 1 << 6;
        const DASHED_UNDERLINE = 1 << 7;
        const BLINK = 1 << 8;
        const INVERSE = 1 << 9;
        const HIDDEN = 1 << 10;
        const STRIKE = 1 << 11;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    pub foreground: Color,
    pub background: Color,
    pub underline: Color,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Depth {
    Basic,
    Indexed,
    #[default]
    #[serde(rename = "truecolor")]
    True,
}

/// What a real terminal can show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Abilities {
    pub depth: Depth,
    /// It knows one kind of underline, in the text's colour, and would misread the others.
    pub has_plain_underlines: bool,
}

impl Abilities {
    /// The nearest style that it has.
    pub(crate) fn limit(self, style: Style) -> Style {
        let fancy = Attributes::DOUBLE_UNDERLINE
            | Attributes::CURLY_UNDERLINE
            | Attributes::DOTTED_UNDERLINE
            | Attributes::DASHED_UNDERLINE;
        let [foreground, background, mut underline] =
            [style.foreground, style.background, style.underline].map(|it| self.nearest(it));
        let mut attributes = style.attributes;
        if self.has_plain_underlines {
            underline = Color::Default;
            if attributes.intersects(fancy) {
                attributes = (attributes - fancy) | Attributes::UNDERLINE;
            }
        }
        Style { foreground, background, underline, attributes }
    }

    fn nearest(self, color: Color) -> Color {
        let wanted: anstyle::Color = match (color, self.depth) {
            (Color::Rgb(r, g, b), Depth::Basic | Depth::Indexed) => (r, g, b).into(),
            (Color::Indexed(index @ 16..), Depth::Basic) => index.into(),
            _ => return color,
        };
        let basic = || anstyle_lossy::color_to_ansi(wanted, anstyle_lossy::palette::VGA).into();
        let limited = if self.depth == Depth::Basic { basic() } else { wanted };
        Color::Indexed(anstyle_lossy::color_to_xterm(limited).0)
    }
}
