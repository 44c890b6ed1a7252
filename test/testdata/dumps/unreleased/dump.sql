SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.count_addresses() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN IF TG_OP = 'INSERT' THEN INSERT INTO count_deltas SELECT 'addresses', a, b, c, sum(n) FROM (SELECT segment, ''::text, ''::text, 1 FROM new_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSIF TG_OP = 'DELETE' THEN INSERT INTO count_deltas SELECT 'addresses', a, b, c, sum(n) FROM (SELECT segment, ''::text, ''::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSE INSERT INTO count_deltas SELECT 'addresses', a, b, c, sum(n) FROM (SELECT segment, ''::text, ''::text, 1 FROM new_rows UNION ALL SELECT segment, ''::text, ''::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; END IF; RETURN NULL; END$$;
CREATE FUNCTION public.count_alerts() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN IF TG_OP = 'INSERT' THEN INSERT INTO count_deltas SELECT 'alerts', a, b, c, sum(n) FROM (SELECT '', ''::text, reason::text, 1 FROM new_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSIF TG_OP = 'DELETE' THEN INSERT INTO count_deltas SELECT 'alerts', a, b, c, sum(n) FROM (SELECT '', ''::text, reason::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSE INSERT INTO count_deltas SELECT 'alerts', a, b, c, sum(n) FROM (SELECT '', ''::text, reason::text, 1 FROM new_rows UNION ALL SELECT '', ''::text, reason::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; END IF; RETURN NULL; END$$;
CREATE FUNCTION public.count_expected() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN IF TG_OP = 'INSERT' THEN INSERT INTO count_deltas SELECT 'expected', a, b, c, sum(n) FROM (SELECT kind, ''::text, ''::text, 1 FROM new_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSIF TG_OP = 'DELETE' THEN INSERT INTO count_deltas SELECT 'expected', a, b, c, sum(n) FROM (SELECT kind, ''::text, ''::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSE INSERT INTO count_deltas SELECT 'expected', a, b, c, sum(n) FROM (SELECT kind, ''::text, ''::text, 1 FROM new_rows UNION ALL SELECT kind, ''::text, ''::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; END IF; RETURN NULL; END$$;
CREATE FUNCTION public.count_machines() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN IF TG_OP = 'INSERT' THEN INSERT INTO count_deltas SELECT 'machines', a, b, c, sum(n) FROM (SELECT kind, CASE WHEN ready_at IS NULL THEN 'created' ELSE 'ready' END::text, ''::text, 1 FROM new_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSIF TG_OP = 'DELETE' THEN INSERT INTO count_deltas SELECT 'machines', a, b, c, sum(n) FROM (SELECT kind, CASE WHEN ready_at IS NULL THEN 'created' ELSE 'ready' END::text, ''::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSE INSERT INTO count_deltas SELECT 'machines', a, b, c, sum(n) FROM (SELECT kind, CASE WHEN ready_at IS NULL THEN 'created' ELSE 'ready' END::text, ''::text, 1 FROM new_rows UNION ALL SELECT kind, CASE WHEN ready_at IS NULL THEN 'created' ELSE 'ready' END::text, ''::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; END IF; RETURN NULL; END$$;
CREATE FUNCTION public.count_pool_values() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN IF TG_OP = 'INSERT' THEN INSERT INTO count_deltas SELECT 'pool_values', a, b, c, sum(n) FROM (SELECT pool, ''::text, ''::text, 1 FROM new_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSIF TG_OP = 'DELETE' THEN INSERT INTO count_deltas SELECT 'pool_values', a, b, c, sum(n) FROM (SELECT pool, ''::text, ''::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSE INSERT INTO count_deltas SELECT 'pool_values', a, b, c, sum(n) FROM (SELECT pool, ''::text, ''::text, 1 FROM new_rows UNION ALL SELECT pool, ''::text, ''::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; END IF; RETURN NULL; END$$;
CREATE FUNCTION public.count_progress() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN IF TG_OP = 'INSERT' THEN INSERT INTO count_deltas SELECT 'progress', a, b, c, sum(n) FROM (SELECT phase, state::text, reason::text, 1 FROM new_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSIF TG_OP = 'DELETE' THEN INSERT INTO count_deltas SELECT 'progress', a, b, c, sum(n) FROM (SELECT phase, state::text, reason::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; ELSE INSERT INTO count_deltas SELECT 'progress', a, b, c, sum(n) FROM (SELECT phase, state::text, reason::text, 1 FROM new_rows UNION ALL SELECT phase, state::text, reason::text, -1 FROM old_rows) d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0; END IF; RETURN NULL; END$$;
CREATE PROCEDURE public.count_rows(IN tab text, IN name_sql text, IN state_sql text, IN reason_sql text)
    LANGUAGE plpgsql
    AS $$
DECLARE
    head    text := format('INSERT INTO count_deltas SELECT %L, a, b, c, sum(n) FROM (', tab);
    tail    text := ') d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0;';
    added   text := format('SELECT %s, %s::text, %s::text, 1 FROM new_rows', name_sql, state_sql, reason_sql);
    removed text := format('SELECT %s, %s::text, %s::text, -1 FROM old_rows', name_sql, state_sql, reason_sql);
    fn      text := 'count_' || tab;
BEGIN
    EXECUTE format('CREATE FUNCTION %I() RETURNS trigger LANGUAGE plpgsql AS %L', fn, format(
        'BEGIN IF TG_OP = ''INSERT'' THEN %s ELSIF TG_OP = ''DELETE'' THEN %s ELSE %s END IF; RETURN NULL; END',
        head || added || tail, head || removed || tail, head || added || ' UNION ALL ' || removed || tail));
    EXECUTE format('CREATE TRIGGER count_inserts AFTER INSERT ON %I REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION %I()', tab, fn);
    EXECUTE format('CREATE TRIGGER count_deletes AFTER DELETE ON %I REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION %I()', tab, fn);
    EXECUTE format('CREATE TRIGGER count_updates AFTER UPDATE ON %I REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION %I()', tab, fn);
END
$$;
CREATE FUNCTION public.sample_pace() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO paces AS p
    SELECT NEW.name, ARRAY[now()], ARRAY[sum(c.n) FILTER (WHERE c.state IN ('done', 'skipped'))::bigint],
           ARRAY[coalesce(sum(c.n) FILTER (WHERE c.state = 'pending'), 0)::bigint]
    FROM counts c WHERE c.scope = 'progress' AND c.name = NEW.name
    ON CONFLICT (phase) DO UPDATE SET
        ats = p.ats[greatest(1, cardinality(p.ats) - 62):] || excluded.ats,
        passed = p.passed[greatest(1, cardinality(p.passed) - 62):] || excluded.passed,
        pending = p.pending[greatest(1, cardinality(p.pending) - 62):] || excluded.pending
    WHERE p.passed[cardinality(p.passed)] <> excluded.passed[1];
    RETURN NULL;
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.addresses (
    ip inet NOT NULL,
    mac macaddr NOT NULL,
    segment text NOT NULL,
    state text NOT NULL,
    reserved_by macaddr,
    machine_id uuid,
    offered_at timestamp with time zone NOT NULL,
    leased_at timestamp with time zone,
    expires_at timestamp with time zone,
    reclaim_at timestamp with time zone,
    vendor_class text DEFAULT ''::text NOT NULL,
    circuit_id text DEFAULT ''::text NOT NULL,
    CONSTRAINT addresses_check CHECK (((state = 'reserved'::text) = (reserved_by IS NOT NULL))),
    CONSTRAINT addresses_state_check CHECK ((state = ANY (ARRAY['dynamic'::text, 'reserved'::text, 'set_aside'::text])))
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.adoption_attempts (
    ip inet NOT NULL,
    n integer NOT NULL,
    last_at timestamp with time zone NOT NULL
);
CREATE TABLE public.alerts (
    mac macaddr NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    since timestamp with time zone NOT NULL
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.claims (
    mac macaddr NOT NULL,
    phase text NOT NULL,
    token uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000', vacuum_truncate='false', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.count_deltas (
    scope text NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    reason text NOT NULL,
    n bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
ALTER TABLE ONLY public.count_deltas REPLICA IDENTITY FULL;
CREATE TABLE public.counts (
    scope text NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    reason text NOT NULL,
    n bigint NOT NULL
)
WITH (fillfactor='50', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.due (
    phase text NOT NULL,
    mac macaddr NOT NULL,
    at timestamp with time zone NOT NULL,
    cause text NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    CONSTRAINT due_cause_check CHECK ((cause = ANY (ARRAY['event'::text, 'timer'::text, 'recheck'::text])))
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000', vacuum_truncate='false', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
ALTER TABLE ONLY public.due REPLICA IDENTITY FULL;
CREATE TABLE public.endpoints (
    mac macaddr NOT NULL,
    kind text DEFAULT ''::text NOT NULL,
    serial text DEFAULT ''::text NOT NULL,
    oob_mac macaddr,
    report json,
    firmware json,
    digest bytea,
    explored_at timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    routine_at timestamp with time zone,
    certificate text DEFAULT ''::text NOT NULL,
    offered_certificate text DEFAULT ''::text NOT NULL,
    disturbed_until timestamp with time zone
)
WITH (fillfactor='80', toast_tuple_target='6000', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.expected (
    mac macaddr NOT NULL,
    kind text NOT NULL,
    serial text NOT NULL,
    name text NOT NULL,
    rack text NOT NULL,
    entry jsonb NOT NULL,
    username text NOT NULL,
    password bytea NOT NULL,
    paused boolean DEFAULT false NOT NULL
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.expected_dpus (
    mac macaddr NOT NULL,
    host macaddr NOT NULL,
    username text NOT NULL,
    password bytea NOT NULL
);
CREATE TABLE public.explored_managed_hosts (
    mac macaddr NOT NULL,
    reason text NOT NULL,
    pairing jsonb NOT NULL
)
WITH (fillfactor='70', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.free_spans (
    pool text NOT NULL,
    first bigint NOT NULL,
    last bigint NOT NULL
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.free_values (
    pool text NOT NULL,
    value bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000', vacuum_truncate='false', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.gate_slots (
    gate text NOT NULL,
    slot integer NOT NULL,
    holder macaddr,
    phase text DEFAULT ''::text NOT NULL,
    free_at timestamp with time zone NOT NULL
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.gate_waiters (
    mac macaddr NOT NULL,
    phase text NOT NULL,
    gate text NOT NULL,
    size integer NOT NULL,
    since timestamp with time zone NOT NULL,
    called_at timestamp with time zone
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.goose_db_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.goose_db_version ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.goose_db_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.history (
    id bigint NOT NULL,
    mac macaddr NOT NULL,
    at timestamp with time zone NOT NULL,
    phase text NOT NULL,
    what text NOT NULL,
    detail text NOT NULL
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
ALTER TABLE public.history ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.history_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.interfaces (
    machine_id uuid NOT NULL,
    mac macaddr NOT NULL,
    role text NOT NULL,
    CONSTRAINT interfaces_role_check CHECK ((role = ANY (ARRAY['bmc'::text, 'oob'::text, 'boot'::text, 'data'::text, 'dormant'::text])))
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.logins (
    mac macaddr NOT NULL,
    state json NOT NULL
)
WITH (fillfactor='70', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.machines (
    id uuid NOT NULL,
    kind text NOT NULL,
    serial text NOT NULL,
    bmc_mac macaddr NOT NULL,
    host_id uuid,
    name text NOT NULL,
    rack text NOT NULL,
    details jsonb NOT NULL,
    created_at timestamp with time zone NOT NULL,
    ready_at timestamp with time zone,
    CONSTRAINT machines_check CHECK (((host_id IS NULL) OR (kind = 'dpu'::text)))
)
WITH (fillfactor='70', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    subject text NOT NULL,
    macs macaddr[] NOT NULL,
    machine_ids uuid[] NOT NULL,
    at timestamp with time zone NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate='false', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
ALTER TABLE public.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.paces (
    phase text NOT NULL,
    ats timestamp with time zone[] NOT NULL,
    passed bigint[] NOT NULL,
    pending bigint[] NOT NULL
)
WITH (fillfactor='20');
CREATE TABLE public.pairing_facts (
    mac macaddr NOT NULL,
    facts json NOT NULL
)
WITH (fillfactor='70', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.pool_values (
    pool text NOT NULL,
    value bigint NOT NULL,
    machine_id uuid NOT NULL
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.progress (
    mac macaddr NOT NULL,
    phase text NOT NULL,
    state text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    detail text DEFAULT ''::text NOT NULL,
    entered_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    left_at timestamp with time zone,
    since timestamp with time zone NOT NULL,
    CONSTRAINT progress_check CHECK (((state <> 'blocked'::text) OR (reason <> ''::text))),
    CONSTRAINT progress_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'blocked'::text, 'done'::text, 'skipped'::text])))
)
WITH (fillfactor='80', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.racks (
    id text NOT NULL,
    entry jsonb NOT NULL
);
CREATE TABLE public.rollouts (
    id text NOT NULL,
    description text NOT NULL,
    successes integer NOT NULL,
    failures integer NOT NULL,
    last_error text NOT NULL,
    stopped boolean NOT NULL
);
CREATE TABLE public.serial_index (
    serial text NOT NULL,
    role text NOT NULL,
    mac macaddr NOT NULL
)
WITH (autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.steps (
    mac macaddr NOT NULL,
    phase text NOT NULL,
    state jsonb NOT NULL,
    cleared boolean DEFAULT false NOT NULL
)
WITH (fillfactor='50', autovacuum_analyze_threshold='500000', autovacuum_vacuum_insert_threshold='500000');
INSERT INTO public.addresses VALUES
	('127.64.0.3', '5c:3c:00:6d:2d:28', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.345572+00', '2026-12-25 09:08:29.392242+00', '2026-12-25 10:08:29.392242+00', '2026-12-25 10:08:29.392242+00', 'NVIDIA/BF/BMC', 'leaf1:swp3'),
	('127.64.0.2', '5c:3c:00:0d:1a:a0', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.345572+00', '2026-12-25 09:08:29.408382+00', '2026-12-25 10:08:29.408382+00', '2026-12-25 10:08:29.408382+00', 'iDRAC', 'leaf1:swp7'),
	('127.64.0.4', '5c:3c:00:81:25:98', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.428847+00', '2026-12-25 10:08:29.428847+00', '2026-12-25 10:08:29.428847+00', 'iDRAC', 'leaf1:swp6'),
	('127.64.0.5', '5c:3c:00:cd:26:f8', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.428847+00', '2026-12-25 10:08:29.428847+00', '2026-12-25 10:08:29.428847+00', 'iDRAC', 'leaf1:swp8'),
	('127.64.0.6', '5c:3c:00:f8:09:b8', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.428847+00', '2026-12-25 10:08:29.428847+00', '2026-12-25 10:08:29.428847+00', 'NVIDIA/BF/BMC', 'leaf1:swp1'),
	('127.64.0.7', '5c:3c:00:2b:08:50', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.428847+00', '2026-12-25 10:08:29.428847+00', '2026-12-25 10:08:29.428847+00', 'NVIDIA/BF/BMC', 'leaf1:swp2'),
	('127.64.0.8', '5c:3c:00:10:f9:40', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.428847+00', '2026-12-25 10:08:29.428847+00', '2026-12-25 10:08:29.428847+00', 'NVIDIA/BF/BMC', 'leaf1:swp4'),
	('127.64.0.10', '5c:3c:00:14:9b:f8', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.428847+00', '2026-12-25 10:08:29.428847+00', '2026-12-25 10:08:29.428847+00', 'NVIDIA/BF/BMC', 'leaf1:swp9'),
	('127.64.0.11', '5c:3c:00:8d:55:70', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.428847+00', '2026-12-25 10:08:29.428847+00', '2026-12-25 10:08:29.428847+00', 'NVIDIA/BF/BMC', 'leaf1:swp10'),
	('127.65.0.2', '5c:3c:00:f8:09:ba', 'admin', 'dynamic', NULL, 'c5347b2e-8d8d-50f5-b430-862be960248d', '2026-12-25 09:08:29.688388+00', NULL, NULL, NULL, '', ''),
	('127.65.0.3', '5c:3c:00:8d:55:72', 'admin', 'dynamic', NULL, '54072d5b-9049-5c7d-b18c-a2f405987a94', '2026-12-25 09:08:29.740899+00', NULL, NULL, NULL, '', ''),
	('127.64.0.9', '5c:3c:00:8d:25:40', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.428847+00', '2026-12-25 10:08:29.763825+00', '2026-12-25 10:08:29.763825+00', 'NVIDIA/BF/BMC', 'leaf1:swp5'),
	('127.65.0.4', '5c:3c:00:8d:25:42', 'admin', 'dynamic', NULL, '56356678-42f0-5a09-b257-b6127f49676e', '2026-12-25 09:08:30.06524+00', NULL, NULL, NULL, '', ''),
	('127.64.0.12', '5c:3c:00:4d:2c:98', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:30.277498+00', '2026-12-25 09:08:30.28257+00', '2026-12-25 10:08:30.28257+00', '2026-12-25 10:08:30.28257+00', 'iDRAC', 'leaf1:swp11'),
	('127.64.0.13', '5c:3c:00:cd:3d:70', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:30.378593+00', '2026-12-25 09:08:30.380205+00', '2026-12-25 10:08:30.380205+00', '2026-12-25 10:08:30.380205+00', 'iDRAC', 'leaf1:swp12'),
	('127.64.0.14', '5c:3c:00:39:41:b8', 'oob', 'dynamic', NULL, NULL, '2026-12-25 09:08:30.519163+00', '2026-12-25 09:08:30.528693+00', '2026-12-25 10:08:30.528693+00', '2026-12-25 10:08:30.528693+00', 'iDRAC', 'leaf1:swp13');
INSERT INTO public.adoption_attempts VALUES
	('127.64.0.30', 1, '2026-12-25 09:08:29.221534+00');
INSERT INTO public.alerts VALUES
	('5c:3c:00:cd:26:f8', 'clock_skew', 'the BMC''s clock is 60 minutes ahead', '2026-12-25 09:08:29.608568+00'),
	('5c:3c:00:4d:2c:98', 'firmware_outdated', 'bmc is at 6.00.30.00, below 6.10.80.00; uefi is at 1.8.2, below 1.10.2', '2026-12-25 09:08:30.327516+00'),
	('5c:3c:00:cd:3d:70', 'firmware_outdated', 'bmc is at 6.00.30.00, below 6.10.80.00; uefi is at 1.8.2, below 1.10.2', '2026-12-25 09:08:30.413836+00');
INSERT INTO public.claims VALUES
	('5c:3c:00:39:41:b8', 'exploration', '83dfd803-e4ef-4139-a931-8a46f86cf731', '2026-12-25 09:08:50.670708+00');
INSERT INTO public.count_deltas VALUES
	('expected', 'host', '', '', 1),
	('expected', 'host', '', '', -1);
INSERT INTO public.counts VALUES
	('progress', 'identification', 'pending', 'awaiting_host', 2),
	('progress', 'exploration', 'pending', '', 1),
	('progress', 'init', 'pending', 'awaiting_dpus', 0),
	('progress', 'identification', 'done', '', 6),
	('pool_values', 'lo-ip', '', '', 3),
	('addresses', 'admin', '', '', 3),
	('progress', 'preingestion', 'done', '', 8),
	('progress', 'dhcp', 'done', '', 13),
	('machines', 'host', 'created', '', 1),
	('progress', 'preingestion', 'pending', 'awaiting_login', 0),
	('progress', 'preingestion', 'pending', 'updating_firmware', 1),
	('progress', 'preingestion', 'pending', 'firmware_queue', 1),
	('progress', 'creation', 'pending', '', 0),
	('progress', 'dhcp', 'pending', 'awaiting_dhcp', 1),
	('progress', 'init', 'done', '', 5),
	('machines', 'dpu', 'ready', '', 3),
	('expected', 'host', '', '', 7),
	('progress', 'init', 'pending', 'booting', 1),
	('alerts', '', '', 'firmware_outdated', 2),
	('addresses', 'oob', '', '', 13),
	('progress', 'preingestion', 'pending', 'awaiting_report', 0),
	('progress', 'preingestion', 'blocked', 'dpu_unclaimed', 1),
	('machines', 'host', 'ready', '', 2),
	('progress', 'init', 'pending', '', 0),
	('progress', 'identification', 'pending', 'awaiting_preingestion', 0),
	('progress', 'creation', 'done', '', 6),
	('progress', 'identification', 'pending', '', 0),
	('progress', 'init', 'pending', 'configuring', 0),
	('alerts', '', '', 'clock_skew', 1),
	('machines', 'dpu', 'created', '', 0),
	('progress', 'preingestion', 'pending', '', 1),
	('progress', 'exploration', 'done', '', 12),
	('progress', 'exploration', 'blocked', 'unauthorized', 0);
INSERT INTO public.due VALUES
	('preingestion', '5c:3c:00:10:f9:40', '2026-12-25 09:12:40.618944+00', 'timer', 0),
	('preingestion', '5c:3c:00:6d:2d:28', '2026-12-25 09:08:34.681837+00', 'event', 0),
	('identification', '5c:3c:00:6d:2d:28', '2026-12-25 09:08:34.681837+00', 'event', 0),
	('preingestion', '5c:3c:00:4d:2c:98', '2026-12-25 09:08:36.085534+00', 'timer', 0),
	('init', '5c:3c:00:81:25:98', '2026-12-25 09:08:36.152106+00', 'timer', 0);
INSERT INTO public.endpoints VALUES
	('5c:3c:00:f8:09:b8', 'dpu', 'MT26SZ71W09P', '5c:3c:00:f8:09:b9', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ71W09P","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ71W09P","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:f8:09:b8","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:f8:09:ba","oob_mac":"5c:3c:00:f8:09:b9"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:00f8:09bb"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:00f8:09ba"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x261d36d7be5cda39a6c232df765b4817', '2026-12-25 09:08:29.610423+00', 0, '2026-12-25 09:08:29.638862+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL),
	('5c:3c:00:8d:55:70', 'dpu', 'MT26SZ713AME', '5c:3c:00:8d:55:71', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ713AME","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ713AME","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:8d:55:70","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:8d:55:72","oob_mac":"5c:3c:00:8d:55:71"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:008d:5573"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:008d:5572"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x5f07e650b1ea1f600a7ea53423400fc3', '2026-12-25 09:08:29.627321+00', 0, '2026-12-25 09:08:29.674011+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL),
	('5c:3c:00:2b:08:50', 'dpu', 'MT26SZ70AQ8A', '5c:3c:00:2b:08:51', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ70AQ8A","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ70AQ8A","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:2b:08:50","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:2b:08:52","oob_mac":"5c:3c:00:2b:08:51"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:002b:0853"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:002b:0852"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x329159679d536f8af5eaf563eeface48', '2026-12-25 09:08:30.32829+00', 0, '2026-12-25 09:08:30.338372+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL),
	('5c:3c:00:6d:2d:28', 'dpu', 'MT26SZ70T9D5', '5c:3c:00:6d:2d:29', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ70T9D5","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ70T9D5","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:6d:2d:28","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:6d:2d:2a","oob_mac":"5c:3c:00:6d:2d:29"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:006d:2d2b"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:006d:2d2a"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\xa629c9aa71fd9384e237488db1942318', '2026-12-25 09:08:34.662829+00', 0, '2026-12-25 09:08:34.681218+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL),
	('5c:3c:00:10:f9:40', 'dpu', 'MT26SZ7047R8', '5c:3c:00:10:f9:41', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ7047R8","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ7047R8","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:10:f9:40","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:10:f9:42","oob_mac":"5c:3c:00:10:f9:41"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:0010:f943"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:0010:f942"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\xff12be26f78551d4ee915da965d18044', '2026-12-25 09:08:29.466246+00', 0, '2026-12-25 09:08:29.547713+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL),
	('5c:3c:00:8d:25:40', 'dpu', 'MT26SZ713958', '5c:3c:00:8d:25:41', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ713958","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ713958","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:8d:25:40","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:8d:25:42","oob_mac":"5c:3c:00:8d:25:41"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:008d:2543"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:008d:2542"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x1a95485f1068e7ca7882a832800e71d7', '2026-12-25 09:08:29.997935+00', 0, '2026-12-25 09:08:30.029833+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', '2026-12-25 09:08:30.032637+00'),
	('5c:3c:00:14:9b:f8', 'dpu', 'MT26SZ7054TX', '5c:3c:00:14:9b:f9', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ7054TX","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ7054TX","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:14:9b:f8","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:14:9b:fa","oob_mac":"5c:3c:00:14:9b:f9"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:0014:9bfb"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:0014:9bfa"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x3259b82f83e534634a36d76750ef434b', '2026-12-25 09:08:30.439392+00', 0, '2026-12-25 09:08:30.454165+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL),
	('5c:3c:00:cd:26:f8', 'host', 'CNSIM00Z71K96X', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z71K96X","sku":"Z71K96X","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z71K96X","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:cd:26:f8","bmc_firmware":"7.10.50.00","host_macs":["5c:3c:00:8d:55:72","5c:3c:00:cd:26:f9","5c:3c:00:cd:26:fa","5c:3c:00:cd:26:fb","5c:3c:00:cd:26:fc"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:cd:26:f9","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:cd:26:fa","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:cd:26:fb","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:cd:26:fc","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:8d:55:72","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C008D5572,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ713AME","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ713AME","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z71K96X","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z71K96X","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z71K96X","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z71K96X","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z71K96X","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ713AME","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":3600,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-7.10.50.00__USC.Embedded.1:LC.Embedded.1","version":"7.10.50.00"},{"id":"Installed-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-25227-7.10.50.00__iDRAC.Embedded.1-1","version":"7.10.50.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\xf61b23310137bbe39cd76ab1a218a1b4', '2026-12-25 09:08:29.463215+00', 0, '2026-12-25 09:08:29.567687+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL),
	('5c:3c:00:81:25:98', 'host', 'CNSIM00Z71095K', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z71095K","sku":"Z71095K","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z71095K","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:81:25:98","bmc_firmware":"7.10.50.00","host_macs":["5c:3c:00:81:25:99","5c:3c:00:81:25:9a","5c:3c:00:81:25:9b","5c:3c:00:81:25:9c","5c:3c:00:f8:09:ba"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:81:25:99","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:81:25:9a","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:81:25:9b","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:81:25:9c","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:f8:09:ba","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C00F809BA,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ71W09P","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ71W09P","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z71095K","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z71095K","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z71095K","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z71095K","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z71095K","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ71W09P","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-7.10.50.00__USC.Embedded.1:LC.Embedded.1","version":"7.10.50.00"},{"id":"Installed-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-25227-7.10.50.00__iDRAC.Embedded.1-1","version":"7.10.50.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\x38b0bcee58def43759a24959fe78c858', '2026-12-25 09:08:29.462858+00', 0, '2026-12-25 09:08:29.567687+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL),
	('5c:3c:00:0d:1a:a0', 'host', 'CNSIM00Z7038SL', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z7038SL","sku":"Z7038SL","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z7038SL","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:0d:1a:a0","bmc_firmware":"7.10.50.00","host_macs":["5c:3c:00:0d:1a:a1","5c:3c:00:0d:1a:a2","5c:3c:00:0d:1a:a3","5c:3c:00:0d:1a:a4","5c:3c:00:8d:25:42"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:0d:1a:a1","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:0d:1a:a2","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:0d:1a:a3","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:0d:1a:a4","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:8d:25:42","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C008D2542,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ713958","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ713958","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z7038SL","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z7038SL","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z7038SL","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z7038SL","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z7038SL","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ713958","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-7.10.50.00__USC.Embedded.1:LC.Embedded.1","version":"7.10.50.00"},{"id":"Installed-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-25227-7.10.50.00__iDRAC.Embedded.1-1","version":"7.10.50.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\x12ff408abc306a2a93041e596332e14f', '2026-12-25 09:08:29.509315+00', 0, '2026-12-25 09:08:29.567687+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL),
	('5c:3c:00:4d:2c:98', 'host', 'CNSIM00Z70K9CK', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z70K9CK","sku":"Z70K9CK","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z70K9CK","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:4d:2c:98","bmc_firmware":"6.00.30.00","host_macs":["5c:3c:00:2b:08:52","5c:3c:00:4d:2c:99","5c:3c:00:4d:2c:9a","5c:3c:00:4d:2c:9b","5c:3c:00:4d:2c:9c"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:4d:2c:99","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:4d:2c:9a","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:4d:2c:9b","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:4d:2c:9c","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:2b:08:52","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C002B0852,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ70AQ8A","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ70AQ8A","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z70K9CK","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z70K9CK","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z70K9CK","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z70K9CK","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z70K9CK","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ70AQ8A","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.8.2__BIOS.Setup.1-1","version":"1.8.2"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-6.00.30.00__USC.Embedded.1:LC.Embedded.1","version":"6.00.30.00"},{"id":"Installed-159-1.8.2__BIOS.Setup.1-1","version":"1.8.2"},{"id":"Installed-25227-6.00.30.00__iDRAC.Embedded.1-1","version":"6.00.30.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\xfbb4656acdd25991fabcd60c1607f9e7', '2026-12-25 09:08:30.285923+00', 0, '2026-12-25 09:08:30.31122+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', '2026-12-25 10:38:30.353235+00'),
	('5c:3c:00:cd:3d:70', 'host', 'CNSIM00Z71K9VE', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z71K9VE","sku":"Z71K9VE","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z71K9VE","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:cd:3d:70","bmc_firmware":"6.00.30.00","host_macs":["5c:3c:00:14:9b:fa","5c:3c:00:cd:3d:71","5c:3c:00:cd:3d:72","5c:3c:00:cd:3d:73","5c:3c:00:cd:3d:74"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:cd:3d:71","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:cd:3d:72","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:cd:3d:73","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:cd:3d:74","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:14:9b:fa","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C00149BFA,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ7054TX","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ7054TX","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z71K9VE","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z71K9VE","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z71K9VE","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z71K9VE","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z71K9VE","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ7054TX","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.8.2__BIOS.Setup.1-1","version":"1.8.2"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-6.00.30.00__USC.Embedded.1:LC.Embedded.1","version":"6.00.30.00"},{"id":"Installed-159-1.8.2__BIOS.Setup.1-1","version":"1.8.2"},{"id":"Installed-25227-6.00.30.00__iDRAC.Embedded.1-1","version":"6.00.30.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\xaf2a0609e33c885c0bed95213245651d', '2026-12-25 09:08:30.386781+00', 0, '2026-12-25 09:08:30.409309+00', '9d46cbffb3f36691cbd814adaca37402ba7937875bd5e8d22bb9bd7cd5087fd1', '', NULL);
INSERT INTO public.expected VALUES
	('5c:3c:00:0d:1a:a0', 'host', 'Z7038SL', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z7038SL", "bmc_mac": "5c:3c:00:0d:1a:a0"}', 'root', '\x014f57fe7aad976b7422deb06fb13b22d9406e503e2e1f92dfa20789cd60e33b81949305054d421b94d7c3bd1c', false),
	('5c:3c:00:cd:26:f8', 'host', 'Z71K96X', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z71K96X", "bmc_mac": "5c:3c:00:cd:26:f8"}', 'root', '\x01cde91a086ec7027abe1cc3f337bac8b8aad7fdc656a32555b13962a1286688a975762cea673c049b14d3badb', false),
	('5c:3c:00:81:25:98', 'host', 'Z71095K', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z71095K", "bmc_mac": "5c:3c:00:81:25:98"}', 'root', '\x0193ab97e2ef0e97ead1cc113c49c038071ef19856d264ed904abe170110570ece4721d081e2b6d619e6c85d1f', false),
	('5c:3c:00:4d:2c:98', 'host', 'Z70K9CK', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z70K9CK", "bmc_mac": "5c:3c:00:4d:2c:98"}', 'root', '\x0188a529909ee71a9a123b465907c84439d42991810357eb0b8cf65576586ac632971bb80baf01df6052de0d57', false),
	('5c:3c:00:cd:3d:70', 'host', 'Z71K9VE', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z71K9VE", "bmc_mac": "5c:3c:00:cd:3d:70"}', 'root', '\x01c56358847240b114123828c344971c6b58965ba31511356214f3a0870b8fa01b5c0b849d961f312a89815f92', false),
	('5c:3c:00:39:41:b8', 'host', 'Z70EA1P', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z70EA1P", "bmc_mac": "5c:3c:00:39:41:b8"}', 'root', '\x012e2f3bbe88cb9764ff00eabecec1bc3a413d8eae5d9b84a8f054f00627b0b1c1914355e309da3e91c1942fa9', false),
	('5c:3c:00:ee:07:48', 'host', 'Z71TG79', '', 'a1', '{"kind": "host", "nics": [{"bmc": true, "mac": "5c:3c:00:6d:2d:28"}], "rack": "a1", "serial": "Z71TG79", "bmc_mac": "5c:3c:00:ee:07:48"}', 'root', '\x0170cde17a7cb7f508c84994c2a2899ee04c619acf4e4c015d0f2c1dfc7f7f5d7159b8a4f880c6e556e0da5f72', false);
INSERT INTO public.expected_dpus VALUES
	('5c:3c:00:6d:2d:28', '5c:3c:00:ee:07:48', '', '\x01ff159d12a60e567cb172723805b42e72336abedd6a6b1249402449bf5adbf09ace8956f00ff8cf92ea45c2');
INSERT INTO public.explored_managed_hosts VALUES
	('5c:3c:00:81:25:98', '', '{"dpus": [{"model": "Bluefield 3 SmartNIC Main Card", "pf_mac": "5c:3c:00:f8:09:ba", "serial": "MT26SZ71W09P", "vendor": "Nvidia", "bmc_mac": "5c:3c:00:f8:09:b8", "oob_mac": "5c:3c:00:f8:09:b9", "part_number": "900-9D3B6-00CV-AA0"}], "kind": "host", "serial": "CNSIM00Z71095K", "outcome": {"state": "done"}, "boot_mac": "5c:3c:00:f8:09:ba", "revision": "eef561f98e6aba36"}'),
	('5c:3c:00:cd:26:f8', '', '{"dpus": [{"model": "Bluefield 3 SmartNIC Main Card", "pf_mac": "5c:3c:00:8d:55:72", "serial": "MT26SZ713AME", "vendor": "Nvidia", "bmc_mac": "5c:3c:00:8d:55:70", "oob_mac": "5c:3c:00:8d:55:71", "part_number": "900-9D3B6-00CV-AA0"}], "kind": "host", "serial": "CNSIM00Z71K96X", "outcome": {"state": "done"}, "boot_mac": "5c:3c:00:8d:55:72", "revision": "5d7936026b472613"}'),
	('5c:3c:00:0d:1a:a0', '', '{"dpus": [{"model": "Bluefield 3 SmartNIC Main Card", "pf_mac": "5c:3c:00:8d:25:42", "serial": "MT26SZ713958", "vendor": "Nvidia", "bmc_mac": "5c:3c:00:8d:25:40", "oob_mac": "5c:3c:00:8d:25:41", "part_number": "900-9D3B6-00CV-AA0"}], "kind": "host", "serial": "CNSIM00Z7038SL", "outcome": {"state": "done"}, "boot_mac": "5c:3c:00:8d:25:42", "revision": "067af2afb99a0aeb"}'),
	('5c:3c:00:4d:2c:98', 'awaiting_preingestion', '{"kind": "host", "serial": "CNSIM00Z70K9CK", "outcome": {"state": "pending", "detail": "5c:3c:00:4d:2c:98 has not passed preingestion", "reason": "awaiting_preingestion"}}'),
	('5c:3c:00:cd:3d:70', 'awaiting_preingestion', '{"kind": "host", "serial": "CNSIM00Z71K9VE", "outcome": {"state": "pending", "detail": "5c:3c:00:cd:3d:70 has not passed preingestion", "reason": "awaiting_preingestion"}}');
INSERT INTO public.free_spans VALUES
	('networks.spare', 2135097346, 2135097598);
INSERT INTO public.free_values VALUES
	('networks.oob', 2134900751),
	('networks.oob', 2134900752),
	('networks.oob', 2134900753),
	('networks.oob', 2134900754),
	('networks.oob', 2134900755),
	('networks.oob', 2134900756),
	('networks.oob', 2134900757),
	('networks.oob', 2134900758),
	('networks.oob', 2134900759),
	('networks.oob', 2134900760),
	('networks.oob', 2134900761),
	('networks.oob', 2134900762),
	('networks.oob', 2134900763),
	('networks.oob', 2134900764),
	('networks.oob', 2134900765),
	('networks.oob', 2134900766),
	('pools.lo-ip', 2135031812),
	('pools.lo-ip', 2135031813),
	('pools.lo-ip', 2135031814),
	('pools.lo-ip', 2135031815),
	('pools.lo-ip', 2135031816),
	('pools.lo-ip', 2135031817),
	('pools.lo-ip', 2135031818),
	('pools.lo-ip', 2135031819),
	('pools.lo-ip', 2135031820),
	('pools.lo-ip', 2135031821),
	('pools.lo-ip', 2135031822),
	('networks.admin', 2134966277),
	('networks.admin', 2134966278),
	('networks.admin', 2134966279),
	('networks.admin', 2134966280),
	('networks.admin', 2134966281),
	('networks.admin', 2134966282),
	('networks.admin', 2134966283),
	('networks.admin', 2134966284),
	('networks.admin', 2134966285),
	('networks.admin', 2134966286);
INSERT INTO public.gate_slots VALUES
	('host/5c:3c:00:81:25:98', 0, NULL, 'init', '2026-12-25 09:08:29.946079+00'),
	('host/5c:3c:00:cd:26:f8', 0, NULL, 'init', '2026-12-25 09:08:29.959359+00'),
	('image/12f283654b9e', 0, NULL, 'preingestion', '2026-12-25 09:08:29.992482+00'),
	('host/5c:3c:00:0d:1a:a0', 0, NULL, 'init', '2026-12-25 09:08:30.233291+00'),
	('host/5c:3c:00:4d:2c:98', 0, '5c:3c:00:4d:2c:98', 'preingestion', '9999-01-01 00:00:00+00'),
	('image/386f4d06df4a', 0, '5c:3c:00:4d:2c:98', 'preingestion', '9999-01-01 00:00:00+00'),
	('firmware', 0, '5c:3c:00:4d:2c:98', 'preingestion', '9999-01-01 00:00:00+00'),
	('host/5c:3c:00:cd:3d:70', 0, '5c:3c:00:cd:3d:70', 'preingestion', '9999-01-01 00:00:00+00'),
	('image/386f4d06df4a', 1, '5c:3c:00:cd:3d:70', 'preingestion', '9999-01-01 00:00:00+00');
INSERT INTO public.gate_waiters VALUES
	('5c:3c:00:cd:3d:70', 'preingestion', 'firmware', 1, '2026-12-25 09:08:30.413836+00', NULL);
INSERT INTO public.goose_db_version VALUES
	(1, 0, true, '2026-12-25 09:08:28.904943'),
	(2, 1, true, '2026-12-25 09:08:28.920955'),
	(3, 2, true, '2026-12-25 09:08:28.979965'),
	(4, 3, true, '2026-12-25 09:08:29.026852');
INSERT INTO public.history OVERRIDING SYSTEM VALUE VALUES
	(1, '5c:3c:00:6d:2d:28', '2026-12-25 09:08:29.484156+00', 'exploration', 'blocked', 'unauthorized: the BMC rejected the login of "root" (HTTP 401 Unauthorized)'),
	(2, '5c:3c:00:f8:09:b8', '2026-12-25 09:08:29.539939+00', 'exploration', 'password_changed', 'to the unique password'),
	(3, '5c:3c:00:2b:08:50', '2026-12-25 09:08:29.558584+00', 'exploration', 'password_changed', 'to the unique password'),
	(4, '5c:3c:00:8d:25:40', '2026-12-25 09:08:29.558584+00', 'exploration', 'password_changed', 'to the unique password'),
	(5, '5c:3c:00:8d:55:70', '2026-12-25 09:08:29.558584+00', 'exploration', 'password_changed', 'to the unique password'),
	(6, '5c:3c:00:14:9b:f8', '2026-12-25 09:08:29.558584+00', 'exploration', 'password_changed', 'to the unique password'),
	(7, '5c:3c:00:10:f9:40', '2026-12-25 09:08:29.558584+00', 'exploration', 'password_changed', 'to the unique password'),
	(8, '5c:3c:00:cd:26:f8', '2026-12-25 09:08:29.568136+00', 'exploration', 'password_changed', 'to the site password'),
	(9, '5c:3c:00:81:25:98', '2026-12-25 09:08:29.568136+00', 'exploration', 'password_changed', 'to the site password'),
	(10, '5c:3c:00:0d:1a:a0', '2026-12-25 09:08:29.568136+00', 'exploration', 'password_changed', 'to the site password'),
	(11, '5c:3c:00:10:f9:40', '2026-12-25 09:08:29.583095+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ7047R8; once one does, next is to set its password'),
	(12, '5c:3c:00:14:9b:f8', '2026-12-25 09:08:29.583095+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ7054TX; once one does, next is to set its password'),
	(13, '5c:3c:00:2b:08:50', '2026-12-25 09:08:29.583095+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ70AQ8A; once one does, next is to set its password'),
	(14, '5c:3c:00:8d:25:40', '2026-12-25 09:08:29.583095+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ713958; once one does, next is to set its password'),
	(15, '5c:3c:00:8d:55:70', '2026-12-25 09:08:29.583095+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ713AME; once one does, next is to set its password'),
	(16, '5c:3c:00:8d:25:40', '2026-12-25 09:08:29.583095+00', '', 'alert', 'firmware_outdated: bmc is at BF-23.10-4, below BF-24.04-5'),
	(17, '5c:3c:00:f8:09:b8', '2026-12-25 09:08:29.600359+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ71W09P; once one does, next is to set its password'),
	(18, '5c:3c:00:cd:26:f8', '2026-12-25 09:08:29.619691+00', '', 'alert', 'clock_skew: the BMC''s clock is 60 minutes ahead'),
	(19, '5c:3c:00:f8:09:b8', '2026-12-25 09:08:29.650951+00', 'exploration', 'password_changed', 'to the site password'),
	(20, '5c:3c:00:8d:55:70', '2026-12-25 09:08:29.67462+00', 'exploration', 'password_changed', 'to the site password'),
	(21, '5c:3c:00:8d:25:40', '2026-12-25 09:08:29.67462+00', 'exploration', 'password_changed', 'to the site password'),
	(22, '5c:3c:00:8d:25:40', '2026-12-25 09:08:29.722101+00', 'preingestion', 'flash', 'bmc from BF-23.10-4 to BF-24.10-17'),
	(23, '5c:3c:00:8d:25:40', '2026-12-25 09:08:29.735477+00', 'preingestion', 'reset_bmc', 'to run bmc BF-24.10-17'),
	(24, '5c:3c:00:f8:09:b8', '2026-12-25 09:08:29.768354+00', 'init', 'set_bios', 'Enable OP-TEE, Host Privilege Level'),
	(25, '5c:3c:00:8d:55:70', '2026-12-25 09:08:29.78995+00', 'init', 'set_bios', 'Enable OP-TEE, Host Privilege Level'),
	(26, '5c:3c:00:f8:09:b8', '2026-12-25 09:08:29.801386+00', 'init', 'restart', 'for init'),
	(27, '5c:3c:00:8d:55:70', '2026-12-25 09:08:29.825316+00', 'init', 'restart', 'for init'),
	(28, '5c:3c:00:81:25:98', '2026-12-25 09:08:29.870791+00', 'init', 'set_bios', 'AcPwrRcvryUserDelay, SerialComm, SriovGlobalEnable'),
	(29, '5c:3c:00:cd:26:f8', '2026-12-25 09:08:29.895011+00', 'init', 'set_bios', 'AcPwrRcvryUserDelay, SerialComm, SriovGlobalEnable'),
	(30, '5c:3c:00:81:25:98', '2026-12-25 09:08:29.909894+00', 'init', 'power_off', 'for init'),
	(31, '5c:3c:00:81:25:98', '2026-12-25 09:08:29.937895+00', 'init', 'power_on', 'for init'),
	(32, '5c:3c:00:cd:26:f8', '2026-12-25 09:08:29.942859+00', 'init', 'power_off', 'for init'),
	(33, '5c:3c:00:cd:26:f8', '2026-12-25 09:08:29.950523+00', 'init', 'power_on', 'for init'),
	(34, '5c:3c:00:8d:25:40', '2026-12-25 09:08:29.995946+00', 'preingestion', 'firmware_updated', 'bmc is at BF-24.10-17'),
	(35, '5c:3c:00:8d:25:40', '2026-12-25 09:08:30.049492+00', '', 'alert_cleared', 'firmware_outdated'),
	(36, '5c:3c:00:8d:25:40', '2026-12-25 09:08:30.130429+00', 'init', 'set_bios', 'Enable OP-TEE, Host Privilege Level'),
	(37, '5c:3c:00:8d:25:40', '2026-12-25 09:08:30.150264+00', 'init', 'restart', 'for init'),
	(38, '5c:3c:00:0d:1a:a0', '2026-12-25 09:08:30.191628+00', 'init', 'set_bios', 'AcPwrRcvryUserDelay, SerialComm, SriovGlobalEnable'),
	(39, '5c:3c:00:0d:1a:a0', '2026-12-25 09:08:30.221794+00', 'init', 'power_off', 'for init'),
	(40, '5c:3c:00:0d:1a:a0', '2026-12-25 09:08:30.228881+00', 'init', 'power_on', 'for init'),
	(41, '5c:3c:00:4d:2c:98', '2026-12-25 09:08:30.311644+00', 'exploration', 'password_changed', 'to the site password'),
	(42, '5c:3c:00:2b:08:50', '2026-12-25 09:08:30.338766+00', 'exploration', 'password_changed', 'to the site password'),
	(43, '5c:3c:00:4d:2c:98', '2026-12-25 09:08:30.341287+00', '', 'alert', 'firmware_outdated: bmc is at 6.00.30.00, below 6.10.80.00; uefi is at 1.8.2, below 1.10.2'),
	(44, '5c:3c:00:4d:2c:98', '2026-12-25 09:08:30.362996+00', 'preingestion', 'flash', 'bmc from 6.00.30.00 to 7.10.50.00'),
	(45, '5c:3c:00:cd:3d:70', '2026-12-25 09:08:30.409903+00', 'exploration', 'password_changed', 'to the site password'),
	(46, '5c:3c:00:cd:3d:70', '2026-12-25 09:08:30.417805+00', '', 'alert', 'firmware_outdated: bmc is at 6.00.30.00, below 6.10.80.00; uefi is at 1.8.2, below 1.10.2'),
	(47, '5c:3c:00:14:9b:f8', '2026-12-25 09:08:30.454919+00', 'exploration', 'password_changed', 'to the site password'),
	(48, '5c:3c:00:6d:2d:28', '2026-12-25 09:08:34.681837+00', 'exploration', 'password_changed', 'to the unique password');
INSERT INTO public.interfaces VALUES
	('c5347b2e-8d8d-50f5-b430-862be960248d', '5c:3c:00:81:25:98', 'bmc'),
	('c5347b2e-8d8d-50f5-b430-862be960248d', '5c:3c:00:81:25:99', 'data'),
	('c5347b2e-8d8d-50f5-b430-862be960248d', '5c:3c:00:81:25:9a', 'data'),
	('c5347b2e-8d8d-50f5-b430-862be960248d', '5c:3c:00:81:25:9b', 'data'),
	('c5347b2e-8d8d-50f5-b430-862be960248d', '5c:3c:00:81:25:9c', 'data'),
	('c5347b2e-8d8d-50f5-b430-862be960248d', '5c:3c:00:f8:09:ba', 'boot'),
	('e1f3a958-e478-5f52-a503-36bbcded34ec', '5c:3c:00:f8:09:b8', 'bmc'),
	('e1f3a958-e478-5f52-a503-36bbcded34ec', '5c:3c:00:f8:09:b9', 'oob'),
	('54072d5b-9049-5c7d-b18c-a2f405987a94', '5c:3c:00:8d:55:72', 'boot'),
	('54072d5b-9049-5c7d-b18c-a2f405987a94', '5c:3c:00:cd:26:f8', 'bmc'),
	('54072d5b-9049-5c7d-b18c-a2f405987a94', '5c:3c:00:cd:26:f9', 'data'),
	('54072d5b-9049-5c7d-b18c-a2f405987a94', '5c:3c:00:cd:26:fa', 'data'),
	('54072d5b-9049-5c7d-b18c-a2f405987a94', '5c:3c:00:cd:26:fb', 'data'),
	('54072d5b-9049-5c7d-b18c-a2f405987a94', '5c:3c:00:cd:26:fc', 'data'),
	('c8a56dcd-1872-5e87-9d0e-7b30add52f19', '5c:3c:00:8d:55:70', 'bmc'),
	('c8a56dcd-1872-5e87-9d0e-7b30add52f19', '5c:3c:00:8d:55:71', 'oob'),
	('56356678-42f0-5a09-b257-b6127f49676e', '5c:3c:00:0d:1a:a0', 'bmc'),
	('56356678-42f0-5a09-b257-b6127f49676e', '5c:3c:00:0d:1a:a1', 'data'),
	('56356678-42f0-5a09-b257-b6127f49676e', '5c:3c:00:0d:1a:a2', 'data'),
	('56356678-42f0-5a09-b257-b6127f49676e', '5c:3c:00:0d:1a:a3', 'data'),
	('56356678-42f0-5a09-b257-b6127f49676e', '5c:3c:00:0d:1a:a4', 'data'),
	('56356678-42f0-5a09-b257-b6127f49676e', '5c:3c:00:8d:25:42', 'boot'),
	('0f9895b8-2f1d-558a-9c4f-c29846116c32', '5c:3c:00:8d:25:40', 'bmc'),
	('0f9895b8-2f1d-558a-9c4f-c29846116c32', '5c:3c:00:8d:25:41', 'oob');
INSERT INTO public.logins VALUES
	('5c:3c:00:cd:3d:70', '{"known":{"id":"a79876b1612995b0707634dc","source":"site","username":"root","sealed":"ASMubwMiowc9TcVO857/NivrjTV0DLpIZ1ciTjwQsI5ttpbNzcN02xkyUCk="},"rejected":{"a79876b1612995b0707634dc":"0001-01-01T00:00:00Z","fa9924c892ba09d9ad39b44f":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:81:25:98', '{"known":{"id":"691f02007816400adf46dd0f","source":"site","username":"root","sealed":"AWDKNGpOvXwbxS00digAyx2FHkPziXeX1TXDlC9YZt0McHwkHmv75fgRKkE="},"rejected":{"691f02007816400adf46dd0f":"0001-01-01T00:00:00Z","d52d289ca6be49dee5d53987":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:cd:26:f8', '{"known":{"id":"0f6a96d8c7773231d39237ad","source":"site","username":"root","sealed":"AUAUhWwD2oTi4Dp2Jb6Fy6N5bPW7DXrHMnIc6E4FIcbstof+XxvaYbu8Wac="},"rejected":{"0f6a96d8c7773231d39237ad":"0001-01-01T00:00:00Z","114ae6cf328c511912249a1f":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:f8:09:b8', '{"known":{"id":"61d461f51cf6acef6d027f56","source":"site","username":"root","sealed":"AQTw+0NOUQ/HoaOJpX6GsK6FWJE0+p9pRM9HMO/pnRRINEv+AYAouktFdyE=","dpu":true},"rejected":{"61d461f51cf6acef6d027f56":"0001-01-01T00:00:00Z","d3dcbcd633a73159f1ac03e6":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:10:f9:40', '{"known":{"id":"9abe0d2db4555a18df5580d2","source":"unique","username":"root","sealed":"AUmD4RiiLQ3Jtj3bzoTVrgVKQgI8fk9fYowX1FyS0JhpyPUeDC+yhuLCw1Mw","dpu":true},"rejected":{"9abe0d2db4555a18df5580d2":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:2b:08:50', '{"known":{"id":"9e0baf55918dd179b9ffb8e5","source":"site","username":"root","sealed":"AfwwluZ4Kfv/uvPOZNb/N52MN3kxbP63a0GPaMP6laI4jWw4seRfDuzRNO0=","dpu":true},"rejected":{"49fda1c51c982f6a205cf390":"0001-01-01T00:00:00Z","9e0baf55918dd179b9ffb8e5":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:6d:2d:28', '{"known":{"id":"1ddbb64ce3b2aba59ef85ec4","source":"unique","username":"root","sealed":"ARCQjeU80rAH0aTbJTIexc5okV+9tFPcmWXuICpOc1OOqn4taRf+s9ssj21E","dpu":true},"rejected":{"1ddbb64ce3b2aba59ef85ec4":"0001-01-01T00:00:00Z","645ff4d2ae93887320bbe4d6":"2026-12-25T09:08:29.435073275Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:14:9b:f8', '{"known":{"id":"3bebe8458a37531e6d89dee4","source":"site","username":"root","sealed":"AYjNO6enW9jw/CZOfbvTUs2YpmK4DjmZa9dQ+uiXLwuFNaNB8rfPSTq3/5o=","dpu":true},"rejected":{"3bebe8458a37531e6d89dee4":"0001-01-01T00:00:00Z","c9333dc30f58eb9044309d5a":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:8d:25:40', '{"known":{"id":"7014587fe903ea05d9f08f31","source":"site","username":"root","sealed":"AcuJSeYDzoH1wjg+/aHOf1v3IPO8VnkHdRCQgEYpK1MkV1RMEQaCbU5MKqY=","dpu":true},"rejected":{"400822d24b5c295b427243b2":"0001-01-01T00:00:00Z","7014587fe903ea05d9f08f31":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:8d:55:70', '{"known":{"id":"164cca3584c52a80460faa18","source":"site","username":"root","sealed":"AWYc4s0Cf9MAjVgIFE0o1fXhX7xi4e/l/Sc8mYfQctBZnExwNDKeNKimLag=","dpu":true},"rejected":{"099de746b5751a2d07f401ee":"0001-01-01T00:00:00Z","164cca3584c52a80460faa18":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:0d:1a:a0', '{"known":{"id":"36b74b7a57eb522622e131e2","source":"site","username":"root","sealed":"AYJaWKuik9jn66Zo266Xx7MEOg9xejwf6FP8D566pIgvZ59IisGdY1XoxLU="},"rejected":{"36b74b7a57eb522622e131e2":"0001-01-01T00:00:00Z","4158d6716f0c2e155b7e15d8":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:4d:2c:98', '{"known":{"id":"163a655a9a6630a0178b03f3","source":"site","username":"root","sealed":"AanYgTzvf4vbu98lvqP+4tVb5woEW32ngi5VMCMGJQVu30d9wI2t3FcekKc="},"rejected":{"163a655a9a6630a0178b03f3":"0001-01-01T00:00:00Z","79013d6500ec4c8b1a9ab465":"0001-01-01T00:00:00Z"}}');
INSERT INTO public.machines VALUES
	('c5347b2e-8d8d-50f5-b430-862be960248d', 'host', 'CNSIM00Z71095K', '5c:3c:00:81:25:98', NULL, '', 'a1', '{"model": "PowerEdge R750", "vendor": "Dell Inc.", "boot_mac": "5c:3c:00:f8:09:ba", "part_number": "0SIM75A01", "system_path": "/redfish/v1/Systems/System.Embedded.1"}', '2026-12-25 09:08:29.688388+00', NULL),
	('e1f3a958-e478-5f52-a503-36bbcded34ec', 'dpu', 'MT26SZ71W09P', '5c:3c:00:f8:09:b8', 'c5347b2e-8d8d-50f5-b430-862be960248d', '', 'a1', '{"model": "Bluefield 3 SmartNIC Main Card", "pf_mac": "5c:3c:00:f8:09:ba", "vendor": "Nvidia", "primary": true, "part_number": "900-9D3B6-00CV-AA0"}', '2026-12-25 09:08:29.688388+00', '2026-12-25 09:08:29.829607+00'),
	('c8a56dcd-1872-5e87-9d0e-7b30add52f19', 'dpu', 'MT26SZ713AME', '5c:3c:00:8d:55:70', '54072d5b-9049-5c7d-b18c-a2f405987a94', '', 'a1', '{"model": "Bluefield 3 SmartNIC Main Card", "pf_mac": "5c:3c:00:8d:55:72", "vendor": "Nvidia", "primary": true, "part_number": "900-9D3B6-00CV-AA0"}', '2026-12-25 09:08:29.740899+00', '2026-12-25 09:08:29.863465+00'),
	('54072d5b-9049-5c7d-b18c-a2f405987a94', 'host', 'CNSIM00Z71K96X', '5c:3c:00:cd:26:f8', NULL, '', 'a1', '{"model": "PowerEdge R750", "vendor": "Dell Inc.", "boot_mac": "5c:3c:00:8d:55:72", "part_number": "0SIM75A01", "system_path": "/redfish/v1/Systems/System.Embedded.1"}', '2026-12-25 09:08:29.740899+00', '2026-12-25 09:08:29.971927+00'),
	('0f9895b8-2f1d-558a-9c4f-c29846116c32', 'dpu', 'MT26SZ713958', '5c:3c:00:8d:25:40', '56356678-42f0-5a09-b257-b6127f49676e', '', 'a1', '{"model": "Bluefield 3 SmartNIC Main Card", "pf_mac": "5c:3c:00:8d:25:42", "vendor": "Nvidia", "primary": true, "part_number": "900-9D3B6-00CV-AA0"}', '2026-12-25 09:08:30.06524+00', '2026-12-25 09:08:30.163512+00'),
	('56356678-42f0-5a09-b257-b6127f49676e', 'host', 'CNSIM00Z7038SL', '5c:3c:00:0d:1a:a0', NULL, '', 'a1', '{"model": "PowerEdge R750", "vendor": "Dell Inc.", "boot_mac": "5c:3c:00:8d:25:42", "part_number": "0SIM75A01", "system_path": "/redfish/v1/Systems/System.Embedded.1"}', '2026-12-25 09:08:30.06524+00', '2026-12-25 09:08:30.247221+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES
	(61, 'muster.endpoint.leased', '{5c:3c:00:39:41:b8}', '{00000000-0000-0000-0000-000000000000}', '2026-12-25 09:08:30.529052+00'),
	(62, 'muster.endpoint.explored', '{5c:3c:00:6d:2d:28}', '{00000000-0000-0000-0000-000000000000}', '2026-12-25 09:08:34.681837+00'),
	(63, 'muster.host.affected', '{5c:3c:00:6d:2d:28}', '{00000000-0000-0000-0000-000000000000}', '2026-12-25 09:08:34.681837+00');
INSERT INTO public.paces VALUES
	('identification', '{"2026-12-25 09:08:31.162853+00"}', '{6}', '{2}'),
	('preingestion', '{"2026-12-25 09:08:31.162853+00"}', '{8}', '{2}'),
	('dhcp', '{"2026-12-25 09:08:31.162853+00"}', '{13}', '{1}'),
	('init', '{"2026-12-25 09:08:31.162853+00"}', '{5}', '{1}'),
	('creation', '{"2026-12-25 09:08:31.162853+00"}', '{6}', '{0}'),
	('exploration', '{"2026-12-25 09:08:31.162853+00","2026-12-25 09:08:35.169607+00"}', '{11,12}', '{1,1}');
INSERT INTO public.pairing_facts VALUES
	('5c:3c:00:10:f9:40', '{"mac":"5c:3c:00:10:f9:40","kind":"dpu","serial":"MT26SZ7047R8","dpu":{"bmc_mac":"5c:3c:00:10:f9:40","serial":"MT26SZ7047R8","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:10:f9:42","oob_mac":"5c:3c:00:10:f9:41","mode":"dpu"}}'),
	('5c:3c:00:0d:1a:a0', '{"mac":"5c:3c:00:0d:1a:a0","kind":"host","serial":"CNSIM00Z7038SL","passed":true,"listed":"host","revision":"067af2afb99a0aeb","host":{"policy":"auto","pcie":[{"serial":"MT26SZ713958","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z7038SL","chassis":"System.Embedded.1"},{"serial":"P1002Z7038SL","chassis":"System.Embedded.1"},{"serial":"P1003Z7038SL","chassis":"System.Embedded.1"},{"serial":"P1000Z7038SL","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z7038SL","chassis":"System.Embedded.1"},{"serial":"MT26SZ713958","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:0d:1a:a1","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:0d:1a:a2","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:0d:1a:a3","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:0d:1a:a4","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:8d:25:42","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C008D2542,0x1)"}]}}'),
	('5c:3c:00:81:25:98', '{"mac":"5c:3c:00:81:25:98","kind":"host","serial":"CNSIM00Z71095K","passed":true,"listed":"host","revision":"eef561f98e6aba36","host":{"policy":"auto","pcie":[{"serial":"MT26SZ71W09P","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z71095K","chassis":"System.Embedded.1"},{"serial":"P1002Z71095K","chassis":"System.Embedded.1"},{"serial":"P1003Z71095K","chassis":"System.Embedded.1"},{"serial":"P1000Z71095K","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z71095K","chassis":"System.Embedded.1"},{"serial":"MT26SZ71W09P","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:81:25:99","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:81:25:9a","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:81:25:9b","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:81:25:9c","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:f8:09:ba","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C00F809BA,0x1)"}]}}'),
	('5c:3c:00:f8:09:b8', '{"mac":"5c:3c:00:f8:09:b8","kind":"dpu","serial":"MT26SZ71W09P","passed":true,"dpu":{"bmc_mac":"5c:3c:00:f8:09:b8","serial":"MT26SZ71W09P","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:f8:09:ba","oob_mac":"5c:3c:00:f8:09:b9","mode":"dpu"}}'),
	('5c:3c:00:8d:55:70', '{"mac":"5c:3c:00:8d:55:70","kind":"dpu","serial":"MT26SZ713AME","passed":true,"dpu":{"bmc_mac":"5c:3c:00:8d:55:70","serial":"MT26SZ713AME","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:8d:55:72","oob_mac":"5c:3c:00:8d:55:71","mode":"dpu"}}'),
	('5c:3c:00:8d:25:40', '{"mac":"5c:3c:00:8d:25:40","kind":"dpu","serial":"MT26SZ713958","passed":true,"dpu":{"bmc_mac":"5c:3c:00:8d:25:40","serial":"MT26SZ713958","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:8d:25:42","oob_mac":"5c:3c:00:8d:25:41","mode":"dpu"}}'),
	('5c:3c:00:2b:08:50', '{"mac":"5c:3c:00:2b:08:50","kind":"dpu","serial":"MT26SZ70AQ8A","passed":true,"dpu":{"bmc_mac":"5c:3c:00:2b:08:50","serial":"MT26SZ70AQ8A","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:2b:08:52","oob_mac":"5c:3c:00:2b:08:51","mode":"dpu"}}'),
	('5c:3c:00:14:9b:f8', '{"mac":"5c:3c:00:14:9b:f8","kind":"dpu","serial":"MT26SZ7054TX","passed":true,"dpu":{"bmc_mac":"5c:3c:00:14:9b:f8","serial":"MT26SZ7054TX","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:14:9b:fa","oob_mac":"5c:3c:00:14:9b:f9","mode":"dpu"}}'),
	('5c:3c:00:cd:26:f8', '{"mac":"5c:3c:00:cd:26:f8","kind":"host","serial":"CNSIM00Z71K96X","passed":true,"listed":"host","revision":"5d7936026b472613","host":{"policy":"auto","pcie":[{"serial":"MT26SZ713AME","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z71K96X","chassis":"System.Embedded.1"},{"serial":"P1002Z71K96X","chassis":"System.Embedded.1"},{"serial":"P1003Z71K96X","chassis":"System.Embedded.1"},{"serial":"P1000Z71K96X","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z71K96X","chassis":"System.Embedded.1"},{"serial":"MT26SZ713AME","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:cd:26:f9","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:cd:26:fa","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:cd:26:fb","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:cd:26:fc","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:8d:55:72","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C008D5572,0x1)"}]}}'),
	('5c:3c:00:4d:2c:98', '{"mac":"5c:3c:00:4d:2c:98","kind":"host","serial":"CNSIM00Z70K9CK","listed":"host","revision":"cc38466b70d55d97","host":{"policy":"auto","pcie":[{"serial":"MT26SZ70AQ8A","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z70K9CK","chassis":"System.Embedded.1"},{"serial":"P1002Z70K9CK","chassis":"System.Embedded.1"},{"serial":"P1003Z70K9CK","chassis":"System.Embedded.1"},{"serial":"P1000Z70K9CK","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z70K9CK","chassis":"System.Embedded.1"},{"serial":"MT26SZ70AQ8A","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:4d:2c:99","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:4d:2c:9a","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:4d:2c:9b","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:4d:2c:9c","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:2b:08:52","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C002B0852,0x1)"}]}}'),
	('5c:3c:00:cd:3d:70', '{"mac":"5c:3c:00:cd:3d:70","kind":"host","serial":"CNSIM00Z71K9VE","listed":"host","revision":"366f39a9ba92ad63","host":{"policy":"auto","pcie":[{"serial":"MT26SZ7054TX","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z71K9VE","chassis":"System.Embedded.1"},{"serial":"P1002Z71K9VE","chassis":"System.Embedded.1"},{"serial":"P1003Z71K9VE","chassis":"System.Embedded.1"},{"serial":"P1000Z71K9VE","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z71K9VE","chassis":"System.Embedded.1"},{"serial":"MT26SZ7054TX","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:cd:3d:71","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:cd:3d:72","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:cd:3d:73","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:cd:3d:74","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:14:9b:fa","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C00149BFA,0x1)"}]}}');
INSERT INTO public.pool_values VALUES
	('lo-ip', 2135031809, 'e1f3a958-e478-5f52-a503-36bbcded34ec'),
	('lo-ip', 2135031810, 'c8a56dcd-1872-5e87-9d0e-7b30add52f19'),
	('lo-ip', 2135031811, '0f9895b8-2f1d-558a-9c4f-c29846116c32');
INSERT INTO public.progress VALUES
	('5c:3c:00:ee:07:48', 'dhcp', 'pending', 'awaiting_dhcp', '', '2026-12-25 09:08:29.201105+00', NULL, NULL, '2026-12-25 09:08:29.201105+00'),
	('5c:3c:00:6d:2d:28', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.345572+00', '2026-12-25 09:08:29.345572+00', '2026-12-25 09:08:29.392684+00', '2026-12-25 09:08:29.392684+00'),
	('5c:3c:00:10:f9:40', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.429453+00'),
	('5c:3c:00:14:9b:f8', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.429453+00'),
	('5c:3c:00:2b:08:50', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.429453+00'),
	('5c:3c:00:81:25:98', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.429453+00'),
	('5c:3c:00:8d:25:40', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.429453+00'),
	('5c:3c:00:8d:55:70', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.429453+00'),
	('5c:3c:00:cd:26:f8', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.429453+00'),
	('5c:3c:00:f8:09:b8', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.361791+00', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.429453+00'),
	('5c:3c:00:0d:1a:a0', 'dhcp', 'done', '', '', '2026-12-25 09:08:29.345572+00', '2026-12-25 09:08:29.345572+00', '2026-12-25 09:08:29.411121+00', '2026-12-25 09:08:29.411121+00'),
	('5c:3c:00:f8:09:b8', 'exploration', 'done', '', '', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.46297+00', '2026-12-25 09:08:29.539939+00', '2026-12-25 09:08:29.539939+00'),
	('5c:3c:00:10:f9:40', 'exploration', 'done', '', '', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.466246+00', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.558584+00'),
	('5c:3c:00:14:9b:f8', 'exploration', 'done', '', '', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.466263+00', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.558584+00'),
	('5c:3c:00:2b:08:50', 'exploration', 'done', '', '', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.466302+00', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.558584+00'),
	('5c:3c:00:8d:25:40', 'exploration', 'done', '', '', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.463121+00', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.558584+00'),
	('5c:3c:00:8d:55:70', 'exploration', 'done', '', '', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.463178+00', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.558584+00'),
	('5c:3c:00:0d:1a:a0', 'exploration', 'done', '', '', '2026-12-25 09:08:29.411121+00', '2026-12-25 09:08:29.509315+00', '2026-12-25 09:08:29.568136+00', '2026-12-25 09:08:29.568136+00'),
	('5c:3c:00:81:25:98', 'exploration', 'done', '', '', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.462858+00', '2026-12-25 09:08:29.568136+00', '2026-12-25 09:08:29.568136+00'),
	('5c:3c:00:cd:26:f8', 'exploration', 'done', '', '', '2026-12-25 09:08:29.429453+00', '2026-12-25 09:08:29.463215+00', '2026-12-25 09:08:29.568136+00', '2026-12-25 09:08:29.568136+00'),
	('5c:3c:00:10:f9:40', 'preingestion', 'blocked', 'dpu_unclaimed', 'no one expected host lists serial MT26SZ7047R8; once one does, next is to set its password', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.563731+00', NULL, '2026-12-25 09:08:29.583095+00'),
	('5c:3c:00:0d:1a:a0', 'preingestion', 'done', '', '', '2026-12-25 09:08:29.568136+00', '2026-12-25 09:08:29.608568+00', '2026-12-25 09:08:29.619691+00', '2026-12-25 09:08:29.619691+00'),
	('5c:3c:00:81:25:98', 'preingestion', 'done', '', '', '2026-12-25 09:08:29.568136+00', '2026-12-25 09:08:29.608568+00', '2026-12-25 09:08:29.619691+00', '2026-12-25 09:08:29.619691+00'),
	('5c:3c:00:cd:26:f8', 'preingestion', 'done', '', '', '2026-12-25 09:08:29.568136+00', '2026-12-25 09:08:29.608568+00', '2026-12-25 09:08:29.619691+00', '2026-12-25 09:08:29.619691+00'),
	('5c:3c:00:f8:09:b8', 'preingestion', 'done', '', '', '2026-12-25 09:08:29.539939+00', '2026-12-25 09:08:29.594529+00', '2026-12-25 09:08:29.664338+00', '2026-12-25 09:08:29.664338+00'),
	('5c:3c:00:81:25:98', 'identification', 'done', '', '', '2026-12-25 09:08:29.619691+00', '2026-12-25 09:08:29.622984+00', '2026-12-25 09:08:29.675411+00', '2026-12-25 09:08:29.675411+00'),
	('5c:3c:00:f8:09:b8', 'identification', 'done', '', '', '2026-12-25 09:08:29.664338+00', '2026-12-25 09:08:29.666787+00', '2026-12-25 09:08:29.675411+00', '2026-12-25 09:08:29.675411+00'),
	('5c:3c:00:8d:55:70', 'preingestion', 'done', '', '', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.563731+00', '2026-12-25 09:08:29.690756+00', '2026-12-25 09:08:29.690756+00'),
	('5c:3c:00:8d:55:70', 'identification', 'done', '', '', '2026-12-25 09:08:29.690756+00', '2026-12-25 09:08:29.694573+00', '2026-12-25 09:08:29.72679+00', '2026-12-25 09:08:29.72679+00'),
	('5c:3c:00:cd:26:f8', 'identification', 'done', '', '', '2026-12-25 09:08:29.619691+00', '2026-12-25 09:08:29.622984+00', '2026-12-25 09:08:29.72679+00', '2026-12-25 09:08:29.72679+00'),
	('5c:3c:00:81:25:98', 'creation', 'done', '', '', '2026-12-25 09:08:29.675411+00', '2026-12-25 09:08:29.688388+00', '2026-12-25 09:08:29.719692+00', '2026-12-25 09:08:29.719692+00'),
	('5c:3c:00:f8:09:b8', 'creation', 'done', '', '', '2026-12-25 09:08:29.675411+00', '2026-12-25 09:08:29.688388+00', '2026-12-25 09:08:29.719692+00', '2026-12-25 09:08:29.719692+00'),
	('5c:3c:00:8d:55:70', 'creation', 'done', '', '', '2026-12-25 09:08:29.72679+00', '2026-12-25 09:08:29.740899+00', '2026-12-25 09:08:29.745132+00', '2026-12-25 09:08:29.745132+00'),
	('5c:3c:00:cd:26:f8', 'creation', 'done', '', '', '2026-12-25 09:08:29.72679+00', '2026-12-25 09:08:29.740899+00', '2026-12-25 09:08:29.745132+00', '2026-12-25 09:08:29.745132+00'),
	('5c:3c:00:8d:25:40', 'preingestion', 'done', '', '', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.563731+00', '2026-12-25 09:08:30.049492+00', '2026-12-25 09:08:30.049492+00'),
	('5c:3c:00:f8:09:b8', 'init', 'done', '', '', '2026-12-25 09:08:29.719692+00', '2026-12-25 09:08:29.742223+00', '2026-12-25 09:08:29.837766+00', '2026-12-25 09:08:29.837766+00'),
	('5c:3c:00:8d:55:70', 'init', 'done', '', '', '2026-12-25 09:08:29.745132+00', '2026-12-25 09:08:29.757129+00', '2026-12-25 09:08:29.868511+00', '2026-12-25 09:08:29.868511+00'),
	('5c:3c:00:0d:1a:a0', 'identification', 'done', '', '', '2026-12-25 09:08:29.619691+00', '2026-12-25 09:08:29.622984+00', '2026-12-25 09:08:30.062267+00', '2026-12-25 09:08:30.062267+00'),
	('5c:3c:00:cd:26:f8', 'init', 'done', '', '', '2026-12-25 09:08:29.745132+00', '2026-12-25 09:08:29.757129+00', '2026-12-25 09:08:29.974926+00', '2026-12-25 09:08:29.974926+00'),
	('5c:3c:00:8d:25:40', 'identification', 'done', '', '', '2026-12-25 09:08:30.049492+00', '2026-12-25 09:08:30.052576+00', '2026-12-25 09:08:30.062267+00', '2026-12-25 09:08:30.062267+00'),
	('5c:3c:00:0d:1a:a0', 'creation', 'done', '', '', '2026-12-25 09:08:30.062267+00', '2026-12-25 09:08:30.06524+00', '2026-12-25 09:08:30.076276+00', '2026-12-25 09:08:30.076276+00'),
	('5c:3c:00:8d:25:40', 'creation', 'done', '', '', '2026-12-25 09:08:30.062267+00', '2026-12-25 09:08:30.06524+00', '2026-12-25 09:08:30.076276+00', '2026-12-25 09:08:30.076276+00'),
	('5c:3c:00:2b:08:50', 'preingestion', 'done', '', '', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.563731+00', '2026-12-25 09:08:30.353466+00', '2026-12-25 09:08:30.353466+00'),
	('5c:3c:00:8d:25:40', 'init', 'done', '', '', '2026-12-25 09:08:30.076276+00', '2026-12-25 09:08:30.099559+00', '2026-12-25 09:08:30.178806+00', '2026-12-25 09:08:30.178806+00'),
	('5c:3c:00:2b:08:50', 'identification', 'pending', 'awaiting_host', 'its host 5c:3c:00:4d:2c:98 is held by awaiting_preingestion', '2026-12-25 09:08:30.353466+00', '2026-12-25 09:08:30.363204+00', NULL, '2026-12-25 09:08:30.367556+00'),
	('5c:3c:00:0d:1a:a0', 'init', 'done', '', '', '2026-12-25 09:08:30.076276+00', '2026-12-25 09:08:30.099559+00', '2026-12-25 09:08:30.251426+00', '2026-12-25 09:08:30.251426+00'),
	('5c:3c:00:4d:2c:98', 'dhcp', 'done', '', '', '2026-12-25 09:08:30.277498+00', '2026-12-25 09:08:30.277498+00', '2026-12-25 09:08:30.282915+00', '2026-12-25 09:08:30.282915+00'),
	('5c:3c:00:4d:2c:98', 'exploration', 'done', '', '', '2026-12-25 09:08:30.282915+00', '2026-12-25 09:08:30.285923+00', '2026-12-25 09:08:30.311644+00', '2026-12-25 09:08:30.311644+00'),
	('5c:3c:00:4d:2c:98', 'preingestion', 'pending', 'updating_firmware', 'bmc from 6.00.30.00 to 7.10.50.00: the BMC is writing it', '2026-12-25 09:08:30.311644+00', '2026-12-25 09:08:30.327516+00', NULL, '2026-12-25 09:08:30.341287+00'),
	('5c:3c:00:cd:3d:70', 'dhcp', 'done', '', '', '2026-12-25 09:08:30.378593+00', '2026-12-25 09:08:30.378593+00', '2026-12-25 09:08:30.380632+00', '2026-12-25 09:08:30.380632+00'),
	('5c:3c:00:cd:3d:70', 'exploration', 'done', '', '', '2026-12-25 09:08:30.380632+00', '2026-12-25 09:08:30.386781+00', '2026-12-25 09:08:30.409903+00', '2026-12-25 09:08:30.409903+00'),
	('5c:3c:00:cd:3d:70', 'preingestion', 'pending', 'firmware_queue', '1 BMCs are flashed or reset at a time', '2026-12-25 09:08:30.409903+00', '2026-12-25 09:08:30.413836+00', NULL, '2026-12-25 09:08:30.417805+00'),
	('5c:3c:00:14:9b:f8', 'preingestion', 'done', '', '', '2026-12-25 09:08:29.558584+00', '2026-12-25 09:08:29.563731+00', '2026-12-25 09:08:30.460078+00', '2026-12-25 09:08:30.460078+00'),
	('5c:3c:00:14:9b:f8', 'identification', 'pending', 'awaiting_host', 'its host 5c:3c:00:cd:3d:70 is held by awaiting_preingestion', '2026-12-25 09:08:30.460078+00', '2026-12-25 09:08:30.465348+00', NULL, '2026-12-25 09:08:30.470935+00'),
	('5c:3c:00:39:41:b8', 'exploration', 'pending', '', '', '2026-12-25 09:08:30.529052+00', NULL, NULL, '2026-12-25 09:08:30.529052+00'),
	('5c:3c:00:39:41:b8', 'dhcp', 'done', '', '', '2026-12-25 09:08:30.519163+00', '2026-12-25 09:08:30.519163+00', '2026-12-25 09:08:30.529052+00', '2026-12-25 09:08:30.529052+00'),
	('5c:3c:00:81:25:98', 'init', 'pending', 'booting', 'BIOS attributes are not in effect: AcPwrRcvryUserDelay, SerialComm, SriovGlobalEnable', '2026-12-25 09:08:29.719692+00', '2026-12-25 09:08:29.742223+00', NULL, '2026-12-25 09:08:29.890774+00'),
	('5c:3c:00:6d:2d:28', 'preingestion', 'pending', '', '', '2026-12-25 09:08:34.681837+00', NULL, NULL, '2026-12-25 09:08:34.681837+00'),
	('5c:3c:00:6d:2d:28', 'exploration', 'done', '', '', '2026-12-25 09:08:29.392684+00', '2026-12-25 09:08:29.41859+00', '2026-12-25 09:08:34.681837+00', '2026-12-25 09:08:34.681837+00');
INSERT INTO public.racks VALUES
	('a1', '{"id": "a1", "name": "Rack A1"}');
INSERT INTO public.rollouts VALUES
	('12f283654b9e', 'Nvidia Bluefield 3 SmartNIC Main Card bmc BF-24.10-17', 1, 0, '', false);
INSERT INTO public.serial_index VALUES
	('MT26SZ71W09P', 'dpu', '5c:3c:00:f8:09:b8'),
	('CNSIM00Z7038SL', 'host', '5c:3c:00:0d:1a:a0'),
	('MT26SZ713958', 'claim', '5c:3c:00:0d:1a:a0'),
	('P1001Z7038SL', 'claim', '5c:3c:00:0d:1a:a0'),
	('P1002Z7038SL', 'claim', '5c:3c:00:0d:1a:a0'),
	('P1003Z7038SL', 'claim', '5c:3c:00:0d:1a:a0'),
	('P1000Z7038SL', 'claim', '5c:3c:00:0d:1a:a0'),
	('CNSIM00Z71095K', 'host', '5c:3c:00:81:25:98'),
	('MT26SZ71W09P', 'claim', '5c:3c:00:81:25:98'),
	('P1001Z71095K', 'claim', '5c:3c:00:81:25:98'),
	('P1002Z71095K', 'claim', '5c:3c:00:81:25:98'),
	('P1003Z71095K', 'claim', '5c:3c:00:81:25:98'),
	('P1000Z71095K', 'claim', '5c:3c:00:81:25:98'),
	('CNSIM00Z71K96X', 'host', '5c:3c:00:cd:26:f8'),
	('MT26SZ713AME', 'claim', '5c:3c:00:cd:26:f8'),
	('P1001Z71K96X', 'claim', '5c:3c:00:cd:26:f8'),
	('P1002Z71K96X', 'claim', '5c:3c:00:cd:26:f8'),
	('P1003Z71K96X', 'claim', '5c:3c:00:cd:26:f8'),
	('P1000Z71K96X', 'claim', '5c:3c:00:cd:26:f8'),
	('MT26SZ7047R8', 'dpu', '5c:3c:00:10:f9:40'),
	('MT26SZ7054TX', 'dpu', '5c:3c:00:14:9b:f8'),
	('MT26SZ70AQ8A', 'dpu', '5c:3c:00:2b:08:50'),
	('MT26SZ713958', 'dpu', '5c:3c:00:8d:25:40'),
	('MT26SZ713AME', 'dpu', '5c:3c:00:8d:55:70'),
	('CNSIM00Z70K9CK', 'host', '5c:3c:00:4d:2c:98'),
	('MT26SZ70AQ8A', 'claim', '5c:3c:00:4d:2c:98'),
	('P1001Z70K9CK', 'claim', '5c:3c:00:4d:2c:98'),
	('P1002Z70K9CK', 'claim', '5c:3c:00:4d:2c:98'),
	('P1003Z70K9CK', 'claim', '5c:3c:00:4d:2c:98'),
	('P1000Z70K9CK', 'claim', '5c:3c:00:4d:2c:98'),
	('CNSIM00Z71K9VE', 'host', '5c:3c:00:cd:3d:70'),
	('MT26SZ7054TX', 'claim', '5c:3c:00:cd:3d:70'),
	('P1001Z71K9VE', 'claim', '5c:3c:00:cd:3d:70'),
	('P1002Z71K9VE', 'claim', '5c:3c:00:cd:3d:70'),
	('P1003Z71K9VE', 'claim', '5c:3c:00:cd:3d:70'),
	('P1000Z71K9VE', 'claim', '5c:3c:00:cd:3d:70');
INSERT INTO public.settings VALUES
	('key_check', '16032c780eada69c4d9fd75d728c9cf6'),
	('configured/networks.admin', 'da9c3d776e13c1b7da0bd3148a26cc4b2ab986996b859fafc2dd650643e92d5b'),
	('configured/networks.oob', '6c772d0f1dbd14bd0dbe401f1f38fb1183a90a05fc77e448b26f14c23dc270d2'),
	('configured/networks.spare', '3e50a07aabc134524a686e0a07380b96baba8590d9deb91bbbaa742f033ba27d'),
	('configured/pools.fnn-asn', 'df65133e428e45942d47ba347579312137b3edd3015fdd864a4d62601ba5772f'),
	('configured/pools.lo-ip', 'a34c711b5b0de43e7d4d6d9cc560f2804919d6806771cde00b0514c5de71ce16'),
	('configured/pools.secondary-vtep-ip', 'df65133e428e45942d47ba347579312137b3edd3015fdd864a4d62601ba5772f'),
	('configured/exploration', 'b5e8b5ce24572db90d791423ba41e80ecd7feddb1d259ed0c180fca95faeb5fd'),
	('configured/preingestion', '4805fdd4c8f082cfcd6e70bae13062e3450810a5b5a68209645fc448854921f4'),
	('configured/identification', '8752545d4f8c07137c41202003250ba91e06f6065c8ca248e382229db0980211'),
	('configured/creation', 'b84e2ff7ae8af2f072a6535ab9689058bd3a457712dd61d7e1172fcae829e61b'),
	('configured/init', 'cc6057b5431247c5ffb45c6c902a9eb037e3cab0c2eb8a7f14446bb4c377b05b');
INSERT INTO public.steps VALUES
	('5c:3c:00:cd:3d:70', 'preingestion', '{"state": {"updating": true}}', false),
	('5c:3c:00:81:25:98', 'init', '{"state": {"step": "verify", "since": "2026-12-25T09:08:29.935553544Z", "staged": true, "rebooted": "2026-12-25T09:08:29.861337455Z"}}', false),
	('5c:3c:00:4d:2c:98', 'preingestion', '{"state": {"flash": {"id": "386f4d06df4a", "from": "6.00.30.00", "step": "task", "task": "/redfish/v1/TaskService/Tasks/JID_100000000", "blame": true, "since": "2026-12-25T09:08:30.362281755Z", "silent": "2026-12-25T09:08:30.36283897Z", "version": "7.10.50.00", "component": "bmc", "description": "Dell Inc. PowerEdge R750 bmc 7.10.50.00"}, "updating": true}}', false);
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 4, true);
SELECT pg_catalog.setval('public.history_id_seq', 48, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 63, true);
ALTER TABLE ONLY public.addresses
    ADD CONSTRAINT addresses_pkey PRIMARY KEY (ip);
ALTER TABLE ONLY public.adoption_attempts
    ADD CONSTRAINT adoption_attempts_pkey PRIMARY KEY (ip);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (mac, reason);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (mac);
ALTER TABLE ONLY public.counts
    ADD CONSTRAINT counts_pkey PRIMARY KEY (scope, name, state, reason);
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (mac);
ALTER TABLE ONLY public.expected_dpus
    ADD CONSTRAINT expected_dpus_pkey PRIMARY KEY (mac);
ALTER TABLE ONLY public.expected
    ADD CONSTRAINT expected_pkey PRIMARY KEY (mac);
ALTER TABLE ONLY public.explored_managed_hosts
    ADD CONSTRAINT explored_managed_hosts_pkey PRIMARY KEY (mac);
ALTER TABLE ONLY public.free_spans
    ADD CONSTRAINT free_spans_pkey PRIMARY KEY (pool, last);
ALTER TABLE ONLY public.free_values
    ADD CONSTRAINT free_values_pkey PRIMARY KEY (pool, value);
ALTER TABLE ONLY public.gate_slots
    ADD CONSTRAINT gate_slots_pkey PRIMARY KEY (gate, slot);
ALTER TABLE ONLY public.gate_waiters
    ADD CONSTRAINT gate_waiters_pkey PRIMARY KEY (mac, phase);
ALTER TABLE ONLY public.goose_db_version
    ADD CONSTRAINT goose_db_version_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.interfaces
    ADD CONSTRAINT interfaces_pkey PRIMARY KEY (machine_id, mac);
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (mac);
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_bmc_mac_key UNIQUE (bmc_mac);
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.paces
    ADD CONSTRAINT paces_pkey PRIMARY KEY (phase);
ALTER TABLE ONLY public.pairing_facts
    ADD CONSTRAINT pairing_facts_pkey PRIMARY KEY (mac);
ALTER TABLE ONLY public.pool_values
    ADD CONSTRAINT pool_values_machine_id_pool_key UNIQUE (machine_id, pool);
ALTER TABLE ONLY public.pool_values
    ADD CONSTRAINT pool_values_pkey PRIMARY KEY (pool, value);
ALTER TABLE ONLY public.progress
    ADD CONSTRAINT progress_pkey PRIMARY KEY (mac, phase);
ALTER TABLE ONLY public.racks
    ADD CONSTRAINT racks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rollouts
    ADD CONSTRAINT rollouts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.serial_index
    ADD CONSTRAINT serial_index_pkey PRIMARY KEY (serial, role, mac);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (mac, phase);
CREATE INDEX addresses_aside ON public.addresses USING btree (mac, offered_at) WHERE (state = 'set_aside'::text);
CREATE UNIQUE INDEX addresses_mac ON public.addresses USING btree (mac) WHERE (state <> 'set_aside'::text);
CREATE UNIQUE INDEX addresses_machine ON public.addresses USING btree (machine_id) WHERE (machine_id IS NOT NULL);
CREATE INDEX addresses_reclaim ON public.addresses USING btree (reclaim_at) WHERE (reclaim_at IS NOT NULL);
CREATE INDEX addresses_reserved ON public.addresses USING btree (reserved_by) WHERE (reserved_by IS NOT NULL);
CREATE INDEX addresses_untaken ON public.addresses USING btree (segment, offered_at) WHERE ((state = 'dynamic'::text) AND (leased_at IS NULL) AND (machine_id IS NULL));
CREATE INDEX alerts_reason ON public.alerts USING btree (reason, mac) WHERE (reason <> ''::text);
CREATE INDEX claims_expiry ON public.claims USING btree (expires_at);
CREATE INDEX due_events ON public.due USING btree (phase, at) WHERE (cause = 'event'::text);
CREATE INDEX due_key ON public.due USING btree (mac);
CREATE INDEX due_timers ON public.due USING btree (phase, at) WHERE (cause <> 'event'::text);
CREATE INDEX endpoints_oob ON public.endpoints USING btree (oob_mac) WHERE (oob_mac IS NOT NULL);
CREATE INDEX endpoints_routine ON public.endpoints USING btree (routine_at) WHERE (routine_at IS NOT NULL);
CREATE INDEX endpoints_serial ON public.endpoints USING btree (serial) WHERE (serial <> ''::text);
CREATE INDEX expected_dpus_host ON public.expected_dpus USING btree (host);
CREATE INDEX expected_name ON public.expected USING btree (name) WHERE (name <> ''::text);
CREATE INDEX expected_rack ON public.expected USING btree (rack) WHERE (rack <> ''::text);
CREATE INDEX expected_serial ON public.expected USING btree (serial);
CREATE INDEX gate_slots_free ON public.gate_slots USING btree (gate, free_at);
CREATE INDEX gate_slots_holder ON public.gate_slots USING btree (holder) WHERE (holder IS NOT NULL);
CREATE INDEX gate_waiters_line ON public.gate_waiters USING btree (gate, since);
CREATE INDEX history_mac ON public.history USING btree (mac, id);
CREATE INDEX interfaces_mac ON public.interfaces USING btree (mac);
CREATE INDEX machines_host ON public.machines USING btree (host_id) WHERE (host_id IS NOT NULL);
CREATE INDEX machines_name ON public.machines USING btree (name) WHERE (name <> ''::text);
CREATE INDEX machines_rack ON public.machines USING btree (rack) WHERE (rack <> ''::text);
CREATE UNIQUE INDEX machines_serial ON public.machines USING btree (serial, kind) WHERE (serial <> ''::text);
CREATE INDEX progress_reason ON public.progress USING btree (reason, mac) WHERE (reason <> ''::text);
CREATE TRIGGER count_deletes AFTER DELETE ON public.addresses REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_addresses();
CREATE TRIGGER count_deletes AFTER DELETE ON public.alerts REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_alerts();
CREATE TRIGGER count_deletes AFTER DELETE ON public.expected REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_expected();
CREATE TRIGGER count_deletes AFTER DELETE ON public.machines REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_machines();
CREATE TRIGGER count_deletes AFTER DELETE ON public.pool_values REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_pool_values();
CREATE TRIGGER count_deletes AFTER DELETE ON public.progress REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_progress();
CREATE TRIGGER count_inserts AFTER INSERT ON public.addresses REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_addresses();
CREATE TRIGGER count_inserts AFTER INSERT ON public.alerts REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_alerts();
CREATE TRIGGER count_inserts AFTER INSERT ON public.expected REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_expected();
CREATE TRIGGER count_inserts AFTER INSERT ON public.machines REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_machines();
CREATE TRIGGER count_inserts AFTER INSERT ON public.pool_values REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_pool_values();
CREATE TRIGGER count_inserts AFTER INSERT ON public.progress REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_progress();
CREATE TRIGGER count_updates AFTER UPDATE ON public.addresses REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_addresses();
CREATE TRIGGER count_updates AFTER UPDATE ON public.alerts REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_alerts();
CREATE TRIGGER count_updates AFTER UPDATE ON public.expected REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_expected();
CREATE TRIGGER count_updates AFTER UPDATE ON public.machines REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_machines();
CREATE TRIGGER count_updates AFTER UPDATE ON public.pool_values REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_pool_values();
CREATE TRIGGER count_updates AFTER UPDATE ON public.progress REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_progress();
CREATE TRIGGER sample_pace AFTER INSERT OR UPDATE ON public.counts FOR EACH ROW WHEN (((new.scope = 'progress'::text) AND (new.state = ANY (ARRAY['done'::text, 'skipped'::text])))) EXECUTE FUNCTION public.sample_pace();
ALTER TABLE ONLY public.addresses
    ADD CONSTRAINT addresses_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES public.machines(id);
ALTER TABLE ONLY public.interfaces
    ADD CONSTRAINT interfaces_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES public.machines(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_bmc_mac_fkey FOREIGN KEY (bmc_mac) REFERENCES public.endpoints(mac);
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_host_id_fkey FOREIGN KEY (host_id) REFERENCES public.machines(id);
ALTER TABLE ONLY public.pool_values
    ADD CONSTRAINT pool_values_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES public.machines(id);
