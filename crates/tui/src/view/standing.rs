//! Draws where a task stands, which the protocol's view has worked out.

use ratatui::text::Span;
use rekindle_protocol::methods::{Badge, TaskView};
use unicode_width::UnicodeWidthStr;

use super::Theme;

/// The task's badges in at most `width` cells, with spaces between them: in full if they all fit,
/// and otherwise as many of the short forms as do. It is empty if there is nothing to say.
pub(crate) fn spans(theme: &Theme, task: &TaskView, width: u16) -> Vec<Span<'static>> {
    let full = task.badges.iter().map(|it| it.words.width() + 2).sum::<usize>();
    let is_roomy = full <= usize::from(width) + 2;
    let (mut spans, mut left) = (Vec::new(), usize::from(width));
    for Badge { words, short, tone } in &task.badges {
        let (gap, text) = if is_roomy { ("  ", words) } else { (" ", short) };
        let text = format!("{}{text}", if spans.is_empty() { "" } else { gap });
        let Some(rest) = left.checked_sub(text.width()) else { break };
        spans.push(Span::styled(text, theme.toned(*tone)));
        left = rest;
    }
    spans
}

#[cfg(test)]
mod tests {
    use rekindle_protocol::view::Tone;

    use super::*;

    #[test]
    fn badges_are_shortened_and_then_dropped_from_the_end() {
        let badges = [("would conflict", "conflicts"), ("3 behind", "↓3")].map(|(words, short)| {
            Badge { words: words.into(), short: short.into(), tone: Tone::Quiet }
        });
        let task = TaskView { badges: badges.into(), ..TaskView::default() };
        let text = |width| {
            String::from_iter(
                spans(&Theme::default(), &task, width).into_iter().map(|it| it.content),
            )
        };
        assert_eq!(
            [24, 23, 11, 8].map(text),
            ["would conflict  3 behind", "conflicts ↓3", "conflicts", ""]
        );
    }
}
