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
    pane TEXT,
    -- For a copy of another machine's: its id there, and its time.
    origin TEXT UNIQUE,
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

-- The prompts that came with a key. What became of each is JSON.
CREATE TABLE prompts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pane INTEGER NOT NULL,
    key TEXT NOT NULL,
    fate TEXT NOT NULL,
    UNIQUE (pane, key)
) STRICT;

-- What was last known of another machine's panes, as JSON.
CREATE TABLE mirrors (
    host TEXT PRIMARY KEY,
    state TEXT NOT NULL
) STRICT;

-- How far through the events each `[[on]]` entry of the config has got. Both are JSON.
CREATE TABLE reactions (
    rule TEXT PRIMARY KEY,
    state TEXT NOT NULL
) STRICT;

-- The prompts that wait for an agent, each with what clients see of it as JSON.
CREATE TABLE queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pane INTEGER NOT NULL,
    key TEXT NOT NULL,
    view TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (pane, key)
) STRICT;
