// Package export writes the inventory in the forms that other tools take. It does no I/O of its own.
package export

import "github.com/muster/muster/pkg/client"

// These are now in pkg/client.
type (
	Handoff    = client.Handoff
	Asset      = client.Asset
	AssetState = client.AssetState
	Omission   = client.Omission
)

// These are now in pkg/client.
const (
	Expected    = client.AssetExpected
	Created     = client.AssetCreated
	Ready       = client.AssetReady
	Blocked     = client.AssetBlocked
	Unreachable = client.AssetUnreachable
	Removed     = client.AssetRemoved
	Detached    = client.AssetDetached
)
