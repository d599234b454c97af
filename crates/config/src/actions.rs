//! All that a key can be bound to.

use rekindle_model::Direction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
    Up,
    Down,
}

impl Side {
    pub fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
            Self::Up => Self::Down,
            Self::Down => Self::Up,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    NextNeedy,
    Inbox,
    NewAgent,
    Palette,
    Help,
    Detach,
    Sidebar,
    Fold,
    FoldOthers,
    SidebarOrder,
    Menu,
    Redraw,

    Split(Direction),
    Zoom,
    ClosePane,
    RenamePane,
    Resume,
    Sleep,
    SleepIdle,
    ContinueLimited,
    Fork,
    Drafts,
    Reopen,
    SearchConversations,
    Diff,
    Task,
    Tasks,
    Usage,
    ChoosePane,
    NextPane,
    LastPane,
    Focus(Side),
    /// Moves that border by this many cells.
    Resize(Side, u16),
    Swap(isize),
    NextLayout,
    BreakPane,
    MovePane,

    Scroll,
    ScrollUp,
    Search,
    Paste,

    NewTab,
    /// Goes to the tab with this number, counted from one.
    Tab(usize),
    AskTab,
    NextTab,
    PreviousTab,
    LastTab,
    ShiftTab(isize),
    RenameTab,
    CloseTab,

    NewWorkspace,
    NextWorkspace,
    PreviousWorkspace,
    RenameWorkspace,

    /// Runs the command of the `[[run]]` entry with this index.
    Run(usize),
}

pub struct Described {
    pub action: Action,
    /// Its name in `config.toml`.
    pub name: &'static str,
    pub label: &'static str,
    /// Its default keys, which follow the prefix. They are tmux's wherever it has the action.
    pub(crate) keys: &'static str,
}

const fn bind(
    action: Action,
    name: &'static str,
    label: &'static str,
    keys: &'static str,
) -> Described {
    Described { action, name, label, keys }
}

