-- The job queue. A row's doc is the whole of it, as JSON; its other columns are what it is found by.

-- The oldest format whose programs can still use this file.
CREATE TABLE format (oldest INTEGER NOT NULL) STRICT;
INSERT INTO format VALUES (1);

CREATE TABLE queue (
    last_job    INTEGER NOT NULL,
    last_place  INTEGER NOT NULL,
    last_start  INTEGER NOT NULL,
    last_ending INTEGER NOT NULL,
    last_server INTEGER NOT NULL
) STRICT;
INSERT INTO queue VALUES (0, 0, 0, 0, 0);

-- Those that may run jobs: they have neither stopped nor been taken over from.
CREATE TABLE servers (
    run   INTEGER PRIMARY KEY,
    node  TEXT NOT NULL,
    slots INTEGER NOT NULL,
    realm TEXT NOT NULL,
    pid   INTEGER NOT NULL
) STRICT;

CREATE TABLE versions (
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    latest  INTEGER NOT NULL,
    upload  TEXT NOT NULL,
    doc     TEXT NOT NULL,
    PRIMARY KEY (project, name)
) STRICT;
CREATE INDEX versions_latest ON versions (project) WHERE latest = 1;

-- An upload is stored in pieces, and only then becomes a version.
CREATE TABLE uploads (
    name  TEXT PRIMARY KEY,
    begun INTEGER NOT NULL -- 0 once it is whole
) STRICT;
CREATE TABLE chunks (
    upload TEXT NOT NULL,
    n      INTEGER NOT NULL,
    data   BLOB NOT NULL,
    PRIMARY KEY (upload, n)
) STRICT;

CREATE TABLE jobs (
    seq     INTEGER PRIMARY KEY,
    state   INTEGER NOT NULL,
    lane    INTEGER NOT NULL,
    rank    INTEGER NOT NULL, -- its priority, as an integer that sorts the highest first
    place   INTEGER NOT NULL,
    ending  INTEGER NOT NULL,
    tag     BLOB NOT NULL,    -- of its id
    project TEXT NOT NULL,
    kept    BLOB,             -- a tag of its spider, while it has ended and has its files
    upload  TEXT,             -- that it is pinned to, until it ends
    doc     TEXT NOT NULL
) STRICT;
-- Each pair says one thing in two ways, so that a query names the index that it is meant for.
CREATE INDEX jobs_next ON jobs (lane, rank, place) WHERE state = 0;
CREATE INDEX jobs_next_of ON jobs (project, lane, rank, place) WHERE state < 1;
CREATE INDEX jobs_ended ON jobs (ending) WHERE ending > 0;
CREATE INDEX jobs_ended_of ON jobs (project, ending) WHERE ending <> 0;
CREATE INDEX jobs_running ON jobs (seq) WHERE state = 1;
CREATE INDEX jobs_id ON jobs (tag);
CREATE INDEX jobs_kept ON jobs (kept, ending) WHERE kept IS NOT NULL;
CREATE INDEX jobs_pinned ON jobs (upload) WHERE upload IS NOT NULL;

CREATE TABLE job_counts (
    project TEXT NOT NULL,
    state   INTEGER NOT NULL,
    n       INTEGER NOT NULL,
    PRIMARY KEY (project, state)
) STRICT;

CREATE TABLE schedules (
    name TEXT PRIMARY KEY,
    due  INTEGER NOT NULL,
    doc  TEXT NOT NULL
) STRICT;
CREATE INDEX schedules_due ON schedules (due);

CREATE TABLE job_sweeps (
    id   INTEGER PRIMARY KEY,
    open INTEGER NOT NULL,
    doc  TEXT NOT NULL
) STRICT;
