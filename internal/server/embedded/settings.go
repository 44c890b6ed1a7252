package embedded

// PostgresTuning returns the server's arguments that suit Muster's load, a
// write-heavy queue. Durability keeps PostgreSQL's defaults: on.
func PostgresTuning() []string {
	return []string{
		"-c", "max_connections=400",
		"-c", "shared_buffers=512MB",
		// A batch takes an advisory lock for each key and serial. With this much room, none has to be halved.
		"-c", "max_locks_per_transaction=256",
		// A site's bring-up should not have to share the disk with checkpoints.
		"-c", "max_wal_size=4GB",
		"-c", "checkpoint_timeout=15min",
		// Queue tables fill with dead rows in seconds.
		"-c", "autovacuum_naptime=10s",
		"-c", "autovacuum_vacuum_cost_limit=2000",
		// The data is cached, and no query runs long enough to repay compiling it.
		"-c", "random_page_cost=1.1",
		"-c", "jit=off",
	}
}
