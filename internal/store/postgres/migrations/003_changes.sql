-- An item that has not changed since the window before has no fields of its own, and
-- names the record that has them. The column gets a new name, so that an older program
-- that is still running fails, and does not take such a record for an empty one.
ALTER TABLE items RENAME COLUMN fields TO own_fields;
ALTER TABLE items ADD COLUMN same_as bigint NOT NULL DEFAULT 0;

-- The items that are gone, as they last were, for the feeds that follow changes. Each has
-- a position in the log of items, which other feeds pass over.
CREATE TABLE removals (
    seq      bigint NOT NULL,
    crawl    bigint NOT NULL,
    tag      bytea NOT NULL,
    win      bigint NOT NULL,
    revision bigint NOT NULL,
    run      bigint NOT NULL,
    observed bigint NOT NULL,
    type     bytea NOT NULL,
    key      bytea NOT NULL,
    url      bytea NOT NULL,
    fields   bytea NOT NULL,
    PRIMARY KEY (crawl, seq)
);
CREATE INDEX removals_identity ON removals (tag, seq);

-- The content of each page, where a page with the content of another gives no item.
CREATE TABLE contents (
    request bigint PRIMARY KEY,
    win     bigint NOT NULL,
    tag     bytea NOT NULL, -- of its item
    digest  bytea NOT NULL,
    is_copy bigint NOT NULL
);
CREATE INDEX contents_identity ON contents (tag, win);
CREATE INDEX contents_digest ON contents (win, is_copy, digest);

-- How many requests ended in each stretch of time, for the chart of a window's speed.
CREATE TABLE activity (
    win    bigint NOT NULL,
    began  bigint NOT NULL,
    length bigint NOT NULL,
    done   bigint NOT NULL,
    failed bigint NOT NULL,
    PRIMARY KEY (win, began, length)
);

-- The name of the crawl that a job works. Its key stands after the job's arguments and settings,
-- which may have one of the same name. A doc need not be valid as json, which refuses \u0000.
ALTER TABLE jobs ADD COLUMN crawl bytea;
UPDATE jobs SET crawl = convert_to(coalesce(
    substring(convert_from(doc, 'UTF8') FROM '"own_crawl":"([^"]*)","state":\d'),
    substring(convert_from(doc, 'UTF8') FROM '^.*"crawl":"([^"]*)"')), 'UTF8');
CREATE INDEX jobs_crawl ON jobs (crawl, seq);

-- The jobs that failed or fell short, as they then were, until the webhook has taken them.
CREATE TABLE alerts (
    ending bigint PRIMARY KEY,
    due    bigint NOT NULL,
    doc    bytea NOT NULL
);

UPDATE format SET oldest = 3;
