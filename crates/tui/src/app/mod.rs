//! All that one client knows, and what it does about each input and each piece of news.
//!
//! Nothing here does I/O. What is to be done goes out as an [`Effect`].

mod actions;
mod arrange;
mod habits;
mod keyboard;
mod mouse;
mod navigate;
mod news;
mod opening;
mod panes;
mod popup;
mod remedy;
mod requests;
mod restore;
mod scrolling;
mod sidebar;
mod sleep;
mod status_line;
mod waiting;
mod windows;
mod world;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use ratatui::layout::Rect;
use rekindle_agents::environment::Environment;
use rekindle_config::{Config, SleepAfter};
use rekindle_model::{NotificationId, PaneId, TabId, Tree};
use rekindle_protocol::Error;
use rekindle_protocol::methods::OpenPopup;
use rekindle_protocol::stream::Packet;
use rekindle_protocol::view::PaneView;
use rekindle_terminal::{Palette, Size};

pub(crate) use self::habits::{Habit, Habits, has_secret};
pub(crate) use self::keyboard::Chord;
use self::keyboard::Keyboard;
use self::mouse::Pointer;
pub(crate) use self::news::{Link, News, Snapshot};
pub(crate) use self::popup::Popup;
use self::requests::Requests;
pub(crate) use self::requests::{Interest, Request};
use self::restore::Restore;
pub(crate) use self::sidebar::Shown;
use self::sidebar::Sidebar;
use self::status_line::StatusLine;
use self::waiting::Waiting;
pub(crate) use self::windows::{StreamId, Window};
pub(crate) use self::world::{World, heading, label};
use crate::dialogs::Dialog;
use crate::dialogs::directories::Listing;
use crate::dialogs::inbox::Cards;
use crate::dialogs::preview::Preview;
use crate::dialogs::search::Searching;
use crate::geometry::{Tile, Tiling};
use crate::scroll::Scroll;
use crate::view::Target;

/// Below this many columns the sidebar is hidden, and lies over the panes when it is asked for.
const NARROW: u16 = 80;
const TOAST_STAYS: Duration = Duration::from_secs(10);
const FLASH_STAYS: Duration = Duration::from_secs(5);

/// What a button or an item does.
pub(crate) type Callback = Rc<dyn Fn(&mut App)>;

pub(crate) fn callback(work: impl Fn(&mut App) + 'static) -> Callback {
    Rc::new(work)
}

pub(crate) enum Effect {
    Request(Request),
    Attach(StreamId, PaneId),
    OpenPopup(StreamId, OpenPopup),
    Send(StreamId, Packet),
    /// Once all has been sent.
    Detach(StreamId),
    /// At once.
    HangUp(StreamId),
    /// To the outer terminal.
    Write(String),
    Announce {
        id: String,
        title: String,
        body: String,
    },
    /// Takes back the announcement with this id.
    Withdraw(String),
    Copy(String),
    Repaint,
    StartServer,
    Errand(Errand),
}

/// Work on this machine that may be slow, and so is done on a thread of its own.
pub(crate) enum Errand {
    RunStatusCommand(Vec<String>, PathBuf),
    ListDirectories(PathBuf),
    Browse(String, Environment),
    Remember(Habit),
    SetSleepAfter(SleepAfter),
}

/// Where this client runs.
pub(crate) struct Here {
    pub(crate) environment: Environment,
    pub(crate) cwd: PathBuf,
    pub(crate) size: Size,
    pub(crate) palette: Palette,
    pub(crate) has_focus: bool,
    /// The machine's, in bytes.
    pub(crate) memory: Option<u64>,
}

/// A box over the panes, until the next key.
pub(crate) struct Toast {
    pub(crate) title: String,
    pub(crate) body: String,
    pub(crate) is_error: bool,
}

