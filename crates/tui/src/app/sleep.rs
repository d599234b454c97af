//! Putting agents to sleep, and offering that when idle ones hold much of the machine's memory.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use rekindle_config::SleepAfter;
use rekindle_model::text::{bytes, counted};
use rekindle_protocol::methods::{SleepPane, WakePane};
use rekindle_protocol::view::PaneView;

use super::{App, Effect, Errand, callback};
use crate::dialogs::Menu;

/// Sleep is offered once idle agents hold one of this many parts of the memory.
const PARTS: u64 = 4;
const OFFERED: SleepAfter = SleepAfter::Idle(Duration::from_secs(30 * 60));

impl App {
    pub(super) fn sleep_or_wake(&mut self) {
        let Some(view) = self.focused() else { return };
        let pane = view.id.to_string();
        match view.asleep {
            true => self.ask(WakePane { pane }, |_, _| {}),
            false => self.ask(SleepPane { pane }, |_, _| {}),
        }
    }

    /// The figure to offer sleep with, while the config says nothing of it.
    pub(crate) fn sleep_offer(&self) -> Option<String> {
        let is_much = self.idle_memory() > self.here.memory? / PARTS;
        (is_much && self.config.sleep_after == SleepAfter::Unset).then(|| self.idle_figure())
    }

    pub(super) fn ask_about_sleep(&mut self) {
        let is_unset = self.config.sleep_after == SleepAfter::Unset;
        if self.idle_agents().next().is_none() && !is_unset {
            return self.say("No agent is idle and awake");
        }
        let text = format!(
            "{}. An agent that sleeps has no process. Its pane stays, and a prompt or a key resumes \
             it in its conversation. One that has a draft or background work stays awake.",
            self.idle_figure()
        );
        let mut menu = Menu::question("Put idle agents to sleep?", text);
        if self.idle_agents().next().is_some() {
            menu = menu.with("y", "Now", callback(Self::sleep_idle_agents));
        }
        if is_unset {
            let set = |value| {
                callback(move |app| app.effects.push(Effect::Errand(Errand::SetSleepAfter(value))))
            };
            menu = menu.with("a", "Always, after 30 idle minutes", set(OFFERED));
            menu = menu.with("v", "Never offer this again", set(SleepAfter::Never));
        }
        self.open(menu.with_cancel());
    }

    /// Reports once all have answered.
    fn sleep_idle_agents(&mut self) {
        let panes = Vec::from_iter(self.idle_agents().map(|it| it.id.to_string()));
        let (all, outcomes) = (panes.len(), Rc::new(RefCell::new(Vec::new())));
        for pane in panes {
            let outcomes = outcomes.clone();
            self.attempt(SleepPane { pane }, move |app, reply| {
                outcomes.borrow_mut().push(reply.err().map(|error| error.message));
                if outcomes.borrow().len() == all {
                    let awake = Vec::from_iter(outcomes.take().into_iter().flatten());
                    let title = format!("Put {} to sleep", counted(all - awake.len(), "agent"));
                    app.report(title, awake.join("\n"));
                }
            });
        }
    }

    /// On this machine.
    fn idle_agents(&self) -> impl Iterator<Item = &PaneView> {
        self.world.panes.values().filter(|pane| pane.host.is_none() && pane.could_sleep)
    }

    fn idle_memory(&self) -> u64 {
        self.idle_agents().filter_map(|pane| pane.memory).sum()
    }

    fn idle_figure(&self) -> String {
        match self.idle_agents().count() {
            0 => "No agent is idle now".to_owned(),
            1 => format!("1 idle agent holds {}", bytes(self.idle_memory())),
            count => format!("{count} idle agents hold {}", bytes(self.idle_memory())),
        }
    }
}
