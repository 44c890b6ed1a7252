package redfish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// A trial of the clock is undone through the driver that made it, wherever that keeps the time and NTP.

// ClockTolerance is by how much two readings of an untouched clock may differ.
const ClockTolerance = 10 * time.Second

// Clock is one reading of a BMC's time, and of its NTP settings.
type Clock struct {
	// Skew is the BMC's time minus this machine's. It is nil if the BMC shows no time.
	Skew *time.Duration
	// OnlyByNTP says that the BMC cannot be told the time.
	OnlyByNTP  bool
	NTPEnabled bool
	// NTPServers leaves out the places that name no server.
	NTPServers []string

	ntp ntpSettings
}

// Clock reads the BMC's time and its NTP settings.
func (c *Client) Clock(ctx context.Context, r *inventory.Report) (clock Clock, _ error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	asked := time.Now() // the time comes with the first reply
	m, ntp, err := c.readNTP(ctx, r)
	if err != nil {
		return clock, err
	}
	if shown, ok := parseTime(m.body().get("DateTime").text(), m.body().get("DateTimeLocalOffset").text()); ok {
		clock.Skew = new(shown.Sub(asked).Round(time.Second))
	}
	clock.ntp, clock.NTPEnabled, clock.OnlyByNTP = ntp, ntp.on, ntp.timeFixed
	clock.NTPServers = slices.DeleteFunc(slices.Clone(ntp.servers), namesNoServer)
	return clock, nil
}

func (c Clock) describeNTP() string {
	servers := cmp.Or(strings.Join(c.NTPServers, ", "), "no server")
	if c.NTPEnabled {
		return "on, with " + servers
	}
	return "off, with " + servers
}

// savedClock is the reading before a trial, and the places to which the trial writes.
type savedClock struct {
	Clock

	places []link
}

// SnapshotClock prepares to undo a change of the time or of NTP, which a dry run has shown to take these
// requests. It fails if the change cannot be undone.
func (c *Client) SnapshotClock(ctx context.Context, r *inventory.Report, plan []Request) (*Snapshot, error) {
	clock, err := c.Clock(ctx, r)
	switch {
	case err != nil:
		return nil, err
	case clock.Skew == nil:
		return nil, failure(ClassRedfish, "the BMC shows no time, so its clock could not be put back")
	case clock.OnlyByNTP:
		return nil, failure(ClassRedfish, "this BMC cannot be told the time, so its clock could not be put back")
	}
	saved := &savedClock{Clock: clock}
	for _, req := range plan {
		saved.places = append(saved.places, link(req.Path))
	}
	return &Snapshot{clock: saved}, nil
}

// restoreClock puts NTP back first, or its servers could move the clock again.
func (c *Client) restoreClock(ctx context.Context, r *inventory.Report, saved *savedClock) error {
	if saved == nil {
		return nil
	}
	now, err := c.Clock(ctx, r)
	if err != nil {
		return err
	}
	if !saved.hasNTPOf(now) && now.ntp.write != nil {
		bounded, cancel := c.begin(ctx)
		defer cancel()
		err = now.ntp.write(bounded, saved.NTPEnabled, append([]string{}, saved.ntp.servers...)) // nil would keep them
	}
	if saved.hasTimeOf(now) {
		return err
	}
	return cmp.Or(err, c.SetClock(ctx, r, time.Now().Add(*saved.Skew), nil))
}

func (c *Client) clockChanges(ctx context.Context, r *inventory.Report, saved *savedClock) (changes []string, _ error) {
	now, err := c.Clock(ctx, r)
	switch {
	case err != nil:
		return nil, err
	case now.Skew == nil:
		return nil, failure(ClassRedfish, "the BMC no longer shows its time")
	case !saved.hasTimeOf(now):
		changes = append(changes, fmt.Sprintf("the clock has moved by %s", *now.Skew-*saved.Skew))
	}
	if !saved.hasNTPOf(now) {
		changes = append(changes, fmt.Sprintf("NTP is %s, and was %s", now.describeNTP(), saved.describeNTP()))
	}
	return changes, nil
}

func (s *savedClock) hasTimeOf(now Clock) bool {
	return now.Skew != nil && (*now.Skew-*s.Skew).Abs() <= ClockTolerance
}

func (s *savedClock) hasNTPOf(now Clock) bool {
	return now.NTPEnabled == s.NTPEnabled && slices.Equal(now.NTPServers, s.NTPServers)
}
