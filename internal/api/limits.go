package api

import "time"

// The API's limits, which docs/security.md lists. Those on pages and keys are in the routes' tags.
const (
	// For each address and role.
	requestsPerSecond = 1000
	requestBurst      = 5000
	maxInFlight       = 128
	// For each address.
	guessesPerSecond = 1
	guessBurst       = 20
	// maxClients is how many addresses are remembered.
	maxClients = 4096

	maxConnections = 1024
	maxHeaderBytes = 64 << 10
	headerTime     = 10 * time.Second
	bodyTime       = time.Minute
	answerTime     = time.Minute
	idleTime       = time.Minute
	// turnTime is how long a request waits for its turn at the database.
	turnTime = 3 * time.Second
	// inspectionTime is how long an export waits for pending verdicts.
	inspectionTime = 30 * time.Second
	// streamsAtOnce bounds the copies of the inventory that are in memory for each route.
	streamsAtOnce = 2

	maxDepth   = 32
	maxMembers = 500_000
)

// bodyLimit bounds one route's body. values counts the members of all of its lists and objects.
type bodyLimit struct {
	bytes  int64
	values int
}

// Each leaves room for 135,000 entries or keys.
var (
	// The largest file that can be imported, 64 MiB, takes 86 MiB in base64.
	importLimit    = bodyLimit{bytes: 86 << 20, values: 10_000_000}
	selectionLimit = bodyLimit{bytes: 16 << 20, values: maxMembers}
)

// entryLimit is many times what the fullest entry needs.
var entryLimit = bodyLimit{bytes: 1 << 20, values: 1000}
