package redfish

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// SetClock points the BMC at the NTP servers, if any are given. It sets the time itself
// if there are none, or if the BMC cannot take them or already has them. The BMC keeps its zone.
func (c *Client) SetClock(ctx context.Context, r *inventory.Report, now time.Time, ntp []netip.Addr) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	start := time.Now()
	m, err := c.getPath(ctx, "manager", r.ManagerPath)
	if err != nil {
		return err
	}
	if protocols := m.body().get("NetworkProtocol").link(); len(ntp) > 0 && protocols != "" {
		changed, err := c.setNTP(ctx, protocols, ntp)
		if changed || err != nil && !wasTurnedDown(err) {
			return err
		}
	}

	shown, _ := parseTime(m.body().get("DateTime").text(), m.body().get("DateTimeLocalOffset").text())
	_, offset := shown.Zone() // 0 if the BMC shows no time
	// The reads above may have been slow.
	now = now.Add(time.Since(start)).In(time.FixedZone("", offset))
	err = c.patch(ctx, link(r.ManagerPath), m, properties{"DateTime": now.Format("2006-01-02T15:04:05-07:00")})
	if wasTurnedDown(err) {
		asError(err).message += " (a BMC whose time cannot be set needs an NTP server that it can reach)"
	}
	return err
}

func (c *Client) setNTP(ctx context.Context, protocols link, ntp []netip.Addr) (changed bool, _ error) {
	current, err := c.get(ctx, protocols)
	if err != nil {
		return false, err
	}
	settings := current.body().get("NTP")
	have := slices.DeleteFunc(settings.get("NTPServers").texts(maxValues), func(name string) bool { return name == "" })
	want := column.Of(ntp, netip.Addr.String)
	if !settings.isObject() || settings.get("ProtocolEnabled").isTrue() && slices.Equal(have, want) {
		return false, nil
	}
	err = c.patch(ctx, protocols, current, properties{"NTP": properties{"ProtocolEnabled": true, "NTPServers": want}})
	return err == nil, err
}
