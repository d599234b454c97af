//! What the server tells.

use rekindle_model::{Exit, PaneId};
use rekindle_protocol::Error;
use rekindle_protocol::methods::{
    ClosePane, Inbox, LayoutView, ListAgents, ListConversations, ListTasks, SetPalette,
};
use rekindle_protocol::view::{
    Event, INBOX_UPDATED, Notification, PANE_CLOSED, PANE_FOCUSED, PaneView, Process, TASKS_UPDATED,
};
use rekindle_terminal::Palette;
use serde_json::Value;

use super::App;
use super::waiting::OPENING;

pub(crate) enum News {
    Connected(Snapshot),
    Event(Box<Event>),
    Link(Link),
    Reply(u64, Result<Value, Error>),
}

pub(crate) struct Snapshot {
    pub(crate) panes: Vec<PaneView>,
    pub(crate) layout: LayoutView,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Opening,
    Up,
    Lost,
    /// By the user.
    Stopped,
    /// No server will start, for this reason.
    Broken(Error),
}

impl App {
    pub(crate) fn hear(&mut self, news: News) {
        let focus = self.focus();
        self.is_dirty = true;
        self.keyboard.attended.take_if(|_| !matches!(news, News::Reply(..)));
        match news {
            News::Connected(snapshot) => self.connected(snapshot),
            News::Event(event) => self.happened(*event),
            News::Reply(id, reply) => self.replied(id, reply),
            News::Link(link) => self.cut_off(link),
        }
        if let Some(heir) =
            self.focus().filter(|_| focus.is_some_and(|it| self.world.layout.tab_of(it).is_none()))
            && self.only.is_none()
        {
            self.keyboard.guard(heir);
            self.arrive_at(heir);
        }
        self.follow_restore();
        self.leave_if_over();
    }

    pub(crate) fn set_palette(&mut self, palette: Palette) {
        if self.here.palette != palette {
            (self.here.palette, self.is_dirty) = (palette.clone(), true);
            self.tell(SetPalette { palette });
        }
    }

    fn cut_off(&mut self, link: Link) {
        match (&self.link, link) {
            (Link::Opening, Link::Lost) => {}
            (Link::Opening, Link::Broken(error)) => self.farewell = Some(Err(error)),
            (Link::Opening, _) => self.farewell = Some(Ok("the server was stopped".to_owned())),
            (_, link) => {
                if let Link::Broken(error) = &link {
                    self.fail(error);
                }
                self.link = link;
            }
        }
    }

    fn connected(&mut self, Snapshot { panes, layout }: Snapshot) {
        let is_first = std::mem::replace(&mut self.link, Link::Up) == Link::Opening;
        self.world.panes = panes.into_iter().map(|pane| (pane.id, pane)).collect();
        // A database that was put back from its copy counts from an earlier number.
        self.world.layout.version = 0;
        self.world.take_layout(layout);
        self.windows.values_mut().for_each(|window| window.try_again());
        if is_first {
            self.waiting.end(OPENING);
            match self.focus() {
                Some(pane) => self.arrive_at(pane),
                None => self.first_shell(),
            }
        }
        if self.only.is_some() {
            return;
        }
        self.refresh_inbox();
        self.cards.retry_fetches();
        self.ask_about_restore();
        self.refresh_tasks();
        if self.world.panes.values().all(|pane| pane.agent.is_none()) {
            let env = Some(self.here.environment.clone());
            self.fetch(ListAgents { reload: false, env }, |app, agents| app.world.agents = agents);
            let own = ListConversations { own: true, ..ListConversations::default() };
            self.fetch(own, |app, past| app.world.is_new = past.is_empty());
        }
    }

