package export

import "github.com/muster/muster/pkg/client"

type (
	Asset       = client.Asset
	Handoff     = client.Handoff
	Omission    = client.Omission
	TargetGroup = client.TargetGroup
	AssetState  = client.AssetState
)

const (
	Expected    = client.AssetExpected
	Created     = client.AssetCreated
	Ready       = client.AssetReady
	Blocked     = client.AssetBlocked
	Unreachable = client.AssetUnreachable
	Removed     = client.AssetRemoved
	Detached    = client.AssetDetached
)
