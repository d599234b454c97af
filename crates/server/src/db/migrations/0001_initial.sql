-- Workspaces, tabs and split trees, as one JSON document.
CREATE TABLE layout (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    state TEXT NOT NULL
) STRICT;

-- A pane as JSON, and how much of its journal that accounts for.
CREATE TABLE panes (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL,
    journal_segment INTEGER NOT NULL,
    journal_offset INTEGER NOT NULL
) STRICT;

CREATE TABLE notifications (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pane INTEGER,
    notice TEXT NOT NULL,
    read INTEGER NOT NULL DEFAULT 0,
    time INTEGER NOT NULL DEFAULT (unixepoch()),
    -- What became of it outside the inbox, as JSON, and whether that is the last word.
    delivery TEXT NOT NULL DEFAULT '[]',
    delivered INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX unread_notifications ON notifications (pane) WHERE NOT read;
CREATE INDEX undelivered_notifications ON notifications (id) WHERE NOT delivered;

CREATE TABLE events (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    event TEXT NOT NULL
) STRICT;

-- A task as JSON.
CREATE TABLE tasks (
    name TEXT PRIMARY KEY,
    state TEXT NOT NULL
) STRICT;

-- The set-up commands that the user has allowed, each for one repository.
CREATE TABLE trusted (
    repository TEXT NOT NULL,
    command TEXT NOT NULL,
    PRIMARY KEY (repository, command)
) STRICT;

-- Closed panes that had a conversation, as JSON, so that it can be reopened as it was started.
CREATE TABLE closed (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state TEXT NOT NULL
) STRICT;

-- The prompts that came with a key. The outcome is JSON, and NULL while one is being typed.
CREATE TABLE prompts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pane INTEGER NOT NULL,
    key TEXT NOT NULL,
    outcome TEXT,
    UNIQUE (pane, key)
) STRICT;