    fn happened(&mut self, event: Event) {
        let Event { kind, pane, state, notification, layout, .. } = event;
        if let Some(layout) = layout {
            self.world.take_layout(layout);
        }
        if let Some(notification) = notification {
            self.notified(&notification);
        }
        match (kind.as_str(), pane, state) {
            (INBOX_UPDATED, ..) => self.refresh_inbox(),
            (TASKS_UPDATED, ..) => self.refresh_tasks(),
            (PANE_CLOSED, Some(pane), _) => self.closed(pane),
            (PANE_FOCUSED, Some(pane), _) if self.only.is_none() => {
                self.keyboard.guard(pane);
                self.go_to(pane);
            }
            (_, _, Some(state)) => self.updated(state),
            _ => {}
        }
    }

    fn closed(&mut self, pane: PaneId) {
        if self.world.panes.remove(&pane).is_some_and(|it| it.task.is_some()) {
            self.refresh_tasks();
        }
    }

    fn updated(&mut self, pane: PaneView) {
        self.world.is_new &= pane.agent.is_none();
        if self.awaited_task.take_if(|name| pane.task.as_ref() == Some(name)).is_some() {
            self.turn_to_new(pane.id);
        }
        if self.was_dismissed(&pane) {
            self.tell(ClosePane { pane: pane.id.to_string() });
        }
        self.world.panes.insert(pane.id, pane);
    }

    /// Someone typed `exit` or Ctrl-D, and expects the pane to be gone. A shell passes on its last
    /// command's status then, but may also fail so in a shutdown, which its keeper waits out.
    fn was_dismissed(&self, pane: &PaneView) -> bool {
        let Some((Exit::Code(status), window)) = pane.exit.zip(self.windows.get(&pane.id)) else {
            return false;
        };
        let is_sure = status == 0 || (pane.keeper_pid.is_none() && self.only.is_none());
        // A command that a key has started, such as a git client, has been left by its own key.
        let was_left = status == 0 && self.config.run.iter().any(|it| it.argv() == pane.argv);
        let is_dismissable = pane.shell || ((pane.restart || was_left) && self.only.is_none());
        is_sure && is_dismissable && window.was_just_typed_in()
    }

    fn notified(&mut self, Notification { id, pane, notice, .. }: &Notification) {
        // A keeper passes on only what its own server has.
        let shown = self.focus().and_then(|it| it.host);
        if shown.is_some()
            && shown != pane.and_then(|it| it.host)
            && self.config.notifications.terminal
        {
            self.announce(*id, notice.title.clone(), notice.body.clone());
        }
        if self.only.is_none() {
            self.refresh_inbox();
            if pane.is_none() || *pane != self.focus() {
                let body = notice.body_with(|remedy| self.word(remedy));
                self.say([&notice.title, ": ", &body].concat().trim_end_matches(": "));
            }
        }
    }

    pub(crate) fn refresh_inbox(&mut self) {
        self.fetch(Inbox { all: self.dialog.is_some() }, |app, notifications| {
            app.withdraw_read(&notifications);
            (app.world.read, app.world.unread) = notifications.into_iter().partition(|it| it.read);
        });
    }

    pub(crate) fn refresh_tasks(&mut self) {
        if self.only.is_none() {
            let env = Some(self.here.environment.clone());
            self.attempt(ListTasks { hosts: true, cached: true, env }, |app, all| {
                _ = all.map(|all| app.world.tasks = all)
            });
        }
    }

    pub(super) fn leave_if_over(&mut self) {
        let words = match self.only {
            _ if self.link == Link::Opening || self.waiting.is_on() => None,
            Some(pane) => self.end_of(pane),
            None => (self.world.layout.recent.is_empty() && self.world.closing.is_empty())
                .then(|| "no panes are left".to_owned()),
        };
        self.farewell = self.farewell.take().or(words.map(Ok));
    }

    fn end_of(&self, id: PaneId) -> Option<String> {
        let is_cut_off =
            self.link != Link::Up && self.windows.get(&id).is_some_and(|it| it.is_over());
        match self.world.panes.get(&id) {
            Some(PaneView { process: Process::Exited, message: Some(how), .. }) => {
                Some(format!("{id} {how}"))
            }
            Some(_) if !is_cut_off => None,
            _ => Some(format!("{id} has ended")),
        }
    }
}
