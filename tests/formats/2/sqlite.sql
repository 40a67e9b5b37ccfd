PRAGMA foreign_keys = OFF;
PRAGMA application_id = 1112293721;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE belay_cache (
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    at      BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (kind, key)
);
CREATE TABLE belay_events (
    run    TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    seq    BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',0,'[1798227173671723033,{"type":"started","run":"run_9182ksh8npjjm1","agent":"profile","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[],"experience":{}}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',1,'[1798227173671723033,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',2,'[1798227173671723033,{"type":"admitted"}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',3,'[1798227173671723033,{"type":"round","number":1,"steps":[],"gap":["city"],"offered":["flaky","look"],"withheld":[]}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',4,'[1798227173671723033,{"type":"proposed","call":0,"proposal":{"action":"flaky","args":{},"by":"solver"}}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',5,'[1798227173671723033,{"type":"verdict","stage":"call","about":"flaky","verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',6,'[1798227173671723033,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',7,'[1798227173695194487,{"type":"failed","call":0,"error":{"kind":"failed","message":"exit status 1"},"took_effect":false}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',8,'[1798227173695194487,{"type":"corrected","alarm":{"signal":"action_failed","subject":"flaky","message":"failed: exit status 1","facts":[],"call":0,"kind":"failed","step":null,"signature":"c8188afddfbc9899"},"rung":0,"remedy":{"kind":"tell"}}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',9,'[1798227173695194487,{"type":"round","number":2,"steps":[],"gap":["city"],"offered":["look"],"withheld":[{"action":"flaky","rule":"failed_before","why":"failed: exit status 1"}]}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',10,'[1798227173695194487,{"type":"proposed","call":1,"proposal":{"action":"look","args":{},"by":"solver"}}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',11,'[1798227173695194487,{"type":"verdict","stage":"call","about":"look","verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',12,'[1798227173695194487,{"type":"sent","call":1,"args":{},"grounds":{}}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',13,'[1798227173717594171,{"type":"verdict","stage":"result","about":"look","verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',14,'[1798227173717594171,{"type":"succeeded","call":1,"observed":{"result":"北京","facts":[{"fact":{"name":"city"},"value":"北京","verified":true}]}}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',15,'[1798227173717594171,{"type":"remembered","facts":[{"fact":{"name":"city"},"value":"北京","at":"2026-12-25T19:32:53.717594171Z","expires":"2126-12-01T19:32:53.717594171Z"}],"forgotten":[]}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',16,'[1798227173717594171,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',17,'[1798227173717594171,{"type":"achieved","output":{"city":"北京"}}]');
INSERT INTO "belay_events" VALUES('run_9182ksh8npjjm1',18,'[1798227173717594171,{"type":"ended","status":"finished","reason":null,"reply":null}]');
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
INSERT INTO "belay_memories" VALUES('2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8','profile','11a62c23412b77477a71481aa2dc7323bcc61d076c8449076c4c58a8356c1bb1404566e7e599e191ce3473acb4d1f4c98639a817956295b9e5844351bd9e52ad','{"principal":"anonymous","agent":"profile","run":"run_9182ksh8npjjm1","fact":{"name":"city"},"value":"北京","at":"2026-12-25T19:32:53.717594171Z","expires":"2126-12-01T19:32:53.717594171Z"}',1798227173717,4951827173717);
CREATE TABLE belay_outcomes (
    number  INTEGER PRIMARY KEY,
    lineage TEXT NOT NULL,
    action  TEXT NOT NULL,
    worked  BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
INSERT INTO "belay_outcomes" VALUES(1,'6d415e916410ecf96ea9b5223d77db82e47ea5221a7b8c32b7200a602fb182eb','flaky',0,1798230773695);
INSERT INTO "belay_outcomes" VALUES(2,'6d415e916410ecf96ea9b5223d77db82e47ea5221a7b8c32b7200a602fb182eb','look',1,1798230773717);
CREATE TABLE belay_programs (
    hash TEXT PRIMARY KEY,
    ir   TEXT NOT NULL
);
INSERT INTO "belay_programs" VALUES('6d63aaa2fa0453c27162df387a16697fda7aea2aa92349f5132f8c8d34b39122','{"belay_ir":1,"agents":[{"name":"profile","policy":{},"inputs":[],"facts":{"city":{"type":{"string":null}}},"goal":{"text":{"const":"g"},"criteria":[{"name":"got","text":"known(city)","expr":{"known":{"fact":"city"}}}]},"output":{"record":[["city",{"fact":"city"}]]},"actions":[{"name":"flaky","description":"Fails.","params":[],"result":{"string":null},"effect":"read","via":{"command":[[{"const":"false"}]]},"provides":[{"fact":"city","value":{"var":"result"}}],"timeout":"30s","retries":3},{"name":"look","description":"Reads it.","params":[],"result":{"string":null},"effect":"read","via":{"file":[{"const":"city.txt"}]},"provides":[{"fact":"city","value":{"var":"result"},"verified":true}],"timeout":"30s","retries":3}],"funnel":{"min_success":{"successes":1,"calls":2}},"memory":{"remember":{"city":"36500d"}},"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}}]}');
CREATE TABLE belay_runs (
    number  INTEGER PRIMARY KEY,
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
INSERT INTO "belay_runs" VALUES(1,'run_9182ksh8npjjm1','profile','6d63aaa2fa0453c27162df387a16697fda7aea2aa92349f5132f8c8d34b39122','{"folder":"/srv/agents","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'6d415e916410ecf96ea9b5223d77db82e47ea5221a7b8c32b7200a602fb182eb',0,1798227173671,1798227173717,19,'finished',NULL,'{"run":"run_9182ksh8npjjm1","agent":"profile","status":"finished","reason":null,"output":{"city":"北京"},"reply":null,"criteria":{"got":true},"soft_misses":[],"inputs":{},"facts":{"city":{"value":"北京","trust":"verified"}},"missing":[],"waiting":null,"usage":{"rounds":2,"model_calls":0,"action_calls":2,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
CREATE INDEX belay_runs_by_owner ON belay_runs (owner, number);
CREATE INDEX belay_runs_by_status ON belay_runs (status, number);
CREATE INDEX belay_memories_by_expiry ON belay_memories (expires);
CREATE INDEX belay_outcomes_by_lineage ON belay_outcomes (lineage, number);
CREATE INDEX belay_outcomes_by_expiry ON belay_outcomes (expires);
CREATE INDEX belay_cache_by_expiry ON belay_cache (expires);
COMMIT;