/// The most useful come first.
pub const ACTIONS: &[Described] = &[
    bind(Action::NextNeedy, "next_needy", "Go to who needs you", "j"),
    bind(Action::Inbox, "inbox", "Open the inbox", "i"),
    bind(Action::NewAgent, "new_agent", "Start an agent or a task", "a"),
    bind(Action::Palette, "palette", "Find anything", ":"),
    bind(Action::Help, "help", "List the keys", "?"),
    bind(Action::Detach, "detach", "Detach", "d"),
    bind(Action::NewTab, "new_tab", "New tab", "c"),
    bind(Action::Split(Direction::Right), "split_right", "Split right", "%"),
    bind(Action::Split(Direction::Down), "split_down", "Split down", "\""),
    bind(Action::Zoom, "zoom", "Zoom the pane", "z"),
    bind(Action::ClosePane, "close_pane", "Close the pane", "x"),
    bind(Action::Resume, "resume", "Resume the agent, or its turn", "r"),
    bind(Action::Scroll, "scroll", "Scroll back and copy", "["),
    bind(Action::Search, "search", "Search the history", "/"),
    bind(Action::Paste, "paste", "Paste what was copied", "]"),
    bind(Action::Diff, "diff", "Review the changes", "D"),
    bind(Action::Task, "task", "Merge or discard the task", "t"),
    bind(Action::Tasks, "tasks", "List the tasks", "T"),
    bind(Action::Fork, "fork", "Fork the conversation", "F"),
    bind(Action::Sleep, "sleep", "Put to sleep, or wake", "S"),
    bind(Action::Drafts, "drafts", "Take back a prompt or kept draft", ""),
    bind(Action::Reopen, "reopen", "Reopen a closed conversation", "u"),
    bind(Action::SearchConversations, "search_conversations", "Search all conversations", "H"),
    bind(Action::ChoosePane, "choose_pane", "Choose a pane", "w s f q"),
    bind(Action::Sidebar, "sidebar", "Show or hide the sidebar", "b"),
    bind(Action::NextTab, "next_tab", "Next tab", "n"),
    bind(Action::PreviousTab, "previous_tab", "Previous tab", "p"),
    bind(Action::NextPane, "next_pane", "Next pane", "o"),
    bind(Action::LastTab, "last_tab", "Last tab", "l"),
    bind(Action::RenameTab, "rename_tab", "Rename the tab", ","),
    bind(Action::CloseTab, "close_tab", "Close the tab", "&"),
    bind(Action::AskTab, "go_to_tab", "Go to a tab by its number", "'"),
    bind(Action::SleepIdle, "sleep_idle", "Put all idle agents to sleep", "Z"),
    bind(Action::Usage, "usage", "Show tokens and quotas", "U"),
    bind(Action::ContinueLimited, "continue_limited", "Continue all limited agents", "G"),
    bind(Action::Fold, "fold", "Fold or unfold the group", "-"),
    bind(Action::FoldOthers, "fold_others", "Fold or unfold the other groups", "_"),
    bind(Action::SidebarOrder, "sidebar_order", "Order the sidebar by need or tab", "="),
    bind(Action::ShiftTab(-1), "move_tab_left", "Move the tab left", "<"),
    bind(Action::ShiftTab(1), "move_tab_right", "Move the tab right", ">"),
    bind(Action::LastPane, "last_pane", "Last pane", ";"),
    bind(Action::Focus(Side::Left), "focus_left", "Go to the pane on the left", "Left"),
    bind(Action::Focus(Side::Right), "focus_right", "Go to the pane on the right", "Right"),
    bind(Action::Focus(Side::Up), "focus_up", "Go to the pane above", "Up"),
    bind(Action::Focus(Side::Down), "focus_down", "Go to the pane below", "Down"),
    bind(Action::Resize(Side::Left, 1), "resize_left", "Move the border left", "C-Left"),
    bind(Action::Resize(Side::Right, 1), "resize_right", "Move the border right", "C-Right"),
    bind(Action::Resize(Side::Up, 1), "resize_up", "Move the border up", "C-Up"),
    bind(Action::Resize(Side::Down, 1), "resize_down", "Move the border down", "C-Down"),
    bind(Action::Resize(Side::Left, 5), "resize_far_left", "Move the border 5 left", "M-Left"),
    bind(Action::Resize(Side::Right, 5), "resize_far_right", "Move the border 5 right", "M-Right"),
    bind(Action::Resize(Side::Up, 5), "resize_far_up", "Move the border 5 up", "M-Up"),
    bind(Action::Resize(Side::Down, 5), "resize_far_down", "Move the border 5 down", "M-Down"),
    bind(Action::Swap(-1), "swap_previous", "Swap with the pane before", "{"),
    bind(Action::Swap(1), "swap_next", "Swap with the pane after", "}"),
    bind(Action::NextLayout, "next_layout", "Even out the panes, another way", "Space"),
    bind(Action::BreakPane, "break_pane", "Move the pane to a new tab", "!"),
    bind(Action::MovePane, "move_pane", "Move the pane elsewhere", "."),
    bind(Action::RenamePane, "rename_pane", "Rename the pane", "R"),
    bind(Action::NewWorkspace, "new_workspace", "New workspace", "C"),
    bind(Action::NextWorkspace, "next_workspace", "Next workspace", ")"),
    bind(Action::PreviousWorkspace, "previous_workspace", "Previous workspace", "("),
    bind(Action::RenameWorkspace, "rename_workspace", "Rename the workspace", "$"),
    bind(Action::Menu, "menu", "Open the pane's menu", "m"),
    bind(Action::ScrollUp, "scroll_up", "Scroll back a page", "PageUp"),
    bind(Action::Redraw, "redraw", "Draw the screen again", "C-l"),
    bind(Action::Tab(1), "tab_1", "Go to tab 1", "1"),
    bind(Action::Tab(2), "tab_2", "Go to tab 2", "2"),
    bind(Action::Tab(3), "tab_3", "Go to tab 3", "3"),
    bind(Action::Tab(4), "tab_4", "Go to tab 4", "4"),
    bind(Action::Tab(5), "tab_5", "Go to tab 5", "5"),
    bind(Action::Tab(6), "tab_6", "Go to tab 6", "6"),
    bind(Action::Tab(7), "tab_7", "Go to tab 7", "7"),
    bind(Action::Tab(8), "tab_8", "Go to tab 8", "8"),
    bind(Action::Tab(9), "tab_9", "Go to tab 9", "9"),
    bind(Action::Tab(10), "tab_10", "Go to tab 10", "0"),
];

impl Action {
    pub fn label(self) -> &'static str {
        ACTIONS.iter().find(|it| it.action == self).map_or("", |it| it.label)
    }

    /// Its name in `config.toml`.
    pub fn name(self) -> &'static str {
        ACTIONS.iter().find(|it| it.action == self).map_or("[[run]]", |it| it.name)
    }

    /// What a tmux user would type for it. It is empty for what tmux lacks.
    pub fn in_tmux(self) -> &'static str {
        match self {
            Self::Split(Direction::Right) => "split-window -h",
            Self::Split(Direction::Down) => "split-window -v",
            Self::Zoom => "resize-pane -Z",
            Self::ClosePane => "kill-pane",
            Self::Swap(_) => "swap-pane",
            Self::MovePane => "join-pane",
            Self::BreakPane => "break-pane",
            Self::NextLayout => "next-layout",
            Self::Scroll => "copy-mode",
            Self::NewTab => "new-window",
            Self::AskTab => "select-window",
            Self::RenameTab => "rename-window",
            Self::CloseTab => "kill-window",
            Self::NewWorkspace => "new-session",
            Self::RenameWorkspace => "rename-session",
            _ => "",
        }
    }
}
