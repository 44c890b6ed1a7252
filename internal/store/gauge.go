package store

import "github.com/muster/muster/internal/model/metrics"

// ScrapePool sends the figures of this replica's connections. It needs none itself.
func (s *Store) ScrapePool(out metrics.Scrape) {
	stat := s.pool.Stat()
	out.Count(metrics.Connections, int64(stat.AcquiredConns()), "busy")
	out.Count(metrics.Connections, int64(stat.IdleConns()), "idle")
	out.Count(metrics.ConnectionLimit, int64(stat.MaxConns()))
	out.Value(metrics.ConnectionWait, stat.EmptyAcquireWaitTime().Seconds())
}
