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
	('127.64.0.2', '5c:3c:00:f8:09:b8', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.159724+00', '2026-12-29 14:46:33.222893+00', '2026-12-29 15:46:33.222893+00', '2026-12-29 15:46:33.222893+00', 'NVIDIA/BF/BMC', 'leaf1:swp1'),
	('127.64.0.4', '5c:3c:00:0d:1a:a0', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.251811+00', '2026-12-29 15:46:33.251811+00', '2026-12-29 15:46:33.251811+00', 'iDRAC', 'leaf1:swp7'),
	('127.64.0.5', '5c:3c:00:2b:08:50', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.251811+00', '2026-12-29 15:46:33.251811+00', '2026-12-29 15:46:33.251811+00', 'NVIDIA/BF/BMC', 'leaf1:swp2'),
	('127.64.0.6', '5c:3c:00:6d:2d:28', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.251811+00', '2026-12-29 15:46:33.251811+00', '2026-12-29 15:46:33.251811+00', 'NVIDIA/BF/BMC', 'leaf1:swp3'),
	('127.64.0.7', '5c:3c:00:10:f9:40', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.251811+00', '2026-12-29 15:46:33.251811+00', '2026-12-29 15:46:33.251811+00', 'NVIDIA/BF/BMC', 'leaf1:swp4'),
	('127.64.0.9', '5c:3c:00:8d:55:70', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.251811+00', '2026-12-29 15:46:33.251811+00', '2026-12-29 15:46:33.251811+00', 'NVIDIA/BF/BMC', 'leaf1:swp10'),
	('127.64.0.3', '5c:3c:00:81:25:98', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.159464+00', '2026-12-29 14:46:33.256791+00', '2026-12-29 15:46:33.256791+00', '2026-12-29 15:46:33.256791+00', 'iDRAC', 'leaf1:swp6'),
	('127.64.0.10', '5c:3c:00:cd:26:f8', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.251815+00', '2026-12-29 14:46:33.275465+00', '2026-12-29 15:46:33.275465+00', '2026-12-29 15:46:33.275465+00', 'iDRAC', 'leaf1:swp8'),
	('127.64.0.11', '5c:3c:00:14:9b:f8', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.251815+00', '2026-12-29 14:46:33.275465+00', '2026-12-29 15:46:33.275465+00', '2026-12-29 15:46:33.275465+00', 'NVIDIA/BF/BMC', 'leaf1:swp9'),
	('127.65.0.2', '5c:3c:00:f8:09:ba', 'admin', 'dynamic', NULL, 'c5347b2e-8d8d-50f5-b430-862be960248d', '2026-12-29 14:46:33.599448+00', NULL, NULL, NULL, '', ''),
	('127.64.0.8', '5c:3c:00:8d:25:40', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.251811+00', '2026-12-29 15:46:33.661694+00', '2026-12-29 15:46:33.661694+00', 'NVIDIA/BF/BMC', 'leaf1:swp5'),
	('127.65.0.3', '5c:3c:00:8d:55:72', 'admin', 'dynamic', NULL, '54072d5b-9049-5c7d-b18c-a2f405987a94', '2026-12-29 14:46:33.664881+00', NULL, NULL, NULL, '', ''),
	('127.65.0.4', '5c:3c:00:8d:25:42', 'admin', 'dynamic', NULL, '56356678-42f0-5a09-b257-b6127f49676e', '2026-12-29 14:46:34.673027+00', NULL, NULL, NULL, '', ''),
	('127.64.0.12', '5c:3c:00:4d:2c:98', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:36.759637+00', '2026-12-29 14:46:36.760773+00', '2026-12-29 15:46:36.760773+00', '2026-12-29 15:46:36.760773+00', 'iDRAC', 'leaf1:swp11'),
	('127.64.0.13', '5c:3c:00:cd:3d:70', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:36.866069+00', '2026-12-29 14:46:36.88791+00', '2026-12-29 15:46:36.88791+00', '2026-12-29 15:46:36.88791+00', 'iDRAC', 'leaf1:swp12'),
	('127.64.0.14', '5c:3c:00:39:41:b8', 'oob', 'dynamic', NULL, NULL, '2026-12-29 14:46:37.040381+00', '2026-12-29 14:46:37.055764+00', '2026-12-29 15:46:37.055764+00', '2026-12-29 15:46:37.055764+00', 'iDRAC', 'leaf1:swp13');
INSERT INTO public.adoption_attempts VALUES
	('127.64.0.30', 1, '2026-12-29 14:46:33.157202+00');
INSERT INTO public.alerts VALUES
	('5c:3c:00:cd:26:f8', 'clock_skew', 'the BMC''s clock is 60 minutes ahead', '2026-12-29 14:46:33.402375+00'),
	('5c:3c:00:4d:2c:98', 'firmware_outdated', 'bmc is at 6.00.30.00, below 6.10.80.00; uefi is at 1.8.2, below 1.10.2', '2026-12-29 14:46:36.794772+00'),
	('5c:3c:00:cd:3d:70', 'firmware_outdated', 'bmc is at 6.00.30.00, below 6.10.80.00; uefi is at 1.8.2, below 1.10.2', '2026-12-29 14:46:36.936472+00');
INSERT INTO public.claims VALUES
	('5c:3c:00:39:41:b8', 'exploration', '66a4db98-1560-4c8b-a16a-a0b99e14fecd', '2026-12-29 14:46:57.55478+00');
INSERT INTO public.count_deltas VALUES
	('expected', 'host', '', '', 1),
	('expected', 'host', '', '', -1);
INSERT INTO public.counts VALUES
	('progress', 'identification', 'done', '', 6),
	('pool_values', 'lo-ip', '', '', 3),
	('addresses', 'admin', '', '', 3),
	('progress', 'creation', 'pending', '', 0),
	('expected', 'host', '', '', 7),
	('progress', 'identification', 'blocked', 'dpu_not_found', 0),
	('progress', 'preingestion', 'pending', 'awaiting_report', 0),
	('progress', 'init', 'pending', '', 0),
	('progress', 'identification', 'pending', 'awaiting_preingestion', 0),
	('progress', 'creation', 'done', '', 6),
	('alerts', '', '', 'clock_skew', 1),
	('progress', 'identification', 'pending', 'awaiting_host', 2),
	('progress', 'init', 'pending', 'awaiting_dpus', 0),
	('progress', 'preingestion', 'done', '', 8),
	('machines', 'host', 'created', '', 1),
	('progress', 'preingestion', 'pending', 'awaiting_login', 0),
	('progress', 'preingestion', 'pending', 'updating_firmware', 1),
	('progress', 'preingestion', 'pending', 'firmware_queue', 1),
	('progress', 'init', 'done', '', 5),
	('machines', 'dpu', 'ready', '', 3),
	('progress', 'init', 'pending', 'booting', 1),
	('alerts', '', '', 'firmware_outdated', 2),
	('addresses', 'oob', '', '', 13),
	('progress', 'preingestion', 'blocked', 'dpu_unclaimed', 1),
	('machines', 'host', 'ready', '', 2),
	('progress', 'identification', 'pending', '', 0),
	('progress', 'init', 'pending', 'configuring', 0),
	('machines', 'dpu', 'created', '', 0),
	('progress', 'exploration', 'pending', '', 1),
	('progress', 'dhcp', 'done', '', 13),
	('progress', 'dhcp', 'pending', 'awaiting_dhcp', 1),
	('progress', 'preingestion', 'pending', '', 1),
	('progress', 'exploration', 'done', '', 12),
	('progress', 'exploration', 'blocked', 'unauthorized', 0);
INSERT INTO public.due VALUES
	('preingestion', '5c:3c:00:10:f9:40', '2026-12-29 14:50:56.202873+00', 'timer', 0),
	('preingestion', '5c:3c:00:6d:2d:28', '2026-12-29 14:46:38.5543+00', 'event', 0),
	('identification', '5c:3c:00:6d:2d:28', '2026-12-29 14:46:38.5543+00', 'event', 0),
	('init', '5c:3c:00:81:25:98', '2026-12-29 14:46:42.729598+00', 'timer', 0),
	('preingestion', '5c:3c:00:4d:2c:98', '2026-12-29 14:46:42.839276+00', 'timer', 0);
INSERT INTO public.endpoints VALUES
	('5c:3c:00:f8:09:b8', 'dpu', 'MT26SZ71W09P', '5c:3c:00:f8:09:b9', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ71W09P","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ71W09P","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:f8:09:b8","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:f8:09:ba","oob_mac":"5c:3c:00:f8:09:b9"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:00f8:09bb"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:00f8:09ba"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x261d36d7be5cda39a6c232df765b4817', '2026-12-29 14:46:33.471667+00', 0, '2026-12-29 14:46:33.515552+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL),
	('5c:3c:00:8d:55:70', 'dpu', 'MT26SZ713AME', '5c:3c:00:8d:55:71', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ713AME","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ713AME","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:8d:55:70","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:8d:55:72","oob_mac":"5c:3c:00:8d:55:71"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:008d:5573"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:008d:5572"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x5f07e650b1ea1f600a7ea53423400fc3', '2026-12-29 14:46:33.509092+00', 0, '2026-12-29 14:46:33.533727+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL),
	('5c:3c:00:14:9b:f8', 'dpu', 'MT26SZ7054TX', '5c:3c:00:14:9b:f9', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ7054TX","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ7054TX","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:14:9b:f8","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:14:9b:fa","oob_mac":"5c:3c:00:14:9b:f9"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:0014:9bfb"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:0014:9bfa"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x3259b82f83e534634a36d76750ef434b', '2026-12-29 14:46:36.97803+00', 0, '2026-12-29 14:46:36.99954+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL),
	('5c:3c:00:6d:2d:28', 'dpu', 'MT26SZ70T9D5', '5c:3c:00:6d:2d:29', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ70T9D5","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ70T9D5","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:6d:2d:28","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:6d:2d:2a","oob_mac":"5c:3c:00:6d:2d:29"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:006d:2d2b"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:006d:2d2a"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\xa629c9aa71fd9384e237488db1942318', '2026-12-29 14:46:38.54086+00', 0, '2026-12-29 14:46:38.55384+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL),
	('5c:3c:00:cd:26:f8', 'host', 'CNSIM00Z71K96X', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z71K96X","sku":"Z71K96X","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z71K96X","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:cd:26:f8","bmc_firmware":"7.10.50.00","host_macs":["5c:3c:00:8d:55:72","5c:3c:00:cd:26:f9","5c:3c:00:cd:26:fa","5c:3c:00:cd:26:fb","5c:3c:00:cd:26:fc"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:cd:26:f9","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:cd:26:fa","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:cd:26:fb","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:cd:26:fc","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:8d:55:72","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C008D5572,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ713AME","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ713AME","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z71K96X","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z71K96X","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z71K96X","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z71K96X","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z71K96X","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ713AME","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":3600,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-7.10.50.00__USC.Embedded.1:LC.Embedded.1","version":"7.10.50.00"},{"id":"Installed-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-25227-7.10.50.00__iDRAC.Embedded.1-1","version":"7.10.50.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\xf61b23310137bbe39cd76ab1a218a1b4', '2026-12-29 14:46:33.287601+00', 0, '2026-12-29 14:46:33.395196+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL),
	('5c:3c:00:8d:25:40', 'dpu', 'MT26SZ713958', '5c:3c:00:8d:25:41', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ713958","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ713958","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:8d:25:40","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:8d:25:42","oob_mac":"5c:3c:00:8d:25:41"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:008d:2543"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:008d:2542"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x1a95485f1068e7ca7882a832800e71d7', '2026-12-29 14:46:34.613326+00', 0, '2026-12-29 14:46:34.623539+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', '2026-12-29 14:46:34.635721+00'),
	('5c:3c:00:81:25:98', 'host', 'CNSIM00Z71095K', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z71095K","sku":"Z71095K","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z71095K","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:81:25:98","bmc_firmware":"7.10.50.00","host_macs":["5c:3c:00:81:25:99","5c:3c:00:81:25:9a","5c:3c:00:81:25:9b","5c:3c:00:81:25:9c","5c:3c:00:f8:09:ba"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:81:25:99","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:81:25:9a","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:81:25:9b","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:81:25:9c","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:f8:09:ba","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C00F809BA,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ71W09P","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ71W09P","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z71095K","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z71095K","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z71095K","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z71095K","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z71095K","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ71W09P","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-7.10.50.00__USC.Embedded.1:LC.Embedded.1","version":"7.10.50.00"},{"id":"Installed-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-25227-7.10.50.00__iDRAC.Embedded.1-1","version":"7.10.50.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\x38b0bcee58def43759a24959fe78c858', '2026-12-29 14:46:33.288085+00', 0, '2026-12-29 14:46:33.415346+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL),
	('5c:3c:00:10:f9:40', 'dpu', 'MT26SZ7047R8', '5c:3c:00:10:f9:41', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ7047R8","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ7047R8","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:10:f9:40","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:10:f9:42","oob_mac":"5c:3c:00:10:f9:41"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:0010:f943"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:0010:f942"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\xff12be26f78551d4ee915da965d18044', '2026-12-29 14:46:33.268817+00', 0, '2026-12-29 14:46:33.415346+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL),
	('5c:3c:00:0d:1a:a0', 'host', 'CNSIM00Z7038SL', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z7038SL","sku":"Z7038SL","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z7038SL","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:0d:1a:a0","bmc_firmware":"7.10.50.00","host_macs":["5c:3c:00:0d:1a:a1","5c:3c:00:0d:1a:a2","5c:3c:00:0d:1a:a3","5c:3c:00:0d:1a:a4","5c:3c:00:8d:25:42"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:0d:1a:a1","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:0d:1a:a2","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:0d:1a:a3","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:0d:1a:a4","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:8d:25:42","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C008D2542,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ713958","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ713958","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z7038SL","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z7038SL","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z7038SL","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z7038SL","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z7038SL","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ713958","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-7.10.50.00__USC.Embedded.1:LC.Embedded.1","version":"7.10.50.00"},{"id":"Installed-159-1.14.1__BIOS.Setup.1-1","version":"1.14.1"},{"id":"Installed-25227-7.10.50.00__iDRAC.Embedded.1-1","version":"7.10.50.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\x12ff408abc306a2a93041e596332e14f', '2026-12-29 14:46:33.26873+00', 0, '2026-12-29 14:46:33.415346+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL),
	('5c:3c:00:2b:08:50', 'dpu', 'MT26SZ70AQ8A', '5c:3c:00:2b:08:51', '{"kind":"dpu","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","system_id":"Bluefield","system_path":"/redfish/v1/Systems/Bluefield","serial":"MT26SZ70AQ8A","sku":"900-9D3B6-00CV-AA0","part_number":"900-9D3B6-00CV-AA0","chassis_id":"Card1","chassis_serial":"MT26SZ70AQ8A","manager_id":"Bluefield_BMC","manager_path":"/redfish/v1/Managers/Bluefield_BMC","bmc_mac":"5c:3c:00:2b:08:50","bmc_firmware":"BF-24.10-17","host_macs":[],"dpus":[],"dpu":{"generation":3,"mode":"dpu","pf_mac":"5c:3c:00:2b:08:52","oob_mac":"5c:3c:00:2b:08:51"},"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"BMC_Firmware","version":"BF-24.10-17"},{"id":"Bluefield_FW_ERoT","version":"00.02.0195.0000_n02"},{"id":"DPU_ATF","version":"v2.2(release):4.9.0-12"},{"id":"DPU_BOARD","version":"MT_0000000900"},{"id":"DPU_BSP","version":"4.9.0.13000"},{"id":"DPU_NIC","version":"32.43.1014"},{"id":"DPU_NODE","version":"5c3c:0003:002b:0853"},{"id":"DPU_OFED","version":"MLNX_OFED_LINUX-24.10-0.7.0"},{"id":"DPU_OS","version":"DOCA_2.9.0_BSP_4.9.0"},{"id":"DPU_SYS_IMAGE","version":"5c3c:0003:002b:0852"},{"id":"DPU_UEFI","version":"4.9.0-21"},{"id":"golden_image_arm","version":"absent"},{"id":"golden_image_nic","version":"absent"}]', '\x329159679d536f8af5eaf563eeface48', '2026-12-29 14:46:36.849262+00', 0, '2026-12-29 14:46:36.877014+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL),
	('5c:3c:00:4d:2c:98', 'host', 'CNSIM00Z70K9CK', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z70K9CK","sku":"Z70K9CK","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z70K9CK","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:4d:2c:98","bmc_firmware":"6.00.30.00","host_macs":["5c:3c:00:2b:08:52","5c:3c:00:4d:2c:99","5c:3c:00:4d:2c:9a","5c:3c:00:4d:2c:9b","5c:3c:00:4d:2c:9c"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:4d:2c:99","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:4d:2c:9a","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:4d:2c:9b","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:4d:2c:9c","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:2b:08:52","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C002B0852,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ70AQ8A","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ70AQ8A","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z70K9CK","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z70K9CK","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z70K9CK","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z70K9CK","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z70K9CK","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ70AQ8A","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.8.2__BIOS.Setup.1-1","version":"1.8.2"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-6.00.30.00__USC.Embedded.1:LC.Embedded.1","version":"6.00.30.00"},{"id":"Installed-159-1.8.2__BIOS.Setup.1-1","version":"1.8.2"},{"id":"Installed-25227-6.00.30.00__iDRAC.Embedded.1-1","version":"6.00.30.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\xfbb4656acdd25991fabcd60c1607f9e7', '2026-12-29 14:46:36.763672+00', 0, '2026-12-29 14:46:36.790823+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', '2026-12-29 16:16:36.814002+00'),
	('5c:3c:00:cd:3d:70', 'host', 'CNSIM00Z71K9VE', NULL, '{"kind":"host","vendor":"Dell Inc.","model":"PowerEdge R750","system_id":"System.Embedded.1","system_path":"/redfish/v1/Systems/System.Embedded.1","serial":"CNSIM00Z71K9VE","sku":"Z71K9VE","part_number":"0SIM75A01","chassis_id":"System.Embedded.1","chassis_serial":"CNSIM00Z71K9VE","manager_id":"iDRAC.Embedded.1","manager_path":"/redfish/v1/Managers/iDRAC.Embedded.1","bmc_mac":"5c:3c:00:cd:3d:70","bmc_firmware":"6.00.30.00","host_macs":["5c:3c:00:14:9b:fa","5c:3c:00:cd:3d:71","5c:3c:00:cd:3d:72","5c:3c:00:cd:3d:73","5c:3c:00:cd:3d:74"],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:cd:3d:71","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:cd:3d:72","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:cd:3d:73","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:cd:3d:74","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:14:9b:fa","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C00149BFA,0x1)"}],"dpus":[{"id":"177-0","serial":"MT26SZ7054TX","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"pcie_devices":[{"id":"177-0","serial":"MT26SZ7054TX","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"id":"228-0","serial":"P1001Z71K9VE","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"229-0","serial":"P1002Z71K9VE","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"230-0","serial":"P1003Z71K9VE","part_number":"0SIMNV","chassis":"System.Embedded.1"},{"id":"49-0","serial":"P1000Z71K9VE","part_number":"0SIM25","chassis":"System.Embedded.1"}],"chassis_devices":[{"id":"NIC.Integrated.1","serial":"P1000Z71K9VE","part_number":"0SIM25","chassis":"System.Embedded.1"},{"id":"NIC.Slot.5","serial":"MT26SZ7054TX","part_number":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"power":"on","clock_skew_seconds":0,"warnings":[]}', '[{"id":"Current-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Current-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Current-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Current-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Current-159-1.8.2__BIOS.Setup.1-1","version":"1.8.2"},{"id":"Installed-0-2.3.0__Disk.Bay.0:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.1:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-2.3.0__Disk.Bay.2:Enclosure.Internal.0-1","version":"2.3.0"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-1","version":"20.39.10.02"},{"id":"Installed-0-20.39.10.02__InfiniBand.Slot.7-2","version":"20.39.10.02"},{"id":"Installed-0-32.43.10.14__NIC.Slot.5-1","version":"32.43.10.14"},{"id":"Installed-1101-3.72__RAID.Backplane.Firmware.1","version":"3.72"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-1-1","version":"22.31.13.70"},{"id":"Installed-1102-22.31.13.70__NIC.Integrated.1-2-1","version":"22.31.13.70"},{"id":"Installed-1103-22.31.6__NIC.Embedded.1-1-1","version":"22.31.6"},{"id":"Installed-1103-22.31.6__NIC.Embedded.2-1-1","version":"22.31.6"},{"id":"Installed-1104-5.1.0__ServiceModule.Embedded.1","version":"5.1.0"},{"id":"Installed-1105-7.2.3.1__TPM.Integrated.1-1","version":"7.2.3.1"},{"id":"Installed-1106-00.1B.53__PSU.Slot.1","version":"00.1B.53"},{"id":"Installed-1106-00.1B.53__PSU.Slot.2","version":"00.1B.53"},{"id":"Installed-1107-23.03.04__DriverPack.Embedded.1:LC.Embedded.1","version":"23.03.04"},{"id":"Installed-1108-4301A74__Diagnostics.Embedded.1:LC.Embedded.1","version":"4301A74"},{"id":"Installed-1109-1.1.1__CPLD.Embedded.1","version":"1.1.1"},{"id":"Installed-1110-6.00.30.00__USC.Embedded.1:LC.Embedded.1","version":"6.00.30.00"},{"id":"Installed-159-1.8.2__BIOS.Setup.1-1","version":"1.8.2"},{"id":"Installed-25227-6.00.30.00__iDRAC.Embedded.1-1","version":"6.00.30.00"},{"id":"Previous-159-1.6.5__BIOS.Setup.1-1","version":"1.6.5"},{"id":"Previous-25227-5.10.50.00__iDRAC.Embedded.1-1","version":"5.10.50.00"}]', '\xaf2a0609e33c885c0bed95213245651d', '2026-12-29 14:46:36.897525+00', 0, '2026-12-29 14:46:36.932101+00', 'e2fe267b7aa2490354e8d1324d657cdb1695a367285a4be49716b39825fa20e5', '', NULL);
INSERT INTO public.expected VALUES
	('5c:3c:00:0d:1a:a0', 'host', 'Z7038SL', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z7038SL", "bmc_mac": "5c:3c:00:0d:1a:a0"}', 'root', '\x01c8b677a6a3752c778a0958d59e9a2913cad7357abb6a47fb45e456d1db139983d03a02b615dffddea302b7c4', false),
	('5c:3c:00:cd:26:f8', 'host', 'Z71K96X', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z71K96X", "bmc_mac": "5c:3c:00:cd:26:f8"}', 'root', '\x016790ea959a39ce3a4b88e0ff487bbc2512912d17f6d19b03fc67daf852fbb52ab216452329d34a40344ce969', false),
	('5c:3c:00:81:25:98', 'host', 'Z71095K', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z71095K", "bmc_mac": "5c:3c:00:81:25:98"}', 'root', '\x01983f735a377206d0505698ff9d8ad39393f1e651f192b2b5c776add1c9246aa0c572312041e74b3c806eee12', false),
	('5c:3c:00:4d:2c:98', 'host', 'Z70K9CK', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z70K9CK", "bmc_mac": "5c:3c:00:4d:2c:98"}', 'root', '\x01a3b89ef17c33e7c081fb65af631dcf48ed61800e3767a6026195377efbb4756547e88adee369bf935fc62cf1', false),
	('5c:3c:00:cd:3d:70', 'host', 'Z71K9VE', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z71K9VE", "bmc_mac": "5c:3c:00:cd:3d:70"}', 'root', '\x010d2802750cb52859317cd8dbc1f042f2bc4f788bfa7ba47c8a3e46863917e5906304c36726db1a5e698379cb', false),
	('5c:3c:00:39:41:b8', 'host', 'Z70EA1P', '', 'a1', '{"kind": "host", "rack": "a1", "serial": "Z70EA1P", "bmc_mac": "5c:3c:00:39:41:b8"}', 'root', '\x01b3f086b467c9db437599c956bbde1d40a0be7898d99c4879096dcfc2e88b629f3069356a1fb1ddaf8a7b3c8f', false),
	('5c:3c:00:ee:07:48', 'host', 'Z71TG79', '', 'a1', '{"kind": "host", "nics": [{"bmc": true, "mac": "5c:3c:00:6d:2d:28"}], "rack": "a1", "serial": "Z71TG79", "bmc_mac": "5c:3c:00:ee:07:48"}', 'root', '\x01be220828097df43e4d062cd1db4319184dca900142df66e36961fe1f470fb9935ab1121a003b5066be323239', false);
INSERT INTO public.expected_dpus VALUES
	('5c:3c:00:6d:2d:28', '5c:3c:00:ee:07:48', '', '\x017a9897e74efeb376b43445d98097facf19020d61613ec6faeea1f671ad104a91509d3c7b842b6cb4aeb18e');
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
	('image/12f283654b9e', 0, NULL, 'preingestion', '2026-12-29 14:46:34.599704+00'),
	('host/5c:3c:00:81:25:98', 0, NULL, 'init', '2026-12-29 14:46:35.592602+00'),
	('host/5c:3c:00:cd:26:f8', 0, NULL, 'init', '2026-12-29 14:46:35.614169+00'),
	('host/5c:3c:00:0d:1a:a0', 0, NULL, 'init', '2026-12-29 14:46:36.661812+00'),
	('host/5c:3c:00:4d:2c:98', 0, '5c:3c:00:4d:2c:98', 'preingestion', '9999-01-01 00:00:00+00'),
	('image/386f4d06df4a', 0, '5c:3c:00:4d:2c:98', 'preingestion', '9999-01-01 00:00:00+00'),
	('firmware', 0, '5c:3c:00:4d:2c:98', 'preingestion', '9999-01-01 00:00:00+00'),
	('host/5c:3c:00:cd:3d:70', 0, '5c:3c:00:cd:3d:70', 'preingestion', '9999-01-01 00:00:00+00'),
	('image/386f4d06df4a', 1, '5c:3c:00:cd:3d:70', 'preingestion', '9999-01-01 00:00:00+00');
INSERT INTO public.gate_waiters VALUES
	('5c:3c:00:cd:3d:70', 'preingestion', 'firmware', 1, '2026-12-29 14:46:36.936472+00', NULL);
INSERT INTO public.goose_db_version VALUES
	(1, 0, true, '2026-12-29 14:46:32.899659'),
	(2, 1, true, '2026-12-29 14:46:32.912476'),
	(3, 2, true, '2026-12-29 14:46:32.958153'),
	(4, 3, true, '2026-12-29 14:46:32.993962');
INSERT INTO public.history OVERRIDING SYSTEM VALUE VALUES
	(1, '5c:3c:00:6d:2d:28', '2026-12-29 14:46:33.367534+00', 'exploration', 'blocked', 'unauthorized: the BMC rejected the login of "root" (HTTP 401 Unauthorized)'),
	(2, '5c:3c:00:f8:09:b8', '2026-12-29 14:46:33.383926+00', 'exploration', 'password_changed', 'to the unique password'),
	(3, '5c:3c:00:8d:55:70', '2026-12-29 14:46:33.398191+00', 'exploration', 'password_changed', 'to the unique password'),
	(4, '5c:3c:00:cd:26:f8', '2026-12-29 14:46:33.398191+00', 'exploration', 'password_changed', 'to the site password'),
	(5, '5c:3c:00:8d:25:40', '2026-12-29 14:46:33.406615+00', 'exploration', 'password_changed', 'to the unique password'),
	(6, '5c:3c:00:81:25:98', '2026-12-29 14:46:33.415749+00', 'exploration', 'password_changed', 'to the site password'),
	(7, '5c:3c:00:10:f9:40', '2026-12-29 14:46:33.415749+00', 'exploration', 'password_changed', 'to the unique password'),
	(8, '5c:3c:00:14:9b:f8', '2026-12-29 14:46:33.415749+00', 'exploration', 'password_changed', 'to the unique password'),
	(9, '5c:3c:00:0d:1a:a0', '2026-12-29 14:46:33.415749+00', 'exploration', 'password_changed', 'to the site password'),
	(10, '5c:3c:00:2b:08:50', '2026-12-29 14:46:33.421132+00', 'exploration', 'password_changed', 'to the unique password'),
	(11, '5c:3c:00:8d:55:70', '2026-12-29 14:46:33.439173+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ713AME; once one does, next is to set its password'),
	(12, '5c:3c:00:cd:26:f8', '2026-12-29 14:46:33.439173+00', '', 'alert', 'clock_skew: the BMC''s clock is 60 minutes ahead'),
	(13, '5c:3c:00:10:f9:40', '2026-12-29 14:46:33.462825+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ7047R8; once one does, next is to set its password'),
	(14, '5c:3c:00:14:9b:f8', '2026-12-29 14:46:33.462825+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ7054TX; once one does, next is to set its password'),
	(15, '5c:3c:00:2b:08:50', '2026-12-29 14:46:33.462825+00', 'preingestion', 'blocked', 'dpu_unclaimed: no one expected host lists serial MT26SZ70AQ8A; once one does, next is to set its password'),
	(16, '5c:3c:00:8d:25:40', '2026-12-29 14:46:33.462825+00', '', 'alert', 'firmware_outdated: bmc is at BF-23.10-4, below BF-24.04-5'),
	(17, '5c:3c:00:cd:26:f8', '2026-12-29 14:46:33.465096+00', 'identification', 'blocked', 'dpu_not_found: no explored DPU matches serial MT26SZ713AME'),
	(18, '5c:3c:00:f8:09:b8', '2026-12-29 14:46:33.516679+00', 'exploration', 'password_changed', 'to the site password'),
	(19, '5c:3c:00:8d:25:40', '2026-12-29 14:46:33.525868+00', 'exploration', 'password_changed', 'to the site password'),
	(20, '5c:3c:00:8d:55:70', '2026-12-29 14:46:33.534037+00', 'exploration', 'password_changed', 'to the site password'),
	(21, '5c:3c:00:8d:25:40', '2026-12-29 14:46:33.599907+00', 'preingestion', 'flash', 'bmc from BF-23.10-4 to BF-24.10-17'),
	(22, '5c:3c:00:8d:25:40', '2026-12-29 14:46:33.6192+00', 'preingestion', 'reset_bmc', 'to run bmc BF-24.10-17'),
	(23, '5c:3c:00:f8:09:b8', '2026-12-29 14:46:33.689923+00', 'init', 'set_bios', 'Enable OP-TEE, Host Privilege Level'),
	(24, '5c:3c:00:f8:09:b8', '2026-12-29 14:46:33.720406+00', 'init', 'restart', 'for init'),
	(25, '5c:3c:00:8d:55:70', '2026-12-29 14:46:33.72767+00', 'init', 'set_bios', 'Enable OP-TEE, Host Privilege Level'),
	(26, '5c:3c:00:8d:55:70', '2026-12-29 14:46:33.805108+00', 'init', 'restart', 'for init'),
	(27, '5c:3c:00:81:25:98', '2026-12-29 14:46:34.544059+00', 'init', 'set_bios', 'AcPwrRcvryUserDelay, SerialComm, SriovGlobalEnable'),
	(28, '5c:3c:00:81:25:98', '2026-12-29 14:46:34.567878+00', 'init', 'power_off', 'for init'),
	(29, '5c:3c:00:81:25:98', '2026-12-29 14:46:34.59152+00', 'init', 'power_on', 'for init'),
	(30, '5c:3c:00:8d:25:40', '2026-12-29 14:46:34.608904+00', 'preingestion', 'firmware_updated', 'bmc is at BF-24.10-17'),
	(31, '5c:3c:00:8d:25:40', '2026-12-29 14:46:34.643741+00', '', 'alert_cleared', 'firmware_outdated'),
	(32, '5c:3c:00:8d:25:40', '2026-12-29 14:46:34.68987+00', 'init', 'set_bios', 'Enable OP-TEE, Host Privilege Level'),
	(33, '5c:3c:00:8d:25:40', '2026-12-29 14:46:34.704437+00', 'init', 'restart', 'for init'),
	(34, '5c:3c:00:cd:26:f8', '2026-12-29 14:46:34.808083+00', 'init', 'set_bios', 'AcPwrRcvryUserDelay, SerialComm, SriovGlobalEnable'),
	(35, '5c:3c:00:cd:26:f8', '2026-12-29 14:46:34.849724+00', 'init', 'power_off', 'for init'),
	(36, '5c:3c:00:cd:26:f8', '2026-12-29 14:46:34.854285+00', 'init', 'power_on', 'for init'),
	(37, '5c:3c:00:0d:1a:a0', '2026-12-29 14:46:35.63153+00', 'init', 'set_bios', 'AcPwrRcvryUserDelay, SerialComm, SriovGlobalEnable'),
	(38, '5c:3c:00:0d:1a:a0', '2026-12-29 14:46:35.657382+00', 'init', 'power_off', 'for init'),
	(39, '5c:3c:00:0d:1a:a0', '2026-12-29 14:46:35.660621+00', 'init', 'power_on', 'for init'),
	(40, '5c:3c:00:4d:2c:98', '2026-12-29 14:46:36.79125+00', 'exploration', 'password_changed', 'to the site password'),
	(41, '5c:3c:00:4d:2c:98', '2026-12-29 14:46:36.802851+00', '', 'alert', 'firmware_outdated: bmc is at 6.00.30.00, below 6.10.80.00; uefi is at 1.8.2, below 1.10.2'),
	(42, '5c:3c:00:4d:2c:98', '2026-12-29 14:46:36.816516+00', 'preingestion', 'flash', 'bmc from 6.00.30.00 to 7.10.50.00'),
	(43, '5c:3c:00:2b:08:50', '2026-12-29 14:46:36.877647+00', 'exploration', 'password_changed', 'to the site password'),
	(44, '5c:3c:00:cd:3d:70', '2026-12-29 14:46:36.932388+00', 'exploration', 'password_changed', 'to the site password'),
	(45, '5c:3c:00:cd:3d:70', '2026-12-29 14:46:36.943721+00', '', 'alert', 'firmware_outdated: bmc is at 6.00.30.00, below 6.10.80.00; uefi is at 1.8.2, below 1.10.2'),
	(46, '5c:3c:00:14:9b:f8', '2026-12-29 14:46:37.002964+00', 'exploration', 'password_changed', 'to the site password'),
	(47, '5c:3c:00:6d:2d:28', '2026-12-29 14:46:38.5543+00', 'exploration', 'password_changed', 'to the unique password');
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
	('5c:3c:00:cd:26:f8', '{"known":{"id":"20e0a2240d4e2184d8bea4e7","source":"site","username":"root","sealed":"AWnf1rszmumiB7qiZNjCALiUkgpr6YZsH0a1bxu46/xOJgW+xqSOzz9JQfk="},"rejected":{"20e0a2240d4e2184d8bea4e7":"0001-01-01T00:00:00Z","bd2ca46263ba35a3812ba44e":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:f8:09:b8', '{"known":{"id":"23b72f7d728ac30118878ba5","source":"site","username":"root","sealed":"AQWorTyYo/W8hsKWMC9stCbtLVQ7QM2b9QpokZQsH5v5VY1WRPDJ7dGzxnw=","dpu":true},"rejected":{"23b72f7d728ac30118878ba5":"0001-01-01T00:00:00Z","7db42814b7f6c2c6f88bb8da":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:6d:2d:28', '{"known":{"id":"06581a2566d9c8efbc42122f","source":"unique","username":"root","sealed":"AT5VL9/1eF1KzQ1u5/62PWTXew5R5R72maHPlxokc5/4+4zJrrcJiFpd4tpj","dpu":true},"rejected":{"06581a2566d9c8efbc42122f":"0001-01-01T00:00:00Z","8cc4554d7ca6645b09c8fe4e":"2026-12-29T14:46:33.331541139Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:8d:55:70', '{"known":{"id":"4b7254df0019bae659673fb6","source":"site","username":"root","sealed":"AV8D5lfh+0RKMcLw2TCI/o5FEM40hVkRXnXjRW6JexgxqZehzUVLlJz3GcE=","dpu":true},"rejected":{"05a11760229f6b00ac1ce53e":"0001-01-01T00:00:00Z","4b7254df0019bae659673fb6":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:8d:25:40', '{"known":{"id":"b0e8e28aa120036441077198","source":"site","username":"root","sealed":"ASTAsf35iPcCR4h27nASGAVEv9o+uIExUnzZ8Mk7Qt1z1JBq7JcCzIZ9raI=","dpu":true},"rejected":{"5d8418c13e4fc1d54d32c8a6":"0001-01-01T00:00:00Z","b0e8e28aa120036441077198":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:cd:3d:70', '{"known":{"id":"7def5f5becaa94210837e6b2","source":"site","username":"root","sealed":"AUQpgoNR87vebbyNuIkFTcqkaA5iFF3XjuXxpKUTOpS/uV5L3cchCOfsNv0="},"rejected":{"17d766f29375537bf8956012":"0001-01-01T00:00:00Z","7def5f5becaa94210837e6b2":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:81:25:98', '{"known":{"id":"f233699683f74abdc582bbcb","source":"site","username":"root","sealed":"ASbX3dlub9n+plpTUJtH944bF5JkKpHuw1L25u+YAQvONK5T6UcDoFF72dA="},"rejected":{"ba153112e1c657724f84d3f0":"0001-01-01T00:00:00Z","f233699683f74abdc582bbcb":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:2b:08:50', '{"known":{"id":"8c1e13790d76b1c0eb128b8e","source":"site","username":"root","sealed":"ASqh6UxrYN3yKzj/xmyD1F7qCpXBm95UkJ7sBmbIgSNwtt/0CkaM1WXCDsY=","dpu":true},"rejected":{"8c1e13790d76b1c0eb128b8e":"0001-01-01T00:00:00Z","ce4b48b1cd87fe014c268c77":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:14:9b:f8', '{"known":{"id":"0aa4aec21bf274c130f16d89","source":"site","username":"root","sealed":"AcAgZgnHHjIot7mTJxhnsTXck4RjfrkT6GkWRds7RVu0JKIf0L92ACXbyo0=","dpu":true},"rejected":{"0aa4aec21bf274c130f16d89":"0001-01-01T00:00:00Z","bd8326c4cb8ddc2ab1d0f739":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:10:f9:40', '{"known":{"id":"0351f4caa709ab4776480498","source":"unique","username":"root","sealed":"AR4USIJ/ZaLR+hQH2InWVxfv2ph0/tLJcqV1Bv9N6/Lfer9j2RswD/ECiaMq","dpu":true},"rejected":{"0351f4caa709ab4776480498":"0001-01-01T00:00:00Z","factory":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:0d:1a:a0', '{"known":{"id":"332868c631ce24775f0a10a2","source":"site","username":"root","sealed":"AQUPvatDH89T5yxu9ChmQF4qvfW6fbVps4A6pJYWvBBHY/HW6K4z8NzG3bo="},"rejected":{"332868c631ce24775f0a10a2":"0001-01-01T00:00:00Z","d16449f08a3ce22cddc4ea47":"0001-01-01T00:00:00Z"}}'),
	('5c:3c:00:4d:2c:98', '{"known":{"id":"190ae856d9f941d123c71fc0","source":"site","username":"root","sealed":"AWVjCAe0sPU7fK4qyB2mRYTh1cQMWb0dCuyJWmpdMebs0lJgKSnMxhrhxPw="},"rejected":{"190ae856d9f941d123c71fc0":"0001-01-01T00:00:00Z","591bf840e4e8bb3bc2150f79":"0001-01-01T00:00:00Z"}}');
INSERT INTO public.machines VALUES
	('c5347b2e-8d8d-50f5-b430-862be960248d', 'host', 'CNSIM00Z71095K', '5c:3c:00:81:25:98', NULL, '', 'a1', '{"model": "PowerEdge R750", "vendor": "Dell Inc.", "boot_mac": "5c:3c:00:f8:09:ba", "part_number": "0SIM75A01", "system_path": "/redfish/v1/Systems/System.Embedded.1"}', '2026-12-29 14:46:33.599448+00', NULL),
	('e1f3a958-e478-5f52-a503-36bbcded34ec', 'dpu', 'MT26SZ71W09P', '5c:3c:00:f8:09:b8', 'c5347b2e-8d8d-50f5-b430-862be960248d', '', 'a1', '{"model": "Bluefield 3 SmartNIC Main Card", "pf_mac": "5c:3c:00:f8:09:ba", "vendor": "Nvidia", "primary": true, "part_number": "900-9D3B6-00CV-AA0"}', '2026-12-29 14:46:33.599448+00', '2026-12-29 14:46:34.518828+00'),
	('c8a56dcd-1872-5e87-9d0e-7b30add52f19', 'dpu', 'MT26SZ713AME', '5c:3c:00:8d:55:70', '54072d5b-9049-5c7d-b18c-a2f405987a94', '', 'a1', '{"model": "Bluefield 3 SmartNIC Main Card", "pf_mac": "5c:3c:00:8d:55:72", "vendor": "Nvidia", "primary": true, "part_number": "900-9D3B6-00CV-AA0"}', '2026-12-29 14:46:33.664881+00', '2026-12-29 14:46:34.776619+00'),
	('0f9895b8-2f1d-558a-9c4f-c29846116c32', 'dpu', 'MT26SZ713958', '5c:3c:00:8d:25:40', '56356678-42f0-5a09-b257-b6127f49676e', '', 'a1', '{"model": "Bluefield 3 SmartNIC Main Card", "pf_mac": "5c:3c:00:8d:25:42", "vendor": "Nvidia", "primary": true, "part_number": "900-9D3B6-00CV-AA0"}', '2026-12-29 14:46:34.673027+00', '2026-12-29 14:46:35.610907+00'),
	('54072d5b-9049-5c7d-b18c-a2f405987a94', 'host', 'CNSIM00Z71K96X', '5c:3c:00:cd:26:f8', NULL, '', 'a1', '{"model": "PowerEdge R750", "vendor": "Dell Inc.", "boot_mac": "5c:3c:00:8d:55:72", "part_number": "0SIM75A01", "system_path": "/redfish/v1/Systems/System.Embedded.1"}', '2026-12-29 14:46:33.664881+00', '2026-12-29 14:46:35.640619+00'),
	('56356678-42f0-5a09-b257-b6127f49676e', 'host', 'CNSIM00Z7038SL', '5c:3c:00:0d:1a:a0', NULL, '', 'a1', '{"model": "PowerEdge R750", "vendor": "Dell Inc.", "boot_mac": "5c:3c:00:8d:25:42", "part_number": "0SIM75A01", "system_path": "/redfish/v1/Systems/System.Embedded.1"}', '2026-12-29 14:46:34.673027+00', '2026-12-29 14:46:36.699871+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES
	(67, 'muster.endpoint.leased', '{5c:3c:00:39:41:b8}', '{00000000-0000-0000-0000-000000000000}', '2026-12-29 14:46:37.062816+00'),
	(68, 'muster.endpoint.explored', '{5c:3c:00:6d:2d:28}', '{00000000-0000-0000-0000-000000000000}', '2026-12-29 14:46:38.5543+00'),
	(69, 'muster.host.affected', '{5c:3c:00:6d:2d:28}', '{00000000-0000-0000-0000-000000000000}', '2026-12-29 14:46:38.5543+00');
INSERT INTO public.paces VALUES
	('identification', '{"2026-12-29 14:46:35.042269+00"}', '{6}', '{0}'),
	('creation', '{"2026-12-29 14:46:35.042269+00"}', '{6}', '{0}'),
	('preingestion', '{"2026-12-29 14:46:35.042269+00","2026-12-29 14:46:37.058302+00"}', '{6,8}', '{0,2}'),
	('init', '{"2026-12-29 14:46:35.042269+00","2026-12-29 14:46:37.058302+00"}', '{2,5}', '{4,1}'),
	('dhcp', '{"2026-12-29 14:46:35.042269+00","2026-12-29 14:46:37.058302+00","2026-12-29 14:46:39.061372+00"}', '{10,12,13}', '{4,2,1}'),
	('exploration', '{"2026-12-29 14:46:35.042269+00","2026-12-29 14:46:37.058302+00","2026-12-29 14:46:39.061372+00"}', '{9,11,12}', '{0,0,1}');
INSERT INTO public.pairing_facts VALUES
	('5c:3c:00:10:f9:40', '{"mac":"5c:3c:00:10:f9:40","kind":"dpu","serial":"MT26SZ7047R8","dpu":{"bmc_mac":"5c:3c:00:10:f9:40","serial":"MT26SZ7047R8","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:10:f9:42","oob_mac":"5c:3c:00:10:f9:41","mode":"dpu"}}'),
	('5c:3c:00:cd:26:f8', '{"mac":"5c:3c:00:cd:26:f8","kind":"host","serial":"CNSIM00Z71K96X","passed":true,"listed":"host","revision":"5d7936026b472613","host":{"policy":"auto","pcie":[{"serial":"MT26SZ713AME","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z71K96X","chassis":"System.Embedded.1"},{"serial":"P1002Z71K96X","chassis":"System.Embedded.1"},{"serial":"P1003Z71K96X","chassis":"System.Embedded.1"},{"serial":"P1000Z71K96X","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z71K96X","chassis":"System.Embedded.1"},{"serial":"MT26SZ713AME","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:cd:26:f9","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:cd:26:fa","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:cd:26:fb","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:cd:26:fc","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:8d:55:72","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C008D5572,0x1)"}]}}'),
	('5c:3c:00:0d:1a:a0', '{"mac":"5c:3c:00:0d:1a:a0","kind":"host","serial":"CNSIM00Z7038SL","passed":true,"listed":"host","revision":"067af2afb99a0aeb","host":{"policy":"auto","pcie":[{"serial":"MT26SZ713958","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z7038SL","chassis":"System.Embedded.1"},{"serial":"P1002Z7038SL","chassis":"System.Embedded.1"},{"serial":"P1003Z7038SL","chassis":"System.Embedded.1"},{"serial":"P1000Z7038SL","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z7038SL","chassis":"System.Embedded.1"},{"serial":"MT26SZ713958","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:0d:1a:a1","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:0d:1a:a2","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:0d:1a:a3","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:0d:1a:a4","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:8d:25:42","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C008D2542,0x1)"}]}}'),
	('5c:3c:00:81:25:98', '{"mac":"5c:3c:00:81:25:98","kind":"host","serial":"CNSIM00Z71095K","passed":true,"listed":"host","revision":"eef561f98e6aba36","host":{"policy":"auto","pcie":[{"serial":"MT26SZ71W09P","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z71095K","chassis":"System.Embedded.1"},{"serial":"P1002Z71095K","chassis":"System.Embedded.1"},{"serial":"P1003Z71095K","chassis":"System.Embedded.1"},{"serial":"P1000Z71095K","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z71095K","chassis":"System.Embedded.1"},{"serial":"MT26SZ71W09P","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:81:25:99","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:81:25:9a","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:81:25:9b","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:81:25:9c","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:f8:09:ba","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C00F809BA,0x1)"}]}}'),
	('5c:3c:00:f8:09:b8', '{"mac":"5c:3c:00:f8:09:b8","kind":"dpu","serial":"MT26SZ71W09P","passed":true,"dpu":{"bmc_mac":"5c:3c:00:f8:09:b8","serial":"MT26SZ71W09P","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:f8:09:ba","oob_mac":"5c:3c:00:f8:09:b9","mode":"dpu"}}'),
	('5c:3c:00:8d:25:40', '{"mac":"5c:3c:00:8d:25:40","kind":"dpu","serial":"MT26SZ713958","passed":true,"dpu":{"bmc_mac":"5c:3c:00:8d:25:40","serial":"MT26SZ713958","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:8d:25:42","oob_mac":"5c:3c:00:8d:25:41","mode":"dpu"}}'),
	('5c:3c:00:2b:08:50', '{"mac":"5c:3c:00:2b:08:50","kind":"dpu","serial":"MT26SZ70AQ8A","passed":true,"dpu":{"bmc_mac":"5c:3c:00:2b:08:50","serial":"MT26SZ70AQ8A","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:2b:08:52","oob_mac":"5c:3c:00:2b:08:51","mode":"dpu"}}'),
	('5c:3c:00:14:9b:f8', '{"mac":"5c:3c:00:14:9b:f8","kind":"dpu","serial":"MT26SZ7054TX","passed":true,"dpu":{"bmc_mac":"5c:3c:00:14:9b:f8","serial":"MT26SZ7054TX","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:14:9b:fa","oob_mac":"5c:3c:00:14:9b:f9","mode":"dpu"}}'),
	('5c:3c:00:8d:55:70', '{"mac":"5c:3c:00:8d:55:70","kind":"dpu","serial":"MT26SZ713AME","passed":true,"dpu":{"bmc_mac":"5c:3c:00:8d:55:70","serial":"MT26SZ713AME","part_number":"900-9D3B6-00CV-AA0","vendor":"Nvidia","model":"Bluefield 3 SmartNIC Main Card","pf_mac":"5c:3c:00:8d:55:72","oob_mac":"5c:3c:00:8d:55:71","mode":"dpu"}}'),
	('5c:3c:00:4d:2c:98', '{"mac":"5c:3c:00:4d:2c:98","kind":"host","serial":"CNSIM00Z70K9CK","listed":"host","revision":"cc38466b70d55d97","host":{"policy":"auto","pcie":[{"serial":"MT26SZ70AQ8A","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z70K9CK","chassis":"System.Embedded.1"},{"serial":"P1002Z70K9CK","chassis":"System.Embedded.1"},{"serial":"P1003Z70K9CK","chassis":"System.Embedded.1"},{"serial":"P1000Z70K9CK","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z70K9CK","chassis":"System.Embedded.1"},{"serial":"MT26SZ70AQ8A","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:4d:2c:99","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:4d:2c:9a","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:4d:2c:9b","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:4d:2c:9c","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:2b:08:52","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C002B0852,0x1)"}]}}'),
	('5c:3c:00:cd:3d:70', '{"mac":"5c:3c:00:cd:3d:70","kind":"host","serial":"CNSIM00Z71K9VE","listed":"host","revision":"366f39a9ba92ad63","host":{"policy":"auto","pcie":[{"serial":"MT26SZ7054TX","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"},{"serial":"P1001Z71K9VE","chassis":"System.Embedded.1"},{"serial":"P1002Z71K9VE","chassis":"System.Embedded.1"},{"serial":"P1003Z71K9VE","chassis":"System.Embedded.1"},{"serial":"P1000Z71K9VE","chassis":"System.Embedded.1"}],"chassis":[{"serial":"P1000Z71K9VE","chassis":"System.Embedded.1"},{"serial":"MT26SZ7054TX","part":"900-9D3B6-00CV-AA0","chassis":"System.Embedded.1"}],"nics":[{"id":"NIC.Embedded.1-1-1","mac":"5c:3c:00:cd:3d:71","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)"},{"id":"NIC.Embedded.2-1-1","mac":"5c:3c:00:cd:3d:72","uefi_path":"PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)"},{"id":"NIC.Integrated.1-1-1","mac":"5c:3c:00:cd:3d:73","link_up":true,"uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)"},{"id":"NIC.Integrated.1-2-1","mac":"5c:3c:00:cd:3d:74","uefi_path":"PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)"},{"id":"NIC.Slot.5-1","mac":"5c:3c:00:14:9b:fa","uefi_path":"PciRoot(0x8)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(5C3C00149BFA,0x1)"}]}}');
INSERT INTO public.pool_values VALUES
	('lo-ip', 2135031809, 'e1f3a958-e478-5f52-a503-36bbcded34ec'),
	('lo-ip', 2135031810, 'c8a56dcd-1872-5e87-9d0e-7b30add52f19'),
	('lo-ip', 2135031811, '0f9895b8-2f1d-558a-9c4f-c29846116c32');
INSERT INTO public.progress VALUES
	('5c:3c:00:ee:07:48', 'dhcp', 'pending', 'awaiting_dhcp', '', '2026-12-29 14:46:33.14588+00', NULL, NULL, '2026-12-29 14:46:33.14588+00'),
	('5c:3c:00:f8:09:b8', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.159724+00', '2026-12-29 14:46:33.159724+00', '2026-12-29 14:46:33.22354+00', '2026-12-29 14:46:33.22354+00'),
	('5c:3c:00:0d:1a:a0', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.252207+00'),
	('5c:3c:00:10:f9:40', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.252207+00'),
	('5c:3c:00:2b:08:50', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.252207+00'),
	('5c:3c:00:6d:2d:28', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.252207+00'),
	('5c:3c:00:8d:25:40', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.252207+00'),
	('5c:3c:00:8d:55:70', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.219201+00', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.252207+00'),
	('5c:3c:00:81:25:98', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.159464+00', '2026-12-29 14:46:33.159464+00', '2026-12-29 14:46:33.257065+00', '2026-12-29 14:46:33.257065+00'),
	('5c:3c:00:14:9b:f8', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.251815+00', '2026-12-29 14:46:33.251815+00', '2026-12-29 14:46:33.277948+00', '2026-12-29 14:46:33.277948+00'),
	('5c:3c:00:cd:26:f8', 'dhcp', 'done', '', '', '2026-12-29 14:46:33.251815+00', '2026-12-29 14:46:33.251815+00', '2026-12-29 14:46:33.277948+00', '2026-12-29 14:46:33.277948+00'),
	('5c:3c:00:f8:09:b8', 'exploration', 'done', '', '', '2026-12-29 14:46:33.22354+00', '2026-12-29 14:46:33.238864+00', '2026-12-29 14:46:33.383926+00', '2026-12-29 14:46:33.383926+00'),
	('5c:3c:00:8d:55:70', 'exploration', 'done', '', '', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.268219+00', '2026-12-29 14:46:33.398191+00', '2026-12-29 14:46:33.398191+00'),
	('5c:3c:00:cd:26:f8', 'exploration', 'done', '', '', '2026-12-29 14:46:33.277948+00', '2026-12-29 14:46:33.287601+00', '2026-12-29 14:46:33.398191+00', '2026-12-29 14:46:33.398191+00'),
	('5c:3c:00:8d:25:40', 'exploration', 'done', '', '', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.269092+00', '2026-12-29 14:46:33.406615+00', '2026-12-29 14:46:33.406615+00'),
	('5c:3c:00:0d:1a:a0', 'exploration', 'done', '', '', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.26873+00', '2026-12-29 14:46:33.415749+00', '2026-12-29 14:46:33.415749+00'),
	('5c:3c:00:10:f9:40', 'exploration', 'done', '', '', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.268817+00', '2026-12-29 14:46:33.415749+00', '2026-12-29 14:46:33.415749+00'),
	('5c:3c:00:14:9b:f8', 'exploration', 'done', '', '', '2026-12-29 14:46:33.277948+00', '2026-12-29 14:46:33.287905+00', '2026-12-29 14:46:33.415749+00', '2026-12-29 14:46:33.415749+00'),
	('5c:3c:00:81:25:98', 'exploration', 'done', '', '', '2026-12-29 14:46:33.257065+00', '2026-12-29 14:46:33.288085+00', '2026-12-29 14:46:33.415749+00', '2026-12-29 14:46:33.415749+00'),
	('5c:3c:00:2b:08:50', 'exploration', 'done', '', '', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.268917+00', '2026-12-29 14:46:33.421132+00', '2026-12-29 14:46:33.421132+00'),
	('5c:3c:00:cd:26:f8', 'preingestion', 'done', '', '', '2026-12-29 14:46:33.398191+00', '2026-12-29 14:46:33.402375+00', '2026-12-29 14:46:33.439173+00', '2026-12-29 14:46:33.439173+00'),
	('5c:3c:00:0d:1a:a0', 'preingestion', 'done', '', '', '2026-12-29 14:46:33.415749+00', '2026-12-29 14:46:33.454669+00', '2026-12-29 14:46:33.462825+00', '2026-12-29 14:46:33.462825+00'),
	('5c:3c:00:10:f9:40', 'preingestion', 'blocked', 'dpu_unclaimed', 'no one expected host lists serial MT26SZ7047R8; once one does, next is to set its password', '2026-12-29 14:46:33.415749+00', '2026-12-29 14:46:33.454669+00', NULL, '2026-12-29 14:46:33.462825+00'),
	('5c:3c:00:81:25:98', 'preingestion', 'done', '', '', '2026-12-29 14:46:33.415749+00', '2026-12-29 14:46:33.454669+00', '2026-12-29 14:46:33.462825+00', '2026-12-29 14:46:33.462825+00'),
	('5c:3c:00:f8:09:b8', 'preingestion', 'done', '', '', '2026-12-29 14:46:33.383926+00', '2026-12-29 14:46:33.454669+00', '2026-12-29 14:46:33.530672+00', '2026-12-29 14:46:33.530672+00'),
	('5c:3c:00:8d:55:70', 'preingestion', 'done', '', '', '2026-12-29 14:46:33.398191+00', '2026-12-29 14:46:33.402375+00', '2026-12-29 14:46:33.580851+00', '2026-12-29 14:46:33.580851+00'),
	('5c:3c:00:81:25:98', 'identification', 'done', '', '', '2026-12-29 14:46:33.462825+00', '2026-12-29 14:46:33.471692+00', '2026-12-29 14:46:33.579821+00', '2026-12-29 14:46:33.579821+00'),
	('5c:3c:00:8d:55:70', 'identification', 'done', '', '', '2026-12-29 14:46:33.580851+00', '2026-12-29 14:46:33.588473+00', '2026-12-29 14:46:33.620592+00', '2026-12-29 14:46:33.620592+00'),
	('5c:3c:00:cd:26:f8', 'identification', 'done', '', '', '2026-12-29 14:46:33.439173+00', '2026-12-29 14:46:33.455093+00', '2026-12-29 14:46:33.620592+00', '2026-12-29 14:46:33.620592+00'),
	('5c:3c:00:cd:3d:70', 'exploration', 'done', '', '', '2026-12-29 14:46:36.89428+00', '2026-12-29 14:46:36.897525+00', '2026-12-29 14:46:36.932388+00', '2026-12-29 14:46:36.932388+00'),
	('5c:3c:00:8d:55:70', 'creation', 'done', '', '', '2026-12-29 14:46:33.620592+00', '2026-12-29 14:46:33.664881+00', '2026-12-29 14:46:33.687957+00', '2026-12-29 14:46:33.687957+00'),
	('5c:3c:00:cd:26:f8', 'creation', 'done', '', '', '2026-12-29 14:46:33.620592+00', '2026-12-29 14:46:33.664881+00', '2026-12-29 14:46:33.687957+00', '2026-12-29 14:46:33.687957+00'),
	('5c:3c:00:8d:25:40', 'preingestion', 'done', '', '', '2026-12-29 14:46:33.406615+00', '2026-12-29 14:46:33.454669+00', '2026-12-29 14:46:34.643741+00', '2026-12-29 14:46:34.643741+00'),
	('5c:3c:00:0d:1a:a0', 'identification', 'done', '', '', '2026-12-29 14:46:33.462825+00', '2026-12-29 14:46:33.471692+00', '2026-12-29 14:46:34.662563+00', '2026-12-29 14:46:34.662563+00'),
	('5c:3c:00:4d:2c:98', 'dhcp', 'done', '', '', '2026-12-29 14:46:36.759637+00', '2026-12-29 14:46:36.759637+00', '2026-12-29 14:46:36.761221+00', '2026-12-29 14:46:36.761221+00'),
	('5c:3c:00:4d:2c:98', 'preingestion', 'pending', 'updating_firmware', 'bmc from 6.00.30.00 to 7.10.50.00: the BMC is writing it', '2026-12-29 14:46:36.79125+00', '2026-12-29 14:46:36.794772+00', NULL, '2026-12-29 14:46:36.802851+00'),
	('5c:3c:00:cd:3d:70', 'dhcp', 'done', '', '', '2026-12-29 14:46:36.866069+00', '2026-12-29 14:46:36.866069+00', '2026-12-29 14:46:36.89428+00', '2026-12-29 14:46:36.89428+00'),
	('5c:3c:00:2b:08:50', 'preingestion', 'done', '', '', '2026-12-29 14:46:33.421132+00', '2026-12-29 14:46:33.454669+00', '2026-12-29 14:46:36.898622+00', '2026-12-29 14:46:36.898622+00'),
	('5c:3c:00:14:9b:f8', 'preingestion', 'done', '', '', '2026-12-29 14:46:33.415749+00', '2026-12-29 14:46:33.454669+00', '2026-12-29 14:46:37.016115+00', '2026-12-29 14:46:37.016115+00'),
	('5c:3c:00:39:41:b8', 'exploration', 'pending', '', '', '2026-12-29 14:46:37.062816+00', NULL, NULL, '2026-12-29 14:46:37.062816+00'),
	('5c:3c:00:39:41:b8', 'dhcp', 'done', '', '', '2026-12-29 14:46:37.040381+00', '2026-12-29 14:46:37.040381+00', '2026-12-29 14:46:37.062816+00', '2026-12-29 14:46:37.062816+00'),
	('5c:3c:00:6d:2d:28', 'exploration', 'done', '', '', '2026-12-29 14:46:33.252207+00', '2026-12-29 14:46:33.269005+00', '2026-12-29 14:46:38.5543+00', '2026-12-29 14:46:38.5543+00'),
	('5c:3c:00:f8:09:b8', 'identification', 'done', '', '', '2026-12-29 14:46:33.530672+00', '2026-12-29 14:46:33.536956+00', '2026-12-29 14:46:33.579821+00', '2026-12-29 14:46:33.579821+00'),
	('5c:3c:00:81:25:98', 'creation', 'done', '', '', '2026-12-29 14:46:33.579821+00', '2026-12-29 14:46:33.599448+00', '2026-12-29 14:46:33.636087+00', '2026-12-29 14:46:33.636087+00'),
	('5c:3c:00:f8:09:b8', 'creation', 'done', '', '', '2026-12-29 14:46:33.579821+00', '2026-12-29 14:46:33.599448+00', '2026-12-29 14:46:33.636087+00', '2026-12-29 14:46:33.636087+00'),
	('5c:3c:00:f8:09:b8', 'init', 'done', '', '', '2026-12-29 14:46:33.636087+00', '2026-12-29 14:46:33.668086+00', '2026-12-29 14:46:34.524404+00', '2026-12-29 14:46:34.524404+00'),
	('5c:3c:00:8d:25:40', 'identification', 'done', '', '', '2026-12-29 14:46:34.643741+00', '2026-12-29 14:46:34.647485+00', '2026-12-29 14:46:34.662563+00', '2026-12-29 14:46:34.662563+00'),
	('5c:3c:00:0d:1a:a0', 'creation', 'done', '', '', '2026-12-29 14:46:34.662563+00', '2026-12-29 14:46:34.673027+00', '2026-12-29 14:46:34.674595+00', '2026-12-29 14:46:34.674595+00'),
	('5c:3c:00:8d:25:40', 'creation', 'done', '', '', '2026-12-29 14:46:34.662563+00', '2026-12-29 14:46:34.673027+00', '2026-12-29 14:46:34.674595+00', '2026-12-29 14:46:34.674595+00'),
	('5c:3c:00:8d:55:70', 'init', 'done', '', '', '2026-12-29 14:46:33.687957+00', '2026-12-29 14:46:33.707784+00', '2026-12-29 14:46:34.782035+00', '2026-12-29 14:46:34.782035+00'),
	('5c:3c:00:8d:25:40', 'init', 'done', '', '', '2026-12-29 14:46:34.674595+00', '2026-12-29 14:46:34.677731+00', '2026-12-29 14:46:35.613086+00', '2026-12-29 14:46:35.613086+00'),
	('5c:3c:00:cd:26:f8', 'init', 'done', '', '', '2026-12-29 14:46:33.687957+00', '2026-12-29 14:46:33.707784+00', '2026-12-29 14:46:35.646381+00', '2026-12-29 14:46:35.646381+00'),
	('5c:3c:00:81:25:98', 'init', 'pending', 'booting', 'BIOS attributes are not in effect: AcPwrRcvryUserDelay, SerialComm, SriovGlobalEnable', '2026-12-29 14:46:33.636087+00', '2026-12-29 14:46:33.668086+00', NULL, '2026-12-29 14:46:34.556408+00'),
	('5c:3c:00:0d:1a:a0', 'init', 'done', '', '', '2026-12-29 14:46:34.674595+00', '2026-12-29 14:46:34.677731+00', '2026-12-29 14:46:36.70465+00', '2026-12-29 14:46:36.70465+00'),
	('5c:3c:00:4d:2c:98', 'exploration', 'done', '', '', '2026-12-29 14:46:36.761221+00', '2026-12-29 14:46:36.763672+00', '2026-12-29 14:46:36.79125+00', '2026-12-29 14:46:36.79125+00'),
	('5c:3c:00:cd:3d:70', 'preingestion', 'pending', 'firmware_queue', '1 BMCs are flashed or reset at a time', '2026-12-29 14:46:36.932388+00', '2026-12-29 14:46:36.936472+00', NULL, '2026-12-29 14:46:36.943721+00'),
	('5c:3c:00:6d:2d:28', 'preingestion', 'pending', '', '', '2026-12-29 14:46:38.5543+00', NULL, NULL, '2026-12-29 14:46:38.5543+00'),
	('5c:3c:00:2b:08:50', 'identification', 'pending', 'awaiting_host', 'its host 5c:3c:00:4d:2c:98 is held by awaiting_preingestion', '2026-12-29 14:46:36.898622+00', '2026-12-29 14:46:36.911973+00', NULL, '2026-12-29 14:46:36.913738+00'),
	('5c:3c:00:14:9b:f8', 'identification', 'pending', 'awaiting_host', 'its host 5c:3c:00:cd:3d:70 is held by awaiting_preingestion', '2026-12-29 14:46:37.016115+00', '2026-12-29 14:46:37.02046+00', NULL, '2026-12-29 14:46:37.022775+00');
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
	('MT26SZ7047R8', 'dpu', '5c:3c:00:10:f9:40'),
	('MT26SZ7054TX', 'dpu', '5c:3c:00:14:9b:f8'),
	('MT26SZ70AQ8A', 'dpu', '5c:3c:00:2b:08:50'),
	('CNSIM00Z71095K', 'host', '5c:3c:00:81:25:98'),
	('MT26SZ71W09P', 'claim', '5c:3c:00:81:25:98'),
	('P1001Z71095K', 'claim', '5c:3c:00:81:25:98'),
	('P1002Z71095K', 'claim', '5c:3c:00:81:25:98'),
	('P1003Z71095K', 'claim', '5c:3c:00:81:25:98'),
	('P1000Z71095K', 'claim', '5c:3c:00:81:25:98'),
	('MT26SZ713958', 'dpu', '5c:3c:00:8d:25:40'),
	('CNSIM00Z71K96X', 'host', '5c:3c:00:cd:26:f8'),
	('MT26SZ713AME', 'claim', '5c:3c:00:cd:26:f8'),
	('P1001Z71K96X', 'claim', '5c:3c:00:cd:26:f8'),
	('P1002Z71K96X', 'claim', '5c:3c:00:cd:26:f8'),
	('P1003Z71K96X', 'claim', '5c:3c:00:cd:26:f8'),
	('P1000Z71K96X', 'claim', '5c:3c:00:cd:26:f8'),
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
	('key_check', '21d71f071d27d5cd0ac35a0b1d4d7900'),
	('configured/networks.admin', 'da9c3d776e13c1b7da0bd3148a26cc4b2ab986996b859fafc2dd650643e92d5b'),
	('configured/networks.oob', '6c772d0f1dbd14bd0dbe401f1f38fb1183a90a05fc77e448b26f14c23dc270d2'),
	('configured/networks.spare', '3e50a07aabc134524a686e0a07380b96baba8590d9deb91bbbaa742f033ba27d'),
	('configured/pools.fnn-asn', 'df65133e428e45942d47ba347579312137b3edd3015fdd864a4d62601ba5772f'),
	('configured/pools.lo-ip', 'a34c711b5b0de43e7d4d6d9cc560f2804919d6806771cde00b0514c5de71ce16'),
	('configured/pools.secondary-vtep-ip', 'df65133e428e45942d47ba347579312137b3edd3015fdd864a4d62601ba5772f'),
	('configured/exploration', '24d2a5535656ff883469602dcf6f5839c7e1f731f81a0c9184f38abbff6999ff'),
	('configured/preingestion', '9b4980d2a6b4b9dff97e2b06dce62751ab721f57dca44a4a066ac457c48d910c'),
	('configured/identification', '12d242c450839273beccdd22d61da3f5b0a6ad60d4b91caee9c148620b0506b4'),
	('configured/creation', 'b84e2ff7ae8af2f072a6535ab9689058bd3a457712dd61d7e1172fcae829e61b'),
	('configured/init', 'e9ffe5decf848ea0bbeb05939694eb322896b9a068599460ff0165f2eb1cf199');
INSERT INTO public.steps VALUES
	('5c:3c:00:81:25:98', 'init', '{"state": {"step": "verify", "since": "2026-12-29T14:46:34.600682551Z", "staged": true, "rebooted": "2026-12-29T14:46:34.550057063Z"}}', false),
	('5c:3c:00:cd:3d:70', 'preingestion', '{"state": {"updating": true}}', false),
	('5c:3c:00:4d:2c:98', 'preingestion', '{"state": {"flash": {"id": "386f4d06df4a", "from": "6.00.30.00", "step": "task", "task": "/redfish/v1/TaskService/Tasks/JID_100000000", "blame": true, "since": "2026-12-29T14:46:36.818488959Z", "silent": "2026-12-29T14:46:36.82060626Z", "version": "7.10.50.00", "component": "bmc", "description": "Dell Inc. PowerEdge R750 bmc 7.10.50.00"}, "updating": true}}', false);
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 4, true);
SELECT pg_catalog.setval('public.history_id_seq', 47, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 69, true);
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