pub(crate) struct App {
    pub(crate) here: Here,
    pub(crate) config: Config,
    pub(crate) world: World,
    pub(crate) link: Link,
    /// For `attach`: the one pane that is shown, with nothing around it.
    pub(crate) only: Option<PaneId>,
    pub(crate) zoomed: Vec<TabId>,
    pub(crate) sidebar: Sidebar,
    pub(crate) status_line: StatusLine,
    pub(crate) preview: Preview,
    pub(crate) windows: BTreeMap<PaneId, Window>,
    pub(crate) scrolls: BTreeMap<PaneId, Scroll>,
    pub(crate) dialog: Option<Box<dyn Dialog>>,
    pub(crate) search: Searching,
    pub(crate) popup: Option<Popup>,
    pub(crate) toast: Option<(Toast, Instant)>,
    /// A few words in the bar.
    pub(crate) flash: Option<(String, Instant)>,
    /// Why nothing can be saved now.
    pub(crate) obstacle: Option<String>,
    pub(crate) restore: Restore,
    pub(crate) keyboard: Keyboard,
    pub(crate) pointer: Pointer,
    /// What is where on the screen, topmost last.
    pub(crate) targets: Vec<(Rect, Target)>,
    /// Something other than a pane's contents has changed.
    pub(crate) is_dirty: bool,
    /// Set to leave, with these words.
    pub(crate) farewell: Option<Result<String, Error>>,
    pub(crate) effects: Vec<Effect>,
    /// The task that was asked for here, until its pane is there to turn to.
    pub(crate) awaited_task: Option<String>,
    /// A form that the server refused long after it was sent, for when it is next asked for.
    pub(crate) draft: Option<Box<dyn Dialog>>,
    pub(crate) habits: Habits,
    pub(crate) listing: Listing,
    pub(crate) cards: Cards,
    pub(crate) waiting: Waiting,
    requests: Requests,
    copied: String,
    /// The last few that the outer terminal was told of.
    announced: Vec<NotificationId>,
    last_stream: StreamId,
}

pub(crate) struct Areas {
    /// With its edge. It is empty while it is hidden.
    pub(crate) sidebar: Rect,
    pub(crate) panes: Rect,
    pub(crate) bar: Rect,
}

impl App {
    pub(crate) fn new(here: Here, config: Config, only: Option<PaneId>) -> Self {
        let mut app = Self {
            here,
            config: Config::default(),
            world: World::default(),
            link: Link::Opening,
            only,
            zoomed: Vec::new(),
            sidebar: Sidebar::default(),
            status_line: StatusLine::default(),
            preview: Preview::default(),
            windows: BTreeMap::new(),
            scrolls: BTreeMap::new(),
            dialog: None,
            search: Searching::default(),
            popup: None,
            toast: None,
            flash: None,
            obstacle: None,
            restore: Restore::default(),
            keyboard: Keyboard::default(),
            pointer: Pointer::default(),
            targets: Vec::new(),
            is_dirty: true,
            farewell: None,
            effects: Vec::new(),
            awaited_task: None,
            draft: None,
            habits: Habits::default(),
            listing: Listing::default(),
            cards: Cards::default(),
            waiting: Waiting::default(),
            requests: Requests::default(),
            copied: String::new(),
            announced: Vec::new(),
            last_stream: 0,
        };
        app.configure(config);
        app
    }

    pub(crate) fn configure(&mut self, config: Config) {
        if config.tui != self.config.tui {
            let folded = std::mem::take(&mut self.sidebar.folded);
            self.sidebar = Sidebar { folded, ..Sidebar::default() };
        }
        if config.problems != self.config.problems {
            self.toast = None;
            if !config.problems.is_empty() {
                self.complain("A mistake in the config", config.problems.join("\n"));
            }
        }
        (self.config, self.is_dirty) = (config, true);
    }

    pub(crate) fn set_obstacle(&mut self, obstacle: Option<String>) {
        if obstacle != self.obstacle {
            obstacle.iter().for_each(|it| self.complain("Nothing can be saved", it));
            (self.obstacle, self.is_dirty) = (obstacle, true);
        }
    }

    pub(crate) fn focus(&self) -> Option<PaneId> {
        self.only.or(self.world.layout.focus())
    }

    pub(crate) fn focused(&self) -> Option<&PaneView> {
        self.world.panes.get(&self.focus()?)
    }

    /// The focused pane's, or else the one that we were started in.
    pub(crate) fn directory(&self) -> &PathBuf {
        self.focused().map_or(&self.here.cwd, |pane| &pane.cwd)
    }

