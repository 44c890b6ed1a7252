package sim

import (
	"cmp"
	"slices"
	"time"
)

type ntpSettings struct {
	ProtocolEnabled bool
	NTPServers      []string
}

// ClockSkew returns the BMC's clock minus the real time.
func (b *BMC) ClockSkew() time.Duration {
	defer b.lock()()
	return b.skew
}

// SetClockSkew sets the BMC's clock that far ahead.
func (b *BMC) SetClockSkew(skew time.Duration) {
	defer b.lock()()
	b.skew = skew
}

func (s *state) now() time.Time { return time.Now().Add(s.skew) }

func (s *state) appendTime(buf []byte, t time.Time) []byte {
	return t.In(cmp.Or(s.model.Zone, time.UTC)).AppendFormat(buf, "2006-01-02T15:04:05-07:00")
}

func (s *state) currentNTP() ntpSettings {
	if s.ntp == nil {
		return ntpSettings{NTPServers: []string{}}
	}
	return ntpSettings{s.ntp.ProtocolEnabled, slices.Clone(s.ntp.NTPServers)}
}

func (b *BMC) setClock(skew time.Duration) {
	b.stats.ClockSets++
	if !b.faults.ClockStuck {
		b.skew = skew
	}
}

func (b *BMC) patchClock(_ *request, patch struct{ DateTime, DateTimeLocalOffset string }) answer {
	// The offset is accepted, but the BMC goes on showing its own zone.
	t, err := time.Parse(time.RFC3339, patch.DateTime)
	if err != nil {
		return badRequest("PropertyValueFormatError", "DateTime needs a date, a time and an offset.",
			patch.DateTime, "DateTime")
	}
	b.setClock(time.Until(t))
	return done()
}

// patchNTP contacts no server. Naming any server and enabling NTP puts the clock right.
func (b *BMC) patchNTP(r *request) answer {
	patch := struct{ NTP ntpSettings }{b.currentNTP()}
	if refusal, ok := r.decode(&patch); !ok {
		return refusal
	}
	b.ntp = &patch.NTP
	if b.ntp.ProtocolEnabled && slices.ContainsFunc(b.ntp.NTPServers, func(s string) bool { return s != "" }) {
		b.setClock(0)
	}
	return done()
}
