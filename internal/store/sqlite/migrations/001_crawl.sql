-- Times and durations are microseconds, and 0 means none. A rank is a priority with
-- its bits inverted. A tag is a name in short, by which a row is found. A file has
-- one crawl, whose id is 0.

-- The oldest format whose programs can still use this file.
CREATE TABLE format (oldest INTEGER NOT NULL) STRICT;
INSERT INTO format VALUES (1);

CREATE TABLE crawls (
    id         INTEGER PRIMARY KEY,
    spider     TEXT NOT NULL DEFAULT '',
    key_rule   INTEGER NOT NULL DEFAULT 0,
    win        INTEGER NOT NULL DEFAULT 0, -- the current window
    last_place INTEGER NOT NULL DEFAULT 0, -- numbers requests, hosts, feeds and places in the queue
    last_item  INTEGER NOT NULL DEFAULT 0,
    last_turn  INTEGER NOT NULL DEFAULT 0,
    sweeps     INTEGER NOT NULL DEFAULT 0, -- these three rise with each change that runs have to notice
    widenings  INTEGER NOT NULL DEFAULT 0,
    cookies    INTEGER NOT NULL DEFAULT 0,
    outcome    TEXT NOT NULL DEFAULT ''    -- of the last run to leave, and 'interrupted' until then
) STRICT;
INSERT INTO crawls (id) VALUES (0);

CREATE TABLE windows (
    id          INTEGER PRIMARY KEY,
    label       TEXT NOT NULL,
    opened      INTEGER NOT NULL,
    reason      TEXT NOT NULL,
    version     TEXT NOT NULL DEFAULT '',  -- the spider's, in the latest run
    first_place INTEGER NOT NULL,          -- its requests have ids above this
    last_item   INTEGER NOT NULL DEFAULT 0,
    pruned      INTEGER NOT NULL DEFAULT 0 -- its rows are gone, or on their way out
) STRICT;

-- Kept in step by every transaction, so that a status reads no requests.
CREATE TABLE counts (
    win  INTEGER NOT NULL,
    name TEXT NOT NULL,
    n    INTEGER NOT NULL,
    PRIMARY KEY (win, name)
) STRICT, WITHOUT ROWID;

-- The same by label (kind 0), by the type of a download (1), and by the host first asked for (2).
CREATE TABLE tallies (
    win          INTEGER NOT NULL,
    kind         INTEGER NOT NULL,
    tag          BLOB NOT NULL,
    name         TEXT NOT NULL,
    discovered   INTEGER NOT NULL,
    out_of_scope INTEGER NOT NULL,
    pending      INTEGER NOT NULL, -- or in flight
    done         INTEGER NOT NULL,
    failed       INTEGER NOT NULL,
    dropped      INTEGER NOT NULL,
    PRIMARY KEY (win, kind, tag)
) STRICT, WITHOUT ROWID;

-- The items that stand (kind 0), those that have a field (1), and the total that the site states (2).
CREATE TABLE fills (
    win   INTEGER NOT NULL,
    kind  INTEGER NOT NULL,
    tag   BLOB NOT NULL,
    type  TEXT NOT NULL,
    field TEXT NOT NULL,
    n     INTEGER NOT NULL,
    PRIMARY KEY (win, kind, tag)
) STRICT, WITHOUT ROWID;

