-- The tables of the SQLite store, whose schema explains them, for many crawls at once.
-- Strings are bytea, since text and jsonb refuse NUL and bad UTF-8, which pages have.
-- Small tables that every commit rewrites leave room for the new row beside the old.

CREATE TABLE format (version integer NOT NULL, oldest integer NOT NULL);
INSERT INTO format VALUES (0, 1);

CREATE TABLE crawls (
    id         bigint PRIMARY KEY,
    name       text NOT NULL UNIQUE,
    spider     bytea NOT NULL DEFAULT '',
    key_rule   bigint NOT NULL DEFAULT 0,
    win        bigint NOT NULL DEFAULT 0,
    last_place bigint NOT NULL DEFAULT 0,
    last_item  bigint NOT NULL DEFAULT 0,
    last_turn  bigint NOT NULL DEFAULT 0,
    sweeps     bigint NOT NULL DEFAULT 0,
    widenings  bigint NOT NULL DEFAULT 0,
    cookies    bigint NOT NULL DEFAULT 0,
    outcome    bytea NOT NULL DEFAULT ''
) WITH (fillfactor = 50);
-- A crawl's id is its number times 2^40. Numbers come round again, and those still in use are passed over.
CREATE SEQUENCE crawl_numbers MAXVALUE 8388607 CYCLE;

