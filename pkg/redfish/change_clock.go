package redfish

import (
	"context"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// An OpenBMC stops its NTP client in the background, and fails a new time until it has.
	ntpStopTries = 4
	ntpStopWait  = time.Second
)

// managerReading is a BMC's own resource.
type managerReading struct {
	*reply

	client *Client
	report *inventory.Report
}

// ntpSettings is how a BMC gets its time, and the ways to change that.
type ntpSettings struct {
	on      bool
	servers []string
	// room is how many servers the BMC takes, or 0 if that is not known.
	room int
	// timeFixed says that the BMC has no way to be told the time.
	timeFixed bool
	// awaitsReset says that the BMC holds settings which it will use only after it is reset.
	awaitsReset bool

	// write turns NTP on or off, and leaves the servers alone if none are given. It is nil for a BMC without NTP.
	write func(ctx context.Context, on bool, servers []string) error
	// sync has the BMC ask its servers at once. It is nil where the BMC cannot be asked to.
	sync func(ctx context.Context) error
}

// SetClock puts a BMC's clock right. The BMC keeps its zone.
//
// Any NTP servers that are given go in front of those that the BMC uses, as far as it has room. The time itself is set
// too, unless the BMC was using NTP and has just got new servers: a second call then sets it. Most BMCs refuse a time
// while NTP is on, so NTP is turned off for that one request. See also [Client.ClockAwaitsReset].
func (c *Client) SetClock(ctx context.Context, r *inventory.Report, now time.Time, ntp []netip.Addr) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	start := time.Now()
	clock := func() time.Time { return now.Add(time.Since(start)) } // requests may be slow
	m, settings, err := c.readNTP(ctx, r)
	if err != nil {
		return err
	}
	given := column.Of(ntp, netip.Addr.String)
	if settings.timeFixed {
		return settings.useOnlyNTP(ctx, given)
	}
	servers := settings.newServers(given)
	switch {
	case servers == nil:
		return m.setTime(ctx, settings, clock)
	case settings.on:
		if err := settings.write(ctx, true, servers); !wasTurnedDown(err) {
			return err
		}
		return m.setTime(ctx, settings, clock)
	}
	// The time goes first, while NTP is still off: the servers may never answer.
	timeErr := m.setTime(ctx, settings, clock)
	if timeErr != nil && !isLocal(timeErr) {
		return timeErr
	}
	err = settings.write(ctx, true, servers)
	switch {
	case wasTurnedDown(err):
		return timeErr
	case wasTurnedDown(timeErr):
		return err
	}
	return afterChange(err)
}

// ClockAwaitsReset reports whether the BMC holds time settings that it will use only after it is reset, as an iLO may.
func (c *Client) ClockAwaitsReset(ctx context.Context, r *inventory.Report) (bool, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, settings, err := c.readNTP(ctx, r)
	return settings.awaitsReset, err
}

// UsesNTP reports whether the BMC's NTP client is on. [Client.SetClock] may turn it off for a moment,
// so a caller that can be killed should note this first, and call [Client.EnableNTP] afterwards.
func (c *Client) UsesNTP(ctx context.Context, r *inventory.Report) (bool, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, settings, err := c.readNTP(ctx, r)
	return settings.on, err
}

// EnableNTP turns the BMC's NTP client on, with the servers that it has. It sends nothing if that is on, or absent.
func (c *Client) EnableNTP(ctx context.Context, r *inventory.Report) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, settings, err := c.readNTP(ctx, r)
	if err != nil || settings.on || settings.write == nil {
		return err
	}
	return settings.write(ctx, true, nil)
}

func (c *Client) readNTP(ctx context.Context, r *inventory.Report) (*managerReading, ntpSettings, error) {
	manager, err := c.getPath(ctx, "manager", r.ManagerPath)
	if err != nil {
		return nil, ntpSettings{}, err
	}
	m := &managerReading{reply: manager, client: c, report: r}
	read := driverOf(r).settings.readNTP
	if read == nil {
		read = standardNTP
	}
	settings, err := read(ctx, m)
	return m, settings, err
}

