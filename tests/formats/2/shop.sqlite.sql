PRAGMA application_id = 1112293721;
PRAGMA user_version = 2;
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
);
INSERT INTO belay_runs VALUES(1,'run_rfo08dujancai6','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798610061983,1798610062069,40,'finished',NULL,'{"run":"run_rfo08dujancai6","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
INSERT INTO belay_runs VALUES(2,'run_dhvge9ttfypipi','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798610062137,1798610062137,22,'waiting',NULL,'{"run":"run_dhvge9ttfypipi","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":87654321,"trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_dhvge9ttfypipi.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
INSERT INTO belay_runs VALUES(3,'run_0nj62fe9rqsnzl','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798610062245,1798610062323,36,'waiting','approver','{"run":"run_0nj62fe9rqsnzl","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_0nj62fe9rqsnzl.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T05:54:22.323070861Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
INSERT INTO belay_runs VALUES(4,'run_qyy1wy1653z4j4','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798610062407,1798610062475,35,'running',NULL,NULL);
INSERT INTO belay_runs VALUES(5,'run_g14l8a64r58qzq','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}','24d4b96f58da6d4a8512313bbd02a28ebf0ca95dec6e4c86ef78ce7f01e788ac','34e3489ab20e0507035383d835f58a71da1b0ef2b411aae77efb2c70d1313e04','a07caa075702a6b487961da860c1221a85dd307e25ffe80d62e0cbed7d66621a','c1ca7b4be82f38566136504ddff53bd3fbb48f7a07b836b2953a2d736a11f5e9',1,1798610062834,1798610062834,4,'waiting',NULL,'{"run":"run_g14l8a64r58qzq","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_g14l8a64r58qzq.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
CREATE TABLE belay_events (
    run    TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    seq    BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',0,'[1798610062245631298,{"type":"started","run":"run_0nj62fe9rqsnzl","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',1,'[1798610062245631298,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',2,'[1798610062245631298,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',3,'[1798610062245631298,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',4,'[1798610062245631298,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',5,'[1798610062245631298,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',6,'[1798610062245631298,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',7,'[1798610062245631298,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',8,'[1798610062245631298,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',9,'[1798610062245631298,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',10,'[1798610062245631298,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',11,'[1798610062245631298,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',12,'[1798610062245631298,{"type":"sent","call":1,"args":{"amount":60},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',13,'[1798610062245631298,{"type":"sub","call":1,"event":{"type":"started","run":"run_0nj62fe9rqsnzl","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',14,'[1798610062245631298,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',15,'[1798610062245631298,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',16,'[1798610062245631298,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',17,'[1798610062245631298,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',18,'[1798610062245631298,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',19,'[1798610062245631298,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',20,'[1798610062245631298,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_0nj62fe9rqsnzl.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',21,'[1798610062245631298,{"type":"waiting","wait":{"id":"run_0nj62fe9rqsnzl.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',22,'[1798610062323070861,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',23,'[1798610062323070861,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',24,'[1798610062323070861,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',25,'[1798610062323070861,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"broken","facts":[{"fact":{"name":"said"},"value":"broken"}]}}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',26,'[1798610062323070861,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',27,'[1798610062323070861,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"broken"}}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',28,'[1798610062323070861,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',29,'[1798610062323070861,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',30,'[1798610062323070861,{"type":"succeeded","call":1,"observed":{"result":{"reason":"broken"},"facts":[{"fact":{"name":"reason"},"value":"broken"}]}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',31,'[1798610062323070861,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',32,'[1798610062323070861,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',33,'[1798610062323070861,{"type":"verdict","stage":"call","about":"refund","verdict":{"ask":[{"rule":"large","message":"large","of":"approver","at":"policies/rules.rego:3"}]},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',34,'[1798610062323070861,{"type":"approval_asked","subject":"call 2 a226947684a4b876ac52e06b6598c653","party":"approver","rules":["large"],"expires":"2027-01-06T05:54:22.323070861Z"}]');
INSERT INTO belay_events VALUES('run_0nj62fe9rqsnzl',35,'[1798610062323070861,{"type":"waiting","wait":{"id":"run_0nj62fe9rqsnzl.a35","kind":"approval","prompt":"large","on":{"approval":"call 2 a226947684a4b876ac52e06b6598c653"},"call":["refund",{"amount":60}],"rules":["large"],"of":"approver","expires":"2027-01-06T05:54:22.323070861Z"}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',0,'[1798610062137262579,{"type":"started","run":"run_dhvge9ttfypipi","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',1,'[1798610062137262579,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',2,'[1798610062137262579,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',3,'[1798610062137262579,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',4,'[1798610062137262579,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',5,'[1798610062137262579,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',6,'[1798610062137262579,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',7,'[1798610062137262579,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',8,'[1798610062137262579,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',9,'[1798610062137262579,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',10,'[1798610062137262579,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',11,'[1798610062137262579,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',12,'[1798610062137262579,{"type":"sent","call":1,"args":{"amount":20},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',13,'[1798610062137262579,{"type":"sub","call":1,"event":{"type":"started","run":"run_dhvge9ttfypipi","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',14,'[1798610062137262579,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',15,'[1798610062137262579,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',16,'[1798610062137262579,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',17,'[1798610062137262579,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',18,'[1798610062137262579,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',19,'[1798610062137262579,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',20,'[1798610062137262579,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_dhvge9ttfypipi.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_dhvge9ttfypipi',21,'[1798610062137262579,{"type":"waiting","wait":{"id":"run_dhvge9ttfypipi.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_g14l8a64r58qzq',0,'[1798610062834857385,{"type":"started","run":"run_g14l8a64r58qzq","agent":"shop","principal":{"attrs":{},"grants":[],"id":"ana","roles":[]},"given":[],"experience":{}}]');
INSERT INTO belay_events VALUES('run_g14l8a64r58qzq',1,'[1798610062834857385,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"d0b8c2a6953e"}]');
INSERT INTO belay_events VALUES('run_g14l8a64r58qzq',2,'[1798610062834857385,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_g14l8a64r58qzq',3,'[1798610062834857385,{"type":"waiting","wait":{"id":"run_g14l8a64r58qzq.i.amount","kind":"question","prompt":"What is `amount`?","on":{"input":"amount"},"expects":"number"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',0,'[1798610062407400313,{"type":"started","run":"run_qyy1wy1653z4j4","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',1,'[1798610062407400313,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',2,'[1798610062407400313,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',3,'[1798610062407400313,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',4,'[1798610062407400313,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',5,'[1798610062407400313,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',6,'[1798610062407400313,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',7,'[1798610062407400313,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',8,'[1798610062407400313,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',9,'[1798610062407400313,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',10,'[1798610062407400313,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',11,'[1798610062407400313,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',12,'[1798610062407400313,{"type":"sent","call":1,"args":{"amount":30},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',13,'[1798610062407400313,{"type":"sub","call":1,"event":{"type":"started","run":"run_qyy1wy1653z4j4","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',14,'[1798610062407400313,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',15,'[1798610062407400313,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',16,'[1798610062407400313,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',17,'[1798610062407400313,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',18,'[1798610062407400313,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',19,'[1798610062407400313,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',20,'[1798610062407400313,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_qyy1wy1653z4j4.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',21,'[1798610062407400313,{"type":"waiting","wait":{"id":"run_qyy1wy1653z4j4.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',22,'[1798610062475551594,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',23,'[1798610062475551594,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',24,'[1798610062475551594,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',25,'[1798610062475551594,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"late","facts":[{"fact":{"name":"said"},"value":"late"}]}}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',26,'[1798610062475551594,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',27,'[1798610062475551594,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"late"}}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',28,'[1798610062475551594,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',29,'[1798610062475551594,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',30,'[1798610062475551594,{"type":"succeeded","call":1,"observed":{"result":{"reason":"late"},"facts":[{"fact":{"name":"reason"},"value":"late"}]}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',31,'[1798610062475551594,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',32,'[1798610062475551594,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',33,'[1798610062475551594,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_qyy1wy1653z4j4',34,'[1798610062475551594,{"type":"sent","call":2,"args":{"amount":30},"grounds":{"values":[{"name":"amount"}]}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',0,'[1798610061983021546,{"type":"started","run":"run_rfo08dujancai6","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',1,'[1798610061983021546,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',2,'[1798610061983021546,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',3,'[1798610061983021546,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',4,'[1798610061983021546,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',5,'[1798610061983021546,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',6,'[1798610061983021546,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',7,'[1798610061983021546,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',8,'[1798610061983021546,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',9,'[1798610061983021546,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',10,'[1798610061983021546,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',11,'[1798610061983021546,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',12,'[1798610061983021546,{"type":"sent","call":1,"args":{"amount":10},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',13,'[1798610061983021546,{"type":"sub","call":1,"event":{"type":"started","run":"run_rfo08dujancai6","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',14,'[1798610061983021546,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',15,'[1798610061983021546,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',16,'[1798610061983021546,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',17,'[1798610061983021546,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',18,'[1798610061983021546,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',19,'[1798610061983021546,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',20,'[1798610061983021546,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_rfo08dujancai6.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',21,'[1798610061983021546,{"type":"waiting","wait":{"id":"run_rfo08dujancai6.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',22,'[1798610062038039808,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',23,'[1798610062038039808,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',24,'[1798610062038039808,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',25,'[1798610062038039808,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"太小了","facts":[{"fact":{"name":"said"},"value":"太小了"}]}}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',26,'[1798610062038039808,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',27,'[1798610062038039808,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"太小了"}}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',28,'[1798610062038039808,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',29,'[1798610062038039808,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',30,'[1798610062038039808,{"type":"succeeded","call":1,"observed":{"result":{"reason":"太小了"},"facts":[{"fact":{"name":"reason"},"value":"太小了"}]}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',31,'[1798610062038039808,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',32,'[1798610062038039808,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',33,'[1798610062038039808,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',34,'[1798610062038039808,{"type":"sent","call":2,"args":{"amount":10},"grounds":{"values":[{"name":"amount"}]}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',35,'[1798610062069295910,{"type":"verdict","stage":"result","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',36,'[1798610062069295910,{"type":"succeeded","call":2,"observed":{"result":"R-1","facts":[{"fact":{"name":"receipt"},"value":"R-1"}]}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',37,'[1798610062069295910,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',38,'[1798610062069295910,{"type":"achieved","output":{"reason":"太小了","receipt":"R-1"}}]');
INSERT INTO belay_events VALUES('run_rfo08dujancai6',39,'[1798610062069295910,{"type":"ended","status":"finished","reason":null,"reply":null}]');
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
CREATE INDEX belay_runs_by_owner ON belay_runs (owner, number);
CREATE INDEX belay_runs_by_status ON belay_runs (status, number);
CREATE INDEX belay_memories_by_expiry ON belay_memories (expires);
CREATE INDEX belay_outcomes_by_lineage ON belay_outcomes (lineage, number);
CREATE INDEX belay_outcomes_by_expiry ON belay_outcomes (expires);
CREATE INDEX belay_cache_by_expiry ON belay_cache (expires);
COMMIT;
