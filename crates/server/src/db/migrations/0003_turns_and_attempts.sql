-- The last turns of each pane. Times are in milliseconds since 1970, where they are known.
CREATE TABLE turns (
    pane INTEGER NOT NULL,
    number INTEGER NOT NULL,
    began INTEGER,
    ended INTEGER,
    -- As JSON, once it has ended.
    outcome TEXT,
    message TEXT,
    UNIQUE (pane, number)
) STRICT;

INSERT OR IGNORE INTO turns (pane, number, outcome, message)
SELECT panes.id, turn.value ->> 'turn', turn.value -> 'outcome', turn.value ->> 'message'
FROM panes, json_each(iif(json_valid(panes.state), panes.state, '{}'), '$.status.ended') AS turn;

-- A 'prompt', a prompt that is 'replacing' whatever is in the input box, or a 'draft' that was replaced.
ALTER TABLE queue ADD COLUMN kind TEXT NOT NULL DEFAULT 'prompt';

-- What became of a prompt is now its attempt while it is typed, and then its result. The first
-- release stored too little of an attempt to go on with it.
ALTER TABLE prompts RENAME COLUMN fate TO state;

UPDATE prompts SET state = json_object('over', json_object('Err', json_object(
    'code', 'not_submitted',
    'message', 'the server ended while it typed this prompt',
    'hint', 'look whether it arrived, before you send it again'
))) WHERE state -> 'typing' IS NOT NULL;

-- A prompt's result and its place in the queue are now changed together.
DELETE FROM queue WHERE (pane, key) IN (SELECT pane, key FROM prompts WHERE state -> '$.over.Ok' IS NOT NULL);

UPDATE queue SET view = json_set(view, '$.problem', prompts.state -> '$.over.Err')
FROM prompts WHERE (prompts.pane, prompts.key) = (queue.pane, queue.key);
