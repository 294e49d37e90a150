-- The name of the crawl that a job works.
ALTER TABLE jobs ADD COLUMN crawl TEXT;
UPDATE jobs SET crawl = coalesce(doc ->> 'crawl', doc ->> 'own_crawl');
CREATE INDEX jobs_crawl ON jobs (crawl, seq);

-- The jobs that failed or fell short, as they then were, until the webhook has taken them.
CREATE TABLE alerts (
    ending INTEGER PRIMARY KEY,
    due    INTEGER NOT NULL,
    doc    TEXT NOT NULL
) STRICT;

-- Whether a server knows of this format, as in PostgreSQL.
ALTER TABLE servers ADD COLUMN knows_alerts INTEGER NOT NULL DEFAULT 0;
