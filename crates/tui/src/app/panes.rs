//! Starting, resuming and closing panes.

use rekindle_config::{Action, Opening};
use rekindle_model::{Direction, Lifecycle, PaneId, WHOLE};
use rekindle_protocol::methods::{ArmPane, Armed, ClosePane, Fork, GetLayout, NewPane, Resume};
use rekindle_protocol::view::{PaneView, Process};
use rekindle_protocol::{Code, Error, Method, Remedy};
use rekindle_terminal::Size;

use super::{App, Effect, Link, callback, label};
use crate::dialogs::{Menu, continuing, prompts};
use crate::geometry::{Tile, Tiling, halves};

const SMALLEST_SPLIT: Size = Size { cols: 6, rows: 1 };

impl App {
    /// A request for a shell beside the focused pane, at the size that it will have.
    pub(crate) fn new_pane(&self, split: Option<Direction>) -> Result<NewPane, Error> {
        let area = self.areas().panes;
        let tile = self.world.tab().and_then(|tab| Tiling::of(&tab.tree, area).tile(self.focus()?));
        let frame = tile
            .zip(split)
            .map(|(tile, direction)| halves(tile.frame, direction, WHOLE / 2, [0; 2])[2]);
        let tile = Tile::ruled(PaneId::default(), frame.unwrap_or(area));
        if frame.is_some()
            && (tile.body.width < SMALLEST_SPLIT.cols || tile.body.height < SMALLEST_SPLIT.rows)
        {
            return Err(Error::new(
                Code::Failed,
                "there is no room for another pane",
                "open a tab",
            ));
        }
        Ok(NewPane {
            cwd: self.directory().clone(),
            env: Some(self.here.environment.clone()),
            beside: self.focus().map(|pane| pane.to_string()),
            split,
            size: Some(tile.size()),
            ..NewPane::default()
        })
    }

    pub(super) fn first_shell(&mut self) {
        let leave = |app: &mut Self, error| app.farewell = Some(Err(error));
        match self.new_pane(None) {
            Ok(params) => self.start(params, leave),
            Err(error) => leave(self, error),
        }
    }

    /// In the focused pane's directory, or in the one that we were started in if that is gone.
    pub(super) fn new_shell(&mut self, split: Option<Direction>) {
        match self.new_pane(split) {
            Ok(params) => self.start(params.clone(), move |app, error| match error.code {
                Code::LaunchFailed if params.cwd != app.here.cwd => {
                    app.open_pane(NewPane { cwd: app.here.cwd.clone(), ..params })
                }
                _ => app.fail(&error),
            }),
            Err(error) => self.fail(&error),
        }
    }

    /// Runs one of the user's own commands, in the focused pane's directory.
    pub(super) fn run_command(&mut self, index: usize) {
        let Some(run) = self.config.run.get(index) else { return };
        let (title, argv) = (run.title(), run.argv());
        let split = match run.open {
            Opening::Popup => return self.popup(title, argv, self.directory().clone()),
            Opening::Tab => None,
            Opening::Right => Some(Direction::Right),
            Opening::Below => Some(Direction::Down),
        };
        match self.new_pane(split) {
            Ok(params) => self.open_pane(NewPane { argv, ..params }),
            Err(error) => self.fail(&error),
        }
    }

    pub(crate) fn open_pane(&mut self, params: impl Method<Reply = PaneView>) {
        self.start(params, |app, error| app.fail(&error));
    }

    /// Makes a pane and turns to it, in this client alone.
    pub(crate) fn start(
        &mut self,
        params: impl Method<Reply = PaneView>,
        failed: impl FnOnce(&mut Self, Error) + 'static,
    ) {
        self.attempt_and_wait(params, |app, reply, is_awaited| match reply {
            Ok(pane) if is_awaited => {
                app.turn_to_new(pane.id);
                app.world.panes.entry(pane.id).or_insert(pane);
            }
            Ok(_) => {}
            Err(error) if is_awaited => failed(app, error),
            Err(error) => app.fail(&error),
        });
    }

    /// The layout that has it may not have come yet.
    pub(crate) fn turn_to_new(&mut self, pane: PaneId) {
        self.ask_and_wait(GetLayout {}, move |app, layout| {
            app.world.take_layout(layout);
            match app.world.layout.tab_of(pane) {
                Some(_) => app.go_to(pane),
                None => app.drop_held_input(),
            }
        });
    }

