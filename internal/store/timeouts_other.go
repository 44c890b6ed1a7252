//go:build !linux

package store

import "syscall"

// limitUnacknowledged needs Linux. Elsewhere the statement's own deadline ends the wait.
func limitUnacknowledged(string, string, syscall.RawConn) error { return nil }
