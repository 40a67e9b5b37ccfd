SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.belay_attached (
    run text NOT NULL,
    hash text NOT NULL
);
CREATE TABLE public.belay_attachments (
    hash text NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.belay_books (
    book text NOT NULL,
    entries bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.belay_cache (
    kind text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    at bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.belay_entries (
    book text NOT NULL,
    seq bigint NOT NULL,
    at bigint NOT NULL,
    amounts text NOT NULL,
    call text,
    in_flight bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.belay_events (
    run text NOT NULL,
    seq bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.belay_experience (
    lineage text NOT NULL,
    subject text NOT NULL,
    learnt text NOT NULL,
    at bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.belay_memories (
    owner text NOT NULL,
    agent text NOT NULL,
    fact text NOT NULL,
    memory text NOT NULL,
    at bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.belay_notices (
    webhook text NOT NULL,
    id text NOT NULL,
    body text NOT NULL,
    at bigint NOT NULL,
    attempts bigint NOT NULL,
    due bigint NOT NULL,
    claim text
);
CREATE TABLE public.belay_outcomes (
    number bigint NOT NULL,
    lineage text NOT NULL,
    action text NOT NULL,
    worked bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE SEQUENCE public.belay_outcomes_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.belay_outcomes_number_seq OWNED BY public.belay_outcomes.number;
CREATE TABLE public.belay_programs (
    hash text NOT NULL,
    ir text NOT NULL
);
CREATE TABLE public.belay_revisions (
    service text NOT NULL,
    id text NOT NULL,
    bundle_revision text,
    activated bigint NOT NULL,
    pinned bigint NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.belay_rules (
    place text NOT NULL,
    definition text NOT NULL,
    at bigint NOT NULL,
    policies text NOT NULL
);
CREATE TABLE public.belay_runs (
    number bigint NOT NULL,
    id text NOT NULL,
    agent text NOT NULL,
    program text NOT NULL,
    origin text NOT NULL,
    owner text NOT NULL,
    key text,
    request text,
    lineage text NOT NULL,
    served bigint NOT NULL,
    started bigint NOT NULL,
    updated bigint NOT NULL,
    events bigint NOT NULL,
    status text NOT NULL,
    party text,
    report text,
    owner_report text,
    sleeps_until bigint DEFAULT 0 NOT NULL
);
CREATE SEQUENCE public.belay_runs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.belay_runs_number_seq OWNED BY public.belay_runs.number;
CREATE TABLE public.belay_unentered (
    run text NOT NULL,
    owner text NOT NULL,
    events bigint NOT NULL
);
CREATE TABLE public.belay_version (
    version bigint
);
CREATE TABLE public.belay_webhooks (
    webhook text NOT NULL,
    expires bigint NOT NULL
);
ALTER TABLE ONLY public.belay_outcomes ALTER COLUMN number SET DEFAULT nextval('public.belay_outcomes_number_seq'::regclass);
ALTER TABLE ONLY public.belay_runs ALTER COLUMN number SET DEFAULT nextval('public.belay_runs_number_seq'::regclass);
INSERT INTO public.belay_books VALUES ('21b6fefb70c07fb7cab1858249f102d9', 14, 1806576673310);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 1, 1798627872766, '["screen",{"#":"1"}]', NULL, 0, 1806576672766);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 2, 1798627872766, '["interview",{"#":"1","amount":"10"}]', NULL, 0, 1806576672766);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 3, 1798627872766, '["ask",{"#":"1"}]', NULL, 0, 1806576672766);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 4, 1798627872849, '["refund",{"#":"1","amount":"10"}]', NULL, 0, 1806576672849);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 5, 1798627872933, '["screen",{"#":"1"}]', NULL, 0, 1806576672933);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 6, 1798627872933, '["interview",{"#":"1","amount":"20"}]', NULL, 0, 1806576672933);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 7, 1798627872933, '["ask",{"#":"1"}]', NULL, 0, 1806576672933);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 8, 1798627873023, '["screen",{"#":"1"}]', NULL, 0, 1806576673023);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 9, 1798627873023, '["interview",{"#":"1","amount":"60"}]', NULL, 0, 1806576673023);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 10, 1798627873023, '["ask",{"#":"1"}]', NULL, 0, 1806576673023);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 11, 1798627873216, '["screen",{"#":"1"}]', NULL, 0, 1806576673216);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 12, 1798627873216, '["interview",{"#":"1","amount":"30"}]', NULL, 0, 1806576673216);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 13, 1798627873216, '["ask",{"#":"1"}]', NULL, 0, 1806576673216);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 14, 1798627873305, '["refund",{"#":"1","amount":"30"}]', 'run_nj07aqifjvom17 3', 1798627904305, 1806576673305);
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 0, '[1798627872766038730,{"type":"started","run":"run_00dwg273gdr5gh","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 1, '[1798627872766038730,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 2, '[1798627872766038730,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 3, '[1798627872766038730,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 4, '[1798627872766038730,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 5, '[1798627872766038730,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 6, '[1798627872766038730,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 7, '[1798627872766038730,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 8, '[1798627872766038730,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 9, '[1798627872766038730,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 10, '[1798627872766038730,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 11, '[1798627872766038730,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 12, '[1798627872766038730,{"type":"sent","call":1,"args":{"amount":10},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 13, '[1798627872766038730,{"type":"sub","call":1,"event":{"type":"started","run":"run_00dwg273gdr5gh","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 14, '[1798627872766038730,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 15, '[1798627872766038730,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 16, '[1798627872766038730,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 17, '[1798627872766038730,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 18, '[1798627872766038730,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 19, '[1798627872766038730,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 20, '[1798627872766038730,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_00dwg273gdr5gh.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 21, '[1798627872766038730,{"type":"waiting","wait":{"id":"run_00dwg273gdr5gh.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 22, '[1798627872849297712,{"type":"resumed"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 23, '[1798627872849297712,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 24, '[1798627872849297712,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 25, '[1798627872849297712,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"太小了","facts":[{"fact":{"name":"said"},"value":"太小了"}]}}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 26, '[1798627872849297712,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 27, '[1798627872849297712,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"太小了"}}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 28, '[1798627872849297712,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 29, '[1798627872849297712,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 30, '[1798627872849297712,{"type":"succeeded","call":1,"observed":{"result":{"reason":"太小了"},"facts":[{"fact":{"name":"reason"},"value":"太小了"}]}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 31, '[1798627872849297712,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 32, '[1798627872849297712,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 33, '[1798627872849297712,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 34, '[1798627872849297712,{"type":"sent","call":2,"args":{"amount":10},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 35, '[1798627872866957775,{"type":"verdict","stage":"result","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 36, '[1798627872866957775,{"type":"succeeded","call":2,"observed":{"result":"R-1","facts":[{"fact":{"name":"receipt"},"value":"R-1"}]}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 37, '[1798627872866957775,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 38, '[1798627872866957775,{"type":"achieved","output":{"reason":"太小了","receipt":"R-1"}}]');
INSERT INTO public.belay_events VALUES ('run_00dwg273gdr5gh', 39, '[1798627872866957775,{"type":"ended","status":"finished","reason":null,"reply":null}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 0, '[1798627872933409758,{"type":"started","run":"run_rhj0afrwzvj43s","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 1, '[1798627872933409758,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 2, '[1798627872933409758,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 3, '[1798627872933409758,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 4, '[1798627872933409758,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 5, '[1798627872933409758,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 6, '[1798627872933409758,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 7, '[1798627872933409758,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 8, '[1798627872933409758,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 9, '[1798627872933409758,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 10, '[1798627872933409758,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 11, '[1798627872933409758,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 12, '[1798627872933409758,{"type":"sent","call":1,"args":{"amount":20},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 13, '[1798627872933409758,{"type":"sub","call":1,"event":{"type":"started","run":"run_rhj0afrwzvj43s","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 14, '[1798627872933409758,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 15, '[1798627872933409758,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 16, '[1798627872933409758,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 17, '[1798627872933409758,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 18, '[1798627872933409758,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 19, '[1798627872933409758,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 20, '[1798627872933409758,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_rhj0afrwzvj43s.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_rhj0afrwzvj43s', 21, '[1798627872933409758,{"type":"waiting","wait":{"id":"run_rhj0afrwzvj43s.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 0, '[1798627873023446017,{"type":"started","run":"run_4jhiu14rezza0p","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 1, '[1798627873023446017,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 2, '[1798627873023446017,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 3, '[1798627873023446017,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 4, '[1798627873023446017,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 5, '[1798627873023446017,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 6, '[1798627873023446017,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 7, '[1798627873023446017,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 8, '[1798627873023446017,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 9, '[1798627873023446017,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 10, '[1798627873023446017,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 11, '[1798627873023446017,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 12, '[1798627873023446017,{"type":"sent","call":1,"args":{"amount":60},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 13, '[1798627873023446017,{"type":"sub","call":1,"event":{"type":"started","run":"run_4jhiu14rezza0p","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 14, '[1798627873023446017,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 15, '[1798627873023446017,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 16, '[1798627873023446017,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 17, '[1798627873023446017,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 18, '[1798627873023446017,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 19, '[1798627873023446017,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 20, '[1798627873023446017,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_4jhiu14rezza0p.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 21, '[1798627873023446017,{"type":"waiting","wait":{"id":"run_4jhiu14rezza0p.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 22, '[1798627873127819885,{"type":"resumed"}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 23, '[1798627873127819885,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 24, '[1798627873127819885,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 25, '[1798627873127819885,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"broken","facts":[{"fact":{"name":"said"},"value":"broken"}]}}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 26, '[1798627873127819885,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 27, '[1798627873127819885,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"broken"}}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 28, '[1798627873127819885,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 29, '[1798627873127819885,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 30, '[1798627873127819885,{"type":"succeeded","call":1,"observed":{"result":{"reason":"broken"},"facts":[{"fact":{"name":"reason"},"value":"broken"}]}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 31, '[1798627873127819885,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 32, '[1798627873127819885,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 33, '[1798627873127819885,{"type":"verdict","stage":"call","about":"refund","verdict":{"ask":[{"rule":"large","message":"large","of":"approver","at":"policies/rules.rego:3"}]},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 34, '[1798627873127819885,{"type":"approval_asked","subject":"call 2 a226947684a4b876ac52e06b6598c653","party":"approver","rules":["large"],"expires":"2027-01-06T10:51:13.127819885Z"}]');
INSERT INTO public.belay_events VALUES ('run_4jhiu14rezza0p', 35, '[1798627873127819885,{"type":"waiting","wait":{"id":"run_4jhiu14rezza0p.a35","kind":"approval","prompt":"large","on":{"approval":"call 2 a226947684a4b876ac52e06b6598c653"},"call":["refund",{"amount":60}],"rules":["large"],"of":"approver","expires":"2027-01-06T10:51:13.127819885Z"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 0, '[1798627873216661941,{"type":"started","run":"run_nj07aqifjvom17","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 1, '[1798627873216661941,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 2, '[1798627873216661941,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 3, '[1798627873216661941,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 4, '[1798627873216661941,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 5, '[1798627873216661941,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 6, '[1798627873216661941,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 7, '[1798627873216661941,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 8, '[1798627873216661941,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 9, '[1798627873216661941,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 10, '[1798627873216661941,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 11, '[1798627873216661941,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 12, '[1798627873216661941,{"type":"sent","call":1,"args":{"amount":30},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 13, '[1798627873216661941,{"type":"sub","call":1,"event":{"type":"started","run":"run_nj07aqifjvom17","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 14, '[1798627873216661941,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 15, '[1798627873216661941,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 16, '[1798627873216661941,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 17, '[1798627873216661941,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 18, '[1798627873216661941,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 19, '[1798627873216661941,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 20, '[1798627873216661941,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_nj07aqifjvom17.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 21, '[1798627873216661941,{"type":"waiting","wait":{"id":"run_nj07aqifjvom17.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 22, '[1798627873305917588,{"type":"resumed"}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 23, '[1798627873305917588,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 24, '[1798627873305917588,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 25, '[1798627873305917588,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"late","facts":[{"fact":{"name":"said"},"value":"late"}]}}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 26, '[1798627873305917588,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 27, '[1798627873305917588,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"late"}}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 28, '[1798627873305917588,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 29, '[1798627873305917588,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 30, '[1798627873305917588,{"type":"succeeded","call":1,"observed":{"result":{"reason":"late"},"facts":[{"fact":{"name":"reason"},"value":"late"}]}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 31, '[1798627873305917588,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 32, '[1798627873305917588,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 33, '[1798627873305917588,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_nj07aqifjvom17', 34, '[1798627873305917588,{"type":"sent","call":2,"args":{"amount":30},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO public.belay_events VALUES ('run_ryxi5holjc0svl', 0, '[1798627873489437472,{"type":"started","run":"run_ryxi5holjc0svl","agent":"shop","principal":{"attrs":{},"grants":[],"id":"ana","roles":[]},"given":[],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_ryxi5holjc0svl', 1, '[1798627873489437472,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"d0b8c2a6953e"}]');
INSERT INTO public.belay_events VALUES ('run_ryxi5holjc0svl', 2, '[1798627873489437472,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_ryxi5holjc0svl', 3, '[1798627873489437472,{"type":"waiting","wait":{"id":"run_ryxi5holjc0svl.i.amount","kind":"question","prompt":"What is `amount`?","on":{"input":"amount"},"expects":"number"}}]');
INSERT INTO public.belay_programs VALUES ('88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"belay_ir":1,"agents":[{"name":"shop","description":"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.","policy":{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},"inputs":[{"field":{"name":"amount","type":{"number":{}}}}],"facts":{"reason":{"type":{"string":null}},"receipt":{"type":{"string":null}},"risk":{"type":{"int":{}},"hidden":true}},"goal":{"text":{"text":[{"const":"Refund "},{"fact":"amount"}]},"criteria":[{"name":"paid","text":"known(receipt)","expr":{"known":{"fact":"receipt"}}}]},"output":{"record":[["receipt",{"fact":"receipt"}],["reason",{"fact":"reason"}]]},"actions":[{"name":"screen","params":[],"result":{"int":{}},"effect":"read","via":{"eval":{"binary":["add",{"binary":["multiply",{"const":87654},{"const":1000}]},{"const":321}]}},"provides":[{"fact":"risk","value":{"var":"result"}}],"timeout":"30s","retries":3},{"name":"interview","params":[{"field":{"name":"amount","type":{"number":{}}},"fill":{"bound":{"fact":"amount"}}}],"result":{"record":[{"name":"reason","type":{"string":null}}]},"effect":"read","via":{"agent":"clerk"},"requires":[{"name":"requires","text":"risk > 0","expr":{"binary":["greater",{"fact":"risk"},{"const":0}]}}],"provides":[{"fact":"reason","value":{"index":[{"var":"result"},{"const":"reason"}]}}],"timeout":"30s","retries":3},{"name":"refund","params":[{"field":{"name":"amount","type":{"number":{}}},"fill":{"bound":{"fact":"amount"}}}],"result":{"string":null},"effect":"irreversible","via":{"command":[[{"const":"sh"}],[{"const":"-c"}],[{"const":"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1"}]]},"requires":[{"name":"requires","text":"known(reason)","expr":{"known":{"fact":"reason"}}}],"provides":[{"fact":"receipt","value":{"var":"result"}}],"timeout":"30s","retries":3}],"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}},{"name":"clerk","policy":{},"inputs":[{"field":{"name":"amount","type":{"number":{}}}}],"facts":{"said":{"type":{"string":null}}},"goal":{"text":{"const":"Ask why"},"criteria":[{"name":"asked","text":"known(said)","expr":{"known":{"fact":"said"}}}]},"output":{"record":[["reason",{"fact":"said"}]]},"actions":[{"name":"ask","params":[],"result":{"string":null},"effect":"read","via":{"user":{"const":"Why?"}},"provides":[{"fact":"said","value":{"var":"result"}}],"timeout":"30s","retries":3}],"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}}]}');
INSERT INTO public.belay_revisions VALUES ('bc5ae0eefaab6bf777686eef635eb47364558992c92a17f73578bb7dd26b10e0', 'd0b8c2a6953e', NULL, 1798627873415, 0, '[{"ir":"{\"belay_ir\":1,\"agents\":[{\"name\":\"shop\",\"description\":\"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.\",\"policy\":{\"roots\":[\"policies\"],\"files\":[{\"path\":\"policies/rules.rego\",\"text\":\"package belay.call\\n\\nask contains \\\"large\\\" if {\\n\\tinput.action.name == \\\"refund\\\"\\n\\tinput.args.amount > 50\\n}\\n\"}]},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"reason\":{\"type\":{\"string\":null}},\"receipt\":{\"type\":{\"string\":null}},\"risk\":{\"type\":{\"int\":{}},\"hidden\":true}},\"goal\":{\"text\":{\"text\":[{\"const\":\"Refund \"},{\"fact\":\"amount\"}]},\"criteria\":[{\"name\":\"paid\",\"text\":\"known(receipt)\",\"expr\":{\"known\":{\"fact\":\"receipt\"}}}]},\"output\":{\"record\":[[\"receipt\",{\"fact\":\"receipt\"}],[\"reason\",{\"fact\":\"reason\"}]]},\"actions\":[{\"name\":\"screen\",\"params\":[],\"result\":{\"int\":{}},\"effect\":\"read\",\"via\":{\"eval\":{\"binary\":[\"add\",{\"binary\":[\"multiply\",{\"const\":87654},{\"const\":1000}]},{\"const\":321}]}},\"provides\":[{\"fact\":\"risk\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"interview\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"record\":[{\"name\":\"reason\",\"type\":{\"string\":null}}]},\"effect\":\"read\",\"via\":{\"agent\":\"clerk\"},\"requires\":[{\"name\":\"requires\",\"text\":\"risk > 0\",\"expr\":{\"binary\":[\"greater\",{\"fact\":\"risk\"},{\"const\":0}]}}],\"provides\":[{\"fact\":\"reason\",\"value\":{\"index\":[{\"var\":\"result\"},{\"const\":\"reason\"}]}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"refund\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"string\":null},\"effect\":\"irreversible\",\"via\":{\"command\":[[{\"const\":\"sh\"}],[{\"const\":\"-c\"}],[{\"const\":\"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1\"}]]},\"requires\":[{\"name\":\"requires\",\"text\":\"known(reason)\",\"expr\":{\"known\":{\"fact\":\"reason\"}}}],\"provides\":[{\"fact\":\"receipt\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}},{\"name\":\"clerk\",\"policy\":{},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"said\":{\"type\":{\"string\":null}}},\"goal\":{\"text\":{\"const\":\"Ask why\"},\"criteria\":[{\"name\":\"asked\",\"text\":\"known(said)\",\"expr\":{\"known\":{\"fact\":\"said\"}}}]},\"output\":{\"record\":[[\"reason\",{\"fact\":\"said\"}]]},\"actions\":[{\"name\":\"ask\",\"params\":[],\"result\":{\"string\":null},\"effect\":\"read\",\"via\":{\"user\":{\"const\":\"Why?\"}},\"provides\":[{\"fact\":\"said\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}}]}","origin":{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}}]');
INSERT INTO public.belay_rules VALUES ('b3c47974e13eaaebcb41fb81f6f26b75e59ef5268c6d63761a51bc6c474ae5cb', '8697e400c2e80ebeb54abf1a2f3af0731c53dedf60f15cb87d0566eaa7989149', 1798627873407, '[{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},{}]');
INSERT INTO public.belay_runs VALUES (2, 'run_rhj0afrwzvj43s', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798627872933, 1798627872933, 22, 'waiting', NULL, '{"run":"run_rhj0afrwzvj43s","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":87654321,"trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_rhj0afrwzvj43s.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_rhj0afrwzvj43s","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_rhj0afrwzvj43s.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0);
INSERT INTO public.belay_runs VALUES (1, 'run_00dwg273gdr5gh', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798627872766, 1798627872866, 40, 'finished', NULL, '{"run":"run_00dwg273gdr5gh","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_00dwg273gdr5gh","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0);
INSERT INTO public.belay_runs VALUES (3, 'run_4jhiu14rezza0p', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798627873023, 1798627873127, 36, 'waiting', 'approver', '{"run":"run_4jhiu14rezza0p","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_4jhiu14rezza0p.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T10:51:13.127819885Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_4jhiu14rezza0p","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_4jhiu14rezza0p.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T10:51:13.127819885Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0);
INSERT INTO public.belay_runs VALUES (4, 'run_nj07aqifjvom17', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798627873216, 1798627873305, 35, 'running', NULL, NULL, NULL, 0);
INSERT INTO public.belay_runs VALUES (5, 'run_ryxi5holjc0svl', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}', '24d4b96f58da6d4a8512313bbd02a28ebf0ca95dec6e4c86ef78ce7f01e788ac', '34e3489ab20e0507035383d835f58a71da1b0ef2b411aae77efb2c70d1313e04', 'a07caa075702a6b487961da860c1221a85dd307e25ffe80d62e0cbed7d66621a', 'c1ca7b4be82f38566136504ddff53bd3fbb48f7a07b836b2953a2d736a11f5e9', 1, 1798627873489, 1798627873489, 4, 'waiting', NULL, '{"run":"run_ryxi5holjc0svl","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_ryxi5holjc0svl.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_ryxi5holjc0svl","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_ryxi5holjc0svl.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0);
INSERT INTO public.belay_version VALUES (3);
SELECT pg_catalog.setval('public.belay_outcomes_number_seq', 1, false);
SELECT pg_catalog.setval('public.belay_runs_number_seq', 5, true);
ALTER TABLE ONLY public.belay_attached
    ADD CONSTRAINT belay_attached_pkey PRIMARY KEY (run, hash);
ALTER TABLE ONLY public.belay_attachments
    ADD CONSTRAINT belay_attachments_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.belay_books
    ADD CONSTRAINT belay_books_pkey PRIMARY KEY (book);
ALTER TABLE ONLY public.belay_cache
    ADD CONSTRAINT belay_cache_pkey PRIMARY KEY (kind, key);
ALTER TABLE ONLY public.belay_entries
    ADD CONSTRAINT belay_entries_pkey PRIMARY KEY (book, seq);
ALTER TABLE ONLY public.belay_events
    ADD CONSTRAINT belay_events_pkey PRIMARY KEY (run, seq);
ALTER TABLE ONLY public.belay_experience
    ADD CONSTRAINT belay_experience_pkey PRIMARY KEY (lineage, subject);
ALTER TABLE ONLY public.belay_memories
    ADD CONSTRAINT belay_memories_pkey PRIMARY KEY (owner, agent, fact);
ALTER TABLE ONLY public.belay_notices
    ADD CONSTRAINT belay_notices_pkey PRIMARY KEY (webhook, id);
ALTER TABLE ONLY public.belay_outcomes
    ADD CONSTRAINT belay_outcomes_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.belay_programs
    ADD CONSTRAINT belay_programs_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.belay_revisions
    ADD CONSTRAINT belay_revisions_pkey PRIMARY KEY (service, id);
ALTER TABLE ONLY public.belay_rules
    ADD CONSTRAINT belay_rules_pkey PRIMARY KEY (place, definition);
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_id_key UNIQUE (id);
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_key_key UNIQUE (key);
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.belay_unentered
    ADD CONSTRAINT belay_unentered_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.belay_webhooks
    ADD CONSTRAINT belay_webhooks_pkey PRIMARY KEY (webhook);
CREATE INDEX belay_attached_by_hash ON public.belay_attached USING btree (hash);
CREATE INDEX belay_cache_by_expiry ON public.belay_cache USING btree (expires);
CREATE INDEX belay_entries_by_time ON public.belay_entries USING btree (book, at);
CREATE INDEX belay_entries_in_flight ON public.belay_entries USING btree (book, in_flight) WHERE (in_flight > 0);
CREATE INDEX belay_memories_by_expiry ON public.belay_memories USING btree (expires);
CREATE INDEX belay_notices_by_due ON public.belay_notices USING btree (webhook, due) WHERE (due > 0);
CREATE INDEX belay_notices_by_time ON public.belay_notices USING btree (at);
CREATE INDEX belay_outcomes_by_expiry ON public.belay_outcomes USING btree (expires);
CREATE INDEX belay_outcomes_by_lineage ON public.belay_outcomes USING btree (lineage, number);
CREATE INDEX belay_runs_by_lineage ON public.belay_runs USING btree (lineage, started);
CREATE INDEX belay_runs_by_owner ON public.belay_runs USING btree (owner, number);
CREATE INDEX belay_runs_by_status ON public.belay_runs USING btree (status, number);
CREATE INDEX belay_unentered_by_owner ON public.belay_unentered USING btree (owner);
ALTER TABLE ONLY public.belay_attached
    ADD CONSTRAINT belay_attached_hash_fkey FOREIGN KEY (hash) REFERENCES public.belay_attachments(hash);
ALTER TABLE ONLY public.belay_attached
    ADD CONSTRAINT belay_attached_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.belay_events
    ADD CONSTRAINT belay_events_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_program_fkey FOREIGN KEY (program) REFERENCES public.belay_programs(hash);
ALTER TABLE ONLY public.belay_unentered
    ADD CONSTRAINT belay_unentered_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
