package client

import "github.com/muster/muster/pkg/inventory"

// PlanPage is one page of the plan.
type PlanPage struct {
	Page[Planned]

	Notes []string `json:"notes" nullable:"false" doc:"Settings that match nothing. Only the first page has them."`
}

// Planned is one change that the settings would make to one BMC's hardware.
type Planned struct {
	MAC    inventory.MAC    `json:"mac"`
	Kind   inventory.Kind   `json:"kind"`
	Serial inventory.Serial `json:"serial"`
	Rack   string           `json:"rack,omitempty"`
	What   string           `json:"what" enum:"password,clock,firmware,dpu_mode,bios,network_boot,power"`
	Detail string           `json:"detail"`
	When   string           `json:"when" enum:"now,on_resume,on_reprocess,once_claimed,once_awaited"`
}

// Rollout is how one firmware image has fared.
type Rollout struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Successes   int32  `json:"successes"`
	Failures    int32  `json:"failures" doc:"BMCs that failed it since the last success."`
	LastError   string `json:"last_error,omitempty"`
	Stopped     bool   `json:"stopped"`
}
