-- Unsent comments, and marks on files that were read, as JSON. A subject is `pane p7` or `task NAME`.
CREATE TABLE reviews (
    subject TEXT PRIMARY KEY,
    state TEXT NOT NULL
) STRICT;
