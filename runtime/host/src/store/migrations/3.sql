-- The report as the run's owner may see it. It is empty if that is all of `report`, and NULL if the events must give it.
ALTER TABLE belay_runs ADD COLUMN owner_report TEXT;
UPDATE belay_runs SET owner_report = ''
WHERE report IS NOT NULL AND program IN (SELECT hash FROM belay_programs WHERE ir NOT LIKE '%"hidden":true%');

-- When a run that has nothing to do but poll next does. Until then no server holds it.
ALTER TABLE belay_runs ADD COLUMN sleeps_until BIGINT NOT NULL DEFAULT 0;

-- When it was last learnt, so that it can go with the runs of its time.
ALTER TABLE belay_experience ADD COLUMN at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX belay_runs_by_lineage ON belay_runs (lineage, started);
UPDATE belay_experience
SET at = coalesce((SELECT max(updated) FROM belay_runs WHERE belay_runs.lineage = belay_experience.lineage), 0);

-- Images and PDFs, each kept once under the SHA-256 of its content.
CREATE TABLE belay_attachments (
    hash    TEXT PRIMARY KEY,
    content {bytes} NOT NULL
);

CREATE TABLE belay_attached (
    run  TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    hash TEXT NOT NULL REFERENCES belay_attachments,
    PRIMARY KEY (run, hash)
){clustered};

CREATE INDEX belay_attached_by_hash ON belay_attached (hash);

-- The agents and policies that servers have had in force.
CREATE TABLE belay_revisions (
    -- A hash of the served path and the source of policies, which replicas share.
    service         TEXT NOT NULL,
    id              TEXT NOT NULL,
    bundle_revision TEXT,
    activated       BIGINT NOT NULL,
    pinned          BIGINT NOT NULL,
    content         TEXT NOT NULL,
    PRIMARY KEY (service, id)
);

-- The last policies that were served with a definition. They bind its runs after it is replaced or moved.
CREATE TABLE belay_rules (
    -- A hash of the agent's folder and the source of policies.
    place      TEXT NOT NULL,
    definition TEXT NOT NULL,
    at         BIGINT NOT NULL,
    policies   TEXT NOT NULL,
    PRIMARY KEY (place, definition)
);

-- What totals and rates are worked out from. It does not go with a run, so pruning lowers no total.
CREATE TABLE belay_books (
    -- A hash of what it counts, and for whom.
    book    TEXT PRIMARY KEY,
    entries BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    -- What it counts, and the run that last added to it, which can say for whom until it is pruned.
    kind    TEXT NOT NULL,
    run     TEXT NOT NULL
){clustered};

CREATE TABLE belay_entries (
    book      TEXT NOT NULL,
    -- From 1, with no gap.
    seq       BIGINT NOT NULL,
    at        BIGINT NOT NULL,
    amounts   TEXT NOT NULL,
    -- While a write's reply is awaited: which it is, and until when at the latest.
    call      TEXT,
    in_flight BIGINT NOT NULL,
    expires   BIGINT NOT NULL,
    PRIMARY KEY (book, seq)
){clustered};

CREATE INDEX belay_entries_by_time ON belay_entries (book, at);
CREATE INDEX belay_entries_in_flight ON belay_entries (book, in_flight) WHERE in_flight > 0;

-- The runs whose first events were stored before there were books. They are entered when a cap first needs them.
CREATE TABLE belay_unentered (
    run    TEXT PRIMARY KEY REFERENCES belay_runs (id) ON DELETE CASCADE,
    owner  TEXT NOT NULL,
    events BIGINT NOT NULL
);

CREATE INDEX belay_unentered_by_owner ON belay_unentered (owner);
INSERT INTO belay_unentered SELECT id, owner, events FROM belay_runs;

-- The webhooks that servers have, by a hash of the address, and what each is to be told.
CREATE TABLE belay_webhooks (
    webhook TEXT PRIMARY KEY,
    expires BIGINT NOT NULL
);

CREATE TABLE belay_notices (
    webhook  TEXT NOT NULL,
    id       TEXT NOT NULL,
    body     TEXT NOT NULL,
    at       BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    -- 0 once it is delivered or given up. It is kept for a while, so that a run that waits again is not told of twice.
    due      BIGINT NOT NULL,
    -- The attempt that has it.
    claim    TEXT,
    PRIMARY KEY (webhook, id)
);

CREATE INDEX belay_notices_by_due ON belay_notices (webhook, due) WHERE due > 0;
CREATE INDEX belay_notices_by_time ON belay_notices (at);

-- 1 while it asks something of a person or is handed over, so that the inbox need not read every conversation.
ALTER TABLE belay_runs ADD COLUMN asks BIGINT NOT NULL DEFAULT 0;
UPDATE belay_runs SET asks = 1 WHERE status IN ('waiting', 'interrupted');
CREATE INDEX belay_runs_that_ask ON belay_runs (number) WHERE asks = 1;

-- What a search looks through, in lower case: each message by its event, and below 0 the values of the report.
CREATE TABLE belay_texts (
    run   TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    seq   BIGINT NOT NULL,
    words TEXT NOT NULL,
    PRIMARY KEY (run, seq)
){clustered};

-- The runs that were stored before there were texts. The first search adds theirs.
CREATE TABLE belay_unindexed (
    run TEXT PRIMARY KEY REFERENCES belay_runs (id) ON DELETE CASCADE
);

INSERT INTO belay_unindexed SELECT id FROM belay_runs;
