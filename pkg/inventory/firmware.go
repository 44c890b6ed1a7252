package inventory

import "slices"

// Firmware is one entry of a BMC's firmware inventory, with its version as reported.
type Firmware struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	// Name is set where it says more than ID does. An iLO's ids are only numbers.
	Name string `json:"name,omitempty"`
}

// Matches reports whether the entry's id or its name is wanted.
func (f Firmware) Matches(wanted func(string) bool) bool {
	return wanted(f.ID) || f.Name != "" && wanted(f.Name)
}

// MayBeUnread reports whether a wanted entry may be among those that could not be read. Only their ids
// are known, so any of them may be wanted if an entry that was read is wanted for its name alone.
func MayBeUnread(read []Firmware, unread []string, wanted func(string) bool) bool {
	byName := slices.ContainsFunc(read, func(f Firmware) bool { return f.Matches(wanted) && !wanted(f.ID) })
	return byName && len(unread) > 0 || slices.ContainsFunc(unread, wanted)
}
