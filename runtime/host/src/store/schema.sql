-- Version 1 of the run store.

-- Each run is pinned to the IR that it started with.
CREATE TABLE programs (
    hash TEXT PRIMARY KEY,
    ir   TEXT NOT NULL
);

CREATE TABLE runs (
    id      TEXT PRIMARY KEY,
    agent   TEXT NOT NULL,
    program TEXT NOT NULL REFERENCES programs,
    origin  TEXT NOT NULL,
    -- Runs of one agent, IR and principal share what they learn.
    lineage TEXT NOT NULL,
    -- The report as of the last stop, or NULL while it runs. The events are the truth.
    report  TEXT
);

-- The key is the fence: of two processes that go on from one event, only one can append.
CREATE TABLE events (
    run    TEXT NOT NULL REFERENCES runs,
    seq    INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;

CREATE TABLE experience (
    lineage TEXT PRIMARY KEY,
    learnt  TEXT NOT NULL
);
