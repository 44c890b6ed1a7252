package redfish

import "time"

// Each limit is several times the largest value seen on real hardware.
const (
	defaultRequestTimeout  = time.Minute
	defaultFirmwareTimeout = 4 * time.Minute
	// timeoutsPerCall bounds a whole call, in units of the request timeout. With the
	// defaults it allows 90 replies of 20 s each.
	timeoutsPerCall = 30
	maxRetryAfter   = 10 * time.Minute

	maxRequestsPerCall = 2000
	maxBytesPerCall    = 64 << 20
	maxHeaderBytes     = 64 << 10
	maxBodyBytes       = 8 << 20
	maxRedirects       = 3

	maxDepth   = 64
	maxValues  = 1 << 19
	maxMembers = 1024
	maxPages   = 64

	maxTextBytes = 256
	maxLinkBytes = 1024
	maxWarnings  = 32
)