CREATE TABLE windows (
    id          bigint PRIMARY KEY,
    label       bytea NOT NULL,
    opened      bigint NOT NULL,
    reason      bytea NOT NULL,
    version     bytea NOT NULL DEFAULT '',
    first_place bigint NOT NULL,
    last_item   bigint NOT NULL DEFAULT 0,
    pruned      smallint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE counts (
    win  bigint NOT NULL,
    name bytea NOT NULL,
    n    bigint NOT NULL,
    PRIMARY KEY (win, name)
) WITH (fillfactor = 50);

CREATE TABLE tallies (
    win          bigint NOT NULL,
    kind         smallint NOT NULL,
    tag          bytea NOT NULL,
    name         bytea NOT NULL,
    discovered   bigint NOT NULL,
    out_of_scope bigint NOT NULL,
    pending      bigint NOT NULL,
    done         bigint NOT NULL,
    failed       bigint NOT NULL,
    dropped      bigint NOT NULL,
    PRIMARY KEY (win, kind, tag)
) WITH (fillfactor = 50);

CREATE TABLE fills (
    win   bigint NOT NULL,
    kind  smallint NOT NULL,
    tag   bytea NOT NULL,
    type  bytea NOT NULL,
    field bytea NOT NULL,
    n     bigint NOT NULL,
    PRIMARY KEY (win, kind, tag)
) WITH (fillfactor = 50);

CREATE TABLE sweeps (
    crawl      bigint NOT NULL,
    id         bigint NOT NULL,
    win        bigint NOT NULL,
    definition bytea NOT NULL,
    reason     bytea NOT NULL,
    started    bigint NOT NULL,
    ended      bigint NOT NULL DEFAULT 0,
    active     bigint NOT NULL,
    cursor     bigint NOT NULL,
    changed    bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (crawl, id)
);

CREATE TABLE runs (
    id      bigint PRIMARY KEY,
    win     bigint NOT NULL,
    version bytea NOT NULL,
    digest  bytea NOT NULL,
    changed bigint NOT NULL,
    machine bytea NOT NULL,
    realm   bytea NOT NULL,
    pid     bigint NOT NULL,
    started bigint NOT NULL,
    ended   bigint NOT NULL DEFAULT 0,
    outcome bytea NOT NULL DEFAULT 'interrupted',
    reason  bytea NOT NULL DEFAULT ''
);

CREATE TABLE workers (
    run         bigint PRIMARY KEY,
    alone       smallint NOT NULL,
    crash_limit bigint NOT NULL,
    state       smallint NOT NULL DEFAULT 0,
    hosts       bigint NOT NULL DEFAULT 0,
    in_flight   bigint NOT NULL DEFAULT 0,
    done        bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE hosts (
    id            bigint PRIMARY KEY,
    tag           bytea NOT NULL UNIQUE,
    name          bytea NOT NULL,
    rank          bigint,
    place         bigint,
    turn          bigint NOT NULL,
    run           bigint NOT NULL,
    heir          bigint NOT NULL DEFAULT 0,
    news_rank     bigint NOT NULL DEFAULT 0,
    news_place    bigint NOT NULL DEFAULT 0,
    last_start    bigint NOT NULL DEFAULT 0,
    last_served   bigint NOT NULL DEFAULT 0,
    crawl_delay   bigint NOT NULL DEFAULT 0,
    paused_until  bigint NOT NULL DEFAULT 0,
    pause_reason  bytea NOT NULL DEFAULT '',
    trouble_since bigint NOT NULL DEFAULT 0,
    strikes       bigint NOT NULL DEFAULT 0,
    pace          bigint NOT NULL DEFAULT 0,
    pace_hold     bigint NOT NULL DEFAULT 0,
    slowdowns     bigint NOT NULL DEFAULT 0
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX hosts_waiting ON hosts (run, rank, turn, id) WHERE rank IS NOT NULL;
CREATE INDEX hosts_paused ON hosts (paused_until) WHERE paused_until > 0;
CREATE INDEX hosts_moving ON hosts (heir) WHERE heir > 0;
CREATE INDEX hosts_news ON hosts (run) WHERE news_place > 0;

CREATE TABLE requests (
    id          bigint PRIMARY KEY,
    win         bigint NOT NULL,
    host        bigint NOT NULL,
    rank        bigint NOT NULL DEFAULT 0,
    place       bigint NOT NULL DEFAULT 0,
    not_before  bigint NOT NULL DEFAULT 0,
    run         bigint NOT NULL DEFAULT 0,
    updated     bigint NOT NULL DEFAULT 0,
    parent      bigint NOT NULL DEFAULT 0,
    refused_at  bigint NOT NULL DEFAULT 0,
    marked_by   bigint NOT NULL DEFAULT 0,
    sweep       integer NOT NULL DEFAULT 0,
    depth       integer NOT NULL DEFAULT 0,
    attempts    integer NOT NULL DEFAULT 0,
    refusals    integer NOT NULL DEFAULT 0,
    crashes     integer NOT NULL DEFAULT 0,
    kills       integer NOT NULL DEFAULT 0,
    hops        integer NOT NULL DEFAULT 0,
    status      smallint NOT NULL DEFAULT 0,
    state       smallint NOT NULL,
    handled     smallint NOT NULL DEFAULT 0,
    hop_get     smallint NOT NULL DEFAULT 0,
    hop_private smallint NOT NULL DEFAULT 0,
    private     smallint NOT NULL DEFAULT 0,
    own_key     smallint NOT NULL DEFAULT 0,
    download    smallint NOT NULL DEFAULT 0,
    key         bytea NOT NULL,
    category    bytea NOT NULL DEFAULT '',
    reason      bytea NOT NULL DEFAULT '',
    hop_url     bytea,
    hop_trail   bytea,
    hop_key     bytea,
    label       bytea NOT NULL DEFAULT '',
    method      bytea NOT NULL DEFAULT '',
    url         bytea NOT NULL DEFAULT '',
    header      bytea,
    secrets     bytea,
    data        bytea,
    body        bytea
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE UNIQUE INDEX requests_key ON requests (win, key);
CREATE INDEX requests_due ON requests (win, host, rank, place) WHERE state = 0 AND not_before = 0;
CREATE INDEX requests_later ON requests (win, not_before) WHERE state = 0 AND not_before > 0;
CREATE INDEX requests_held ON requests (run, host) WHERE state = 1;
CREATE INDEX requests_failed ON requests (win, id) WHERE state = 3;

CREATE TABLE items (
    seq       bigint NOT NULL,
    crawl     bigint NOT NULL,
    tag       bytea NOT NULL,
    win       bigint NOT NULL,
    revision  integer NOT NULL,
    request   bigint NOT NULL,
    run       bigint NOT NULL,
    observed  bigint NOT NULL,
    withdrawn smallint NOT NULL,
    type      bytea NOT NULL,
    key       bytea NOT NULL,
    url       bytea NOT NULL,
    fields    bytea NOT NULL,
    PRIMARY KEY (crawl, seq)
);
CREATE UNIQUE INDEX items_identity ON items (tag, win, revision);
CREATE INDEX items_request ON items (request);

CREATE TABLE duplicates (
    tag     bytea NOT NULL,
    win     bigint NOT NULL,
    request bigint NOT NULL,
    fields  bytea NOT NULL,
    UNIQUE (tag, win, request)
);
CREATE INDEX duplicates_request ON duplicates (request);

CREATE TABLE feeds (
    id       bigint PRIMARY KEY,
    tag      bytea NOT NULL UNIQUE,
    name     bytea NOT NULL,
    cursor   bigint NOT NULL,
    label    bytea NOT NULL,
    error    bytea NOT NULL,
    progress bytea NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE responses (
    tag     bytea NOT NULL UNIQUE,
    win     bigint NOT NULL,
    request bigint NOT NULL,
    fetched bigint NOT NULL,
    url     bytea NOT NULL,
    status  smallint NOT NULL,
    private smallint NOT NULL,
    packed  bytea NOT NULL
);
CREATE INDEX responses_request ON responses (request);

CREATE TABLE spider_state (
    crawl   bigint NOT NULL,
    tag     bytea NOT NULL,
    name    bytea NOT NULL,
    value   bytea NOT NULL,
    counter smallint NOT NULL,
    PRIMARY KEY (crawl, tag)
);
CREATE INDEX spider_counters ON spider_state (crawl) WHERE counter = 1;

CREATE TABLE cookies (
    site_tag bytea NOT NULL,
    tag      bytea NOT NULL,
    serial   bigint NOT NULL,
    site     bytea NOT NULL,
    slot     bytea NOT NULL,
    url      bytea NOT NULL,
    line     bytea NOT NULL,
    set_at   bigint NOT NULL,
    PRIMARY KEY (site_tag, tag)
);
CREATE INDEX cookies_serial ON cookies (serial);

CREATE TABLE robots (
    crawl   bigint NOT NULL,
    tag     bytea NOT NULL,
    fetched bigint NOT NULL,
    body    bytea,
    PRIMARY KEY (crawl, tag)
);

CREATE TABLE widened (
    crawl bigint NOT NULL,
    tag   bytea NOT NULL,
    url   bytea NOT NULL,
    PRIMARY KEY (crawl, tag)
);

-- A worker whose lease has run out may be taken over from.
CREATE TABLE leases (
    run     bigint PRIMARY KEY,
    renewed timestamptz NOT NULL,
    term    bigint NOT NULL
) WITH (fillfactor = 50);

-- The one worker that writes each feed, for as long as it is a worker.
CREATE TABLE feed_writers (
    crawl bigint NOT NULL,
    tag   bytea NOT NULL,
    run   bigint NOT NULL,
    PRIMARY KEY (crawl, tag)
);

-- The last commit of each open handle, which settles whether one whose reply was lost took effect.
CREATE TABLE receipts (
    handle bigint PRIMARY KEY,
    serial bigint NOT NULL,
    made   timestamptz NOT NULL
) WITH (fillfactor = 50);
