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
    learnt text NOT NULL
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
    report text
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
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 0, '[1798227175393055138,{"type":"started","run":"run_g3ub4w2qasient","agent":"profile","principal":{"attrs":{},"grants":[],"id":"anonymous","roles":[]},"given":[],"experience":{}}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 1, '[1798227175393055138,{"type":"verdict","stage":"start","about":null,"verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 2, '[1798227175393055138,{"type":"admitted"}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 3, '[1798227175393055138,{"type":"round","number":1,"steps":[],"gap":["city"],"offered":["flaky","look"],"withheld":[]}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 4, '[1798227175393055138,{"type":"proposed","call":0,"proposal":{"action":"flaky","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 5, '[1798227175393055138,{"type":"verdict","stage":"call","about":"flaky","verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 6, '[1798227175393055138,{"type":"sent","call":0,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 7, '[1798227175418299573,{"type":"failed","call":0,"error":{"kind":"failed","message":"exit status 1"},"took_effect":false}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 8, '[1798227175418299573,{"type":"corrected","alarm":{"signal":"action_failed","subject":"flaky","message":"failed: exit status 1","facts":[],"call":0,"kind":"failed","step":null,"signature":"c8188afddfbc9899"},"rung":0,"remedy":{"kind":"tell"}}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 9, '[1798227175418299573,{"type":"round","number":2,"steps":[],"gap":["city"],"offered":["look"],"withheld":[{"action":"flaky","rule":"failed_before","why":"failed: exit status 1"}]}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 10, '[1798227175418299573,{"type":"proposed","call":1,"proposal":{"action":"look","args":{},"by":"solver"}}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 11, '[1798227175418299573,{"type":"verdict","stage":"call","about":"look","verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 12, '[1798227175418299573,{"type":"sent","call":1,"args":{},"grounds":{}}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 13, '[1798227175445332975,{"type":"verdict","stage":"result","about":"look","verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 14, '[1798227175445332975,{"type":"succeeded","call":1,"observed":{"result":"北京","facts":[{"fact":{"name":"city"},"value":"北京","verified":true}]}}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 15, '[1798227175445332975,{"type":"remembered","facts":[{"fact":{"name":"city"},"value":"北京","at":"2026-12-25T19:32:55.445332975Z","expires":"2126-12-01T19:32:55.445332975Z"}],"forgotten":[]}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 16, '[1798227175445332975,{"type":"verdict","stage":"finish","about":null,"verdict":{},"revision":"4f53cda18c2b"}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 17, '[1798227175445332975,{"type":"achieved","output":{"city":"北京"}}]');
INSERT INTO public.belay_events VALUES ('run_g3ub4w2qasient', 18, '[1798227175445332975,{"type":"ended","status":"finished","reason":null,"reply":null}]');
INSERT INTO public.belay_memories VALUES ('2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', 'profile', '11a62c23412b77477a71481aa2dc7323bcc61d076c8449076c4c58a8356c1bb1404566e7e599e191ce3473acb4d1f4c98639a817956295b9e5844351bd9e52ad', '{"principal":"anonymous","agent":"profile","run":"run_g3ub4w2qasient","fact":{"name":"city"},"value":"北京","at":"2026-12-25T19:32:55.445332975Z","expires":"2126-12-01T19:32:55.445332975Z"}', 1798227175445, 4951827175445);
INSERT INTO public.belay_outcomes VALUES (1, '6d415e916410ecf96ea9b5223d77db82e47ea5221a7b8c32b7200a602fb182eb', 'flaky', 0, 1798230775418);
INSERT INTO public.belay_outcomes VALUES (2, '6d415e916410ecf96ea9b5223d77db82e47ea5221a7b8c32b7200a602fb182eb', 'look', 1, 1798230775445);
INSERT INTO public.belay_programs VALUES ('6d63aaa2fa0453c27162df387a16697fda7aea2aa92349f5132f8c8d34b39122', '{"belay_ir":1,"agents":[{"name":"profile","policy":{},"inputs":[],"facts":{"city":{"type":{"string":null}}},"goal":{"text":{"const":"g"},"criteria":[{"name":"got","text":"known(city)","expr":{"known":{"fact":"city"}}}]},"output":{"record":[["city",{"fact":"city"}]]},"actions":[{"name":"flaky","description":"Fails.","params":[],"result":{"string":null},"effect":"read","via":{"command":[[{"const":"false"}]]},"provides":[{"fact":"city","value":{"var":"result"}}],"timeout":"30s","retries":3},{"name":"look","description":"Reads it.","params":[],"result":{"string":null},"effect":"read","via":{"file":[{"const":"city.txt"}]},"provides":[{"fact":"city","value":{"var":"result"},"verified":true}],"timeout":"30s","retries":3}],"funnel":{"min_success":{"successes":1,"calls":2}},"memory":{"remember":{"city":"36500d"}},"limits":{"rounds":50,"replans":3,"tokens":1000000,"time":"30m","approval":"7d"}}]}');
INSERT INTO public.belay_runs VALUES (1, 'run_g3ub4w2qasient', 'profile', '6d63aaa2fa0453c27162df387a16697fda7aea2aa92349f5132f8c8d34b39122', '{"folder":"/srv/agents","policies":"folder","bundle":null,"config":null,"no_model":false,"served":false,"on_workers":false}', '2f183a4e64493af3f377f745eda502363cd3e7ef6e4d266d444758de0a85fcc8', NULL, NULL, '6d415e916410ecf96ea9b5223d77db82e47ea5221a7b8c32b7200a602fb182eb', 0, 1798227175393, 1798227175445, 19, 'finished', NULL, '{"run":"run_g3ub4w2qasient","agent":"profile","status":"finished","reason":null,"output":{"city":"北京"},"reply":null,"criteria":{"got":true},"soft_misses":[],"inputs":{},"facts":{"city":{"value":"北京","trust":"verified"}},"missing":[],"waiting":null,"usage":{"rounds":2,"model_calls":0,"action_calls":2,"tokens":0,"replans":0,"cost":0.0},"constraints":{},"corrections":[],"standing":[]}');
INSERT INTO public.belay_version VALUES (2);
SELECT pg_catalog.setval('public.belay_outcomes_number_seq', 2, true);
SELECT pg_catalog.setval('public.belay_runs_number_seq', 1, true);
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
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_id_key UNIQUE (id);
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_key_key UNIQUE (key);
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_pkey PRIMARY KEY (number);
CREATE INDEX belay_cache_by_expiry ON public.belay_cache USING btree (expires);
CREATE INDEX belay_memories_by_expiry ON public.belay_memories USING btree (expires);
CREATE INDEX belay_outcomes_by_expiry ON public.belay_outcomes USING btree (expires);
CREATE INDEX belay_outcomes_by_lineage ON public.belay_outcomes USING btree (lineage, number);
CREATE INDEX belay_runs_by_owner ON public.belay_runs USING btree (owner, number);
CREATE INDEX belay_runs_by_status ON public.belay_runs USING btree (status, number);
ALTER TABLE ONLY public.belay_events
    ADD CONSTRAINT belay_events_run_fkey FOREIGN KEY (run) REFERENCES public.belay_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.belay_runs
    ADD CONSTRAINT belay_runs_program_fkey FOREIGN KEY (program) REFERENCES public.belay_programs(hash);
