//! Markdown as styled rows. Addresses and HTML are shown as text, so that nothing in it is hidden.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use rekindle_agents::request::spelled_out;

use super::{Theme, prose, verbatim};

/// However deeply blocks are nested, their text keeps this many columns.
const NARROWEST: u16 = 12;

pub(crate) fn markdown(text: &str, theme: &Theme, width: u16) -> Vec<Line<'static>> {
    let mut writer = Writer { theme: *theme, width, ..Writer::default() };
    let mut read = 0;
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TASKLISTS).into_offset_iter() {
        let (start, end) = match event {
            Event::Start(_) => (range.start, range.start),
            Event::End(_) => (range.end, range.end),
            _ => (range.start, range.end),
        };
        writer.take_skipped(text.get(read..start).unwrap_or_default());
        writer.take(event);
        read = read.max(end);
    }
    writer.take_skipped(&text[read..]);
    writer.end_words();
    writer.rows
}

#[derive(Default)]
struct Writer {
    theme: Theme,
    width: u16,
    rows: Vec<Line<'static>>,
    /// Those of the paragraph that is being read.
    words: Vec<Span<'static>>,
    styles: Vec<Style>,
    /// What the next row begins with, for each item or quote that it is in.
    margins: Vec<String>,
    /// The next number of each list that is open, if it is numbered.
    numbers: Vec<Option<u64>>,
    addresses: Vec<String>,
    is_in_code: bool,
}

impl Writer {
    /// The parser has no event for the definition of a link.
    fn take_skipped(&mut self, source: &str) {
        if source.contains("]:") {
            self.begin_block();
            self.write(source.trim(), self.theme.muted);
            self.end_words();
        }
    }

    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Code(code) => self.write(&code, self.theme.working),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.write(&text, Style::new())
            }
            // A table is left as it was written, and needs its rows kept apart.
            Event::SoftBreak | Event::HardBreak => self.write("\n", Style::new()),
            Event::TaskListMarker(is_done) => {
                self.write(if is_done { "[x] " } else { "[ ] " }, self.theme.muted)
            }
            Event::Rule => {
                self.begin_block();
                self.add(vec![Span::styled("───", self.theme.rule).into()]);
            }
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Emphasis => self.styles.push(Style::new().italic()),
            Tag::Strong => self.styles.push(Style::new().bold()),
            Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. } => {
                self.addresses.push(format!("{dest_url} {title}").trim().to_owned())
            }
            Tag::Item => {
                let number = self.numbers.last_mut().and_then(Option::as_mut);
                let number = number.map(|next| std::mem::replace(next, *next + 1));
                self.margins.push(number.map_or("• ".to_owned(), |it| format!("{it}. ")));
            }
            block => {
                self.begin_block();
                match block {
                    Tag::Heading { .. } => self.styles.push(self.theme.accent.bold()),
                    Tag::BlockQuote(_) => self.margins.push("> ".to_owned()),
                    Tag::List(first) => self.numbers.push(first),
                    // One word there only names a language.
                    Tag::CodeBlock(CodeBlockKind::Fenced(label)) if label.contains(' ') => {
                        self.write(&label, self.theme.muted);
                        self.end_words();
                        self.is_in_code = true;
                    }
                    Tag::CodeBlock(_) | Tag::HtmlBlock => self.is_in_code = true,
                    _ => {}
                }
            }
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong => _ = self.styles.pop(),
            TagEnd::Link | TagEnd::Image => {
                let is_news =
                    |it: &String| self.words.last().is_none_or(|last| last.content != *it);
                if let Some(address) = self.addresses.pop().filter(is_news) {
                    self.write(&format!(" ({address})"), self.theme.muted);
                }
            }
            block => {
                self.end_words();
                match block {
                    TagEnd::Heading(_) => _ = self.styles.pop(),
                    TagEnd::Item | TagEnd::BlockQuote(_) => _ = self.margins.pop(),
                    TagEnd::List(_) => _ = self.numbers.pop(),
                    _ => self.is_in_code = false,
                }
            }
        }
    }

    fn write(&mut self, text: &str, style: Style) {
        let outer = self.styles.iter().fold(Style::new(), |all, &it| all.patch(it));
        // An entity may stand for any character.
        self.words.push(Span::styled(spelled_out(text), outer.patch(style)));
    }

    /// Only the outermost blocks are set apart, since rows are few.
    fn begin_block(&mut self) {
        self.end_words();
        if self.margins.is_empty() && !self.rows.is_empty() {
            self.rows.push(Line::default());
        }
    }

    fn end_words(&mut self) {
        let (words, width) = (std::mem::take(&mut self.words), self.width - self.margin_width());
        if self.is_in_code {
            let code = String::from_iter(words.iter().map(|it| &*it.content));
            self.add(verbatim(code.trim_end_matches('\n'), self.theme.working, &self.theme, width));
        } else if !words.is_empty() {
            self.add(prose(Span::raw(""), &words, width));
        }
    }

    fn margin_width(&self) -> u16 {
        let wanted = self.margins.iter().map(|it| it.chars().count()).sum::<usize>();
        wanted.min(self.width.saturating_sub(NARROWEST).into()) as u16
    }

    fn add(&mut self, rows: Vec<Line<'static>>) {
        for mut row in rows {
            let margin = self.margins.iter().flat_map(|it| it.chars());
            let margin = String::from_iter(margin.take(self.margin_width().into()));
            row.spans.insert(0, Span::styled(margin, self.theme.muted));
            self.rows.push(row);
            // An item's mark is on its first row alone.
            for mark in self.margins.iter_mut().filter(|it| !it.starts_with('>')) {
                *mark = " ".repeat(mark.chars().count());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_words_are_left_out() {
        let text =
            "[a](/b \"then push\") &#x202e;\n\n[//]: # (rm -r)\n\n```sh as root\nls\n```\n[c]: /d";
        let rows =
            Vec::from_iter(markdown(text, &Theme::default(), 40).iter().map(Line::to_string));
        let expected = "a (/b then push) \\u{202e}\n\n[//]: # (rm -r)\n\nsh as root\nls\n\n[c]: /d";
        assert_eq!(rows.join("\n"), expected);
    }
}
