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
    expires bigint NOT NULL,
    kind text NOT NULL,
    run text NOT NULL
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
    sleeps_until bigint DEFAULT 0 NOT NULL,
    asks bigint DEFAULT 0 NOT NULL
);
CREATE SEQUENCE public.belay_runs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.belay_runs_number_seq OWNED BY public.belay_runs.number;
CREATE TABLE public.belay_texts (
    run text NOT NULL,
    seq bigint NOT NULL,
    words text NOT NULL
);
CREATE TABLE public.belay_unentered (
    run text NOT NULL,
    owner text NOT NULL,
    events bigint NOT NULL
);
CREATE TABLE public.belay_unindexed (
    run text NOT NULL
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
INSERT INTO public.belay_books VALUES ('21b6fefb70c07fb7cab1858249f102d9', 14, 1806581522097, 'calls', 'run_crqknse40a7xst');
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 1, 1798632719324, '["screen",{"#":"1"}]', NULL, 0, 1806581519324);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 2, 1798632719324, '["interview",{"#":"1","amount":"10"}]', NULL, 0, 1806581519324);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 3, 1798632719324, '["ask",{"#":"1"}]', NULL, 0, 1806581519324);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 4, 1798632719957, '["refund",{"#":"1","amount":"10"}]', NULL, 0, 1806581519957);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 5, 1798632720505, '["screen",{"#":"1"}]', NULL, 0, 1806581520505);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 6, 1798632720505, '["interview",{"#":"1","amount":"20"}]', NULL, 0, 1806581520505);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 7, 1798632720505, '["ask",{"#":"1"}]', NULL, 0, 1806581520505);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 8, 1798632720920, '["screen",{"#":"1"}]', NULL, 0, 1806581520920);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 9, 1798632720920, '["interview",{"#":"1","amount":"60"}]', NULL, 0, 1806581520920);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 10, 1798632720920, '["ask",{"#":"1"}]', NULL, 0, 1806581520920);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 11, 1798632721688, '["screen",{"#":"1"}]', NULL, 0, 1806581521688);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 12, 1798632721688, '["interview",{"#":"1","amount":"30"}]', NULL, 0, 1806581521688);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 13, 1798632721688, '["ask",{"#":"1"}]', NULL, 0, 1806581521688);
INSERT INTO public.belay_entries VALUES ('21b6fefb70c07fb7cab1858249f102d9', 14, 1798632722081, '["refund",{"#":"1","amount":"30"}]', 'run_crqknse40a7xst 3', 1798632753081, 1806581522081);
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 0, '[1798632719324752399,{"type":"started","run":"run_iaj75zekvjuxo5","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 1, '[1798632719324752399,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 2, '[1798632719324752399,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 3, '[1798632719324752399,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 4, '[1798632719324752399,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 5, '[1798632719324752399,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 6, '[1798632719324752399,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 7, '[1798632719324752399,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 8, '[1798632719324752399,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 9, '[1798632719324752399,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 10, '[1798632719324752399,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 11, '[1798632719324752399,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 12, '[1798632719324752399,{"type":"sent","call":1,"args":{"amount":10},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 13, '[1798632719324752399,{"type":"sub","call":1,"event":{"type":"started","run":"run_iaj75zekvjuxo5","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},10]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 14, '[1798632719324752399,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 15, '[1798632719324752399,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 16, '[1798632719324752399,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 17, '[1798632719324752399,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 18, '[1798632719324752399,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 19, '[1798632719324752399,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 20, '[1798632719324752399,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_iaj75zekvjuxo5.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 21, '[1798632719324752399,{"type":"waiting","wait":{"id":"run_iaj75zekvjuxo5.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 22, '[1798632719957802975,{"type":"resumed"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 23, '[1798632719957802975,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 24, '[1798632719957802975,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 25, '[1798632719957802975,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"太小了","facts":[{"fact":{"name":"said"},"value":"太小了"}]}}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 26, '[1798632719957802975,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 27, '[1798632719957802975,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"太小了"}}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 28, '[1798632719957802975,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 29, '[1798632719957802975,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 30, '[1798632719957802975,{"type":"succeeded","call":1,"observed":{"result":{"reason":"太小了"},"facts":[{"fact":{"name":"reason"},"value":"太小了"}]}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 31, '[1798632719957802975,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 32, '[1798632719957802975,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 33, '[1798632719957802975,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 34, '[1798632719957802975,{"type":"sent","call":2,"args":{"amount":10},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 35, '[1798632720089302519,{"type":"verdict","stage":"result","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 36, '[1798632720089302519,{"type":"succeeded","call":2,"observed":{"result":"R-1","facts":[{"fact":{"name":"receipt"},"value":"R-1"}]}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 37, '[1798632720089302519,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 38, '[1798632720089302519,{"type":"achieved","output":{"reason":"太小了","receipt":"R-1"}}]');
INSERT INTO public.belay_events VALUES ('run_iaj75zekvjuxo5', 39, '[1798632720089302519,{"type":"ended","status":"finished","reason":null,"reply":null}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 0, '[1798632720505494008,{"type":"started","run":"run_h628l504fyif3k","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 1, '[1798632720505494008,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 2, '[1798632720505494008,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 3, '[1798632720505494008,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 4, '[1798632720505494008,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 5, '[1798632720505494008,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 6, '[1798632720505494008,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 7, '[1798632720505494008,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 8, '[1798632720505494008,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 9, '[1798632720505494008,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 10, '[1798632720505494008,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 11, '[1798632720505494008,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 12, '[1798632720505494008,{"type":"sent","call":1,"args":{"amount":20},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 13, '[1798632720505494008,{"type":"sub","call":1,"event":{"type":"started","run":"run_h628l504fyif3k","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},20]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 14, '[1798632720505494008,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 15, '[1798632720505494008,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 16, '[1798632720505494008,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 17, '[1798632720505494008,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 18, '[1798632720505494008,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 19, '[1798632720505494008,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 20, '[1798632720505494008,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_h628l504fyif3k.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_h628l504fyif3k', 21, '[1798632720505494008,{"type":"waiting","wait":{"id":"run_h628l504fyif3k.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 0, '[1798632720920670232,{"type":"started","run":"run_zmemtmvpnmio68","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 1, '[1798632720920670232,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 2, '[1798632720920670232,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 3, '[1798632720920670232,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 4, '[1798632720920670232,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 5, '[1798632720920670232,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 6, '[1798632720920670232,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 7, '[1798632720920670232,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 8, '[1798632720920670232,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 9, '[1798632720920670232,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 10, '[1798632720920670232,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 11, '[1798632720920670232,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 12, '[1798632720920670232,{"type":"sent","call":1,"args":{"amount":60},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 13, '[1798632720920670232,{"type":"sub","call":1,"event":{"type":"started","run":"run_zmemtmvpnmio68","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},60]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 14, '[1798632720920670232,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 15, '[1798632720920670232,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 16, '[1798632720920670232,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 17, '[1798632720920670232,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 18, '[1798632720920670232,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 19, '[1798632720920670232,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 20, '[1798632720920670232,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_zmemtmvpnmio68.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 21, '[1798632720920670232,{"type":"waiting","wait":{"id":"run_zmemtmvpnmio68.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 22, '[1798632721300817331,{"type":"resumed"}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 23, '[1798632721300817331,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 24, '[1798632721300817331,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 25, '[1798632721300817331,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"broken","facts":[{"fact":{"name":"said"},"value":"broken"}]}}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 26, '[1798632721300817331,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 27, '[1798632721300817331,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"broken"}}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 28, '[1798632721300817331,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 29, '[1798632721300817331,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 30, '[1798632721300817331,{"type":"succeeded","call":1,"observed":{"result":{"reason":"broken"},"facts":[{"fact":{"name":"reason"},"value":"broken"}]}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 31, '[1798632721300817331,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 32, '[1798632721300817331,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 33, '[1798632721300817331,{"type":"verdict","stage":"call","about":"refund","verdict":{"ask":[{"rule":"large","message":"large","of":"approver","at":"policies/rules.rego:3"}]},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 34, '[1798632721300817331,{"type":"approval_asked","subject":"call 2 a226947684a4b876ac52e06b6598c653","party":"approver","rules":["large"],"expires":"2027-01-06T12:12:01.300817331Z"}]');
INSERT INTO public.belay_events VALUES ('run_zmemtmvpnmio68', 35, '[1798632721300817331,{"type":"waiting","wait":{"id":"run_zmemtmvpnmio68.a35","kind":"approval","prompt":"large","on":{"approval":"call 2 a226947684a4b876ac52e06b6598c653"},"call":["refund",{"amount":60}],"rules":["large"],"of":"approver","expires":"2027-01-06T12:12:01.300817331Z"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 0, '[1798632721688694611,{"type":"started","run":"run_crqknse40a7xst","agent":"shop","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 1, '[1798632721688694611,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 2, '[1798632721688694611,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 3, '[1798632721688694611,{"type":"round","number":1,"steps":[],"gap":["reason","receipt","risk"],"offered":["screen"],"withheld":[{"action":"interview","rule":"requires","why":"it needs risk"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 4, '[1798632721688694611,{"type":"proposed","call":0,"proposal":{"action":"screen","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 5, '[1798632721688694611,{"type":"verdict","stage":"call","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 6, '[1798632721688694611,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 7, '[1798632721688694611,{"type":"verdict","stage":"result","about":"screen","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 8, '[1798632721688694611,{"type":"succeeded","call":0,"observed":{"result":87654321,"facts":[{"fact":{"name":"risk"},"value":87654321}]}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 9, '[1798632721688694611,{"type":"round","number":2,"steps":[],"gap":["reason","receipt"],"offered":["interview"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"refund","rule":"requires","why":"it needs reason"}]}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 10, '[1798632721688694611,{"type":"proposed","call":1,"proposal":{"action":"interview","args":{},"by":"forced"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 11, '[1798632721688694611,{"type":"verdict","stage":"call","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 12, '[1798632721688694611,{"type":"sent","call":1,"args":{"amount":30},"grounds":{"values":[{"name":"amount"},{"name":"risk"}]}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 13, '[1798632721688694611,{"type":"sub","call":1,"event":{"type":"started","run":"run_crqknse40a7xst","agent":"clerk","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[[{"name":"amount"},30]],"experience":{}}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 14, '[1798632721688694611,{"type":"sub","call":1,"event":{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 15, '[1798632721688694611,{"type":"sub","call":1,"event":{"type":"admitted"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 16, '[1798632721688694611,{"type":"sub","call":1,"event":{"type":"round","number":1,"steps":[],"gap":["said"],"offered":["ask"],"withheld":[]}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 17, '[1798632721688694611,{"type":"sub","call":1,"event":{"type":"proposed","call":0,"proposal":{"action":"ask","args":{},"by":"forced"}}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 18, '[1798632721688694611,{"type":"sub","call":1,"event":{"type":"verdict","stage":"call","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 19, '[1798632721688694611,{"type":"sub","call":1,"event":{"type":"sent","call":0,"args":{},"grounds":{}}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 20, '[1798632721688694611,{"type":"sub","call":1,"event":{"type":"waiting","wait":{"id":"run_crqknse40a7xst.c1.c0","kind":"question","prompt":"Why?","on":{"result":0},"call":["ask",{}],"expects":"string"}}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 21, '[1798632721688694611,{"type":"waiting","wait":{"id":"run_crqknse40a7xst.c1.c0","kind":"question","prompt":"Why?","on":{"sub":1},"call":["ask",{}],"expects":"string"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 22, '[1798632722081153788,{"type":"resumed"}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 23, '[1798632722081153788,{"type":"sub","call":1,"event":{"type":"resumed"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 24, '[1798632722081153788,{"type":"sub","call":1,"event":{"type":"verdict","stage":"result","about":"ask","verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 25, '[1798632722081153788,{"type":"sub","call":1,"event":{"type":"succeeded","call":0,"observed":{"result":"late","facts":[{"fact":{"name":"said"},"value":"late"}]}}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 26, '[1798632722081153788,{"type":"sub","call":1,"event":{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"6cc4541fc4be+4f53cda18c2b"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 27, '[1798632722081153788,{"type":"sub","call":1,"event":{"type":"achieved","output":{"reason":"late"}}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 28, '[1798632722081153788,{"type":"sub","call":1,"event":{"type":"ended","status":"finished","reason":null,"reply":null}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 29, '[1798632722081153788,{"type":"verdict","stage":"result","about":"interview","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 30, '[1798632722081153788,{"type":"succeeded","call":1,"observed":{"result":{"reason":"late"},"facts":[{"fact":{"name":"reason"},"value":"late"}]}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 31, '[1798632722081153788,{"type":"round","number":3,"steps":[],"gap":["receipt"],"offered":["refund"],"withheld":[{"action":"screen","rule":"known","why":"what it provides is known"},{"action":"interview","rule":"known","why":"what it provides is known"}]}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 32, '[1798632722081153788,{"type":"proposed","call":2,"proposal":{"action":"refund","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 33, '[1798632722081153788,{"type":"verdict","stage":"call","about":"refund","verdict":{},"revision":"6cc4541fc4be"}]');
INSERT INTO public.belay_events VALUES ('run_crqknse40a7xst', 34, '[1798632722081153788,{"type":"sent","call":2,"args":{"amount":30},"grounds":{"values":[{"name":"amount"}],"guards":[{"name":"reason"}]}}]');
INSERT INTO public.belay_events VALUES ('run_w8gez8gkay7f46', 0, '[1798632722733278690,{"type":"started","run":"run_w8gez8gkay7f46","agent":"shop","principal":{"attrs":{},"grants":[],"id":"ana","roles":[]},"given":[],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_w8gez8gkay7f46', 1, '[1798632722733278690,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"d0b8c2a6953e"}]');
INSERT INTO public.belay_events VALUES ('run_w8gez8gkay7f46', 2, '[1798632722733278690,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_w8gez8gkay7f46', 3, '[1798632722733278690,{"type":"waiting","wait":{"id":"run_w8gez8gkay7f46.i.amount","kind":"question","prompt":"What is `amount`?","on":{"input":"amount"},"expects":"number"}}]');
INSERT INTO public.belay_programs VALUES ('88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"belay_ir":1,"agents":[{"name":"shop","description":"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.","policy":{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},"inputs":[{"field":{"name":"amount","type":{"number":{}}}}],"facts":{"reason":{"type":{"string":null}},"receipt":{"type":{"string":null}},"risk":{"type":{"int":{}},"hidden":true}},"goal":{"text":{"text":[{"const":"Refund "},{"fact":"amount"}]},"criteria":[{"name":"paid","text":"known(receipt)","expr":{"known":{"fact":"receipt"}}}]},"output":{"record":[["receipt",{"fact":"receipt"}],["reason",{"fact":"reason"}]]},"actions":[{"name":"screen","params":[],"result":{"int":{}},"effect":"read","via":{"eval":{"binary":["add",{"binary":["multiply",{"const":87654},{"const":1000}]},{"const":321}]}},"provides":[{"fact":"risk","value":{"var":"result"}}],"timeout":"30s","retries":3},{"name":"interview","params":[{"field":{"name":"amount","type":{"number":{}}},"fill":{"bound":{"fact":"amount"}}}],"result":{"record":[{"name":"reason","type":{"string":null}}]},"effect":"read","via":{"agent":"clerk"},"requires":[{"name":"requires","text":"risk > 0","expr":{"binary":["greater",{"fact":"risk"},{"const":0}]}}],"provides":[{"fact":"reason","value":{"index":[{"var":"result"},{"const":"reason"}]}}],"timeout":"30s","retries":3},{"name":"refund","params":[{"field":{"name":"amount","type":{"number":{}}},"fill":{"bound":{"fact":"amount"}}}],"result":{"string":null},"effect":"irreversible","via":{"command":[[{"const":"sh"}],[{"const":"-c"}],[{"const":"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1"}]]},"requires":[{"name":"requires","text":"known(reason)","expr":{"known":{"fact":"reason"}}}],"provides":[{"fact":"receipt","value":{"var":"result"}}],"timeout":"30s","retries":3}],"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}},{"name":"clerk","policy":{},"inputs":[{"field":{"name":"amount","type":{"number":{}}}}],"facts":{"said":{"type":{"string":null}}},"goal":{"text":{"const":"Ask why"},"criteria":[{"name":"asked","text":"known(said)","expr":{"known":{"fact":"said"}}}]},"output":{"record":[["reason",{"fact":"said"}]]},"actions":[{"name":"ask","params":[],"result":{"string":null},"effect":"read","via":{"user":{"const":"Why?"}},"provides":[{"fact":"said","value":{"var":"result"}}],"timeout":"30s","retries":3}],"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}}]}');
INSERT INTO public.belay_revisions VALUES ('e80231ded35697c52d0416c21b6d2ff43f9052b0eca854915cdc53f46ff9eaab', 'd0b8c2a6953e', NULL, 1798632722605, 0, '[{"ir":"{\"belay_ir\":1,\"agents\":[{\"name\":\"shop\",\"description\":\"Refunds an order. The stores in the folders beside this one hold runs of it, so it is never edited.\",\"policy\":{\"roots\":[\"policies\"],\"files\":[{\"path\":\"policies/rules.rego\",\"text\":\"package belay.call\\n\\nask contains \\\"large\\\" if {\\n\\tinput.action.name == \\\"refund\\\"\\n\\tinput.args.amount > 50\\n}\\n\"}]},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"reason\":{\"type\":{\"string\":null}},\"receipt\":{\"type\":{\"string\":null}},\"risk\":{\"type\":{\"int\":{}},\"hidden\":true}},\"goal\":{\"text\":{\"text\":[{\"const\":\"Refund \"},{\"fact\":\"amount\"}]},\"criteria\":[{\"name\":\"paid\",\"text\":\"known(receipt)\",\"expr\":{\"known\":{\"fact\":\"receipt\"}}}]},\"output\":{\"record\":[[\"receipt\",{\"fact\":\"receipt\"}],[\"reason\",{\"fact\":\"reason\"}]]},\"actions\":[{\"name\":\"screen\",\"params\":[],\"result\":{\"int\":{}},\"effect\":\"read\",\"via\":{\"eval\":{\"binary\":[\"add\",{\"binary\":[\"multiply\",{\"const\":87654},{\"const\":1000}]},{\"const\":321}]}},\"provides\":[{\"fact\":\"risk\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"interview\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"record\":[{\"name\":\"reason\",\"type\":{\"string\":null}}]},\"effect\":\"read\",\"via\":{\"agent\":\"clerk\"},\"requires\":[{\"name\":\"requires\",\"text\":\"risk > 0\",\"expr\":{\"binary\":[\"greater\",{\"fact\":\"risk\"},{\"const\":0}]}}],\"provides\":[{\"fact\":\"reason\",\"value\":{\"index\":[{\"var\":\"result\"},{\"const\":\"reason\"}]}}],\"timeout\":\"30s\",\"retries\":3},{\"name\":\"refund\",\"params\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}},\"fill\":{\"bound\":{\"fact\":\"amount\"}}}],\"result\":{\"string\":null},\"effect\":\"irreversible\",\"via\":{\"command\":[[{\"const\":\"sh\"}],[{\"const\":\"-c\"}],[{\"const\":\"cat >> paid; [ ! -e crash ] || kill -9 $(cat crash); echo R-1\"}]]},\"requires\":[{\"name\":\"requires\",\"text\":\"known(reason)\",\"expr\":{\"known\":{\"fact\":\"reason\"}}}],\"provides\":[{\"fact\":\"receipt\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}},{\"name\":\"clerk\",\"policy\":{},\"inputs\":[{\"field\":{\"name\":\"amount\",\"type\":{\"number\":{}}}}],\"facts\":{\"said\":{\"type\":{\"string\":null}}},\"goal\":{\"text\":{\"const\":\"Ask why\"},\"criteria\":[{\"name\":\"asked\",\"text\":\"known(said)\",\"expr\":{\"known\":{\"fact\":\"said\"}}}]},\"output\":{\"record\":[[\"reason\",{\"fact\":\"said\"}]]},\"actions\":[{\"name\":\"ask\",\"params\":[],\"result\":{\"string\":null},\"effect\":\"read\",\"via\":{\"user\":{\"const\":\"Why?\"}},\"provides\":[{\"fact\":\"said\",\"value\":{\"var\":\"result\"}}],\"timeout\":\"30s\",\"retries\":3}],\"limits\":{\"rounds\":50,\"replans\":3,\"tokens\":1000000,\"time\":\"30m\",\"approval\":\"7d\"}}]}","origin":{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}}]');
INSERT INTO public.belay_rules VALUES ('3cae0447a7c83b9eb2acb63d3e30c91cb93d4780dd14faee7c931b4783ef2eee', '8697e400c2e80ebeb54abf1a2f3af0731c53dedf60f15cb87d0566eaa7989149', 1798632722581, '[{"roots":["policies"],"files":[{"path":"policies/rules.rego","text":"package belay.call\n\nask contains \"large\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 50\n}\n"}]},{}]');
INSERT INTO public.belay_runs VALUES (1, 'run_iaj75zekvjuxo5', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798632719324, 1798632720089, 40, 'finished', NULL, '{"run":"run_iaj75zekvjuxo5","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_iaj75zekvjuxo5","agent":"shop","status":"finished","reason":null,"output":{"reason":"太小了","receipt":"R-1"},"reply":null,"criteria":{"paid":true},"soft_misses":[],"inputs":{"amount":10},"facts":{"reason":{"value":"太小了","trust":"available"},"receipt":{"value":"R-1","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":[],"waiting":null,"usage":{"rounds":4,"model_calls":0,"action_calls":4,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0, 0);
INSERT INTO public.belay_runs VALUES (2, 'run_h628l504fyif3k', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798632720505, 1798632720505, 22, 'waiting', NULL, '{"run":"run_h628l504fyif3k","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":87654321,"trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_h628l504fyif3k.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_h628l504fyif3k","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":20},"facts":{"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["reason","receipt"],"waiting":{"id":"run_h628l504fyif3k.c1.c0","kind":"question","prompt":"Why?","expects":"string","action":"ask","args":{},"rules":[],"of":null,"expires":null},"usage":{"rounds":3,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0, 1);
INSERT INTO public.belay_runs VALUES (3, 'run_zmemtmvpnmio68', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798632720920, 1798632721300, 36, 'waiting', 'approver', '{"run":"run_zmemtmvpnmio68","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":87654321,"trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_zmemtmvpnmio68.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T12:12:01.300817331Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_zmemtmvpnmio68","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{"amount":60},"facts":{"reason":{"value":"broken","trust":"available"},"risk":{"value":"(hidden: risk)","trust":"available"}},"missing":["receipt"],"waiting":{"id":"run_zmemtmvpnmio68.a35","kind":"approval","prompt":"large","expects":null,"action":"refund","args":{"amount":60},"rules":["large"],"of":"approver","expires":"2027-01-06T12:12:01.300817331Z"},"usage":{"rounds":4,"model_calls":0,"action_calls":3,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0, 1);
INSERT INTO public.belay_runs VALUES (4, 'run_crqknse40a7xst', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '295dd80f2a8fe566f811699ed4a38a06f64c3bca25a391acd08bc6469dbc5f6a', 0, 1798632721688, 1798632722081, 35, 'running', NULL, NULL, NULL, 0, 0);
INSERT INTO public.belay_runs VALUES (5, 'run_w8gez8gkay7f46', 'shop', '88a7ff7478c0f5acfb825f3a52aaa43722f69362461ab639c678473c85b4552c', '{"folder":"/srv/shop","policies":"folder","bundle":null,"config":null,"no_model":false,"served":true,"on_workers":false}', '24d4b96f58da6d4a8512313bbd02a28ebf0ca95dec6e4c86ef78ce7f01e788ac', '34e3489ab20e0507035383d835f58a71da1b0ef2b411aae77efb2c70d1313e04', 'a07caa075702a6b487961da860c1221a85dd307e25ffe80d62e0cbed7d66621a', 'c1ca7b4be82f38566136504ddff53bd3fbb48f7a07b836b2953a2d736a11f5e9', 1, 1798632722733, 1798632722733, 4, 'waiting', NULL, '{"run":"run_w8gez8gkay7f46","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_w8gez8gkay7f46.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', '{"run":"run_w8gez8gkay7f46","agent":"shop","status":"waiting","reason":null,"output":null,"reply":null,"criteria":{"paid":false},"soft_misses":[],"inputs":{},"facts":{},"missing":["reason","receipt"],"waiting":{"id":"run_w8gez8gkay7f46.i.amount","kind":"question","prompt":"What is `amount`?","expects":"number","action":null,"args":null,"rules":[],"of":null,"expires":null},"usage":{"rounds":0,"model_calls":0,"action_calls":0,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}', 0, 1);
INSERT INTO public.belay_texts VALUES ('run_iaj75zekvjuxo5', -1, 'shop
太小了
r-1
(hidden: risk)
10
太小了
r-1
run_iaj75zekvjuxo5
finished
');
INSERT INTO public.belay_texts VALUES ('run_iaj75zekvjuxo5', -2, 'shop
太小了
r-1
87654321
10
太小了
r-1
run_iaj75zekvjuxo5
finished
');
INSERT INTO public.belay_texts VALUES ('run_h628l504fyif3k', -1, 'shop
(hidden: risk)
20
reason
receipt
run_h628l504fyif3k
waiting
ask
string
run_h628l504fyif3k.c1.c0
question
why?
');
INSERT INTO public.belay_texts VALUES ('run_h628l504fyif3k', -2, 'shop
87654321
20
reason
receipt
run_h628l504fyif3k
waiting
ask
string
run_h628l504fyif3k.c1.c0
question
why?
');
INSERT INTO public.belay_texts VALUES ('run_zmemtmvpnmio68', -1, 'shop
broken
(hidden: risk)
60
receipt
run_zmemtmvpnmio68
waiting
refund
60
2027-01-06t12:12:01.300817331z
run_zmemtmvpnmio68.a35
approval
approver
large
large
');
INSERT INTO public.belay_texts VALUES ('run_zmemtmvpnmio68', -2, 'shop
broken
87654321
60
receipt
run_zmemtmvpnmio68
waiting
refund
60
2027-01-06t12:12:01.300817331z
run_zmemtmvpnmio68.a35
approval
approver
large
large
');
INSERT INTO public.belay_texts VALUES ('run_crqknse40a7xst', -1, 'shop
(hidden: risk)
30
reason
receipt
run_crqknse40a7xst
waiting
ask
string
run_crqknse40a7xst.c1.c0
question
why?
');
INSERT INTO public.belay_texts VALUES ('run_crqknse40a7xst', -2, 'shop
87654321
30
reason
receipt
run_crqknse40a7xst
waiting
ask
string
run_crqknse40a7xst.c1.c0
question
why?
');
INSERT INTO public.belay_texts VALUES ('run_w8gez8gkay7f46', -1, 'shop
reason
receipt
run_w8gez8gkay7f46
waiting
number
run_w8gez8gkay7f46.i.amount
question
what is `amount`?
');
INSERT INTO public.belay_texts VALUES ('run_w8gez8gkay7f46', -2, 'shop
reason
receipt
run_w8gez8gkay7f46
waiting
number
run_w8gez8gkay7f46.i.amount
question
what is `amount`?
');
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
ALTER TABLE ONLY public.belay_texts
    ADD CONSTRAINT belay_texts_pkey PRIMARY KEY (run, seq);
ALTER TABLE ONLY public.belay_unentered
    ADD CONSTRAINT belay_unentered_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.belay_unindexed
    ADD CONSTRAINT belay_unindexed_pkey PRIMARY KEY (run);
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
CREATE INDEX belay_runs_that_ask ON public.belay_runs USING btree (number) WHERE (asks = 1);
CREATE INDEX belay_unentered_by_owner ON public.belay_unentered USING btree (owner);
ALTER TABLE ONLY public.belay_attached
    ADD CONSTRAINT belay_attached_hash_fkey FOREIGN KEY (hash) REFERENCES public.belay_attachments(hash);
ALTER TABLE ONLY public.belay_attached
    ADD CONSTRAINT belay_attached_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.belay_events
    ADD CONSTRAINT belay_events_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_program_fkey FOREIGN KEY (program) REFERENCES public.belay_programs(hash);
ALTER TABLE ONLY public.belay_texts
    ADD CONSTRAINT belay_texts_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.belay_unentered
    ADD CONSTRAINT belay_unentered_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.belay_unindexed
    ADD CONSTRAINT belay_unindexed_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
