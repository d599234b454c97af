//! Turns lines back into text and escape sequences.

use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::{Attributes, Color, Line, Shape, Span, Style, without_direction_controls};

/// A line's text alone.
pub fn plain(line: &Line) -> String {
    without_direction_controls(line.text().trim_end()).into_owned()
}

/// A line with its colours and links. It leaves the terminal's pen as it found it: plain.
pub fn ansi(line: &Line) -> String {
    let mut out = String::new();
    let mut pen = Pen::default();
    for span in line.spans() {
        pen.write(span, &mut out);
    }
    pen.lift(&mut out);
    out
}

#[derive(Default)]
pub(crate) struct Pen<'a> {
    style: Style,
    link: Option<&'a str>,
    names_links: bool,
}

impl<'a> Pen<'a> {
    /// It gives each link an id, by which a terminal knows the rows of a wrapped one as one link.
    pub(crate) fn naming_links() -> Self {
        Self { names_links: true, ..Self::default() }
    }

    pub(crate) fn write(&mut self, span: Span<'a>, out: &mut String) {
        if span.style != self.style {
            write_style(span.style, out);
        }
        if span.link != self.link {
            let id = |link| {
                format!("id={:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(link))
            };
            let id = span.link.filter(|_| self.names_links).map(id).unwrap_or_default();
            let address = without_direction_controls(span.link.unwrap_or_default());
            _ = write!(out, "\x1b]8;{id};{address}\x1b\\");
        }
        (self.style, self.link) = (span.style, span.link);
        out.push_str(&without_direction_controls(span.text));
    }

    pub(crate) fn lift(mut self, out: &mut String) {
        self.write(
            Span { text: "", shape: Shape::Narrow, style: Style::default(), link: None },
            out,
        );
    }
}

fn write_style(style: Style, out: &mut String) {
    const CODES: [(Attributes, &str); 12] = [
        (Attributes::BOLD, ";1"),
        (Attributes::DIM, ";2"),
        (Attributes::ITALIC, ";3"),
        (Attributes::UNDERLINE, ";4"),
        (Attributes::DOUBLE_UNDERLINE, ";4:2"),
        (Attributes::CURLY_UNDERLINE, ";4:3"),
        (Attributes::DOTTED_UNDERLINE, ";4:4"),
        (Attributes::DASHED_UNDERLINE, ";4:5"),
        (Attributes::BLINK, ";5"),
        (Attributes::INVERSE, ";7"),
        (Attributes::HIDDEN, ";8"),
        (Attributes::STRIKE, ";9"),
    ];
    out.push_str("\x1b[0");
    out.extend(
        CODES.iter().filter(|(bit, _)| style.attributes.contains(*bit)).map(|(_, code)| *code),
    );
    for (color, base) in [(style.foreground, 30), (style.background, 40)] {
        _ = match color {
            Color::Default => Ok(()),
            Color::Indexed(index @ ..8) => write!(out, ";{}", base + index),
            Color::Indexed(index @ 8..16) => write!(out, ";{}", base + 52 + index),
            Color::Indexed(index) => write!(out, ";{};5;{index}", base + 8),
            Color::Rgb(r, g, b) => write!(out, ";{};2;{r};{g};{b}", base + 8),
        };
    }
    // With colons, a terminal that lacks underline colours skips the whole parameter.
    _ = match style.underline {
        Color::Default => Ok(()),
        Color::Indexed(index) => write!(out, ";58:5:{index}"),
        Color::Rgb(r, g, b) => write!(out, ";58:2::{r}:{g}:{b}"),
    };
    out.push('m');
}
