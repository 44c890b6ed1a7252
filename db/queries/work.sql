-- WorkOwed names the background loops that have something to do: see store.Work. Each test reads the front of a queue.
-- name: WorkOwed :many
SELECT p.phase::text AS work FROM unnest(@phases::text[]) p (phase)
WHERE (SELECT true FROM due t WHERE t.phase = p.phase AND t.cause <> 'event' AND t.at <= now() ORDER BY t.at LIMIT 1)
   OR (SELECT true FROM due e WHERE e.phase = p.phase AND e.cause = 'event'
         AND e.at <= now() - make_interval(secs => @lost_after_seconds::float8) ORDER BY e.at LIMIT 1)
UNION ALL SELECT 'outbox' WHERE (SELECT true FROM outbox o ORDER BY o.id LIMIT 1)
UNION ALL SELECT 'claims' WHERE (SELECT true FROM claims c WHERE c.expires_at < now() ORDER BY c.expires_at LIMIT 1)
UNION ALL SELECT 'counts' WHERE EXISTS (SELECT FROM count_deltas)
UNION ALL SELECT 'entries' WHERE EXISTS (SELECT FROM changed_entries)
UNION ALL SELECT 'limits' WHERE (SELECT true FROM gate_changes g ORDER BY g.at LIMIT 1)
UNION ALL SELECT 'addresses' WHERE (SELECT true FROM addresses a WHERE a.reclaim_at <= now() ORDER BY a.reclaim_at LIMIT 1)
UNION ALL SELECT 'comparison'
WHERE (SELECT true FROM inspection_backlog b ORDER BY b.id LIMIT 1) OR EXISTS (SELECT FROM configuration_moves)
   OR (SELECT true FROM configurations h WHERE h.held_since IS NOT NULL ORDER BY h.held_since LIMIT 1);
