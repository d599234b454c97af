-- A change to this file has every index built again.

CREATE TABLE conversations (
    key INTEGER PRIMARY KEY,
    -- The id of the agent, and the home in which it keeps the conversation.
    agent TEXT NOT NULL,
    home TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT,
    prompt TEXT,
    directory TEXT,
    time INTEGER NOT NULL,
    -- The file that was read, its stamp at that time, and a checksum that stays while it only grows.
    file TEXT NOT NULL,
    length INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    seal INTEGER,
    UNIQUE (agent, home, id)
);
CREATE INDEX conversations_by_file ON conversations (file);

-- A run of a conversation's messages. A transcript is read from its end, so
-- `ORDER BY reading DESC, id` gives the newest first.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    reading INTEGER NOT NULL,
    -- The times of its messages.
    oldest INTEGER NOT NULL,
    newest INTEGER NOT NULL,
    -- A checksum of its last message, at which the next reading can stop.
    ending INTEGER NOT NULL,
    -- One of its calls has no result yet.
    is_open INTEGER NOT NULL
);
CREATE INDEX passages_in_order ON passages (conversation, reading DESC, id);

-- These two have a row for each passage, under its id.
CREATE TABLE texts (id INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE VIRTUAL TABLE words USING fts5(
    tokens, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '_'"
);
INSERT INTO words (words, rank) VALUES ('hashsize', 8388608);

-- The passages that are gone, and whose text and words are yet to be erased.
CREATE TABLE dropped (id INTEGER PRIMARY KEY);
CREATE TRIGGER note_dropped AFTER DELETE ON passages BEGIN
    INSERT INTO dropped VALUES (old.id);
END;

-- What each conversation records of each request to a model. Several may have the same request.
CREATE TABLE expenses (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    request INTEGER NOT NULL,
    time INTEGER NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    output INTEGER NOT NULL,
    -- In millionths of a dollar.
    cost INTEGER,
    is_inherited INTEGER NOT NULL,
    PRIMARY KEY (conversation, request)
) WITHOUT ROWID;

-- How far each conversation's expenses have been read, as JSON, and when it last told of a quota.
CREATE TABLE meters (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    quota_time INTEGER,
    -- It has files beside its transcript, which may grow while that does not.
    has_others INTEGER NOT NULL,
    state TEXT NOT NULL
);
CREATE INDEX meters_with_others ON meters (conversation) WHERE has_others;
