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
CREATE TABLE public.belay_cache (
    kind text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    at bigint NOT NULL,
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
CREATE TABLE public.belay_version (
    version bigint
);
ALTER TABLE ONLY public.belay_outcomes ALTER COLUMN number SET DEFAULT nextval('public.belay_outcomes_number_seq'::regclass);
ALTER TABLE ONLY public.belay_runs ALTER COLUMN number SET DEFAULT nextval('public.belay_runs_number_seq'::regclass);
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 0, '[1798621469250424958,{"type":"started","run":"run_bzv550wsv6qo5i","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 1, '[1798621469250424958,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 2, '[1798621469250424958,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 3, '[1798621469250424958,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 4, '[1798621469250424958,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 5, '[1798621469250424958,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 6, '[1798621469250424958,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 7, '[1798621469250424958,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 8, '[1798621469250424958,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 9, '[1798621469250424958,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 10, '[1798621469250424958,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 11, '[1798621469250424958,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 12, '[1798621469250424958,{"type":"sent","call":1,"args":{"amount":10},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 13, '[1798621469250424958,{"type":"sub","call":1,"event":{"type":"started","run":"run_bzv550wsv6qo5i","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 14, '[1798621469250424958,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 15, '[1798621469250424958,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 16, '[1798621469250424958,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 17, '[1798621469250424958,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 18, '[1798621469250424958,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 19, '[1798621469250424958,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 20, '[1798621469250424958,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_bzv550wsv6qo5i.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 21, '[1798621469250424958,{"type":"waiting","wait":{"id":"run_bzv550wsv6qo5i.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 22, '[1798621469435217882,{"type":"resumed"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 23, '[1798621469435217882,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 24, '[1798621469435217882,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 25, '[1798621469435217882,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"太小了","facts":[{"fact":{"name":"said"},"value":"太小了"}]}}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 26, '[1798621469435217882,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 27, '[1798621469435217882,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"太小了"}}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 28, '[1798621469435217882,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 29, '[1798621469435217882,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 30, '[1798621469435217882,{"type":"succeeded","call":1,"observed":{"result":{"reason":"太小了"},"facts":[{"fact":{"name":"reason"},"value":"太小了"}]}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 31, '[1798621469435217882,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 32, '[1798621469435217882,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 33, '[1798621469435217882,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 34, '[1798621469435217882,{"type":"sent","call":2,"args":{"amount":10},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 35, '[1798621469471395155,{"type":"verdict","stage":"result","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 36, '[1798621469471395155,{"type":"succeeded","call":2,"observed":{"result":"R-1","facts":[{"fact":{"name":"receipt"},"value":"R-1"}]}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 37, '[1798621469471395155,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 38, '[1798621469471395155,{"type":"achieved","output":{"reason":"太小了","receipt":"R-1"}}]');
INSERT INTO public.belay_events VALUES ('run_bzv550wsv6qo5i', 39, '[1798621469471395155,{"type":"ended","status":"finished","reason":null,"reply":null}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 0, '[1798621469615696677,{"type":"started","run":"run_mjpsslsqjgl8xw","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 1, '[1798621469615696677,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 2, '[1798621469615696677,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 3, '[1798621469615696677,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 4, '[1798621469615696677,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 5, '[1798621469615696677,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 6, '[1798621469615696677,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 7, '[1798621469615696677,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 8, '[1798621469615696677,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 9, '[1798621469615696677,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 10, '[1798621469615696677,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 11, '[1798621469615696677,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 12, '[1798621469615696677,{"type":"sent","call":1,"args":{"amount":20},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 13, '[1798621469615696677,{"type":"sub","call":1,"event":{"type":"started","run":"run_mjpsslsqjgl8xw","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 14, '[1798621469615696677,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 15, '[1798621469615696677,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 16, '[1798621469615696677,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 17, '[1798621469615696677,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 18, '[1798621469615696677,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 19, '[1798621469615696677,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 20, '[1798621469615696677,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_mjpsslsqjgl8xw.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_mjpsslsqjgl8xw', 21, '[1798621469615696677,{"type":"waiting","wait":{"id":"run_mjpsslsqjgl8xw.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 0, '[1798621469768781206,{"type":"started","run":"run_32l3623czgth8x","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 1, '[1798621469768781206,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 2, '[1798621469768781206,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 3, '[1798621469768781206,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 4, '[1798621469768781206,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 5, '[1798621469768781206,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 6, '[1798621469768781206,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 7, '[1798621469768781206,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 8, '[1798621469768781206,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 9, '[1798621469768781206,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 10, '[1798621469768781206,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 11, '[1798621469768781206,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 12, '[1798621469768781206,{"type":"sent","call":1,"args":{"amount":60},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 13, '[1798621469768781206,{"type":"sub","call":1,"event":{"type":"started","run":"run_32l3623czgth8x","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 14, '[1798621469768781206,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 15, '[1798621469768781206,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 16, '[1798621469768781206,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 17, '[1798621469768781206,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 18, '[1798621469768781206,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 19, '[1798621469768781206,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 20, '[1798621469768781206,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_32l3623czgth8x.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 21, '[1798621469768781206,{"type":"waiting","wait":{"id":"run_32l3623czgth8x.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 22, '[1798621469926897405,{"type":"resumed"}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 23, '[1798621469926897405,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 24, '[1798621469926897405,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 25, '[1798621469926897405,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"broken","facts":[{"fact":{"name":"said"},"value":"broken"}]}}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 26, '[1798621469926897405,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 27, '[1798621469926897405,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"broken"}}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 28, '[1798621469926897405,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 29, '[1798621469926897405,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 30, '[1798621469926897405,{"type":"succeeded","call":1,"observed":{"result":{"reason":"broken"},"facts":[{"fact":{"name":"reason"},"value":"broken"}]}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 31, '[1798621469926897405,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 32, '[1798621469926897405,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 33, '[1798621469926897405,{"type":"verdict","stage":"call","about":"refund","verdict":{"ask":[{"rule":"large","message":"large","of":"approver","at":"policies/rules.rego:3"}]},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 34, '[1798621469926897405,{"type":"approval_asked","subject":"call 2 a226947684a4b876ac52e06b6598c653","party":"approver","rules":["large"],"expires":"2027-01-06T09:04:29.926897405Z"}]');
INSERT INTO public.belay_events VALUES ('run_32l3623czgth8x', 35, '[1798621469926897405,{"type":"waiting","wait":{"id":"run_32l3623czgth8x.a35","kind":"approval","prompt":"large","on":{"approval":"call 2 a226947684a4b876ac52e06b6598c653"},"call":["refund",{"amount":60}],"rules":["large"],"of":"approver","expires":"2027-01-06T09:04:29.926897405Z"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 0, '[1798621470065521131,{"type":"started","run":"run_ns3n1wre16dzgr","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 1, '[1798621470065521131,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 2, '[1798621470065521131,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 3, '[1798621470065521131,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 4, '[1798621470065521131,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 5, '[1798621470065521131,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 6, '[1798621470065521131,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 7, '[1798621470065521131,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 8, '[1798621470065521131,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 9, '[1798621470065521131,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 10, '[1798621470065521131,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 11, '[1798621470065521131,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 12, '[1798621470065521131,{"type":"sent","call":1,"args":{"amount":30},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 13, '[1798621470065521131,{"type":"sub","call":1,"event":{"type":"started","run":"run_ns3n1wre16dzgr","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 14, '[1798621470065521131,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 15, '[1798621470065521131,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 16, '[1798621470065521131,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 17, '[1798621470065521131,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 18, '[1798621470065521131,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 19, '[1798621470065521131,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 20, '[1798621470065521131,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_ns3n1wre16dzgr.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 21, '[1798621470065521131,{"type":"waiting","wait":{"id":"run_ns3n1wre16dzgr.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 22, '[1798621470242409147,{"type":"resumed"}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 23, '[1798621470242409147,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 24, '[1798621470242409147,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 25, '[1798621470242409147,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"late","facts":[{"fact":{"name":"said"},"value":"late"}]}}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 26, '[1798621470242409147,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 27, '[1798621470242409147,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"late"}}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 28, '[1798621470242409147,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 29, '[1798621470242409147,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 30, '[1798621470242409147,{"type":"succeeded","call":1,"observed":{"result":{"reason":"late"},"facts":[{"fact":{"name":"reason"},"value":"late"}]}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 31, '[1798621470242409147,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 32, '[1798621470242409147,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 33, '[1798621470242409147,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_ns3n1wre16dzgr', 34, '[1798621470242409147,{"type":"sent","call":2,"args":{"amount":30},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO public.belay_events VALUES ('run_mdunlckneccgcx', 0, '[1798621470509012439,{"type":"started","run":"run_mdunlckneccgcx","agent":"shop","principal":{"attrs":{},"grants":[],"id":"ana","roles":[]},"given":[],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_mdunlckneccgcx', 1, '[1798621470509012439,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"d0b8c2a6953e"}]');
INSERT INTO public.belay_events VALUES ('run_mdunlckneccgcx', 2, '[1798621470509012439,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_mdunlckneccgcx', 3, '[1798621470509012439,{"type":"waiting","wait":{"id":"run_mdunlckneccgcx.i.amount","kind":"question","prompt":"What is `amount`?","on":{"input":"amount"},"expects":"number"}}]');
INSERT INTO public.belay_programs VALUES ('88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"belay_ir":1,"agents":[{"name":"shop","description":"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.","policy":{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},"inputs":[{"field":{"name":"amount","type":{"number":{}}}}],"facts":{"reason":{"type":{"string":null}},"receipt":{"type":{"string":null}},"risk":{"type":{"int":{}},"hidden":true}},"goal":{"text":{"text":[{"const":"Refund "},{"fact":"amount"}]},"criteria":[{"name":"paid","text":"known(receipt)","expr":{"known":{"fact":"receipt"}}}]},"output":{"record":[["receipt",{"fact":"receipt"}],["reason",{"fact":"reason"}]]},"actions":[{"name":"screen","params":[],"result":{"int":{}},"effect":"read","via":{"eval":{"binary":["add",{"binary":["multiply",{"const":87654},{"const":1000}]},{"const":321}]}},"provides":[{"fact":"risk","value":{"var":"result"}}],"timeout":"30s","retries":3},{"name":"interview","params":[{"field":{"name":"amount","type":{"number":{}}},"fill":{"bound":{"fact":"amount"}}}],"result":{"record":[{"name":"reason","type":{"string":null}}]},"effect":"read","via":{"agent":"clerk"},"requires":[{"name":"requires","text":"risk > 0","expr":{"binary":["greater",{"fact":"risk"},{"const":0}]}}],"provides":[{"fact":"reason","value":{"index":[{"var":"result"},{"const":"reason"}]}}],"timeout":"30s","retries":3},{"name":"refund","params":[{"field":{"name":"amount","type":{"number":{}}},"fill":{"bound":{"fact":"amount"}}}],"result":{"string":null},"effect":"irreversible","via":{"command":[[{"const":"sh"}],[{"const":"-c"}],[{"const":"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1"}]]},"requires":[{"name":"requires","text":"known(reason)","expr":{"known":{"fact":"reason"}}}],"provides":[{"fact":"receipt","value":{"var":"result"}}],"timeout":"30s","retries":3}],"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}},{"name":"clerk","policy":{},"inputs":[{"field":{"name":"amount","type":{"number":{}}}}],"facts":{"said":{"type":{"string":null}}},"goal":{"text":{"const":"Ask why"},"criteria":[{"name":"asked","text":"known(said)","expr":{"known":{"fact":"said"}}}]},"output":{"record":[["reason",{"fact":"said"}]]},"actions":[{"name":"ask","params":[],"result":{"string":null},"effect":"read","via":{"user":{"const":"Why?"}},"provides":[{"fact":"said","value":{"var":"result"}}],"timeout":"30s","retries":3}],"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}}]}');
INSERT INTO public.belay_revisions VALUES ('b2842484c89535333630697e6873f2ced3bb3f28cd27ad17705d1eea524d7a29', 'd0b8c2a6953e', NULL, 1798621470454, 0, '[{"ir":"{\"belay_ir\":1,\"agents\":[{\"name\":\"shop\",\"description\":\"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.\",\"policy\":{\"roots\":[\"policies\"],\"files\":[{\"path\":\"policies/rules.rego\",\"text\":\"package belay.call\\n\\nask contains \\\"large\\\" if {\\n\\tinput.action.name == \\\"refund\\\"\\n\\tinput.args.amount > 50\\n}\\n\"}]},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"reason\":{\"type\":{\"string\":null}},\"receipt\":{\"type\":{\"string\":null}},\"risk\":{\"type\":{\"int\":{}},\"hidden\":true}},\"goal\":{\"text\":{\"text\":[{\"const\":\"Refund \"},{\"fact\":\"amount\"}]},\"criteria\":[{\"name\":\"paid\",\"text\":\"known(receipt)\",\"expr\":{\"known\":{\"fact\":\"receipt\"}}}]},\"output\":{\"record\":[[\"receipt\",{\"fact\":\"receipt\"}],[\"reason\",{\"fact\":\"reason\"}]]},\"actions\":[{\"name\":\"screen\",\"params\":[],\"result\":{\"int\":{}},\"effect\":\"read\",\"via\":{\"eval\":{\"binary\":[\"add\",{\"binary\":[\"multiply\",{\"const\":87654},{\"const\":1000}]},{\"const\":321}]}},\"provides\":[{\"fact\":\"risk\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"interview\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"record\":[{\"name\":\"reason\",\"type\":{\"string\":null}}]},\"effect\":\"read\",\"via\":{\"agent\":\"clerk\"},\"requires\":[{\"name\":\"requires\",\"text\":\"risk > 0\",\"expr\":{\"binary\":[\"greater\",{\"fact\":\"risk\"},{\"const\":0}]}}],\"provides\":[{\"fact\":\"reason\",\"value\":{\"index\":[{\"var\":\"result\"},{\"const\":\"reason\"}]}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"refund\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"string\":null},\"effect\":\"irreversible\",\"via\":{\"command\":[[{\"const\":\"sh\"}],[{\"const\":\"-c\"}],[{\"const\":\"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1\"}]]},\"requires\":[{\"name\":\"requires\",\"text\":\"known(reason)\",\"expr\":{\"known\":{\"fact\":\"reason\"}}}],\"provides\":[{\"fact\":\"receipt\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}},{\"name\":\"clerk\",\"policy\":{},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"said\":{\"type\":{\"string\":null}}},\"goal\":{\"text\":{\"const\":\"Ask why\"},\"criteria\":[{\"name\":\"asked\",\"text\":\"known(said)\",\"expr\":{\"known\":{\"fact\":\"said\"}}}]},\"output\":{\"record\":[[\"reason\",{\"fact\":\"said\"}]]},\"actions\":[{\"name\":\"ask\",\"params\":[],\"result\":{\"string\":null},\"effect\":\"read\",\"via\":{\"user\":{\"const\":\"Why?\"}},\"provides\":[{\"fact\":\"said\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}}]}","origin":{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}}]');
INSERT INTO public.belay_rules VALUES ('07800964382de4342cfd7ee04d49c7927296bf5059ed93875b986a6d6e2fa2db', '8697e400c2e80ebeb54abf1a2f3af0731c53dedf60f15cb87d0566eaa7989149', 1798621470426, '[{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},{}]');
INSERT INTO public.belay_runs VALUES (2, 'run_mjpsslsqjgl8xw', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798621469615, 1798621469615, 22, 'waiting', NULL, '{"run":"run_mjpsslsqjgl8xw","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":87654321,"trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_mjpsslsqjgl8xw.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_mjpsslsqjgl8xw","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_mjpsslsqjgl8xw.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0);
INSERT INTO public.belay_runs VALUES (1, 'run_bzv550wsv6qo5i', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798621469250, 1798621469471, 40, 'finished', NULL, '{"run":"run_bzv550wsv6qo5i","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_bzv550wsv6qo5i","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0);
INSERT INTO public.belay_runs VALUES (3, 'run_32l3623czgth8x', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798621469768, 1798621469926, 36, 'waiting', 'approver', '{"run":"run_32l3623czgth8x","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_32l3623czgth8x.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T09:04:29.926897405Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_32l3623czgth8x","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_32l3623czgth8x.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T09:04:29.926897405Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0);
INSERT INTO public.belay_runs VALUES (4, 'run_ns3n1wre16dzgr', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798621470065, 1798621470242, 35, 'running', NULL, NULL, NULL, 0);
INSERT INTO public.belay_runs VALUES (5, 'run_mdunlckneccgcx', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}', '24d4b96f58da6d4a8512313bbd02a28ebf0ca95dec6e4c86ef78ce7f01e788ac', '34e3489ab20e0507035383d835f58a71da1b0ef2b411aae77efb2c70d1313e04', 'a07caa075702a6b487961da860c1221a85dd307e25ffe80d62e0cbed7d66621a', 'c1ca7b4be82f38566136504ddff53bd3fbb48f7a07b836b2953a2d736a11f5e9', 1, 1798621470509, 1798621470509, 4, 'waiting', NULL, '{"run":"run_mdunlckneccgcx","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_mdunlckneccgcx.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_mdunlckneccgcx","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_mdunlckneccgcx.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0);
INSERT INTO public.belay_version VALUES (3);
SELECT pg_catalog.setval('public.belay_outcomes_number_seq', 1, false);
SELECT pg_catalog.setval('public.belay_runs_number_seq', 5, true);
ALTER TABLE ONLY public.belay_attached
    ADD CONSTRAINT belay_attached_pkey PRIMARY KEY (run, hash);
ALTER TABLE ONLY public.belay_attachments
    ADD CONSTRAINT belay_attachments_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.belay_cache
    ADD CONSTRAINT belay_cache_pkey PRIMARY KEY (kind, key);
ALTER TABLE ONLY public.belay_events
    ADD CONSTRAINT belay_events_pkey PRIMARY KEY (run, seq);
ALTER TABLE ONLY public.belay_experience
    ADD CONSTRAINT belay_experience_pkey PRIMARY KEY (lineage, subject);
ALTER TABLE ONLY public.belay_memories
    ADD CONSTRAINT belay_memories_pkey PRIMARY KEY (owner, agent, fact);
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
CREATE INDEX belay_attached_by_hash ON public.belay_attached USING btree (hash);
CREATE INDEX belay_cache_by_expiry ON public.belay_cache USING btree (expires);
CREATE INDEX belay_memories_by_expiry ON public.belay_memories USING btree (expires);
CREATE INDEX belay_outcomes_by_expiry ON public.belay_outcomes USING btree (expires);
CREATE INDEX belay_outcomes_by_lineage ON public.belay_outcomes USING btree (lineage, number);
CREATE INDEX belay_runs_by_lineage ON public.belay_runs USING btree (lineage, started);
CREATE INDEX belay_runs_by_owner ON public.belay_runs USING btree (owner, number);
CREATE INDEX belay_runs_by_status ON public.belay_runs USING btree (status, number);
ALTER TABLE ONLY public.belay_attached
    ADD CONSTRAINT belay_attached_hash_fkey FOREIGN KEY (hash) REFERENCES public.belay_attachments(hash);
ALTER TABLE ONLY public.belay_attached
    ADD CONSTRAINT belay_attached_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.belay_events
    ADD CONSTRAINT belay_events_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_program_fkey FOREIGN KEY (program) REFERENCES public.belay_programs(hash);
