-- An item that has not changed since the window before has no fields of its own, and
-- names the record that has them.
ALTER TABLE items ADD COLUMN same_as bigint NOT NULL DEFAULT 0;

-- A program built on 0.1.0 may go on with its own crawls, for instance as a job. But it would
-- take a record with same_as for an empty one, so it is kept from the crawls that a newer program
-- has run. Such a crawl has a note after its name, so that 0.1.0 does not find it.
ALTER TABLE runs ADD COLUMN knows_same_as bigint NOT NULL DEFAULT 0;
CREATE UNIQUE INDEX crawls_plain_name ON crawls (split_part(name, ' ', 1));

CREATE FUNCTION keep_old_programs_out() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    note CONSTANT text := ' (needs dogged 0.2.0 or later)';
    noted text;
BEGIN
    IF TG_TABLE_NAME = 'crawls' THEN
        SELECT name INTO noted FROM crawls WHERE name = NEW.name || note;
    ELSIF NEW.knows_same_as = 0 THEN
        SELECT name INTO noted FROM crawls WHERE id = NEW.id >> 40 << 40 AND name LIKE '%' || note;
    ELSE
        UPDATE crawls SET name = name || note WHERE id = NEW.id >> 40 << 40 AND name NOT LIKE '%' || note;
    END IF;
    IF noted IS NOT NULL THEN
        RAISE 'a newer dogged has run the crawl %; build this program again with that, or choose another --name', noted;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER keep_old_programs_out BEFORE INSERT ON crawls FOR EACH ROW EXECUTE FUNCTION keep_old_programs_out();
CREATE TRIGGER keep_old_programs_out BEFORE INSERT ON runs FOR EACH ROW EXECUTE FUNCTION keep_old_programs_out();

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

-- A server of 0.1.0 would fire paused schedules and send no alerts, so it cannot join.
ALTER TABLE servers ADD COLUMN knows_alerts bigint NOT NULL DEFAULT 0;
ALTER TABLE servers ADD CONSTRAINT "this store needs dogged serve 0.2.0 or later" CHECK (knows_alerts = 1) NOT VALID;
