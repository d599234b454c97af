//! Finds out what the terminal can do and what its colours are. Nothing waits for its answers.

use rekindle_agents::environment::Environment;
use rekindle_terminal::input::Reply;
use rekindle_terminal::{Abilities, Depth, Palette};

use crate::app::{App, Effect};

/// Sets a true colour and a curly underline, asks which rendition is in force, and resets it.
const RENDITION: &str = "\x1b[4:3m\x1b[38;2;1;2;3m\x1bP$qm\x1b\\\x1b[m";
const KITTY_KEYS: &str = "\x1b[?u";
const ATTRIBUTES: &str = "\x1b[c";

pub(super) struct Probe {
    abilities: Abilities,
    palette: Palette,
    /// The Linux console would print what it does not know.
    is_askable: bool,
}

impl Probe {
    pub(super) fn new(environment: &Environment) -> Self {
        let value = |name| environment.get(name).map_or("", String::as_str);
        let is = |names: &[&str]| names.iter().any(|name| value("TERM").contains(name));
        // tmux brings both down to what its own terminal has.
        let is_modern = is(&["kitty", "foot", "alacritty", "wezterm", "ghostty", "direct"])
            || ["TMUX", "VTE_VERSION"].iter().any(|name| !value(name).is_empty());
        let depth = match value("COLORTERM") {
            "truecolor" | "24bit" => Depth::True,
            _ if is_modern => Depth::True,
            _ if is(&["256", "xterm"]) => Depth::Indexed,
            _ => Depth::Basic,
        };
        let abilities = Abilities { depth, has_plain_underlines: !is_modern };
        Self {
            abilities,
            palette: Palette::default(),
            is_askable: !is(&["linux", "vt1", "vt2", "dumb"]),
        }
    }

    pub(super) fn questions(&self) -> String {
        let all = [RENDITION, KITTY_KEYS, &Palette::questions(), ATTRIBUTES].concat();
        if self.is_askable { all } else { String::new() }
    }

    pub(super) fn abilities(&self, configured: Option<Depth>) -> Abilities {
        Abilities { depth: configured.unwrap_or(self.abilities.depth), ..self.abilities }
    }

    pub(super) fn hear(&mut self, reply: Reply, app: &mut App) {
        match reply {
            Reply::Color(slot, color) => self.palette.set(slot, color),
            Reply::SchemeChanged => {
                app.effects.push(Effect::Write(Palette::questions() + ATTRIBUTES))
            }
            Reply::HasKittyKeys => self.abilities = Abilities::default(),
            Reply::Rendition(parameters) => {
                if parameters.replace(';', ":").contains("1:2:3") {
                    self.abilities.depth = Depth::True;
                }
                self.abilities.has_plain_underlines &= !parameters.contains("4:3");
            }
            Reply::Attributes => {
                app.set_palette(self.palette.clone());
                app.is_dirty = true;
            }
        }
    }
}
