package site

import (
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/pkg/client"
)

type Page[T any] = client.Page[T]

type (
	Filter           = client.Filter
	Status           = client.Status
	PhaseCounts      = client.PhaseCounts
	MachineCounts    = client.MachineCounts
	ReasonCount      = client.ReasonCount
	Usage            = client.Usage
	Pace             = client.Pace
	PhasePace        = client.PhasePace
	Limit            = client.Limit
	LimitCause       = client.LimitCause
	Timing           = client.Timing
	Outstanding      = client.Outstanding
	Endpoint         = client.Endpoint
	EndpointDetail   = client.EndpointDetail
	State            = client.State
	Alert            = client.Alert
	RevealedLogin    = client.RevealedLogin
	Standing         = client.Standing
	Machine          = client.Machine
	Rack             = client.Rack
	Result           = client.Result
	MendSelection    = client.MendSelection
	Mended           = client.Mended
	MendedItem       = client.MendedItem
	Selection        = client.Selection
	Reprocessed      = client.Reprocessed
	PlanPage         = client.PlanPage
	Planned          = client.Planned
	Rollout          = client.Rollout
	Explanation      = client.Explanation
	Moment           = client.Moment
	MissingDPU       = client.MissingDPU
	Hint             = client.Hint
	HintKind         = client.HintKind
	Comparison       = client.Comparison
	Discrepancy      = client.Discrepancy
	Difference       = client.Difference
	Verdict          = client.Verdict
	EntryAction      = client.EntryAction
	Adoption         = client.Adoption
	Adopted          = client.Adopted
	AdoptionSettings = client.AdoptionSettings
	Attempt          = client.Attempt
	Curves           = client.Curves
	Grid             = client.Grid
	GridRack         = client.GridRack
	GridUnit         = client.GridUnit
	Condition        = client.Condition
	Matches          = client.Matches
	ExportRefresh    = client.ExportRefresh
	ExportRefreshed  = client.ExportRefreshed
)

const (
	LimitSetting       = client.LimitSetting
	LimitHardware      = client.LimitHardware
	LimitArrivals      = client.LimitArrivals
	LimitCapacity      = client.LimitCapacity
	LimitStalled       = client.LimitStalled
	StateExpected      = client.StateExpected
	StateLeased        = client.StateLeased
	StateExplored      = client.StateExplored
	StatePreingested   = client.StatePreingested
	StateIdentified    = client.StateIdentified
	StateCreated       = client.StateCreated
	StateReady         = client.StateReady
	StateBlocked       = client.StateBlocked
	StateNotBMC        = client.StateNotBMC
	StateUnmanaged     = client.StateUnmanaged
	HintMACTypo        = client.HintMACTypo
	HintSerialTypo     = client.HintSerialTypo
	HintSwapped        = client.HintSwapped
	HintWrongRow       = client.HintWrongRow
	DiffNeverSeen      = client.DiffNeverSeen
	DiffNotExpected    = client.DiffNotExpected
	DiffSerialMismatch = client.DiffSerialMismatch
	DiffKindMismatch   = client.DiffKindMismatch
	DiffDPUNotFound    = client.DiffDPUNotFound
	DiffDPUWithoutHost = client.DiffDPUWithoutHost
	DiffNoMAC          = client.DiffNoMAC
	DiffNotRead        = client.DiffNotRead
	DiffNotIdentified  = client.DiffNotIdentified
	ActionAdd          = client.ActionAdd
	ActionChange       = client.ActionChange
	ActionRemove       = client.ActionRemove
	ConditionBlocked   = client.ConditionBlocked
	ConditionUnseen    = client.ConditionUnseen
	ConditionWorking   = client.ConditionWorking
	ConditionAlert     = client.ConditionAlert
	ConditionReady     = client.ConditionReady
	ConfirmAny         = client.ConfirmAny
)

var (
	Kinds       = client.Kinds
	Differences = client.Differences
)

type (
	Site          = operator.Site
	Error         = refusal.Error
	Fault         = refusal.Fault
	ImportOptions = command.ImportOptions
	MendRequest   = command.BulkRequest
	MachineFilter = query.MachineFilter
	ExportFilter  = query.ExportFilter
	Imported      = client.Imported
	EditedEntry   = client.EditedEntry
	EntryChange   = client.EntryChange
	FieldChange   = client.FieldChange
)

const (
	NotFound = refusal.NotFound
	Conflict = refusal.Conflict
	Invalid  = refusal.Invalid
)

var (
	NewSite     = operator.NewSite
	RemedyClear = command.ActionClear
)
