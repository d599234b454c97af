use rekindle_model::text;
use rekindle_protocol::Code;
use rekindle_protocol::methods::Follow;
use rekindle_protocol::view::{Event, word};

use super::Done;
use crate::session::Session;

/// Follow what happens to panes, one event a line
#[derive(clap::Args)]
pub(crate) struct Events {
    /// First replay the events after this one
    #[arg(long, value_name = "CURSOR")]
    since: Option<String>,
}

impl Events {
    /// Goes on with the next server if this one is lost.
    pub(crate) fn run(mut self, session: &Session) -> Done {
        loop {
            match self.follow(session) {
                Err(error) if error.code == Code::ServerLost => {}
                done => return done,
            }
        }
    }

    fn follow(&mut self, session: &Session) -> Done {
        let mut client = session.connect()?;
        self.since = Some(client.call(&Follow { since: self.since.clone() })?.cursor);
        loop {
            let event: Event = client.next_line()?;
            session.out.print(&event, describe);
            self.since = Some(event.cursor);
        }
    }
}

fn describe(event: &Event) -> String {
    let state = event.state.iter().flat_map(|it| {
        [word(it.process), word(it.lifecycle), it.message.clone().unwrap_or_default()]
    });
    let notice = event
        .notification
        .iter()
        .flat_map(|it| [format!("{}:", it.notice.title), it.notice.body.clone()]);
    let words: Vec<_> =
        event.pane.iter().map(ToString::to_string).chain(state).chain(notice).collect();
    format!("{} {} {}\n", event.cursor, event.kind, text::printable(&words.join(" ")))
}
