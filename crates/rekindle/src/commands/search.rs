use std::path::Path;

use anstyle::{AnsiColor, Style};
use rekindle_agents::escaped::from_os;
use rekindle_model::Host;
use rekindle_model::text::{fit, printable};
use rekindle_protocol::methods::{self, ConversationHits, Hit, SearchResults};
use unicode_width::UnicodeWidthStr;

use super::inbox::age;
use super::{Done, SUCCESS, indexing, moment};
use crate::output::{BOLD, DIM, PLAIN, quoted, terminal_width};
use crate::session::Session;

const MARK: Style = AnsiColor::Yellow.on_default().bold();
const LONGEST_TITLE: usize = 50;
/// How often the progress of the index is shown.
const PROGRESS_MS: u64 = 1000;

/// Find words in all conversations of every agent, on hosts too, newest first
#[derive(clap::Args)]
pub(crate) struct Search {
    /// Each must be found, in any case. Punctuation is text, '"two words"' is a phrase, and -- goes before a word that starts with -
    #[arg(required = true)]
    words: Vec<String>,
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only in this directory and its tasks, or in any directory of this name
    #[arg(long, value_name = "DIR|NAME")]
    project: Option<String>,
    /// Only what was said from then on: today, yesterday, 2027-01-31, or so long ago, as in 7d
    #[arg(long, value_name = "T", value_parser = moment::since)]
    since: Option<i64>,
    /// Only what was said until then; a day counts whole
    #[arg(long, value_name = "T", value_parser = moment::until)]
    until: Option<i64>,
    /// Only this one, with more of its hits
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Show at most this many conversations, or hits of --conversation
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    /// Do not wait for the first indexing; search what it has read so far
    #[arg(long)]
    no_wait: bool,
}

impl Search {
    pub(crate) fn run(self, session: &Session) -> Done {
        let params = methods::Search {
            words: self.words.join(" "),
            agent: self.agent,
            project: self.project.map(project),
            since: self.since,
            until: self.until,
            conversation: self.conversation,
            limit: Some(self.limit),
            wait_ms: Some(PROGRESS_MS),
            env: Some(session.environment()),
            hosts: true,
        };
        let results = if self.no_wait {
            session.ask(|| params.clone())?
        } else {
            indexing::complete(session, &params, |it| it.indexing)?
        };
        let is_of_one = params.conversation.is_some();
        session.out.print(&results, |results| render(results, is_of_one, terminal_width()));
        let skipped = results.skipped.into_iter().map(|it| it.message);
        let unread = results.indexing.map(|it| format!("{it}. A later search may find more."));
        session.out.warn_people(&Vec::from_iter(skipped.chain(unread)));
        SUCCESS
    }
}

/// A path is made absolute, and need not exist any more. A name, or a host's path, stays as it is.
pub(crate) fn project(given: String) -> String {
    let is_path = (given.contains('/') && Host::split(&given).is_none())
        || given.trim_matches('.').is_empty();
    let path = Path::new(&given);
    let absolute = || path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    is_path.then(absolute).flatten().map_or(given.clone(), from_os)
}

fn render(results: &SearchResults, is_of_one: bool, width: Option<usize>) -> String {
    let all = results.conversations.iter().map(|it| conversation(it, is_of_one, width));
    let more =
        results.has_more.then(|| format!("{DIM}There are more, which --limit shows.{DIM:#}\n"));
    match Vec::from_iter(all.chain(more)) {
        blocks if blocks.is_empty() => "Nothing was found.\n".to_owned(),
        blocks => blocks.join("\n"),
    }
}

fn conversation(found: &ConversationHits, is_of_one: bool, width: Option<usize>) -> String {
    let about = &found.conversation;
    let title = about.title.as_ref().or(about.prompt.as_ref()).map(|it| fit(it, LONGEST_TITLE));
    let details =
        [Some(about.agent.clone()), about.pane.map(|it| it.to_string()), about.directory.clone()];
    let details = Vec::from_iter(details.into_iter().flatten()).join(" · ");
    let heading = [(title.unwrap_or_default(), BOLD), (details, DIM)];
    let heading = heading.map(|(text, style)| (format!("  {}", printable(&text)), style));
    let id = (printable(&about.id), AnsiColor::Cyan.on_default());
    let mut text = line([id].into_iter().chain(heading), width);
    let opening = |hit: &Hit| {
        let command = ["rekindle", "chat", &about.id, "--from", &hit.message].map(str::to_owned);
        format!("  {DIM}{}{DIM:#}\n", printable(&quoted(&command)))
    };
    for hit in &found.hits {
        let lead = (format!("  {:>4} {:<6} ", age(hit.time), hit.speaker()), DIM);
        let pieces = hit.pieces().into_iter().map(|it| (it.0, if it.1 { MARK } else { PLAIN }));
        text += &line([lead].into_iter().chain(pieces), width);
        text.extend(is_of_one.then(|| opening(hit)));
    }
    if found.has_more {
        let flag = if is_of_one { "--limit" } else { "--conversation" };
        text += &format!("  {DIM}It has more hits, which {flag} shows.{DIM:#}\n");
    }
    text.extend(found.hits.first().filter(|_| !is_of_one).map(opening));
    text
}

/// Cut to `width`.
fn line(pieces: impl Iterator<Item = (String, Style)>, width: Option<usize>) -> String {
    let mut room = width.unwrap_or(usize::MAX);
    let shown = pieces.map(|(text, style)| {
        let shown = fit(&text, room);
        room = room.saturating_sub(text.width());
        format!("{style}{shown}{style:#}")
    });
    String::from_iter(shown) + "\n"
}
