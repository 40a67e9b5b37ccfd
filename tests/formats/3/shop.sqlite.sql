PRAGMA application_id = 1112293721;
PRAGMA user_version = 3;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE belay_programs (
    hash TEXT PRIMARY KEY,
    ir   TEXT NOT NULL
);
INSERT INTO belay_programs VALUES('88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"belay_ir":1,"agents":[{"name":"shop","description":"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.","policy":{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},"inputs":[{"field":{"name":"amount","type":{"number":{}}}}],"facts":{"reason":{"type":{"string":null}},"receipt":{"type":{"string":null}},"risk":{"type":{"int":{}},"hidden":true}},"goal":{"text":{"text":[{"const":"Refund "},{"fact":"amount"}]},"criteria":[{"name":"paid","text":"known(receipt)","expr":{"known":{"fact":"receipt"}}}]},"output":{"record":[["receipt",{"fact":"receipt"}],["reason",{"fact":"reason"}]]},"actions":[{"name":"screen","params":[],"result":{"int":{}},"effect":"read","via":{"eval":{"binary":["add",{"binary":["multiply",{"const":87654},{"const":1000}]},{"const":321}]}},"provides":[{"fact":"risk","value":{"var":"result"}}],"timeout":"30s","retries":3},{"name":"interview","params":[{"field":{"name":"amount","type":{"number":{}}},"fill":{"bound":{"fact":"amount"}}}],"result":{"record":[{"name":"reason","type":{"string":null}}]},"effect":"read","via":{"agent":"clerk"},"requires":[{"name":"requires","text":"risk > 0","expr":{"binary":["greater",{"fact":"risk"},{"const":0}]}}],"provides":[{"fact":"reason","value":{"index":[{"var":"result"},{"const":"reason"}]}}],"timeout":"30s","retries":3},{"name":"refund","params":[{"field":{"name":"amount","type":{"number":{}}},"fill":{"bound":{"fact":"amount"}}}],"result":{"string":null},"effect":"irreversible","via":{"command":[[{"const":"sh"}],[{"const":"-c"}],[{"const":"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1"}]]},"requires":[{"name":"requires","text":"known(reason)","expr":{"known":{"fact":"reason"}}}],"provides":[{"fact":"receipt","value":{"var":"result"}}],"timeout":"30s","retries":3}],"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}},{"name":"clerk","policy":{},"inputs":[{"field":{"name":"amount","type":{"number":{}}}}],"facts":{"said":{"type":{"string":null}}},"goal":{"text":{"const":"Ask why"},"criteria":[{"name":"asked","text":"known(said)","expr":{"known":{"fact":"said"}}}]},"output":{"record":[["reason",{"fact":"said"}]]},"actions":[{"name":"ask","params":[],"result":{"string":null},"effect":"read","via":{"user":{"const":"Why?"}},"provides":[{"fact":"said","value":{"var":"result"}}],"timeout":"30s","retries":3}],"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}}]}');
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
, owner_report TEXT, sleeps_until BIGINT NOT NULL DEFAULT 0, asks BIGINT NOT NULL DEFAULT 0);
INSERT INTO belay_runs VALUES(1,'run_5e95f7hcpmn1u3','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798632716179,1798632716597,40,'finished',NULL,'{"run":"run_5e95f7hcpmn1u3","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_5e95f7hcpmn1u3","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0,0);
INSERT INTO belay_runs VALUES(2,'run_xrjtwqmeyqry21','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798632716876,1798632716876,22,'waiting',NULL,'{"run":"run_xrjtwqmeyqry21","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":87654321,"trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_xrjtwqmeyqry21.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_xrjtwqmeyqry21","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_xrjtwqmeyqry21.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0,1);
INSERT INTO belay_runs VALUES(3,'run_thg7gbiql5oziy','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798632717120,1798632717359,36,'waiting','approver','{"run":"run_thg7gbiql5oziy","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_thg7gbiql5oziy.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T12:11:57.359176984Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_thg7gbiql5oziy","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_thg7gbiql5oziy.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T12:11:57.359176984Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0,1);
INSERT INTO belay_runs VALUES(4,'run_4wdf2enndw6ywq','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798632717632,1798632717910,35,'running',NULL,NULL,NULL,0,0);
INSERT INTO belay_runs VALUES(5,'run_9zoo55ytvnh858','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}','24d4b96f58da6d4a8512313bbd02a28ebf0ca95dec6e4c86ef78ce7f01e788ac','34e3489ab20e0507035383d835f58a71da1b0ef2b411aae77efb2c70d1313e04','a07caa075702a6b487961da860c1221a85dd307e25ffe80d62e0cbed7d66621a','c1ca7b4be82f38566136504ddff53bd3fbb48f7a07b836b2953a2d736a11f5e9',1,1798632718680,1798632718680,4,'waiting',NULL,'{"run":"run_9zoo55ytvnh858","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_9zoo55ytvnh858.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_9zoo55ytvnh858","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_9zoo55ytvnh858.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0,1);
CREATE TABLE belay_events (
    run    TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    seq    BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',0,'[1798632717632724603,{"type":"started","run":"run_4wdf2enndw6ywq","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',1,'[1798632717632724603,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',2,'[1798632717632724603,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',3,'[1798632717632724603,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',4,'[1798632717632724603,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',5,'[1798632717632724603,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',6,'[1798632717632724603,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',7,'[1798632717632724603,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',8,'[1798632717632724603,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',9,'[1798632717632724603,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',10,'[1798632717632724603,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',11,'[1798632717632724603,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',12,'[1798632717632724603,{"type":"sent","call":1,"args":{"amount":30},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',13,'[1798632717632724603,{"type":"sub","call":1,"event":{"type":"started","run":"run_4wdf2enndw6ywq","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',14,'[1798632717632724603,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',15,'[1798632717632724603,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',16,'[1798632717632724603,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',17,'[1798632717632724603,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',18,'[1798632717632724603,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',19,'[1798632717632724603,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',20,'[1798632717632724603,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_4wdf2enndw6ywq.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',21,'[1798632717632724603,{"type":"waiting","wait":{"id":"run_4wdf2enndw6ywq.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',22,'[1798632717910359947,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',23,'[1798632717910359947,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',24,'[1798632717910359947,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',25,'[1798632717910359947,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"late","facts":[{"fact":{"name":"said"},"value":"late"}]}}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',26,'[1798632717910359947,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',27,'[1798632717910359947,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"late"}}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',28,'[1798632717910359947,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',29,'[1798632717910359947,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',30,'[1798632717910359947,{"type":"succeeded","call":1,"observed":{"result":{"reason":"late"},"facts":[{"fact":{"name":"reason"},"value":"late"}]}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',31,'[1798632717910359947,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',32,'[1798632717910359947,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',33,'[1798632717910359947,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_4wdf2enndw6ywq',34,'[1798632717910359947,{"type":"sent","call":2,"args":{"amount":30},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',0,'[1798632716179299442,{"type":"started","run":"run_5e95f7hcpmn1u3","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',1,'[1798632716179299442,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',2,'[1798632716179299442,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',3,'[1798632716179299442,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',4,'[1798632716179299442,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',5,'[1798632716179299442,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',6,'[1798632716179299442,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',7,'[1798632716179299442,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',8,'[1798632716179299442,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',9,'[1798632716179299442,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',10,'[1798632716179299442,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',11,'[1798632716179299442,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',12,'[1798632716179299442,{"type":"sent","call":1,"args":{"amount":10},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',13,'[1798632716179299442,{"type":"sub","call":1,"event":{"type":"started","run":"run_5e95f7hcpmn1u3","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',14,'[1798632716179299442,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',15,'[1798632716179299442,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',16,'[1798632716179299442,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',17,'[1798632716179299442,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',18,'[1798632716179299442,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',19,'[1798632716179299442,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',20,'[1798632716179299442,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_5e95f7hcpmn1u3.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',21,'[1798632716179299442,{"type":"waiting","wait":{"id":"run_5e95f7hcpmn1u3.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',22,'[1798632716504735173,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',23,'[1798632716504735173,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',24,'[1798632716504735173,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',25,'[1798632716504735173,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"太小了","facts":[{"fact":{"name":"said"},"value":"太小了"}]}}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',26,'[1798632716504735173,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',27,'[1798632716504735173,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"太小了"}}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',28,'[1798632716504735173,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',29,'[1798632716504735173,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',30,'[1798632716504735173,{"type":"succeeded","call":1,"observed":{"result":{"reason":"太小了"},"facts":[{"fact":{"name":"reason"},"value":"太小了"}]}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',31,'[1798632716504735173,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',32,'[1798632716504735173,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',33,'[1798632716504735173,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',34,'[1798632716504735173,{"type":"sent","call":2,"args":{"amount":10},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',35,'[1798632716597586831,{"type":"verdict","stage":"result","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',36,'[1798632716597586831,{"type":"succeeded","call":2,"observed":{"result":"R-1","facts":[{"fact":{"name":"receipt"},"value":"R-1"}]}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',37,'[1798632716597586831,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',38,'[1798632716597586831,{"type":"achieved","output":{"reason":"太小了","receipt":"R-1"}}]');
INSERT INTO belay_events VALUES('run_5e95f7hcpmn1u3',39,'[1798632716597586831,{"type":"ended","status":"finished","reason":null,"reply":null}]');
INSERT INTO belay_events VALUES('run_9zoo55ytvnh858',0,'[1798632718680066175,{"type":"started","run":"run_9zoo55ytvnh858","agent":"shop","principal":{"attrs":{},"grants":[],"id":"ana","roles":[]},"given":[],"experience":{}}]');
INSERT INTO belay_events VALUES('run_9zoo55ytvnh858',1,'[1798632718680066175,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"d0b8c2a6953e"}]');
INSERT INTO belay_events VALUES('run_9zoo55ytvnh858',2,'[1798632718680066175,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_9zoo55ytvnh858',3,'[1798632718680066175,{"type":"waiting","wait":{"id":"run_9zoo55ytvnh858.i.amount","kind":"question","prompt":"What is `amount`?","on":{"input":"amount"},"expects":"number"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',0,'[1798632717120875752,{"type":"started","run":"run_thg7gbiql5oziy","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',1,'[1798632717120875752,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',2,'[1798632717120875752,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',3,'[1798632717120875752,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',4,'[1798632717120875752,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',5,'[1798632717120875752,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',6,'[1798632717120875752,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',7,'[1798632717120875752,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',8,'[1798632717120875752,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',9,'[1798632717120875752,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',10,'[1798632717120875752,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',11,'[1798632717120875752,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',12,'[1798632717120875752,{"type":"sent","call":1,"args":{"amount":60},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',13,'[1798632717120875752,{"type":"sub","call":1,"event":{"type":"started","run":"run_thg7gbiql5oziy","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',14,'[1798632717120875752,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',15,'[1798632717120875752,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',16,'[1798632717120875752,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',17,'[1798632717120875752,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',18,'[1798632717120875752,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',19,'[1798632717120875752,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',20,'[1798632717120875752,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_thg7gbiql5oziy.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',21,'[1798632717120875752,{"type":"waiting","wait":{"id":"run_thg7gbiql5oziy.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',22,'[1798632717359176984,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',23,'[1798632717359176984,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',24,'[1798632717359176984,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',25,'[1798632717359176984,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"broken","facts":[{"fact":{"name":"said"},"value":"broken"}]}}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',26,'[1798632717359176984,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',27,'[1798632717359176984,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"broken"}}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',28,'[1798632717359176984,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',29,'[1798632717359176984,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',30,'[1798632717359176984,{"type":"succeeded","call":1,"observed":{"result":{"reason":"broken"},"facts":[{"fact":{"name":"reason"},"value":"broken"}]}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',31,'[1798632717359176984,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',32,'[1798632717359176984,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',33,'[1798632717359176984,{"type":"verdict","stage":"call","about":"refund","verdict":{"ask":[{"rule":"large","message":"large","of":"approver","at":"policies/rules.rego:3"}]},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',34,'[1798632717359176984,{"type":"approval_asked","subject":"call 2 a226947684a4b876ac52e06b6598c653","party":"approver","rules":["large"],"expires":"2027-01-06T12:11:57.359176984Z"}]');
INSERT INTO belay_events VALUES('run_thg7gbiql5oziy',35,'[1798632717359176984,{"type":"waiting","wait":{"id":"run_thg7gbiql5oziy.a35","kind":"approval","prompt":"large","on":{"approval":"call 2 a226947684a4b876ac52e06b6598c653"},"call":["refund",{"amount":60}],"rules":["large"],"of":"approver","expires":"2027-01-06T12:11:57.359176984Z"}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',0,'[1798632716876702476,{"type":"started","run":"run_xrjtwqmeyqry21","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',1,'[1798632716876702476,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',2,'[1798632716876702476,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',3,'[1798632716876702476,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',4,'[1798632716876702476,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',5,'[1798632716876702476,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',6,'[1798632716876702476,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',7,'[1798632716876702476,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',8,'[1798632716876702476,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',9,'[1798632716876702476,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',10,'[1798632716876702476,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',11,'[1798632716876702476,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',12,'[1798632716876702476,{"type":"sent","call":1,"args":{"amount":20},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',13,'[1798632716876702476,{"type":"sub","call":1,"event":{"type":"started","run":"run_xrjtwqmeyqry21","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',14,'[1798632716876702476,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',15,'[1798632716876702476,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',16,'[1798632716876702476,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',17,'[1798632716876702476,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',18,'[1798632716876702476,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',19,'[1798632716876702476,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',20,'[1798632716876702476,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_xrjtwqmeyqry21.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_xrjtwqmeyqry21',21,'[1798632716876702476,{"type":"waiting","wait":{"id":"run_xrjtwqmeyqry21.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
CREATE TABLE belay_experience (
    lineage TEXT NOT NULL,
    -- A hash of what it is about.
    subject TEXT NOT NULL,
    learnt  TEXT NOT NULL, at BIGINT NOT NULL DEFAULT 0,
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
CREATE TABLE belay_outcomes (
    number  INTEGER PRIMARY KEY,
    lineage TEXT NOT NULL,
    action  TEXT NOT NULL,
    worked  BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE TABLE belay_cache (
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    at      BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (kind, key)
);
CREATE TABLE belay_attachments (
    hash    TEXT PRIMARY KEY,
    content BLOB NOT NULL
);
CREATE TABLE belay_attached (
    run  TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    hash TEXT NOT NULL REFERENCES belay_attachments,
    PRIMARY KEY (run, hash)
) WITHOUT ROWID;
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
INSERT INTO belay_revisions VALUES('e80231ded35697c52d0416c21b6d2ff43f9052b0eca854915cdc53f46ff9eaab','d0b8c2a6953e',NULL,1798632718374,0,'[{"ir":"{\"belay_ir\":1,\"agents\":[{\"name\":\"shop\",\"description\":\"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.\",\"policy\":{\"roots\":[\"policies\"],\"files\":[{\"path\":\"policies/rules.rego\",\"text\":\"package belay.call\\n\\nask contains \\\"large\\\" if {\\n\\tinput.action.name == \\\"refund\\\"\\n\\tinput.args.amount > 50\\n}\\n\"}]},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"reason\":{\"type\":{\"string\":null}},\"receipt\":{\"type\":{\"string\":null}},\"risk\":{\"type\":{\"int\":{}},\"hidden\":true}},\"goal\":{\"text\":{\"text\":[{\"const\":\"Refund \"},{\"fact\":\"amount\"}]},\"criteria\":[{\"name\":\"paid\",\"text\":\"known(receipt)\",\"expr\":{\"known\":{\"fact\":\"receipt\"}}}]},\"output\":{\"record\":[[\"receipt\",{\"fact\":\"receipt\"}],[\"reason\",{\"fact\":\"reason\"}]]},\"actions\":[{\"name\":\"screen\",\"params\":[],\"result\":{\"int\":{}},\"effect\":\"read\",\"via\":{\"eval\":{\"binary\":[\"add\",{\"binary\":[\"multiply\",{\"const\":87654},{\"const\":1000}]},{\"const\":321}]}},\"provides\":[{\"fact\":\"risk\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"interview\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"record\":[{\"name\":\"reason\",\"type\":{\"string\":null}}]},\"effect\":\"read\",\"via\":{\"agent\":\"clerk\"},\"requires\":[{\"name\":\"requires\",\"text\":\"risk > 0\",\"expr\":{\"binary\":[\"greater\",{\"fact\":\"risk\"},{\"const\":0}]}}],\"provides\":[{\"fact\":\"reason\",\"value\":{\"index\":[{\"var\":\"result\"},{\"const\":\"reason\"}]}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"refund\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"string\":null},\"effect\":\"irreversible\",\"via\":{\"command\":[[{\"const\":\"sh\"}],[{\"const\":\"-c\"}],[{\"const\":\"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1\"}]]},\"requires\":[{\"name\":\"requires\",\"text\":\"known(reason)\",\"expr\":{\"known\":{\"fact\":\"reason\"}}}],\"provides\":[{\"fact\":\"receipt\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}},{\"name\":\"clerk\",\"policy\":{},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"said\":{\"type\":{\"string\":null}}},\"goal\":{\"text\":{\"const\":\"Ask why\"},\"criteria\":[{\"name\":\"asked\",\"text\":\"known(said)\",\"expr\":{\"known\":{\"fact\":\"said\"}}}]},\"output\":{\"record\":[[\"reason\",{\"fact\":\"said\"}]]},\"actions\":[{\"name\":\"ask\",\"params\":[],\"result\":{\"string\":null},\"effect\":\"read\",\"via\":{\"user\":{\"const\":\"Why?\"}},\"provides\":[{\"fact\":\"said\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}}]}","origin":{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}}]');
CREATE TABLE belay_rules (
    -- A hash of the agent's folder and the source of policies.
    place      TEXT NOT NULL,
    definition TEXT NOT NULL,
    at         BIGINT NOT NULL,
    policies   TEXT NOT NULL,
    PRIMARY KEY (place, definition)
);
INSERT INTO belay_rules VALUES('3cae0447a7c83b9eb2acb63d3e30c91cb93d4780dd14faee7c931b4783ef2eee','8697e400c2e80ebeb54abf1a2f3af0731c53dedf60f15cb87d0566eaa7989149',1798632718363,'[{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},{}]');
CREATE TABLE belay_books (
    -- A hash of what it counts, and for whom.
    book    TEXT PRIMARY KEY,
    entries BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    -- What it counts, and the run that last added to it, which can say for whom until it is pruned.
    kind    TEXT NOT NULL,
    run     TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO belay_books VALUES('21b6fefb70c07fb7cab1858249f102d9',14,1806581517918,'calls','run_4wdf2enndw6ywq');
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
) WITHOUT ROWID;
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',1,1798632716179,'["screen",{"#":"1"}]',NULL,0,1806581516179);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',2,1798632716179,'["interview",{"#":"1","amount":"10"}]',NULL,0,1806581516179);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',3,1798632716179,'["ask",{"#":"1"}]',NULL,0,1806581516179);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',4,1798632716504,'["refund",{"#":"1","amount":"10"}]',NULL,0,1806581516504);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',5,1798632716876,'["screen",{"#":"1"}]',NULL,0,1806581516876);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',6,1798632716876,'["interview",{"#":"1","amount":"20"}]',NULL,0,1806581516876);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',7,1798632716876,'["ask",{"#":"1"}]',NULL,0,1806581516876);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',8,1798632717120,'["screen",{"#":"1"}]',NULL,0,1806581517120);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',9,1798632717120,'["interview",{"#":"1","amount":"60"}]',NULL,0,1806581517120);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',10,1798632717120,'["ask",{"#":"1"}]',NULL,0,1806581517120);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',11,1798632717632,'["screen",{"#":"1"}]',NULL,0,1806581517632);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',12,1798632717632,'["interview",{"#":"1","amount":"30"}]',NULL,0,1806581517632);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',13,1798632717632,'["ask",{"#":"1"}]',NULL,0,1806581517632);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',14,1798632717910,'["refund",{"#":"1","amount":"30"}]','run_4wdf2enndw6ywq 3',1798632748910,1806581517910);
CREATE TABLE belay_unentered (
    run    TEXT PRIMARY KEY REFERENCES belay_runs (id) ON DELETE CASCADE,
    owner  TEXT NOT NULL,
    events BIGINT NOT NULL
);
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
CREATE TABLE belay_texts (
    run   TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    seq   BIGINT NOT NULL,
    words TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
INSERT INTO belay_texts VALUES('run_4wdf2enndw6ywq',-2,replace('shop\n87654321\n30\nreason\nreceipt\nrun_4wdf2enndw6ywq\nwaiting\nask\nstring\nrun_4wdf2enndw6ywq.c1.c0\nquestion\nwhy?\n','\n',char(10)));
INSERT INTO belay_texts VALUES('run_4wdf2enndw6ywq',-1,replace('shop\n(hidden: risk)\n30\nreason\nreceipt\nrun_4wdf2enndw6ywq\nwaiting\nask\nstring\nrun_4wdf2enndw6ywq.c1.c0\nquestion\nwhy?\n','\n',char(10)));
INSERT INTO belay_texts VALUES('run_5e95f7hcpmn1u3',-2,replace('shop\n太小了\nr-1\n87654321\n10\n太小了\nr-1\nrun_5e95f7hcpmn1u3\nfinished\n','\n',char(10)));
INSERT INTO belay_texts VALUES('run_5e95f7hcpmn1u3',-1,replace('shop\n太小了\nr-1\n(hidden: risk)\n10\n太小了\nr-1\nrun_5e95f7hcpmn1u3\nfinished\n','\n',char(10)));
INSERT INTO belay_texts VALUES('run_9zoo55ytvnh858',-2,replace('shop\nreason\nreceipt\nrun_9zoo55ytvnh858\nwaiting\nnumber\nrun_9zoo55ytvnh858.i.amount\nquestion\nwhat is `amount`?\n','\n',char(10)));
INSERT INTO belay_texts VALUES('run_9zoo55ytvnh858',-1,replace('shop\nreason\nreceipt\nrun_9zoo55ytvnh858\nwaiting\nnumber\nrun_9zoo55ytvnh858.i.amount\nquestion\nwhat is `amount`?\n','\n',char(10)));
INSERT INTO belay_texts VALUES('run_thg7gbiql5oziy',-2,replace('shop\nbroken\n87654321\n60\nreceipt\nrun_thg7gbiql5oziy\nwaiting\nrefund\n60\n2027-01-06t12:11:57.359176984z\nrun_thg7gbiql5oziy.a35\napproval\napprover\nlarge\nlarge\n','\n',char(10)));
INSERT INTO belay_texts VALUES('run_thg7gbiql5oziy',-1,replace('shop\nbroken\n(hidden: risk)\n60\nreceipt\nrun_thg7gbiql5oziy\nwaiting\nrefund\n60\n2027-01-06t12:11:57.359176984z\nrun_thg7gbiql5oziy.a35\napproval\napprover\nlarge\nlarge\n','\n',char(10)));
INSERT INTO belay_texts VALUES('run_xrjtwqmeyqry21',-2,replace('shop\n87654321\n20\nreason\nreceipt\nrun_xrjtwqmeyqry21\nwaiting\nask\nstring\nrun_xrjtwqmeyqry21.c1.c0\nquestion\nwhy?\n','\n',char(10)));
INSERT INTO belay_texts VALUES('run_xrjtwqmeyqry21',-1,replace('shop\n(hidden: risk)\n20\nreason\nreceipt\nrun_xrjtwqmeyqry21\nwaiting\nask\nstring\nrun_xrjtwqmeyqry21.c1.c0\nquestion\nwhy?\n','\n',char(10)));
CREATE TABLE belay_unindexed (
    run TEXT PRIMARY KEY REFERENCES belay_runs (id) ON DELETE CASCADE
);
CREATE INDEX belay_runs_by_owner ON belay_runs (owner, number);
CREATE INDEX belay_runs_by_status ON belay_runs (status, number);
CREATE INDEX belay_memories_by_expiry ON belay_memories (expires);
CREATE INDEX belay_outcomes_by_lineage ON belay_outcomes (lineage, number);
CREATE INDEX belay_outcomes_by_expiry ON belay_outcomes (expires);
CREATE INDEX belay_cache_by_expiry ON belay_cache (expires);
CREATE INDEX belay_runs_by_lineage ON belay_runs (lineage, started);
CREATE INDEX belay_attached_by_hash ON belay_attached (hash);
CREATE INDEX belay_entries_by_time ON belay_entries (book, at);
CREATE INDEX belay_entries_in_flight ON belay_entries (book, in_flight) WHERE in_flight > 0;
CREATE INDEX belay_unentered_by_owner ON belay_unentered (owner);
CREATE INDEX belay_notices_by_due ON belay_notices (webhook, due) WHERE due > 0;
CREATE INDEX belay_notices_by_time ON belay_notices (at);
CREATE INDEX belay_runs_that_ask ON belay_runs (number) WHERE asks = 1;
COMMIT;
