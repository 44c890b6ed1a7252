package sim

import "slices"

// Stats counts what BMCs have received.
type Stats struct {
	Requests     int `json:"requests"`
	Connections  int `json:"connections"`
	FailedLogins int `json:"failed_logins"`
	Lockouts     int `json:"lockouts"`
	OpenSessions int `json:"open_sessions"`
	// Writes is every request but GET, HEAD, session login and logout, refused ones included.
	// Refused are those answered with an error. The counts below it are of accepted writes.
	Writes          int `json:"writes"`
	Refused         int `json:"refused"`
	PasswordChanges int `json:"password_changes"`
	Flashes         int `json:"flashes"`
	// RepeatFlashes are those of a component and version that the BMC was given before.
	RepeatFlashes int `json:"repeat_flashes"`
	// BadFlashes are those of the fleet's bad image. They are no repeats, since they write nothing.
	BadFlashes int `json:"bad_flashes"`
	// BMCResets are those that were asked for, not a BMC's own restart into new firmware.
	BMCResets    int `json:"bmc_resets"`
	PowerActions int `json:"power_actions"`
	// Boots counts the starts of the system, whatever their cause. A DPU also starts with its host.
	Boots int `json:"boots"`
	// PowerOffs are the times that a host went from on to off, and ACCycles the cuts of standby power.
	PowerOffs int `json:"power_offs"`
	ACCycles  int `json:"ac_cycles"`
	// ForcedUnasked are forced power actions on a running host that offers a graceful one, and was not asked first.
	ForcedUnasked int `json:"forced_unasked"`
	// SettingsLost are the flashes that put settings back to the factory's.
	SettingsLost int `json:"settings_lost"`
	// FlashesCutByPower were aborted because the BMC lost its power, as a DPU's does with its host.
	FlashesCutByPower int `json:"flashes_cut_by_power"`
	// PowerActionsDuringFlash came while the machine, or one of its DPUs, was flashing.
	PowerActionsDuringFlash int `json:"power_actions_during_flash"`
	// BMCResetsDuringFlash cut a flash short. UploadsDuringFlash were refused, since a flash was running.
	BMCResetsDuringFlash int `json:"bmc_resets_during_flash"`
	UploadsDuringFlash   int `json:"uploads_during_flash"`
	ClockSets            int `json:"clock_sets"`
	ModeSets             int `json:"mode_sets"`

	// The peaks are the most at one time in the whole fleet; a BMC's own are 0.
	// PeakBooting counts hosts, not DPUs.
	PeakConnections int `json:"peak_connections"`
	PeakFlashing    int `json:"peak_flashing"`
	PeakBooting     int `json:"peak_booting"`
}

func (s *Stats) add(other *Stats) {
	s.Requests += other.Requests
	s.Connections += other.Connections
	s.FailedLogins += other.FailedLogins
	s.Lockouts += other.Lockouts
	s.Writes += other.Writes
	s.PasswordChanges += other.PasswordChanges
	s.Flashes += other.Flashes
	s.RepeatFlashes += other.RepeatFlashes
	s.BadFlashes += other.BadFlashes
	s.BMCResets += other.BMCResets
	s.PowerActions += other.PowerActions
	s.PowerActionsDuringFlash += other.PowerActionsDuringFlash
	s.BMCResetsDuringFlash += other.BMCResetsDuringFlash
	s.UploadsDuringFlash += other.UploadsDuringFlash
	s.ClockSets += other.ClockSets
	s.ModeSets += other.ModeSets
	s.Refused += other.Refused
	s.Boots += other.Boots
	s.PowerOffs += other.PowerOffs
	s.ACCycles += other.ACCycles
	s.ForcedUnasked += other.ForcedUnasked
	s.SettingsLost += other.SettingsLost
	s.FlashesCutByPower += other.FlashesCutByPower
}

func (b *BMC) Stats() Stats {
	defer b.lock()()
	s := b.stats
	s.OpenSessions = len(b.sessions)
	return s
}

// Stats returns the sum over all BMCs, replaced ones included.
func (f *Fleet) Stats() Stats {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.retired
	for _, b := range f.bmcs {
		s.add(&b.stats)
		s.OpenSessions += len(b.sessions)
	}
	s.PeakConnections, s.PeakFlashing, s.PeakBooting = f.conns.peak, f.flashing.peak, f.booting.peak
	return s
}

// Refusal is a write that a BMC answered with an error.
type Refusal struct {
	Method, Path string
	Status       int
	MessageID    string
}

// maxRefusals bounds the list, since a client may try for ever.
const maxRefusals = 100

// Refusals returns the first hundred refused writes, oldest first.
func (b *BMC) Refusals() []Refusal {
	defer b.lock()()
	return slices.Clone(b.refusals)
}

func (b *BMC) countRefusal(r *request, a answer) {
	b.stats.Refused++
	if len(b.refusals) < maxRefusals {
		b.refusals = append(b.refusals, Refusal{r.Method, r.path, a.status, a.messageID()})
	}
}

type gauge struct{ now, peak int }

func (g *gauge) add(n int) {
	g.now += n
	g.peak = max(g.peak, g.now)
}
