package client

// Page is part of a list.
type Page[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next" doc:"Pass it back as ?cursor= for the rest. Empty on the last page."`
}

// Filter picks the BMCs that match all of its parts. The zero value picks every one.
type Filter struct {
	Reason Reason   `json:"reason,omitempty" doc:"Only those with this reason or alert."`
	Racks  []string `json:"racks,omitempty" maxItems:"1000" doc:"Only those in one of these racks. A DPU is in its host's."`
}

// IsZero reports whether the filter picks everything.
func (f Filter) IsZero() bool { return f.Reason == "" && len(f.Racks) == 0 }
