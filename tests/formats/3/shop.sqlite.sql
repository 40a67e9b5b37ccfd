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
INSERT INTO belay_runs VALUES(1,'run_6w3x4glqv86nef','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798621468205,1798621468305,40,'finished',NULL,'{"run":"run_6w3x4glqv86nef","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_6w3x4glqv86nef","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0);
INSERT INTO belay_runs VALUES(2,'run_com707htqelij3','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798621468392,1798621468392,22,'waiting',NULL,'{"run":"run_com707htqelij3","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":87654321,"trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_com707htqelij3.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_com707htqelij3","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_com707htqelij3.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0);
INSERT INTO belay_runs VALUES(3,'run_9zamkqfxp8irpo','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798621468529,1798621468621,36,'waiting','approver','{"run":"run_9zamkqfxp8irpo","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_9zamkqfxp8irpo.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T09:04:28.621433233Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_9zamkqfxp8irpo","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_9zamkqfxp8irpo.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T09:04:28.621433233Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0);
INSERT INTO belay_runs VALUES(4,'run_iw6snbuoew7ng5','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}','2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8',NULL,NULL,'295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a',0,1798621468712,1798621468809,35,'running',NULL,NULL,NULL,0);
INSERT INTO belay_runs VALUES(5,'run_9ng3r2vkduvte7','shop','88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c','{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}','24d4b96f58da6d4a8512313bbd02a28ebf0ca95dec6e4c86ef78ce7f01e788ac','34e3489ab20e0507035383d835f58a71da1b0ef2b411aae77efb2c70d1313e04','a07caa075702a6b487961da860c1221a85dd307e25ffe80d62e0cbed7d66621a','c1ca7b4be82f38566136504ddff53bd3fbb48f7a07b836b2953a2d736a11f5e9',1,1798621469057,1798621469057,4,'waiting',NULL,'{"run":"run_9ng3r2vkduvte7","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_9ng3r2vkduvte7.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}','{"run":"run_9ng3r2vkduvte7","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_9ng3r2vkduvte7.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}',0);
CREATE TABLE belay_events (
    run    TEXT NOT NULL REFERENCES belay_runs (id) ON DELETE CASCADE,
    seq    BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',0,'[1798621468205844275,{"type":"started","run":"run_6w3x4glqv86nef","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',1,'[1798621468205844275,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',2,'[1798621468205844275,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',3,'[1798621468205844275,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',4,'[1798621468205844275,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',5,'[1798621468205844275,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',6,'[1798621468205844275,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',7,'[1798621468205844275,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',8,'[1798621468205844275,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',9,'[1798621468205844275,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',10,'[1798621468205844275,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',11,'[1798621468205844275,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',12,'[1798621468205844275,{"type":"sent","call":1,"args":{"amount":10},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',13,'[1798621468205844275,{"type":"sub","call":1,"event":{"type":"started","run":"run_6w3x4glqv86nef","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',14,'[1798621468205844275,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',15,'[1798621468205844275,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',16,'[1798621468205844275,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',17,'[1798621468205844275,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',18,'[1798621468205844275,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',19,'[1798621468205844275,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',20,'[1798621468205844275,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_6w3x4glqv86nef.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',21,'[1798621468205844275,{"type":"waiting","wait":{"id":"run_6w3x4glqv86nef.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',22,'[1798621468281534658,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',23,'[1798621468281534658,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',24,'[1798621468281534658,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',25,'[1798621468281534658,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"太小了","facts":[{"fact":{"name":"said"},"value":"太小了"}]}}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',26,'[1798621468281534658,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',27,'[1798621468281534658,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"太小了"}}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',28,'[1798621468281534658,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',29,'[1798621468281534658,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',30,'[1798621468281534658,{"type":"succeeded","call":1,"observed":{"result":{"reason":"太小了"},"facts":[{"fact":{"name":"reason"},"value":"太小了"}]}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',31,'[1798621468281534658,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',32,'[1798621468281534658,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',33,'[1798621468281534658,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',34,'[1798621468281534658,{"type":"sent","call":2,"args":{"amount":10},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',35,'[1798621468305847379,{"type":"verdict","stage":"result","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',36,'[1798621468305847379,{"type":"succeeded","call":2,"observed":{"result":"R-1","facts":[{"fact":{"name":"receipt"},"value":"R-1"}]}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',37,'[1798621468305847379,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',38,'[1798621468305847379,{"type":"achieved","output":{"reason":"太小了","receipt":"R-1"}}]');
INSERT INTO belay_events VALUES('run_6w3x4glqv86nef',39,'[1798621468305847379,{"type":"ended","status":"finished","reason":null,"reply":null}]');
INSERT INTO belay_events VALUES('run_9ng3r2vkduvte7',0,'[1798621469057028801,{"type":"started","run":"run_9ng3r2vkduvte7","agent":"shop","principal":{"attrs":{},"grants":[],"id":"ana","roles":[]},"given":[],"experience":{}}]');
INSERT INTO belay_events VALUES('run_9ng3r2vkduvte7',1,'[1798621469057028801,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"d0b8c2a6953e"}]');
INSERT INTO belay_events VALUES('run_9ng3r2vkduvte7',2,'[1798621469057028801,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_9ng3r2vkduvte7',3,'[1798621469057028801,{"type":"waiting","wait":{"id":"run_9ng3r2vkduvte7.i.amount","kind":"question","prompt":"What is `amount`?","on":{"input":"amount"},"expects":"number"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',0,'[1798621468529540599,{"type":"started","run":"run_9zamkqfxp8irpo","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',1,'[1798621468529540599,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',2,'[1798621468529540599,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',3,'[1798621468529540599,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',4,'[1798621468529540599,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',5,'[1798621468529540599,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',6,'[1798621468529540599,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',7,'[1798621468529540599,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',8,'[1798621468529540599,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',9,'[1798621468529540599,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',10,'[1798621468529540599,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',11,'[1798621468529540599,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',12,'[1798621468529540599,{"type":"sent","call":1,"args":{"amount":60},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',13,'[1798621468529540599,{"type":"sub","call":1,"event":{"type":"started","run":"run_9zamkqfxp8irpo","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',14,'[1798621468529540599,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',15,'[1798621468529540599,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',16,'[1798621468529540599,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',17,'[1798621468529540599,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',18,'[1798621468529540599,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',19,'[1798621468529540599,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',20,'[1798621468529540599,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_9zamkqfxp8irpo.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',21,'[1798621468529540599,{"type":"waiting","wait":{"id":"run_9zamkqfxp8irpo.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',22,'[1798621468621433233,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',23,'[1798621468621433233,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',24,'[1798621468621433233,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',25,'[1798621468621433233,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"broken","facts":[{"fact":{"name":"said"},"value":"broken"}]}}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',26,'[1798621468621433233,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',27,'[1798621468621433233,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"broken"}}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',28,'[1798621468621433233,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',29,'[1798621468621433233,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',30,'[1798621468621433233,{"type":"succeeded","call":1,"observed":{"result":{"reason":"broken"},"facts":[{"fact":{"name":"reason"},"value":"broken"}]}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',31,'[1798621468621433233,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',32,'[1798621468621433233,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',33,'[1798621468621433233,{"type":"verdict","stage":"call","about":"refund","verdict":{"ask":[{"rule":"large","message":"large","of":"approver","at":"policies/rules.rego:3"}]},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',34,'[1798621468621433233,{"type":"approval_asked","subject":"call 2 a226947684a4b876ac52e06b6598c653","party":"approver","rules":["large"],"expires":"2027-01-06T09:04:28.621433233Z"}]');
INSERT INTO belay_events VALUES('run_9zamkqfxp8irpo',35,'[1798621468621433233,{"type":"waiting","wait":{"id":"run_9zamkqfxp8irpo.a35","kind":"approval","prompt":"large","on":{"approval":"call 2 a226947684a4b876ac52e06b6598c653"},"call":["refund",{"amount":60}],"rules":["large"],"of":"approver","expires":"2027-01-06T09:04:28.621433233Z"}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',0,'[1798621468392391952,{"type":"started","run":"run_com707htqelij3","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',1,'[1798621468392391952,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',2,'[1798621468392391952,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',3,'[1798621468392391952,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',4,'[1798621468392391952,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',5,'[1798621468392391952,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',6,'[1798621468392391952,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',7,'[1798621468392391952,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',8,'[1798621468392391952,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',9,'[1798621468392391952,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',10,'[1798621468392391952,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',11,'[1798621468392391952,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',12,'[1798621468392391952,{"type":"sent","call":1,"args":{"amount":20},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',13,'[1798621468392391952,{"type":"sub","call":1,"event":{"type":"started","run":"run_com707htqelij3","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',14,'[1798621468392391952,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',15,'[1798621468392391952,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',16,'[1798621468392391952,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',17,'[1798621468392391952,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',18,'[1798621468392391952,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',19,'[1798621468392391952,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',20,'[1798621468392391952,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_com707htqelij3.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_com707htqelij3',21,'[1798621468392391952,{"type":"waiting","wait":{"id":"run_com707htqelij3.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',0,'[1798621468712272862,{"type":"started","run":"run_iw6snbuoew7ng5","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',1,'[1798621468712272862,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',2,'[1798621468712272862,{"type":"admitted"}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',3,'[1798621468712272862,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',4,'[1798621468712272862,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',5,'[1798621468712272862,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',6,'[1798621468712272862,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',7,'[1798621468712272862,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',8,'[1798621468712272862,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',9,'[1798621468712272862,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',10,'[1798621468712272862,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',11,'[1798621468712272862,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',12,'[1798621468712272862,{"type":"sent","call":1,"args":{"amount":30},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',13,'[1798621468712272862,{"type":"sub","call":1,"event":{"type":"started","run":"run_iw6snbuoew7ng5","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',14,'[1798621468712272862,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',15,'[1798621468712272862,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',16,'[1798621468712272862,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',17,'[1798621468712272862,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',18,'[1798621468712272862,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',19,'[1798621468712272862,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',20,'[1798621468712272862,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_iw6snbuoew7ng5.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',21,'[1798621468712272862,{"type":"waiting","wait":{"id":"run_iw6snbuoew7ng5.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',22,'[1798621468809411874,{"type":"resumed"}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',23,'[1798621468809411874,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',24,'[1798621468809411874,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',25,'[1798621468809411874,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"late","facts":[{"fact":{"name":"said"},"value":"late"}]}}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',26,'[1798621468809411874,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',27,'[1798621468809411874,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"late"}}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',28,'[1798621468809411874,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',29,'[1798621468809411874,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',30,'[1798621468809411874,{"type":"succeeded","call":1,"observed":{"result":{"reason":"late"},"facts":[{"fact":{"name":"reason"},"value":"late"}]}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',31,'[1798621468809411874,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',32,'[1798621468809411874,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',33,'[1798621468809411874,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO belay_events VALUES('run_iw6snbuoew7ng5',34,'[1798621468809411874,{"type":"sent","call":2,"args":{"amount":30},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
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
INSERT INTO belay_revisions VALUES('b2842484c89535333630697e6873f2ced3bb3f28cd27ad17705d1eea524d7a29','d0b8c2a6953e',NULL,1798621468952,0,'[{"ir":"{\"belay_ir\":1,\"agents\":[{\"name\":\"shop\",\"description\":\"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.\",\"policy\":{\"roots\":[\"policies\"],\"files\":[{\"path\":\"policies/rules.rego\",\"text\":\"package belay.call\\n\\nask contains \\\"large\\\" if {\\n\\tinput.action.name == \\\"refund\\\"\\n\\tinput.args.amount > 50\\n}\\n\"}]},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"reason\":{\"type\":{\"string\":null}},\"receipt\":{\"type\":{\"string\":null}},\"risk\":{\"type\":{\"int\":{}},\"hidden\":true}},\"goal\":{\"text\":{\"text\":[{\"const\":\"Refund \"},{\"fact\":\"amount\"}]},\"criteria\":[{\"name\":\"paid\",\"text\":\"known(receipt)\",\"expr\":{\"known\":{\"fact\":\"receipt\"}}}]},\"output\":{\"record\":[[\"receipt\",{\"fact\":\"receipt\"}],[\"reason\",{\"fact\":\"reason\"}]]},\"actions\":[{\"name\":\"screen\",\"params\":[],\"result\":{\"int\":{}},\"effect\":\"read\",\"via\":{\"eval\":{\"binary\":[\"add\",{\"binary\":[\"multiply\",{\"const\":87654},{\"const\":1000}]},{\"const\":321}]}},\"provides\":[{\"fact\":\"risk\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"interview\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"record\":[{\"name\":\"reason\",\"type\":{\"string\":null}}]},\"effect\":\"read\",\"via\":{\"agent\":\"clerk\"},\"requires\":[{\"name\":\"requires\",\"text\":\"risk > 0\",\"expr\":{\"binary\":[\"greater\",{\"fact\":\"risk\"},{\"const\":0}]}}],\"provides\":[{\"fact\":\"reason\",\"value\":{\"index\":[{\"var\":\"result\"},{\"const\":\"reason\"}]}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"refund\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"string\":null},\"effect\":\"irreversible\",\"via\":{\"command\":[[{\"const\":\"sh\"}],[{\"const\":\"-c\"}],[{\"const\":\"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1\"}]]},\"requires\":[{\"name\":\"requires\",\"text\":\"known(reason)\",\"expr\":{\"known\":{\"fact\":\"reason\"}}}],\"provides\":[{\"fact\":\"receipt\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}},{\"name\":\"clerk\",\"policy\":{},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"said\":{\"type\":{\"string\":null}}},\"goal\":{\"text\":{\"const\":\"Ask why\"},\"criteria\":[{\"name\":\"asked\",\"text\":\"known(said)\",\"expr\":{\"known\":{\"fact\":\"said\"}}}]},\"output\":{\"record\":[[\"reason\",{\"fact\":\"said\"}]]},\"actions\":[{\"name\":\"ask\",\"params\":[],\"result\":{\"string\":null},\"effect\":\"read\",\"via\":{\"user\":{\"const\":\"Why?\"}},\"provides\":[{\"fact\":\"said\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}}]}","origin":{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}}]');
CREATE TABLE belay_rules (
    -- A hash of the agent's folder and the source of policies.
    place      TEXT NOT NULL,
    definition TEXT NOT NULL,
    at         BIGINT NOT NULL,
    policies   TEXT NOT NULL,
    PRIMARY KEY (place, definition)
);
INSERT INTO belay_rules VALUES('07800964382de4342cfd7ee04d49c7927296bf5059ed93875b986a6d6e2fa2db','8697e400c2e80ebeb54abf1a2f3af0731c53dedf60f15cb87d0566eaa7989149',1798621468949,'[{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},{}]');
CREATE INDEX belay_runs_by_owner ON belay_runs (owner, number);
CREATE INDEX belay_runs_by_status ON belay_runs (status, number);
CREATE INDEX belay_memories_by_expiry ON belay_memories (expires);
CREATE INDEX belay_outcomes_by_lineage ON belay_outcomes (lineage, number);
CREATE INDEX belay_outcomes_by_expiry ON belay_outcomes (expires);
CREATE INDEX belay_cache_by_expiry ON belay_cache (expires);
CREATE INDEX belay_runs_by_lineage ON belay_runs (lineage, started);
CREATE INDEX belay_attached_by_hash ON belay_attached (hash);
COMMIT;
