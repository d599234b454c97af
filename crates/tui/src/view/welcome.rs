//! For a first run: the agents that were found, and the five keys to learn.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_config::Action;

use super::{Canvas, Target, wrap};
use crate::app::{App, callback};
use crate::dialogs::new_agent;

const KEYS: [(Action, &str); 5] = [
    (Action::NewAgent, "new agent"),
    (Action::NextNeedy, "who needs you"),
    (Action::NewTab, "new tab"),
    (Action::Help, "all keys"),
    (Action::Detach, "detach"),
];

pub(super) fn draw(canvas: &mut Canvas, app: &App, area: Rect) {
    let (theme, area) = (canvas.theme, area.inner(Margin::new(1, 0)));
    let heading = |text| (vec![Span::styled(text, Style::new().bold())], None);
    let mut rows: Vec<(Vec<Span<'_>>, Option<Target>)> = vec![heading("Agents found")];
    for agent in app.world.runnable_agents() {
        let name = agent.name.clone();
        let start = callback(move |app| new_agent::open(app, Some(&name)));
        rows.push((
            vec![Span::styled(" + ", theme.accent), agent.name.as_str().into()],
            Some(Target::Button(start)),
        ));
    }
    let known = Vec::from_iter(app.world.agents.iter().flat_map(|it| it.binaries.first().cloned()));
    let advice = match rows.len() {
        1 => format!("None is on your PATH. Install one of {}.", known.join(", ")),
        _ => "Type one in the shell.".to_owned(),
    };
    rows.extend(
        wrap(&advice, area.width).into_iter().map(|it| (vec![Span::styled(it, theme.muted)], None)),
    );
    rows.extend([heading(""), heading("Keys")]);
    for (action, words) in KEYS {
        if let Some(key) = app.config.keys.spellings(action).into_iter().next() {
            rows.push((
                vec![Span::styled(format!(" {key:<6} "), theme.accent), words.into()],
                Some(action.into()),
            ));
        }
    }
    for ((spans, target), place) in rows.into_iter().zip(area.rows()) {
        canvas.write(place, spans);
        if let Some(target) = target {
            canvas.target(place, target);
        }
    }
}
