-- The pieces of a large JSON document. Its own row then has the list of their sums.
CREATE TABLE parts (
    owner TEXT NOT NULL,
    sum INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (owner, sum)
) STRICT;

-- The bytes of all events so far, up to and with this one.
ALTER TABLE events ADD COLUMN reach INTEGER NOT NULL DEFAULT 0;

DELETE FROM events WHERE cursor < (SELECT max(cursor) FROM events) AND cursor IN (
    SELECT cursor FROM (SELECT cursor, sum(octet_length(event)) OVER (ORDER BY cursor DESC) AS newer FROM events)
    WHERE newer > 8 << 20
);

UPDATE events SET reach = sums.reach
FROM (SELECT cursor, sum(octet_length(event)) OVER (ORDER BY cursor) AS reach FROM events) AS sums
WHERE events.cursor = sums.cursor;

-- It has a row until the secrets that the first release stored are gone, here and in the journals.
CREATE TABLE unclean (id INTEGER PRIMARY KEY) STRICT;

INSERT INTO unclean SELECT id FROM layout;