    pub(crate) fn areas(&self) -> Areas {
        let Size { cols, rows } = self.here.size;
        let (screen, nothing) = (Rect::new(0, 0, cols, rows), Rect::default());
        if self.only.is_some() {
            return Areas { sidebar: nothing, panes: screen, bar: nothing };
        }
        let (above, usual) = (Rect { height: rows - 1, ..screen }, self.config.tui.sidebar_width);
        let width = match self.sidebar.width {
            _ if !self.shows_sidebar() => 0,
            _ if self.is_narrow() => usual.max(16).min(cols),
            dragged => dragged.unwrap_or(usual.min(cols / 3)).clamp(16, cols / 2),
        };
        let left = if self.is_narrow() { 0 } else { width };
        Areas {
            sidebar: Rect { width, ..above },
            panes: Rect { x: left, width: cols - left, ..above },
            bar: Rect::new(0, rows - 1, cols, 1),
        }
    }

    /// The panes that are shown.
    pub(crate) fn tiling(&self) -> Tiling {
        let (area, tab) = (self.areas().panes, self.world.tab());
        match (self.focus(), tab) {
            (Some(pane), _) if self.only.is_some() => {
                Tiling { tiles: vec![Tile { pane, frame: area, body: area }], dividers: Vec::new() }
            }
            (Some(pane), Some(tab)) if self.zoomed.contains(&tab.id) => {
                Tiling::of(&Tree::Pane(pane), area)
            }
            _ => tab.map(|tab| Tiling::of(&tab.tree, area)).unwrap_or_default(),
        }
    }

    pub(crate) fn is_narrow(&self) -> bool {
        self.here.size.cols < NARROW
    }

    fn shows_sidebar(&self) -> bool {
        self.sidebar.is_open.unwrap_or(self.config.tui.sidebar && !self.is_narrow())
    }

    pub(crate) fn open(&mut self, dialog: impl Dialog + 'static) {
        self.dialog = Some(Box::new(dialog));
    }

    pub(crate) fn say(&mut self, words: impl Into<String>) {
        self.flash = Some((words.into(), Instant::now() + FLASH_STAYS));
    }

    pub(crate) fn report(&mut self, title: impl Into<String>, body: impl Into<String>) {
        let toast = Toast { title: title.into(), body: body.into(), is_error: false };
        self.toast = Some((toast, Instant::now() + TOAST_STAYS));
    }

    /// With no notes, there is no need for a body.
    pub(crate) fn report_outcome(&mut self, title: String, notes: &[String]) {
        match notes {
            [] => self.say(title),
            _ => self.report(title, notes.join("\n")),
        }
    }

    pub(crate) fn complain(&mut self, title: impl Into<String>, body: impl Into<String>) {
        let toast = Toast { title: title.into(), body: body.into(), is_error: true };
        self.toast = Some((toast, Instant::now() + TOAST_STAYS));
    }

    pub(crate) fn fail(&mut self, error: &Error) {
        self.complain(&error.message, self.hint(error));
    }

    /// When [`Self::settle`] next has something to do.
    pub(crate) fn due(&self) -> Option<Instant> {
        let notes = [self.toast.as_ref().map(|it| it.1), self.flash.as_ref().map(|it| it.1)];
        let scrolls = self.scrolls.values().map(|scroll| scroll.expires);
        notes
            .into_iter()
            .chain([self.keyboard.due(), self.pointer.due(), self.awaited(), self.waiting.due])
            .chain(self.dialog.as_ref().map(|dialog| dialog.due()))
            .chain([self.status_line.due])
            .chain(scrolls)
            .flatten()
            .min()
    }

    /// Brings everything in line with what has happened, and with the time.
    pub(crate) fn settle(&mut self, now: Instant) {
        let is_due = self.due().is_some_and(|due| due <= now);
        self.is_dirty |= is_due;
        if is_due {
            self.toast.take_if(|it| it.1 <= now);
            self.flash.take_if(|it| it.1 <= now);
            self.clear_copied_selections(now);
            self.waiting.due.take_if(|due| *due <= now);
            self.keyboard.keep_time(now);
            self.keep_dragging(now);
            self.stop_awaiting(now);
        }
        self.take_held_input();
        self.tend_dialog(now);
        self.tend_windows();
        self.tend_status_line(now);
        self.fit_popup();
        self.tend_scrolls();
    }

    fn tend_dialog(&mut self, now: Instant) {
        let Some(mut dialog) = self.dialog.take() else { return self.cards.put_away(&self.world) };
        dialog.tend(now, self);
        self.dialog = Some(dialog);
    }
}
