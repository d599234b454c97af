-- Where a notification is shown outside the inbox, as JSON, until it has been withdrawn from there.
CREATE TABLE shown (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    notification INTEGER NOT NULL,
    place TEXT NOT NULL
) STRICT;
