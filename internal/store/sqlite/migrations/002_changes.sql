-- An item that has not changed since the window before has no fields of its own, and
-- names the record that has them.
ALTER TABLE items ADD COLUMN same_as INTEGER NOT NULL DEFAULT 0;

-- Whether the program that made a run knows of same_as.
ALTER TABLE runs ADD COLUMN knows_same_as INTEGER NOT NULL DEFAULT 0;

-- The items that are gone, as they last were, for the feeds that follow changes. Each has
-- a position in the log of items, which other feeds pass over.
CREATE TABLE removals (
    seq      INTEGER NOT NULL,
    crawl    INTEGER NOT NULL,
    tag      BLOB NOT NULL,
    win      INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    run      INTEGER NOT NULL,
    observed INTEGER NOT NULL,
    type     TEXT NOT NULL,
    key      TEXT NOT NULL,
    url      TEXT NOT NULL,
    fields   TEXT NOT NULL,
    PRIMARY KEY (crawl, seq)
) STRICT;
CREATE INDEX removals_identity ON removals (tag, seq);

-- The content of each page, where a page with the content of another gives no item.
CREATE TABLE contents (
    request INTEGER PRIMARY KEY,
    win     INTEGER NOT NULL,
    tag     BLOB NOT NULL, -- of its item
    digest  BLOB NOT NULL,
    is_copy INTEGER NOT NULL
) STRICT;
CREATE INDEX contents_identity ON contents (tag, win);
CREATE INDEX contents_digest ON contents (win, is_copy, digest);

-- How many requests ended in each stretch of time, for the chart of a window's speed.
CREATE TABLE activity (
    win    INTEGER NOT NULL,
    began  INTEGER NOT NULL,
    length INTEGER NOT NULL,
    done   INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    PRIMARY KEY (win, began, length)
) STRICT, WITHOUT ROWID;

UPDATE format SET oldest = 2;
