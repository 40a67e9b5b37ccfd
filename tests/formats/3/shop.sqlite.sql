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
, owner_report TEXT, sleeps_until BIGINT NOT NULL DEFAULT 0);
INSERT INTO belay_runs VALUES(1,'run_w369cug0tt4cn6','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798627872036,1798627872104,40,'finished',NULL,'{"run":"run_w369cug0tt4cn6","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_w369cug0tt4cn6","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0);
INSERT INTO belay_runs VALUES(2,'run_t10p2q20cr01h6','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798627872165,1798627872165,22,'waiting',NULL,'{"run":"run_t10p2q20cr01h6","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":87654321,"trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_t10p2q20cr01h6.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_t10p2q20cr01h6","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_t10p2q20cr01h6.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0);
INSERT INTO belay_runs VALUES(3,'run_mxdrkdke05xm8w','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798627872226,1798627872288,36,'waiting','approver','{"run":"run_mxdrkdke05xm8w","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_mxdrkdke05xm8w.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T10:51:12.288978482Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_mxdrkdke05xm8w","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_mxdrkdke05xm8w.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T10:51:12.288978482Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0);
INSERT INTO belay_runs VALUES(4,'run_hlgnmjaompzrgr','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798627872348,1798627872401,35,'running',NULL,NULL,NULL,0);
INSERT INTO belay_runs VALUES(5,'run_e16ry1izfyp0ti','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}','24d4b96f58da6d4a8512313bbd02a28ebf0ca95dec6e4c86ef78ce7f01e788ac','34e3489ab20e0507035383d835f58a71da1b0ef2b411aae77efb2c70d1313e04','a07caa075702a6b487961da860c1221a85dd307e25ffe80d62e0cbed7d66621a','c1ca7b4be82f38566136504ddff53bd3fbb48f7a07b836b2953a2d736a11f5e9',1,1798627872614,1798627872614,4,'waiting',NULL,'{"run":"run_e16ry1izfyp0ti","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_e16ry1izfyp0ti.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_e16ry1izfyp0ti","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_e16ry1izfyp0ti.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0);
CREATE TABLE belay_events (
    run    TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    seq    BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
INSERT INTO belay_events VALUES('run_e16ry1izfyp0ti',0,'[1798627872614269721,{"type":"started","run":"run_e16ry1izfyp0ti","agent":"shop","principal":{"attrs":{},"grants":[],"id":"ana","roles":[]},"given":[],"experience":{}}]');
INSERT INTO belay_events VALUES('run_e16ry1izfyp0ti',1,'[1798627872614269721,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"d0b8c2a6953e"}]');
INSERT INTO belay_events VALUES('run_e16ry1izfyp0ti',2,'[1798627872614269721,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_e16ry1izfyp0ti',3,'[1798627872614269721,{"type":"waiting","wait":{"id":"run_e16ry1izfyp0ti.i.amount","kind":"question","prompt":"What is `amount`?","on":{"input":"amount"},"expects":"number"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',0,'[1798627872348795483,{"type":"started","run":"run_hlgnmjaompzrgr","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',1,'[1798627872348795483,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',2,'[1798627872348795483,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',3,'[1798627872348795483,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',4,'[1798627872348795483,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',5,'[1798627872348795483,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',6,'[1798627872348795483,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',7,'[1798627872348795483,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',8,'[1798627872348795483,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',9,'[1798627872348795483,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',10,'[1798627872348795483,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',11,'[1798627872348795483,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',12,'[1798627872348795483,{"type":"sent","call":1,"args":{"amount":30},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',13,'[1798627872348795483,{"type":"sub","call":1,"event":{"type":"started","run":"run_hlgnmjaompzrgr","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',14,'[1798627872348795483,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',15,'[1798627872348795483,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',16,'[1798627872348795483,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',17,'[1798627872348795483,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',18,'[1798627872348795483,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',19,'[1798627872348795483,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',20,'[1798627872348795483,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_hlgnmjaompzrgr.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',21,'[1798627872348795483,{"type":"waiting","wait":{"id":"run_hlgnmjaompzrgr.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',22,'[1798627872401721211,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',23,'[1798627872401721211,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',24,'[1798627872401721211,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',25,'[1798627872401721211,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"late","facts":[{"fact":{"name":"said"},"value":"late"}]}}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',26,'[1798627872401721211,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',27,'[1798627872401721211,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"late"}}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',28,'[1798627872401721211,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',29,'[1798627872401721211,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',30,'[1798627872401721211,{"type":"succeeded","call":1,"observed":{"result":{"reason":"late"},"facts":[{"fact":{"name":"reason"},"value":"late"}]}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',31,'[1798627872401721211,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',32,'[1798627872401721211,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',33,'[1798627872401721211,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_hlgnmjaompzrgr',34,'[1798627872401721211,{"type":"sent","call":2,"args":{"amount":30},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',0,'[1798627872226943612,{"type":"started","run":"run_mxdrkdke05xm8w","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',1,'[1798627872226943612,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',2,'[1798627872226943612,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',3,'[1798627872226943612,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',4,'[1798627872226943612,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',5,'[1798627872226943612,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',6,'[1798627872226943612,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',7,'[1798627872226943612,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',8,'[1798627872226943612,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',9,'[1798627872226943612,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',10,'[1798627872226943612,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',11,'[1798627872226943612,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',12,'[1798627872226943612,{"type":"sent","call":1,"args":{"amount":60},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',13,'[1798627872226943612,{"type":"sub","call":1,"event":{"type":"started","run":"run_mxdrkdke05xm8w","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',14,'[1798627872226943612,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',15,'[1798627872226943612,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',16,'[1798627872226943612,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',17,'[1798627872226943612,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',18,'[1798627872226943612,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',19,'[1798627872226943612,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',20,'[1798627872226943612,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_mxdrkdke05xm8w.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',21,'[1798627872226943612,{"type":"waiting","wait":{"id":"run_mxdrkdke05xm8w.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',22,'[1798627872288978482,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',23,'[1798627872288978482,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',24,'[1798627872288978482,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',25,'[1798627872288978482,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"broken","facts":[{"fact":{"name":"said"},"value":"broken"}]}}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',26,'[1798627872288978482,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',27,'[1798627872288978482,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"broken"}}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',28,'[1798627872288978482,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',29,'[1798627872288978482,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',30,'[1798627872288978482,{"type":"succeeded","call":1,"observed":{"result":{"reason":"broken"},"facts":[{"fact":{"name":"reason"},"value":"broken"}]}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',31,'[1798627872288978482,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',32,'[1798627872288978482,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',33,'[1798627872288978482,{"type":"verdict","stage":"call","about":"refund","verdict":{"ask":[{"rule":"large","message":"large","of":"approver","at":"policies/rules.rego:3"}]},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',34,'[1798627872288978482,{"type":"approval_asked","subject":"call 2 a226947684a4b876ac52e06b6598c653","party":"approver","rules":["large"],"expires":"2027-01-06T10:51:12.288978482Z"}]');
INSERT INTO belay_events VALUES('run_mxdrkdke05xm8w',35,'[1798627872288978482,{"type":"waiting","wait":{"id":"run_mxdrkdke05xm8w.a35","kind":"approval","prompt":"large","on":{"approval":"call 2 a226947684a4b876ac52e06b6598c653"},"call":["refund",{"amount":60}],"rules":["large"],"of":"approver","expires":"2027-01-06T10:51:12.288978482Z"}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',0,'[1798627872165466520,{"type":"started","run":"run_t10p2q20cr01h6","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',1,'[1798627872165466520,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',2,'[1798627872165466520,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',3,'[1798627872165466520,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',4,'[1798627872165466520,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',5,'[1798627872165466520,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',6,'[1798627872165466520,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',7,'[1798627872165466520,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',8,'[1798627872165466520,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',9,'[1798627872165466520,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',10,'[1798627872165466520,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',11,'[1798627872165466520,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',12,'[1798627872165466520,{"type":"sent","call":1,"args":{"amount":20},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',13,'[1798627872165466520,{"type":"sub","call":1,"event":{"type":"started","run":"run_t10p2q20cr01h6","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',14,'[1798627872165466520,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',15,'[1798627872165466520,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',16,'[1798627872165466520,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',17,'[1798627872165466520,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',18,'[1798627872165466520,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',19,'[1798627872165466520,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',20,'[1798627872165466520,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_t10p2q20cr01h6.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_t10p2q20cr01h6',21,'[1798627872165466520,{"type":"waiting","wait":{"id":"run_t10p2q20cr01h6.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',0,'[1798627872036434068,{"type":"started","run":"run_w369cug0tt4cn6","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',1,'[1798627872036434068,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',2,'[1798627872036434068,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',3,'[1798627872036434068,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',4,'[1798627872036434068,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',5,'[1798627872036434068,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',6,'[1798627872036434068,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',7,'[1798627872036434068,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',8,'[1798627872036434068,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',9,'[1798627872036434068,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',10,'[1798627872036434068,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',11,'[1798627872036434068,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',12,'[1798627872036434068,{"type":"sent","call":1,"args":{"amount":10},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',13,'[1798627872036434068,{"type":"sub","call":1,"event":{"type":"started","run":"run_w369cug0tt4cn6","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',14,'[1798627872036434068,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',15,'[1798627872036434068,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',16,'[1798627872036434068,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',17,'[1798627872036434068,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',18,'[1798627872036434068,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',19,'[1798627872036434068,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',20,'[1798627872036434068,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_w369cug0tt4cn6.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',21,'[1798627872036434068,{"type":"waiting","wait":{"id":"run_w369cug0tt4cn6.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',22,'[1798627872088149041,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',23,'[1798627872088149041,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',24,'[1798627872088149041,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',25,'[1798627872088149041,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"太小了","facts":[{"fact":{"name":"said"},"value":"太小了"}]}}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',26,'[1798627872088149041,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',27,'[1798627872088149041,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"太小了"}}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',28,'[1798627872088149041,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',29,'[1798627872088149041,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',30,'[1798627872088149041,{"type":"succeeded","call":1,"observed":{"result":{"reason":"太小了"},"facts":[{"fact":{"name":"reason"},"value":"太小了"}]}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',31,'[1798627872088149041,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',32,'[1798627872088149041,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',33,'[1798627872088149041,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',34,'[1798627872088149041,{"type":"sent","call":2,"args":{"amount":10},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',35,'[1798627872104682022,{"type":"verdict","stage":"result","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',36,'[1798627872104682022,{"type":"succeeded","call":2,"observed":{"result":"R-1","facts":[{"fact":{"name":"receipt"},"value":"R-1"}]}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',37,'[1798627872104682022,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',38,'[1798627872104682022,{"type":"achieved","output":{"reason":"太小了","receipt":"R-1"}}]');
INSERT INTO belay_events VALUES('run_w369cug0tt4cn6',39,'[1798627872104682022,{"type":"ended","status":"finished","reason":null,"reply":null}]');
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
INSERT INTO belay_revisions VALUES('bc5ae0eefaab6bf777686eef635eb47364558992c92a17f73578bb7dd26b10e0','d0b8c2a6953e',NULL,1798627872490,0,'[{"ir":"{\"belay_ir\":1,\"agents\":[{\"name\":\"shop\",\"description\":\"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.\",\"policy\":{\"roots\":[\"policies\"],\"files\":[{\"path\":\"policies/rules.rego\",\"text\":\"package belay.call\\n\\nask contains \\\"large\\\" if {\\n\\tinput.action.name == \\\"refund\\\"\\n\\tinput.args.amount > 50\\n}\\n\"}]},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"reason\":{\"type\":{\"string\":null}},\"receipt\":{\"type\":{\"string\":null}},\"risk\":{\"type\":{\"int\":{}},\"hidden\":true}},\"goal\":{\"text\":{\"text\":[{\"const\":\"Refund \"},{\"fact\":\"amount\"}]},\"criteria\":[{\"name\":\"paid\",\"text\":\"known(receipt)\",\"expr\":{\"known\":{\"fact\":\"receipt\"}}}]},\"output\":{\"record\":[[\"receipt\",{\"fact\":\"receipt\"}],[\"reason\",{\"fact\":\"reason\"}]]},\"actions\":[{\"name\":\"screen\",\"params\":[],\"result\":{\"int\":{}},\"effect\":\"read\",\"via\":{\"eval\":{\"binary\":[\"add\",{\"binary\":[\"multiply\",{\"const\":87654},{\"const\":1000}]},{\"const\":321}]}},\"provides\":[{\"fact\":\"risk\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"interview\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"record\":[{\"name\":\"reason\",\"type\":{\"string\":null}}]},\"effect\":\"read\",\"via\":{\"agent\":\"clerk\"},\"requires\":[{\"name\":\"requires\",\"text\":\"risk > 0\",\"expr\":{\"binary\":[\"greater\",{\"fact\":\"risk\"},{\"const\":0}]}}],\"provides\":[{\"fact\":\"reason\",\"value\":{\"index\":[{\"var\":\"result\"},{\"const\":\"reason\"}]}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"refund\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"string\":null},\"effect\":\"irreversible\",\"via\":{\"command\":[[{\"const\":\"sh\"}],[{\"const\":\"-c\"}],[{\"const\":\"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1\"}]]},\"requires\":[{\"name\":\"requires\",\"text\":\"known(reason)\",\"expr\":{\"known\":{\"fact\":\"reason\"}}}],\"provides\":[{\"fact\":\"receipt\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}},{\"name\":\"clerk\",\"policy\":{},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"said\":{\"type\":{\"string\":null}}},\"goal\":{\"text\":{\"const\":\"Ask why\"},\"criteria\":[{\"name\":\"asked\",\"text\":\"known(said)\",\"expr\":{\"known\":{\"fact\":\"said\"}}}]},\"output\":{\"record\":[[\"reason\",{\"fact\":\"said\"}]]},\"actions\":[{\"name\":\"ask\",\"params\":[],\"result\":{\"string\":null},\"effect\":\"read\",\"via\":{\"user\":{\"const\":\"Why?\"}},\"provides\":[{\"fact\":\"said\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}}]}","origin":{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}}]');
CREATE TABLE belay_rules (
    -- A hash of the agent's folder and the source of policies.
    place      TEXT NOT NULL,
    definition TEXT NOT NULL,
    at         BIGINT NOT NULL,
    policies   TEXT NOT NULL,
    PRIMARY KEY (place, definition)
);
INSERT INTO belay_rules VALUES('b3c47974e13eaaebcb41fb81f6f26b75e59ef5268c6d63761a51bc6c474ae5cb','8697e400c2e80ebeb54abf1a2f3af0731c53dedf60f15cb87d0566eaa7989149',1798627872485,'[{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},{}]');
CREATE TABLE belay_books (
    -- A hash of what it counts, and for whom.
    book    TEXT PRIMARY KEY,
    entries BIGINT NOT NULL,
    expires BIGINT NOT NULL
) WITHOUT ROWID;
INSERT INTO belay_books VALUES('21b6fefb70c07fb7cab1858249f102d9',14,1806576672406);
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
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',1,1798627872036,'["screen",{"#":"1"}]',NULL,0,1806576672036);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',2,1798627872036,'["interview",{"#":"1","amount":"10"}]',NULL,0,1806576672036);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',3,1798627872036,'["ask",{"#":"1"}]',NULL,0,1806576672036);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',4,1798627872088,'["refund",{"#":"1","amount":"10"}]',NULL,0,1806576672088);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',5,1798627872165,'["screen",{"#":"1"}]',NULL,0,1806576672165);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',6,1798627872165,'["interview",{"#":"1","amount":"20"}]',NULL,0,1806576672165);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',7,1798627872165,'["ask",{"#":"1"}]',NULL,0,1806576672165);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',8,1798627872226,'["screen",{"#":"1"}]',NULL,0,1806576672226);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',9,1798627872226,'["interview",{"#":"1","amount":"60"}]',NULL,0,1806576672226);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',10,1798627872226,'["ask",{"#":"1"}]',NULL,0,1806576672226);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',11,1798627872348,'["screen",{"#":"1"}]',NULL,0,1806576672348);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',12,1798627872348,'["interview",{"#":"1","amount":"30"}]',NULL,0,1806576672348);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',13,1798627872348,'["ask",{"#":"1"}]',NULL,0,1806576672348);
INSERT INTO belay_entries VALUES('21b6fefb70c07fb7cab1858249f102d9',14,1798627872401,'["refund",{"#":"1","amount":"30"}]','run_hlgnmjaompzrgr 3',1798627903401,1806576672401);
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
COMMIT;
