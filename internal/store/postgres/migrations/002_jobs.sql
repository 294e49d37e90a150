-- The job queue, as in the SQLite store, whose schema explains it. Servers have their leases among the workers'.

CREATE TABLE queue (
    last_job    bigint NOT NULL,
    last_place  bigint NOT NULL,
    last_start  bigint NOT NULL,
    last_ending bigint NOT NULL,
    last_server bigint NOT NULL
);
INSERT INTO queue VALUES (0, 0, 0, 0, 0);

CREATE TABLE servers (
    run   bigint PRIMARY KEY,
    node  bytea NOT NULL,
    slots bigint NOT NULL,
    realm bytea NOT NULL,
    pid   bigint NOT NULL
);

CREATE TABLE versions (
    project bytea NOT NULL,
    name    bytea NOT NULL,
    latest  bigint NOT NULL,
    upload  bytea NOT NULL,
    doc     bytea NOT NULL,
    PRIMARY KEY (project, name)
);
CREATE INDEX versions_latest ON versions (project) WHERE latest = 1;

CREATE TABLE uploads (
    name  bytea PRIMARY KEY,
    begun bigint NOT NULL
);
CREATE TABLE chunks (
    upload bytea NOT NULL,
    n      bigint NOT NULL,
    data   bytea NOT NULL,
    PRIMARY KEY (upload, n)
);

CREATE TABLE jobs (
    seq     bigint PRIMARY KEY,
    state   bigint NOT NULL,
    lane    bigint NOT NULL,
    rank    bigint NOT NULL,
    place   bigint NOT NULL,
    ending  bigint NOT NULL,
    tag     bytea NOT NULL,
    project bytea NOT NULL,
    kept    bytea,
    upload  bytea,
    doc     bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.01);
CREATE INDEX jobs_next ON jobs (lane, rank, place) WHERE state = 0;
CREATE INDEX jobs_next_of ON jobs (project, lane, rank, place) WHERE state < 1;
CREATE INDEX jobs_ended ON jobs (ending) WHERE ending > 0;
CREATE INDEX jobs_ended_of ON jobs (project, ending) WHERE ending <> 0;
CREATE INDEX jobs_running ON jobs (seq) WHERE state = 1;
CREATE INDEX jobs_id ON jobs (tag);
CREATE INDEX jobs_kept ON jobs (kept, ending) WHERE kept IS NOT NULL;
CREATE INDEX jobs_pinned ON jobs (upload) WHERE upload IS NOT NULL;

CREATE TABLE job_counts (
    project bytea NOT NULL,
    state   bigint NOT NULL,
    n       bigint NOT NULL,
    PRIMARY KEY (project, state)
);

CREATE TABLE schedules (
    name bytea PRIMARY KEY,
    due  bigint NOT NULL,
    doc  bytea NOT NULL
);
CREATE INDEX schedules_due ON schedules (due);

CREATE TABLE job_sweeps (
    id   bigint PRIMARY KEY,
    open bigint NOT NULL,
    doc  bytea NOT NULL
);
