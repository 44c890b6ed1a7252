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
	// maxParts bounds the parts of one machine, and maxPorts the ports of one adapter.
	maxParts = 1024
	maxPorts = 64

	maxTextBytes = 256
	maxLinkBytes = 1024
	maxWarnings  = 32
	// maxFirmwareNameBytes keeps a report small, since an inventory may have hundreds of members.
	maxFirmwareNameBytes = 80
	// maxShownBytes bounds each body in an [Exchange].
	maxShownBytes = 64 << 10

	// maxHandshakeBytes bounds a TLS handshake, and so the BMC's chain of certificates.
	maxHandshakeBytes = 32 << 10
	// maxHeldBytes bounds what one call keeps from one request to the next.
	maxHeldBytes = 4 << 20

	// sessionGrace is how long opening or ending a session may take once the caller has given up.
	sessionGrace = 5 * time.Second
	logoutTries  = 3
)

// The memory for what BMCs send; see memoryPool.
const (
	// ownMemoryBytes is what each client may hold without asking. It suffices for most replies.
	ownMemoryBytes    = 32 << 10
	sharedMemoryBytes = 48 << 20
	smallNeedBytes    = 256 << 10
	// evictionAge is how long a client may hold shared memory before it can be evicted.
	evictionAge = 2 * time.Second

	// firstBufferBytes is the room for a body of unknown length, which doubles as it fills.
	firstBufferBytes = 8 << 10

	// These estimate what a parsed header, an indexed JSON value and a decoded member take.
	bytesPerHeader = 96
	bytesPerValue  = 12
	bytesPerMember = 256
)
