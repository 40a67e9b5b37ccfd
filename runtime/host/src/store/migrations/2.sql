-- Each run is pinned to the IR that it started with.
CREATE TABLE belay_programs (
    hash TEXT PRIMARY KEY,
    ir   TEXT NOT NULL
);

CREATE TABLE belay_runs (
    number  {serial},
    id      TEXT NOT NULL UNIQUE,
    agent   TEXT NOT NULL,
    program TEXT NOT NULL REFERENCES belay_programs,
    origin  TEXT NOT NULL,
    -- A hash of the principal's id.
    owner   TEXT NOT NULL,
    -- A hash of the owner's idempotency key, and one of the request that came with it.
    key     TEXT UNIQUE,
    request TEXT,
    -- Runs of one agent, IR and principal share what they learn.
    lineage TEXT NOT NULL,
    -- 1 if a server started it, and so takes it up after a crash. 2 if workers drive it.
    served  BIGINT NOT NULL,
    started BIGINT NOT NULL,
    -- The rest is as of the last event, for lists. The events are the truth. Times are in milliseconds.
    updated BIGINT NOT NULL,
    events  BIGINT NOT NULL,
    status  TEXT NOT NULL,
    -- Who is to approve, if it waits for that.
    party   TEXT,
    -- NULL while it runs.
    report  TEXT
);

CREATE INDEX belay_runs_by_owner ON belay_runs (owner, number);
CREATE INDEX belay_runs_by_status ON belay_runs (status, number);

-- The key is the fence: of two processes that go on from one event, only one can append.
CREATE TABLE belay_events (
    run    TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    seq    BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, seq)
){clustered};

CREATE TABLE belay_experience (
    lineage TEXT NOT NULL,
    -- A hash of what it is about.
    subject TEXT NOT NULL,
    learnt  TEXT NOT NULL,
    PRIMARY KEY (lineage, subject)
);

CREATE TABLE belay_memories (
    -- Hashes of the principal's id, and of the fact's name and key.
    owner   TEXT NOT NULL,
    agent   TEXT NOT NULL,
    fact    TEXT NOT NULL,
    memory  TEXT NOT NULL,
    at      BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (owner, agent, fact)
);

CREATE INDEX belay_memories_by_expiry ON belay_memories (expires);

-- The last hour's calls of the agents that have `min_success`.
CREATE TABLE belay_outcomes (
    number  {serial},
    lineage TEXT NOT NULL,
    action  TEXT NOT NULL,
    worked  BIGINT NOT NULL,
    expires BIGINT NOT NULL
);

CREATE INDEX belay_outcomes_by_lineage ON belay_outcomes (lineage, number);
CREATE INDEX belay_outcomes_by_expiry ON belay_outcomes (expires);

-- Replies, reads and vectors. It can be emptied at any time.
CREATE TABLE belay_cache (
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    at      BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (kind, key)
);

CREATE INDEX belay_cache_by_expiry ON belay_cache (expires);