CREATE TABLE sweeps (
    crawl      INTEGER NOT NULL,
    id         INTEGER NOT NULL,
    win        INTEGER NOT NULL,
    definition TEXT NOT NULL, -- one that has not ended is continued by the next with the same
    reason     TEXT NOT NULL,
    started    INTEGER NOT NULL,
    ended      INTEGER NOT NULL DEFAULT 0,
    active     INTEGER NOT NULL, -- when it last took a step
    cursor     INTEGER NOT NULL, -- the last request id that it has passed
    changed    INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (crawl, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    id      INTEGER PRIMARY KEY,
    win     INTEGER NOT NULL,
    version TEXT NOT NULL,    -- the spider's
    digest  TEXT NOT NULL,    -- of the spider's definition
    changed INTEGER NOT NULL, -- either differs from the run before
    machine TEXT NOT NULL,
    realm   TEXT NOT NULL,    -- within which pid names a process; empty if that is unknown
    pid     INTEGER NOT NULL,
    started INTEGER NOT NULL,
    ended   INTEGER NOT NULL DEFAULT 0,
    outcome TEXT NOT NULL DEFAULT 'interrupted',
    reason  TEXT NOT NULL DEFAULT ''
) STRICT;

-- The runs that may write: those that have neither ended nor been taken over from.
CREATE TABLE workers (
    run         INTEGER PRIMARY KEY,
    alone       INTEGER NOT NULL, -- no other may join it
    crash_limit INTEGER NOT NULL,
    state       INTEGER NOT NULL DEFAULT 0, -- working, idle or closing
    hosts       INTEGER NOT NULL DEFAULT 0,
    in_flight   INTEGER NOT NULL DEFAULT 0,
    done        INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE hosts (
    id            INTEGER PRIMARY KEY,
    tag           BLOB NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    rank          INTEGER, -- with place, of its first request that is due; NULL if it has none
    place         INTEGER,
    turn          INTEGER NOT NULL,
    run           INTEGER NOT NULL,           -- in a fleet, its worker,
    heir          INTEGER NOT NULL DEFAULT 0, -- the one that it is passing to,
    news_rank     INTEGER NOT NULL DEFAULT 0, -- and the first request that its worker has yet to hear of
    news_place    INTEGER NOT NULL DEFAULT 0,
    last_start    INTEGER NOT NULL DEFAULT 0,
    last_served   INTEGER NOT NULL DEFAULT 0,
    crawl_delay   INTEGER NOT NULL DEFAULT 0,
    paused_until  INTEGER NOT NULL DEFAULT 0,
    pause_reason  TEXT NOT NULL DEFAULT '',
    trouble_since INTEGER NOT NULL DEFAULT 0,
    strikes       INTEGER NOT NULL DEFAULT 0,
    pace          INTEGER NOT NULL DEFAULT 0,
    pace_hold     INTEGER NOT NULL DEFAULT 0,
    slowdowns     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX hosts_waiting ON hosts (run, rank, turn, id) WHERE rank IS NOT NULL;
CREATE INDEX hosts_paused ON hosts (paused_until) WHERE paused_until > 0;

-- The queue and the duplicate filter. States 0 to 4 are pending, in flight,
-- done, failed and dropped. State 5 is no request: it reserves the key of the
-- URL at which its parent's redirects ended.
CREATE TABLE requests (
    id          INTEGER PRIMARY KEY,
    win         INTEGER NOT NULL,
    host        INTEGER NOT NULL,
    rank        INTEGER NOT NULL DEFAULT 0,
    place       INTEGER NOT NULL DEFAULT 0,
    not_before  INTEGER NOT NULL DEFAULT 0, -- cleared once it has passed
    run         INTEGER NOT NULL DEFAULT 0, -- the claim token
    updated     INTEGER NOT NULL DEFAULT 0,
    parent      INTEGER NOT NULL DEFAULT 0,
    refused_at  INTEGER NOT NULL DEFAULT 0,
    marked_by   INTEGER NOT NULL DEFAULT 0, -- the run that began to handle it alone
    sweep       INTEGER NOT NULL DEFAULT 0, -- the one that put it in this state, if one did
    depth       INTEGER NOT NULL DEFAULT 0,
    attempts    INTEGER NOT NULL DEFAULT 0,
    refusals    INTEGER NOT NULL DEFAULT 0,
    crashes     INTEGER NOT NULL DEFAULT 0, -- runs that died holding it
    kills       INTEGER NOT NULL DEFAULT 0, -- runs that died after such a mark
    hops        INTEGER NOT NULL DEFAULT 0,
    status      INTEGER NOT NULL DEFAULT 0,
    state       INTEGER NOT NULL,
    handled     INTEGER NOT NULL DEFAULT 0, -- a handler's outcome has been committed
    hop_get     INTEGER NOT NULL DEFAULT 0,
    hop_private INTEGER NOT NULL DEFAULT 0,
    private     INTEGER NOT NULL DEFAULT 0,
    own_key     INTEGER NOT NULL DEFAULT 0,
    download    INTEGER NOT NULL DEFAULT 0,
    key         BLOB NOT NULL,
    category    TEXT NOT NULL DEFAULT '',
    reason      TEXT NOT NULL DEFAULT '',
    hop_url     TEXT,
    hop_key     BLOB,
    hop_trail   BLOB, -- JSON
    label       TEXT NOT NULL DEFAULT '',
    method      TEXT NOT NULL DEFAULT '',
    url         TEXT NOT NULL DEFAULT '',
    header      BLOB, -- JSON
    secrets     BLOB, -- JSON: names, never values
    data        BLOB, -- JSON
    body        BLOB
) STRICT;
CREATE UNIQUE INDEX requests_key ON requests (win, key);
CREATE INDEX requests_due ON requests (win, host, rank, place) WHERE state = 0 AND not_before = 0;
CREATE INDEX requests_later ON requests (win, not_before) WHERE state = 0 AND not_before > 0;
CREATE INDEX requests_held ON requests (run) WHERE state = 1;
CREATE INDEX requests_failed ON requests (win) WHERE state = 3;

-- An append-only log, of which every feed is a cursor.
CREATE TABLE items (
    seq       INTEGER PRIMARY KEY,
    crawl     INTEGER NOT NULL,
    tag       BLOB NOT NULL, -- of its type and key
    win       INTEGER NOT NULL,
    revision  INTEGER NOT NULL,
    request   INTEGER NOT NULL,
    run       INTEGER NOT NULL,
    observed  INTEGER NOT NULL,
    withdrawn INTEGER NOT NULL, -- its page was run again and no longer gave it
    type      TEXT NOT NULL,
    key       TEXT NOT NULL,
    url       TEXT NOT NULL,
    fields    TEXT NOT NULL -- a JSON object
) STRICT;
CREATE UNIQUE INDEX items_identity ON items (tag, win, revision);
CREATE INDEX items_request ON items (request);

-- What other pages gave for an item that stands. One takes over if its page no longer gives it.
CREATE TABLE duplicates (
    tag     BLOB NOT NULL,
    win     INTEGER NOT NULL,
    request INTEGER NOT NULL,
    fields  TEXT NOT NULL,
    UNIQUE (tag, win, request)
) STRICT;
CREATE INDEX duplicates_request ON duplicates (request);

CREATE TABLE feeds (
    id       INTEGER PRIMARY KEY,
    tag      BLOB NOT NULL UNIQUE,
    name     TEXT NOT NULL,
    cursor   INTEGER NOT NULL,
    label    TEXT NOT NULL, -- of the one window that it takes, or empty
    error    TEXT NOT NULL,
    progress TEXT NOT NULL -- JSON
) STRICT;

-- The latest answer to each request, across windows.
CREATE TABLE responses (
    tag     BLOB NOT NULL UNIQUE, -- of the request's key
    win     INTEGER NOT NULL,
    request INTEGER NOT NULL,
    fetched INTEGER NOT NULL,
    url     TEXT NOT NULL,
    status  INTEGER NOT NULL,
    private INTEGER NOT NULL,
    packed  BLOB NOT NULL -- zstd of the header as on the wire, a blank line, and the body
) STRICT;
CREATE INDEX responses_request ON responses (request);

CREATE TABLE spider_state (
    crawl   INTEGER NOT NULL,
    tag     BLOB NOT NULL,
    name    TEXT NOT NULL,
    value   TEXT NOT NULL,    -- JSON
    counter INTEGER NOT NULL, -- it was last changed by Add
    PRIMARY KEY (crawl, tag)
) STRICT;
CREATE INDEX spider_counters ON spider_state (crawl) WHERE counter = 1;

CREATE TABLE cookies (
    site_tag BLOB NOT NULL,
    tag      BLOB NOT NULL,
    serial   INTEGER NOT NULL, -- the crawl's id, plus its count of cookies when this was stored
    site     TEXT NOT NULL,
    slot     TEXT NOT NULL,
    url      TEXT NOT NULL,
    line     TEXT NOT NULL,
    set_at   INTEGER NOT NULL,
    PRIMARY KEY (site_tag, tag)
) STRICT;
CREATE INDEX cookies_serial ON cookies (serial);

CREATE TABLE robots (
    crawl   INTEGER NOT NULL,
    tag     BLOB NOT NULL, -- of the origin
    fetched INTEGER NOT NULL,
    body    BLOB,
    PRIMARY KEY (crawl, tag)
) STRICT;

-- Where seeds redirected to. These join the default scope.
CREATE TABLE widened (
    crawl INTEGER NOT NULL,
    tag   BLOB NOT NULL,
    url   TEXT NOT NULL,
    PRIMARY KEY (crawl, tag)
) STRICT;