    pub(crate) fn reopen(&mut self, conversation: String) {
        if let Ok(params) = self.new_pane(None) {
            // The focused pane may be on another machine than the conversation.
            let (conversation, cwd) = (Some(conversation), self.here.cwd.clone());
            self.open_pane(NewPane { conversation, cwd, beside: None, ..params });
        }
    }

    pub(super) fn fork(&mut self) {
        if let Some(pane) = self.focus() {
            let env = self.here.environment.clone();
            self.open_pane(Fork { pane: pane.to_string(), env, ..Fork::default() });
        }
    }

    pub(super) fn resume(&mut self) {
        let Some(view) = self.focused() else { return };
        let (pane, env) = (view.id.to_string(), self.here.environment.clone());
        if self.link == Link::Stopped {
            self.effects.push(Effect::StartServer);
        } else if matches!(view.remedy, Some(Remedy::InstallHooks { .. })) {
            self.attempt(ArmPane { pane }, |app, reply| match reply {
                Ok(Armed { restarted: true }) => app.say("Added the hooks, and started it again"),
                Ok(_) => app.say("Added the hooks; they work from its next start"),
                Err(error) => app.fail(&error),
            });
        } else if matches!(view.remedy, Some(Remedy::Continue { .. })) {
            continuing::go_on(self, &view.clone());
        } else {
            let (missing, params) =
                (view.missing.clone(), Resume { pane: pane.clone(), env, ..Resume::default() });
            self.attempt(params, |app, reply| match reply {
                Err(error)
                    if let Some(missing) = missing.filter(|_| error.code == Code::LaunchFailed) =>
                {
                    prompts::relocate(app, pane, missing)
                }
                Err(error) if error.code == Code::AlreadyRunning => app.say(error.message),
                Err(error) => app.fail(&error),
                Ok(_) => {}
            });
        }
    }

    /// It asks first if any of them is at work.
    pub(crate) fn close(&mut self, panes: Vec<PaneId>) {
        let busy: Vec<_> =
            self.world.views(panes.clone()).into_iter().filter_map(work_of).collect();
        if busy.is_empty() {
            return self.close_now(&panes);
        }
        let title = if panes.len() == 1 { "Close the pane?" } else { "Close these panes?" };
        let close = callback(move |app| app.close_now(&panes));
        self.open(Menu::question(title, busy.join("\n")).with("y", "Close", close).with_cancel());
    }

    fn close_now(&mut self, panes: &[PaneId]) {
        let has_conversation =
            |it: &&PaneView| it.agent.as_ref().is_some_and(|it| it.conversation.is_some());
        let key = self.config.keys.spellings(Action::Reopen).into_iter().next();
        if let Some(key) =
            key.filter(|_| self.world.views(panes.to_vec()).iter().any(has_conversation))
        {
            self.say(format!("{key} reopens a closed conversation"));
        }
        // A program may take seconds to end, and nothing more should be typed to it.
        self.world.closing.extend(panes);
        self.unzoom();
        self.world.hide_closing();
        if let Some(heir) = self.focus() {
            self.arrive_at(heir);
        }
        for &pane in panes {
            self.attempt(ClosePane { pane: pane.to_string() }, move |app, reply| {
                app.world.closing.retain(|&other| other != pane);
                if let Err(error) = reply {
                    app.fail(&error);
                }
                app.fetch(GetLayout {}, |app, layout| app.world.take_layout(layout));
            });
        }
    }
}

fn work_of(pane: &PaneView) -> Option<String> {
    let name = label(pane);
    match (pane.lifecycle, pane.background.first(), &pane.job) {
        (Lifecycle::Working, ..) => Some(format!("{name} is working.")),
        (Lifecycle::Blocked, ..) => Some(format!("{name} waits for an answer.")),
        (_, Some(work), _) => Some(format!("{name} still runs {work}.")),
        _ if pane.asleep => None,
        _ if pane
            .agent
            .as_ref()
            .is_some_and(|it| it.pid.is_some() && it.conversation.is_some()) =>
        {
            None
        }
        (_, _, Some(job)) => Some(format!("{job} is running.")),
        _ => (!pane.shell && pane.agent.is_none() && pane.process == Process::Live)
            .then(|| format!("{name} is running.")),
    }
}
