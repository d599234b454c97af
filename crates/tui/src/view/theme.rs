//! The colours of what is around the panes.

use ratatui::style::{Color, Modifier, Style};
use rekindle_config::{Scheme, Tint};
use rekindle_terminal::{self as terminal, Rgb};

use crate::app::App;

#[derive(Clone, Copy, Default)]
pub(crate) struct Theme {
    pub(crate) accent: Style,
    pub(crate) working: Style,
    pub(crate) blocked: Style,
    pub(crate) done: Style,
    pub(crate) failed: Style,
    pub(crate) muted: Style,
    pub(crate) rule: Style,
    /// These two are backgrounds.
    pub(crate) surface: Style,
    pub(crate) selected: Style,
    /// The backgrounds of a line in a diff, and of the words in it that have changed.
    pub(crate) added: [Style; 2],
    pub(crate) removed: [Style; 2],
}

impl Theme {
    pub(crate) fn of(app: &App) -> Self {
        let (chosen, palette) = (&app.config.theme, &app.here.palette);
        if app.here.environment.get("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            let (dim, selected) =
                (Style::new().dim(), Style::new().add_modifier(Modifier::UNDERLINED));
            let added = [Style::new(), selected];
            return Self {
                muted: dim,
                rule: dim,
                selected,
                added,
                removed: added,
                ..Self::default()
            };
        }
        let is_light = match chosen.scheme {
            Scheme::Auto => palette.is_light(),
            scheme => scheme == Scheme::Light,
        };
        let color = |tint: Option<Tint>, dark, light| {
            tint.map_or(Color::Indexed(if is_light { light } else { dark }), |it| {
                from_terminal(it.0)
            })
        };
        let ink = |tint, dark, light| Style::new().fg(color(tint, dark, light));
        // A shade of the terminal's own background suits any scheme, and a fixed grey only some.
        let mix = |other, percent| {
            let ground = palette.background.filter(|it| it.is_light() == is_light)?;
            let Rgb(r, g, b) = ground.towards(other, percent);
            Some(Tint(terminal::Color::Rgb(r, g, b)))
        };
        let shade =
            |percent| mix(if is_light { Rgb(0, 0, 0) } else { Rgb(255, 255, 255) }, percent);
        // Of the 256 colours, none is a dark green or red that is faint enough for whole lines.
        let wash = |hue, [dark, light, lighter]: [u8; 3]| {
            let line = (is_light || mix(hue, 0).is_some()).then(|| color(mix(hue, 14), 0, lighter));
            [Style { bg: line, ..Style::new() }, Style::new().bg(color(mix(hue, 38), dark, light))]
        };
        Self {
            accent: ink(chosen.accent, 111, 26),
            working: ink(chosen.working, 80, 30),
            blocked: ink(chosen.blocked, 214, 166),
            done: ink(chosen.done, 114, 28),
            failed: ink(chosen.failed, 203, 160),
            muted: ink(chosen.muted, 246, 242),
            rule: ink(chosen.muted.or(shade(25)), 240, 249),
            surface: Style::new().bg(color(chosen.surface.or(shade(7)), 235, 254)),
            selected: Style::new().bg(color(chosen.surface.or(shade(12)), 237, 253)),
            added: wash(Rgb(46, 180, 80), [22, 157, 194]),
            removed: wash(Rgb(240, 70, 70), [52, 217, 224]),
        }
    }
}

fn from_terminal(color: terminal::Color) -> Color {
    match color {
        terminal::Color::Default => Color::Reset,
        terminal::Color::Indexed(index) => Color::Indexed(index),
        terminal::Color::Rgb(r, g, b) => Color::Rgb(r, g, b),
    }
}

pub(super) fn to_terminal(style: Style) -> terminal::Style {
    use terminal::Attributes;
    let color = |color| match color {
        Some(Color::Indexed(index)) => terminal::Color::Indexed(index),
        Some(Color::Rgb(r, g, b)) => terminal::Color::Rgb(r, g, b),
        _ => terminal::Color::Default,
    };
    let pairs = [
        (Modifier::BOLD, Attributes::BOLD),
        (Modifier::DIM, Attributes::DIM),
        (Modifier::ITALIC, Attributes::ITALIC),
        (Modifier::UNDERLINED, Attributes::UNDERLINE),
        (Modifier::REVERSED, Attributes::INVERSE),
    ];
    terminal::Style {
        foreground: color(style.fg),
        background: color(style.bg),
        underline: terminal::Color::Default,
        attributes: pairs
            .into_iter()
            .filter(|it| style.add_modifier.contains(it.0))
            .map(|it| it.1)
            .collect(),
    }
}
