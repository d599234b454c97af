//! `[theme]`. What it leaves out comes from the terminal's own colours.

use rekindle_terminal::{Color, Depth, Rgb};
use serde::Deserialize;

const NAMES: [&str; 8] = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const FORMS: &str =
    "a colour is a name such as \"blue\" or \"bright blue\", 0 to 255, or \"#rrggbb\"";

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Theme {
    pub scheme: Scheme,
    /// How many the terminal has, where it does not say so itself.
    pub colors: Option<Depth>,
    pub accent: Option<Tint>,
    pub working: Option<Tint>,
    pub blocked: Option<Tint>,
    pub done: Option<Tint>,
    pub failed: Option<Tint>,
    pub muted: Option<Tint>,
    /// Behind the bar and what is selected.
    pub surface: Option<Tint>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scheme {
    #[default]
    Auto,
    Dark,
    Light,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Tint(pub Color);

impl TryFrom<toml::Value> for Tint {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
        let (name, shift) = text.strip_prefix("bright").map_or((&*text, 0), |rest| (rest, 8));
        let named =
            (0..).zip(NAMES).find(|(_, it)| *it == name.trim_start_matches([' ', '_', '-']));
        let index = named.map(|(index, _)| index + shift).or(text.parse().ok());
        let exact = || text.parse().ok().map(|Rgb(r, g, b)| Color::Rgb(r, g, b));
        index.map(Color::Indexed).or_else(exact).map(Self).ok_or(FORMS)
    }
}