// standardNTP reads the NTP property of the manager's NetworkProtocol.
func standardNTP(ctx context.Context, m *managerReading) (ntpSettings, error) {
	protocols := m.body().get("NetworkProtocol").link()
	if protocols == "" {
		return ntpSettings{}, nil
	}
	current, err := m.client.getIfReadable(ctx, protocols)
	if err != nil {
		return ntpSettings{}, err
	}
	ntp := current.body().get("NTP")
	if !ntp.isObject() {
		return ntpSettings{}, nil
	}
	return ntpSettings{
		on:      ntp.get("ProtocolEnabled").isTrue(),
		servers: ntp.get("NTPServers").texts(),
		write: func(ctx context.Context, on bool, servers []string) error {
			change := properties{"ProtocolEnabled": on}
			if servers != nil {
				change["NTPServers"] = servers
			}
			return m.client.patch(ctx, protocols, current, properties{"NTP": change})
		},
	}, nil
}

// newServers returns the list that the BMC should have, or nil if it needs or takes none.
// Servers that it is using stay, because they may be the site's own and only out of reach for now.
func (s ntpSettings) newServers(given []string) []string {
	var servers []string
	add := func(name string) {
		if !namesNoServer(name) && !slices.Contains(servers, name) && (s.room == 0 || len(servers) < s.room) {
			servers = append(servers, name)
		}
	}
	for _, name := range given {
		add(name)
	}
	lacksOne := slices.ContainsFunc(servers, func(name string) bool { return !slices.Contains(s.servers, name) })
	switch {
	case s.write == nil, s.on && !lacksOne:
		return nil
	case s.on:
		for _, name := range s.servers {
			add(name)
		}
	}
	return servers
}

// namesNoServer is true of what BMCs show in an unused place of the list.
func namesNoServer(name string) bool { return equalsFold(name, "", "0.0.0.0", "::", "localhost") }

// useOnlyNTP does what can be done for a BMC whose time cannot be set.
func (s ntpSettings) useOnlyNTP(ctx context.Context, given []string) error {
	switch {
	case s.write == nil:
		return failure(ClassRedfish, "this BMC takes neither a time nor NTP servers over Redfish")
	case len(given) == 0:
		return failure(ClassRedfish, "this BMC's time cannot be set: it needs an NTP server, and none is configured")
	}
	if servers := s.newServers(given); servers != nil {
		if err := s.write(ctx, true, servers); err != nil {
			return err
		}
	}
	if s.sync == nil {
		return nil
	}
	if err := s.sync(ctx); !isLocal(err) {
		return afterChange(err)
	}
	return nil // the BMC will ask its servers in its own time
}

// setTime writes the time, and leaves NTP as it found it.
func (m *managerReading) setTime(ctx context.Context, ntp ntpSettings, clock func() time.Time) error {
	if !ntp.on {
		return m.writeTime(ctx, clock())
	}
	err := ntp.write(ctx, false, nil)
	switch {
	case wasTurnedDown(err):
		return m.writeTime(ctx, clock()) // some BMCs take a time all the same
	case err != nil && asError(err).Refused():
		return err
	case err == nil:
		err = m.writeTime(ctx, clock())
		for try := 1; try < ntpStopTries && hasStatus(err, http.StatusInternalServerError); try++ {
			pace.Sleep(ctx, ntpStopWait)
			err = m.writeTime(ctx, clock())
		}
	}
	// NTP goes back on even if the caller has given up.
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(sessionGrace, cancel) })()
	if onErr := ntp.write(patient, true, nil); onErr != nil {
		asError(onErr).message += " (NTP was turned off to set the time, and may still be off)"
		return afterChange(onErr)
	}
	return err
}

func (m *managerReading) writeTime(ctx context.Context, now time.Time) error {
	text := m.body().get("DateTime").text()
	shown, _ := parseTime(text, m.body().get("DateTimeLocalOffset").text())
	_, offset := shown.Zone() // 0 if the BMC shows no time
	layout := "2006-01-02T15:04:05-07:00"
	if strings.HasSuffix(text, "Z") {
		layout = time.RFC3339 // a BMC is surest to read its own spelling
	}
	write := driverOf(m.report).settings.writeTime
	if write == nil {
		write = standardTime
	}
	err := write(ctx, m, now.In(time.FixedZone("", offset)).Format(layout))
	if wasTurnedDown(err) {
		asError(err).message += " (a BMC whose time cannot be set needs an NTP server that it can reach)"
	}
	return err
}

func standardTime(ctx context.Context, m *managerReading, text string) error {
	return m.client.patch(ctx, link(m.report.ManagerPath), m.reply, properties{"DateTime": text})
}
