//! What an agent's screen shows, as far as it matters for typing.

use std::time::{Duration, Instant};

use rekindle_agents::composer::{FileSigns, InputBox};
use rekindle_agents::{Adapter, Lifecycle, Route};
use rekindle_terminal::{Screen, Switches};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Look {
    pub input: InputBox,
    pub files: FileSigns,
    pub shows_work: bool,
    pub shows_fading_state: bool,
    /// It has turned bracketed paste on, and no screen rule says that it is still loading.
    pub has_loaded: bool,
    /// It is loading, and will be ready as soon as it shows something else.
    pub is_ending_loading: bool,
    /// A screen rule would tell if it were idle.
    pub can_show_idle: bool,
    /// Only the hooks that `agents install` adds would tell of a turn.
    pub needs_hooks: bool,
    pub wants_focus_events: bool,
    /// The agent has a way to [`Input::Shelve`].
    pub can_shelve: bool,
    /// That way is a command, which now stands before the draft and needs only Enter.
    pub suggests_shelving: bool,
    /// The pause that the agent needs between a paste and Enter.
    pub enter_delay: Duration,
    /// When the screen last changed.
    pub drawn: Instant,
}

impl Look {
    pub fn at(screen: &Screen, agent: &Adapter, drawn: Instant) -> Self {
        let (switches, is_loading) = (screen.modes.switches, agent.is_loading(screen));
        Self {
            input: agent.input_box(screen),
            files: agent.file_signs(screen),
            shows_work: agent.sight(screen, &screen.lines).lifecycle == Lifecycle::Working
                || is_loading,
            shows_fading_state: agent.shows_fading_state(screen),
            has_loaded: switches.contains(Switches::BRACKETED_PASTE) && !is_loading,
            is_ending_loading: is_loading && agent.shows_end_of_loading(screen),
            can_show_idle: agent.shows(Lifecycle::Idle),
            needs_hooks: agent.route() == Route::Installed && !agent.shows(Lifecycle::Working),
            wants_focus_events: switches.contains(Switches::FOCUS),
            can_shelve: agent.shelving().is_some(),
            suggests_shelving: agent.suggests_shelving(screen),
            enter_delay: agent.enter_delay(),
            drawn,
        }
    }
}
