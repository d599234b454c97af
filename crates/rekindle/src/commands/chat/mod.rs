mod render;
mod source;

use std::collections::HashMap;

use rekindle_model::Hint;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ChatPage, ChatQuery, ChatState, Message, ShowPane, ToolStatus};
use rekindle_protocol::{Code, Error, Remedy};

use self::render::{render, render_whole};
use self::source::Source;
use super::{Done, SUCCESS};
use crate::output::Output;
use crate::session::Session;

const PAGE: usize = 500;
/// So many are read again at each change, since they may have changed too.
const RECENT: u16 = 20;

/// Print the conversation of a pane, or any past one, without starting its agent
#[derive(clap::Args)]
pub(crate) struct Chat {
    /// A pane, or an id that `rekindle conversations` lists
    #[arg(value_name = "PANE|ID")]
    pane: String,
    /// Go on as it grows. With --json, a message that changes comes again with the same id
    #[arg(long, short)]
    follow: bool,
    /// Only the last N messages
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Begin at the message with this id, as `search` or --json gives it
    #[arg(long, value_name = "MESSAGE", conflicts_with = "last")]
    from: Option<String>,
}

impl Chat {
    pub(crate) fn run(self, session: &Session) -> Done {
        let count = self.last.unwrap_or(usize::MAX).max(RECENT.into());
        let (source, page) = Source::open(session, &self.pane, count.min(PAGE))?;
        let is_enough = |messages: &[Message]| {
            messages.len() >= count || messages.iter().any(|it| Some(&it.id) == self.from.as_ref())
        };
        let page = read_back(session, &source, page, is_enough)?;
        match absence(session, page.state, &self.pane, &source) {
            Some(error) if self.follow && page.state != ChatState::Unsupported => {
                session.out.warn(&error.message)
            }
            Some(error) => return Err(error),
            None if page.state == ChatState::Empty && !session.out.json => {
                session.out.print(&(), |()| "Nothing has been said yet.\n".to_owned())
            }
            None => {}
        }
        for message in &page.messages[self.start_in(&page.messages)?..] {
            let is_sought = Some(&message.id) == self.from.as_ref();
            session.out.print(message, if is_sought { render_whole } else { render });
        }
        if self.follow { follow(session, &source, page) } else { SUCCESS }
    }

    fn start_in(&self, messages: &[Message]) -> Result<usize, Error> {
        let Some(id) = &self.from else {
            return Ok(self.last.map_or(0, |last| messages.len().saturating_sub(last)));
        };
        messages.iter().position(|it| it.id == *id).ok_or_else(|| {
            let message = format!("the conversation has no message {:?}", one_line(id));
            Error::new(Code::Failed, message, "with --json, each message comes with its id")
        })
    }
}

/// Adds older messages to the last page, until they are enough or there are no more.
fn read_back(
    session: &Session,
    source: &Source,
    mut page: ChatPage,
    is_enough: impl Fn(&[Message]) -> bool,
) -> Result<ChatPage, Error> {
    page.messages.reverse();
    while let Some(before) = page.more.take().filter(|_| !is_enough(&page.messages)) {
        let older = source.before(session, Some(before), PAGE)?;
        page.messages.extend(older.messages.into_iter().rev());
        page.more = older.more;
    }
    page.messages.reverse();
    Ok(page)
}

fn follow(session: &Session, source: &Source, mut known: ChatPage) -> Done {
    loop {
        let recent = &known.messages[known.messages.len().saturating_sub(PAGE)..];
        let is_pending =
            |it: &&Message| it.tool.as_ref().is_some_and(|it| it.status == ToolStatus::Pending);
        let anchor = recent.iter().find(is_pending).or(recent.last());
        let query = ChatQuery {
            count: Some(if anchor.is_some() { RECENT } else { u16::MAX }),
            back_to: anchor.map(|it| it.id.clone()),
            changed_since: Some(known.version.clone()),
            ..ChatQuery::default()
        };
        let page = source.read(session, &query)?;
        let is_kept = |it: &Message| page.messages.iter().any(|other| other.id == it.id);
        if known.messages.last().is_some_and(|it| !is_kept(it)) {
            let is_same = page.conversation == known.conversation;
            session.out.warn(if is_same {
                "the conversation was rewound"
            } else {
                "the pane is now in another conversation"
            });
        }
        if page.conversation != known.conversation {
            known.messages.clear();
        }
        print_news(session.out, &known.messages, &page.messages);
        known = page;
    }
}

fn print_news(out: Output, known: &[Message], now: &[Message]) {
    let earlier: HashMap<_, _> = known.iter().map(|it| (&it.id, it)).collect();
    // A page may reach further back than the last one did.
    let is_older = |it: &&Message| {
        it.time.zip(known.first().and_then(|it| it.time)).is_some_and(|(a, b)| a < b)
    };
    let start = now.iter().position(|it| earlier.contains_key(&it.id));
    let start = start.unwrap_or_else(|| now.iter().take_while(is_older).count());
    let mut last = known.last().map(|it| &it.id);
    for message in now[start..].iter().filter(|it| earlier.get(&it.id) != Some(it)) {
        let (old, new) = (earlier.get(&message.id).map(|it| render(it)), render(message));
        let rest = match old.as_deref().and_then(|old| new.strip_prefix(old)) {
            Some(rest) if rest.is_empty() || last == Some(&message.id) => rest,
            _ => &new,
        };
        last = if rest.is_empty() { last } else { Some(&message.id) };
        out.print(message, |_| rest.to_owned());
    }
}

fn absence(session: &Session, state: ChatState, pane: &str, source: &Source) -> Option<Error> {
    let (code, message, hint): (_, _, Hint) = match state {
        ChatState::Ready | ChatState::Empty => return None,
        ChatState::Unknown if let Some((why, hint)) = lack_of_hooks(session, pane) => (
            Code::UnknownConversation,
            format!("{pane} has no hooks to name its conversation: {why}"),
            hint,
        ),
        ChatState::Unknown => (
            Code::UnknownConversation,
            format!("the conversation of {pane} is not known yet"),
            "an agent may name it only at its first prompt; --follow waits for that".into(),
        ),
        ChatState::Missing if matches!(source, Source::Conversation(_)) => (
            Code::TranscriptMissing,
            format!("the transcript of conversation {pane} is missing, and there is no copy"),
            "put the agent's file back, if you have a backup of it".into(),
        ),
        ChatState::Unsupported if matches!(source, Source::Conversation(_)) => (
            Code::Failed,
            format!("the agent of conversation {pane} keeps no chat that can be read"),
            Remedy::command(format!("new --conversation {pane}"), "opens it in its agent").into(),
        ),
        ChatState::Missing => (
            Code::TranscriptMissing,
            format!("the transcript of {pane} is missing"),
            Remedy::command("doctor", "says where it was looked for").into(),
        ),
        ChatState::Unsupported => (
            Code::Failed,
            format!("{pane} has no agent whose chat can be read"),
            Remedy::command(format!("read {pane}"), "shows its screen").into(),
        ),
    };
    Some(Error::new(code, message, hint))
}

fn lack_of_hooks(session: &Session, pane: &str) -> Option<(String, Hint)> {
    let view = session.ask(|| ShowPane { pane: pane.to_owned() }).ok()?;
    let install = view.remedy.filter(|it| matches!(it, Remedy::InstallHooks { .. }));
    Some((view.agent?.unarmed?, install.unwrap_or(Remedy::Look { pane: view.id }).into()))
}
