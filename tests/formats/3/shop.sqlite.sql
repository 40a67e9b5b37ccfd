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
, owner_report TEXT);
INSERT INTO belay_runs VALUES(1,'run_259koi1jcu2uj5','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798612354579,1798612354716,40,'finished',NULL,'{"run":"run_259koi1jcu2uj5","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_259koi1jcu2uj5","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
INSERT INTO belay_runs VALUES(2,'run_6w9paaas8119ut','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798612354882,1798612354882,22,'waiting',NULL,'{"run":"run_6w9paaas8119ut","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":87654321,"trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_6w9paaas8119ut.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_6w9paaas8119ut","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_6w9paaas8119ut.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
INSERT INTO belay_runs VALUES(3,'run_n2xorqlvb5i2ge','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798612355033,1798612355140,36,'waiting','approver','{"run":"run_n2xorqlvb5i2ge","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_n2xorqlvb5i2ge.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T06:32:35.140627283Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_n2xorqlvb5i2ge","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_n2xorqlvb5i2ge.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T06:32:35.140627283Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
INSERT INTO belay_runs VALUES(4,'run_8bdjwzah1w1kay','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798612355275,1798612355400,35,'running',NULL,NULL,NULL);
INSERT INTO belay_runs VALUES(5,'run_lys2ivn1upze73','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}','24d4b96f58da6d4a8512313bbd02a28ebf0ca95dec6e4c86ef78ce7f01e788ac','34e3489ab20e0507035383d835f58a71da1b0ef2b411aae77efb2c70d1313e04','a07caa075702a6b487961da860c1221a85dd307e25ffe80d62e0cbed7d66621a','c1ca7b4be82f38566136504ddff53bd3fbb48f7a07b836b2953a2d736a11f5e9',1,1798612355713,1798612355713,4,'waiting',NULL,'{"run":"run_lys2ivn1upze73","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_lys2ivn1upze73.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_lys2ivn1upze73","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_lys2ivn1upze73.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
CREATE TABLE belay_events (
    run    TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    seq    BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',0,'[1798612354579190498,{"type":"started","run":"run_259koi1jcu2uj5","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',1,'[1798612354579190498,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',2,'[1798612354579190498,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',3,'[1798612354579190498,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',4,'[1798612354579190498,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',5,'[1798612354579190498,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',6,'[1798612354579190498,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',7,'[1798612354579190498,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',8,'[1798612354579190498,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',9,'[1798612354579190498,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',10,'[1798612354579190498,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',11,'[1798612354579190498,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',12,'[1798612354579190498,{"type":"sent","call":1,"args":{"amount":10},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',13,'[1798612354579190498,{"type":"sub","call":1,"event":{"type":"started","run":"run_259koi1jcu2uj5","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',14,'[1798612354579190498,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',15,'[1798612354579190498,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',16,'[1798612354579190498,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',17,'[1798612354579190498,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',18,'[1798612354579190498,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',19,'[1798612354579190498,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',20,'[1798612354579190498,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_259koi1jcu2uj5.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',21,'[1798612354579190498,{"type":"waiting","wait":{"id":"run_259koi1jcu2uj5.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',22,'[1798612354686159435,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',23,'[1798612354686159435,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',24,'[1798612354686159435,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',25,'[1798612354686159435,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"太小了","facts":[{"fact":{"name":"said"},"value":"太小了"}]}}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',26,'[1798612354686159435,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',27,'[1798612354686159435,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"太小了"}}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',28,'[1798612354686159435,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',29,'[1798612354686159435,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',30,'[1798612354686159435,{"type":"succeeded","call":1,"observed":{"result":{"reason":"太小了"},"facts":[{"fact":{"name":"reason"},"value":"太小了"}]}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',31,'[1798612354686159435,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',32,'[1798612354686159435,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',33,'[1798612354686159435,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',34,'[1798612354686159435,{"type":"sent","call":2,"args":{"amount":10},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',35,'[1798612354716591059,{"type":"verdict","stage":"result","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',36,'[1798612354716591059,{"type":"succeeded","call":2,"observed":{"result":"R-1","facts":[{"fact":{"name":"receipt"},"value":"R-1"}]}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',37,'[1798612354716591059,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',38,'[1798612354716591059,{"type":"achieved","output":{"reason":"太小了","receipt":"R-1"}}]');
INSERT INTO belay_events VALUES('run_259koi1jcu2uj5',39,'[1798612354716591059,{"type":"ended","status":"finished","reason":null,"reply":null}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',0,'[1798612354882189030,{"type":"started","run":"run_6w9paaas8119ut","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',1,'[1798612354882189030,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',2,'[1798612354882189030,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',3,'[1798612354882189030,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',4,'[1798612354882189030,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',5,'[1798612354882189030,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',6,'[1798612354882189030,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',7,'[1798612354882189030,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',8,'[1798612354882189030,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',9,'[1798612354882189030,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',10,'[1798612354882189030,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',11,'[1798612354882189030,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',12,'[1798612354882189030,{"type":"sent","call":1,"args":{"amount":20},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',13,'[1798612354882189030,{"type":"sub","call":1,"event":{"type":"started","run":"run_6w9paaas8119ut","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',14,'[1798612354882189030,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',15,'[1798612354882189030,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',16,'[1798612354882189030,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',17,'[1798612354882189030,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',18,'[1798612354882189030,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',19,'[1798612354882189030,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',20,'[1798612354882189030,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_6w9paaas8119ut.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_6w9paaas8119ut',21,'[1798612354882189030,{"type":"waiting","wait":{"id":"run_6w9paaas8119ut.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',0,'[1798612355275348181,{"type":"started","run":"run_8bdjwzah1w1kay","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',1,'[1798612355275348181,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',2,'[1798612355275348181,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',3,'[1798612355275348181,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',4,'[1798612355275348181,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',5,'[1798612355275348181,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',6,'[1798612355275348181,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',7,'[1798612355275348181,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',8,'[1798612355275348181,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',9,'[1798612355275348181,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',10,'[1798612355275348181,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',11,'[1798612355275348181,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',12,'[1798612355275348181,{"type":"sent","call":1,"args":{"amount":30},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',13,'[1798612355275348181,{"type":"sub","call":1,"event":{"type":"started","run":"run_8bdjwzah1w1kay","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',14,'[1798612355275348181,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',15,'[1798612355275348181,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',16,'[1798612355275348181,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',17,'[1798612355275348181,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',18,'[1798612355275348181,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',19,'[1798612355275348181,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',20,'[1798612355275348181,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_8bdjwzah1w1kay.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',21,'[1798612355275348181,{"type":"waiting","wait":{"id":"run_8bdjwzah1w1kay.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',22,'[1798612355400913721,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',23,'[1798612355400913721,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',24,'[1798612355400913721,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',25,'[1798612355400913721,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"late","facts":[{"fact":{"name":"said"},"value":"late"}]}}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',26,'[1798612355400913721,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',27,'[1798612355400913721,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"late"}}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',28,'[1798612355400913721,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',29,'[1798612355400913721,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',30,'[1798612355400913721,{"type":"succeeded","call":1,"observed":{"result":{"reason":"late"},"facts":[{"fact":{"name":"reason"},"value":"late"}]}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',31,'[1798612355400913721,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',32,'[1798612355400913721,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',33,'[1798612355400913721,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_8bdjwzah1w1kay',34,'[1798612355400913721,{"type":"sent","call":2,"args":{"amount":30},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO belay_events VALUES('run_lys2ivn1upze73',0,'[1798612355713794221,{"type":"started","run":"run_lys2ivn1upze73","agent":"shop","principal":{"attrs":{},"grants":[],"id":"ana","roles":[]},"given":[],"experience":{}}]');
INSERT INTO belay_events VALUES('run_lys2ivn1upze73',1,'[1798612355713794221,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"d0b8c2a6953e"}]');
INSERT INTO belay_events VALUES('run_lys2ivn1upze73',2,'[1798612355713794221,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_lys2ivn1upze73',3,'[1798612355713794221,{"type":"waiting","wait":{"id":"run_lys2ivn1upze73.i.amount","kind":"question","prompt":"What is `amount`?","on":{"input":"amount"},"expects":"number"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',0,'[1798612355033898797,{"type":"started","run":"run_n2xorqlvb5i2ge","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',1,'[1798612355033898797,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',2,'[1798612355033898797,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',3,'[1798612355033898797,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',4,'[1798612355033898797,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',5,'[1798612355033898797,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',6,'[1798612355033898797,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',7,'[1798612355033898797,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',8,'[1798612355033898797,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',9,'[1798612355033898797,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',10,'[1798612355033898797,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',11,'[1798612355033898797,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',12,'[1798612355033898797,{"type":"sent","call":1,"args":{"amount":60},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',13,'[1798612355033898797,{"type":"sub","call":1,"event":{"type":"started","run":"run_n2xorqlvb5i2ge","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',14,'[1798612355033898797,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',15,'[1798612355033898797,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',16,'[1798612355033898797,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',17,'[1798612355033898797,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',18,'[1798612355033898797,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',19,'[1798612355033898797,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',20,'[1798612355033898797,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_n2xorqlvb5i2ge.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',21,'[1798612355033898797,{"type":"waiting","wait":{"id":"run_n2xorqlvb5i2ge.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',22,'[1798612355140627283,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',23,'[1798612355140627283,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',24,'[1798612355140627283,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',25,'[1798612355140627283,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"broken","facts":[{"fact":{"name":"said"},"value":"broken"}]}}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',26,'[1798612355140627283,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',27,'[1798612355140627283,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"broken"}}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',28,'[1798612355140627283,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',29,'[1798612355140627283,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',30,'[1798612355140627283,{"type":"succeeded","call":1,"observed":{"result":{"reason":"broken"},"facts":[{"fact":{"name":"reason"},"value":"broken"}]}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',31,'[1798612355140627283,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',32,'[1798612355140627283,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',33,'[1798612355140627283,{"type":"verdict","stage":"call","about":"refund","verdict":{"ask":[{"rule":"large","message":"large","of":"approver","at":"policies/rules.rego:3"}]},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',34,'[1798612355140627283,{"type":"approval_asked","subject":"call 2 a226947684a4b876ac52e06b6598c653","party":"approver","rules":["large"],"expires":"2027-01-06T06:32:35.140627283Z"}]');
INSERT INTO belay_events VALUES('run_n2xorqlvb5i2ge',35,'[1798612355140627283,{"type":"waiting","wait":{"id":"run_n2xorqlvb5i2ge.a35","kind":"approval","prompt":"large","on":{"approval":"call 2 a226947684a4b876ac52e06b6598c653"},"call":["refund",{"amount":60}],"rules":["large"],"of":"approver","expires":"2027-01-06T06:32:35.140627283Z"}}]');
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
INSERT INTO belay_revisions VALUES('fbce6e5e0edf1f264703c96a7c43890dbcb3f3112854f89d0e43737f86ee40f1','d0b8c2a6953e',NULL,1798612355601,0,'[{"ir":"{\"belay_ir\":1,\"agents\":[{\"name\":\"shop\",\"description\":\"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.\",\"policy\":{\"roots\":[\"policies\"],\"files\":[{\"path\":\"policies/rules.rego\",\"text\":\"package belay.call\\n\\nask contains \\\"large\\\" if {\\n\\tinput.action.name == \\\"refund\\\"\\n\\tinput.args.amount > 50\\n}\\n\"}]},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"reason\":{\"type\":{\"string\":null}},\"receipt\":{\"type\":{\"string\":null}},\"risk\":{\"type\":{\"int\":{}},\"hidden\":true}},\"goal\":{\"text\":{\"text\":[{\"const\":\"Refund \"},{\"fact\":\"amount\"}]},\"criteria\":[{\"name\":\"paid\",\"text\":\"known(receipt)\",\"expr\":{\"known\":{\"fact\":\"receipt\"}}}]},\"output\":{\"record\":[[\"receipt\",{\"fact\":\"receipt\"}],[\"reason\",{\"fact\":\"reason\"}]]},\"actions\":[{\"name\":\"screen\",\"params\":[],\"result\":{\"int\":{}},\"effect\":\"read\",\"via\":{\"eval\":{\"binary\":[\"add\",{\"binary\":[\"multiply\",{\"const\":87654},{\"const\":1000}]},{\"const\":321}]}},\"provides\":[{\"fact\":\"risk\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"interview\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"record\":[{\"name\":\"reason\",\"type\":{\"string\":null}}]},\"effect\":\"read\",\"via\":{\"agent\":\"clerk\"},\"requires\":[{\"name\":\"requires\",\"text\":\"risk > 0\",\"expr\":{\"binary\":[\"greater\",{\"fact\":\"risk\"},{\"const\":0}]}}],\"provides\":[{\"fact\":\"reason\",\"value\":{\"index\":[{\"var\":\"result\"},{\"const\":\"reason\"}]}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"refund\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"string\":null},\"effect\":\"irreversible\",\"via\":{\"command\":[[{\"const\":\"sh\"}],[{\"const\":\"-c\"}],[{\"const\":\"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1\"}]]},\"requires\":[{\"name\":\"requires\",\"text\":\"known(reason)\",\"expr\":{\"known\":{\"fact\":\"reason\"}}}],\"provides\":[{\"fact\":\"receipt\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}},{\"name\":\"clerk\",\"policy\":{},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"said\":{\"type\":{\"string\":null}}},\"goal\":{\"text\":{\"const\":\"Ask why\"},\"criteria\":[{\"name\":\"asked\",\"text\":\"known(said)\",\"expr\":{\"known\":{\"fact\":\"said\"}}}]},\"output\":{\"record\":[[\"reason\",{\"fact\":\"said\"}]]},\"actions\":[{\"name\":\"ask\",\"params\":[],\"result\":{\"string\":null},\"effect\":\"read\",\"via\":{\"user\":{\"const\":\"Why?\"}},\"provides\":[{\"fact\":\"said\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}}]}","origin":{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}}]');
CREATE TABLE belay_rules (
    -- A hash of the agent's folder and the source of policies.
    place      TEXT NOT NULL,
    definition TEXT NOT NULL,
    at         BIGINT NOT NULL,
    policies   TEXT NOT NULL,
    PRIMARY KEY (place, definition)
);
INSERT INTO belay_rules VALUES('e1f149f6ca4ad8ed5166916297bfaa79435a0e67c13cae7953152b7134768eae','8697e400c2e80ebeb54abf1a2f3af0731c53dedf60f15cb87d0566eaa7989149',1798612355597,'[{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},{}]');
CREATE INDEX belay_runs_by_owner ON belay_runs (owner, number);
CREATE INDEX belay_runs_by_status ON belay_runs (status, number);
CREATE INDEX belay_memories_by_expiry ON belay_memories (expires);
CREATE INDEX belay_outcomes_by_lineage ON belay_outcomes (lineage, number);
CREATE INDEX belay_outcomes_by_expiry ON belay_outcomes (expires);
CREATE INDEX belay_cache_by_expiry ON belay_cache (expires);
CREATE INDEX belay_runs_by_lineage ON belay_runs (lineage, started);
CREATE INDEX belay_attached_by_hash ON belay_attached (hash);
COMMIT;
