package redfish

import (
	"context"
	"net/netip"
	"slices"
	"time"
)

// manager is a Manager: the BMC itself, or a lesser controller beside it.
type manager struct {
	link                      link
	id, managerType, firmware string
	nics                      link
	// skew is nil when the manager shows no time.
	skew *int64
}

var managerShape = shape[manager]{
	needs: []string{"FirmwareVersion", "DateTime", "EthernetInterfaces"},
	decode: func(id string, n node) manager {
		m := manager{
			id:          id,
			managerType: n.get("ManagerType").text(),
			firmware:    n.get("FirmwareVersion").label(),
			nics:        n.get("EthernetInterfaces").link(),
		}
		if t, ok := parseTime(n.get("DateTime").text(), n.get("DateTimeLocalOffset").text()); ok {
			m.skew = new(t.Unix() - time.Now().Unix())
		}
		return m
	},
}

// parseTime reads a Redfish time. One without a zone is taken to be at offset, or else in UTC.
func parseTime(text, offset string) (time.Time, bool) {
	for _, s := range []string{text, text + offset, text + "Z"} {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00"} {
			if t, err := time.Parse(layout, s); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

func (p *probe) readManager(ctx context.Context) {
	m := p.findManager(ctx)
	r := p.report
	r.ManagerID, r.ManagerPath = m.id, p.client.pathOf(m.link)
	r.BMCFirmware, r.ClockSkewSeconds = m.firmware, m.skew
	if m.nics == "" || p.err != nil {
		return
	}
	nics, _ := readAll(ctx, p, nicShape, m.nics)
	dialled, _ := netip.ParseAddr(p.client.host()) // a host name matches no interface
	r.BMCMAC = outwardMAC(nics, dialled)
	p.client.managerMACs = nil
	for _, n := range nics {
		if !n.MAC.IsZero() {
			p.client.managerMACs = append(p.client.managerMACs, n.MAC)
		}
	}
}

// findManager returns the system's one manager, or else the most BMC-like of them all.
func (p *probe) findManager(ctx context.Context) manager {
	var members []member[manager]
	if by := p.system.managers; len(by) == 1 && !isGPUBoard(by[0].id()) {
		members = []member[manager]{{link: by[0]}}
	} else if p.root.managers != "" {
		var err error
		members, err = managerShape.list(ctx, p.client, p.root.managers)
		p.tolerate(err)
	}
	var managers []manager
	for _, entry := range members {
		m, err := managerShape.load(ctx, p.client, entry)
		if err != nil {
			p.tolerate(err)
			m.id = entry.link.id()
		}
		m.link = entry.link
		managers = append(managers, m)
	}
	return best(managers, func(m manager) int {
		linked := slices.ContainsFunc(p.system.managers, func(l link) bool { return l.path() == m.link.path() })
		return rank(!isGPUBoard(m.id), linked, m.managerType == "BMC", containsFold(m.id, "bmc"), m.nics != "")
	})
}
