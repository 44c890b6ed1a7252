-- What rates and times left are worked out from.

-- +goose Up
-- How many BMCs had passed a phase, and how many were pending, at each of the last 64 times that
-- the first number changed, oldest first. That is two minutes of a fast phase and hours of a
-- slow one. A site at rest writes nothing.
CREATE TABLE paces (
    phase   text PRIMARY KEY,
    ats     timestamptz[] NOT NULL,
    passed  bigint[] NOT NULL,
    pending bigint[] NOT NULL
) WITH (fillfactor = 20);

-- +goose StatementBegin
CREATE FUNCTION sample_pace() RETURNS trigger LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- Only the fold writes to counts, so ingestion pays nothing for this.
CREATE TRIGGER sample_pace AFTER INSERT OR UPDATE ON counts FOR EACH ROW
WHEN (NEW.scope = 'progress' AND NEW.state IN ('done', 'skipped')) EXECUTE FUNCTION sample_pace();
