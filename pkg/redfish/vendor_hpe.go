package redfish

import (
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// HPE's BMC is the iLO.
func init() {
	register(Vendor{
		ID:         "hpe",
		Spellings:  []string{"Hpe"},
		aliases:    []string{"hewlettpackardenterprise"},
		firstWords: []string{"hp", "hewlett"},
		postState:  hpePOSTState,
		updateStatusAt: []keyPath{
			{"Oem", "Hpe", "State"}, // iLO 5 and later
			{"Oem", "Hp", "State"},  // iLO 4
		},
		takesBasic:  true,
		lastResetAt: []keyPath{{"Oem", "Hpe", "PostDiscoveryCompleteTimeStamp"}},
		busyIDs: []string{
			"InvalidOperationForSystemState", "UnableToModifyDuringSystemPOST", "FirmwareFlashAlreadyInProgress",
		},
		dropsConnections: true, // before iLO 7
		acCycle:          hpeACCycle,
		firmware:         firmwareDriver{pushPlain: hpeUpload, preparePull: hpePreparePull},
		settings:         settingsDriver{readNTP: hpeNTP},
	})
}

func hpePOSTState(system node) (inPOST, pastPOST bool) {
	state := system.get("Oem", "Hpe", "PostState").text()
	return equalsFold(state, "Reset", "InPost", "InPostDiscoveryStart"),
		equalsFold(state, "InPostDiscoveryComplete", "FinishedPost")
}

func hpeACCycle(_ context.Context, _ *Client, _ *inventory.Report, system node) (acCycle, error) {
	return advertisedACCycle(system.get("Oem", "Hpe", "Actions", "#HpeComputerSystemExt.SystemReset"), "AuxCycle"), nil
}

// hpePreparePull leaves the protocol to the URL, as HPE's own tools do.
func hpePreparePull(_ context.Context, _ *update, _ pullOffer, body properties) error {
	delete(body, "TransferProtocol")
	return nil
}

// hpeUpload is the iLO's own form, which takes no Basic login. It starts no task.
func hpeUpload(ctx context.Context, u *update, uri link) (task string, err error) {
	key, logOut, err := u.client.borrowSession(ctx)
	if err != nil {
		return "", beforeFlash(err)
	}
	defer logOut()
	// The image goes straight to its device. A copy in the iLO's small repository would only fill that up.
	parameters := properties{"UpdateTarget": true, "UpdateRepository": false, "ETag": "muster", "Section": 0}
	fields := []formField{{name: "sessionKey", value: key}, jsonField("parameters", parameters)}
	req := u.formRequest(uri, fields, "file")
	req.cookie = "sessionKey=" + key
	return u.client.taskOf(u.client.do(ctx, req))
}

// hpePendingReset is the state of settings that an iLO will use only after it is reset.
const hpePendingReset = "SomePendingReset"

// hpePort is one of an iLO's own network interfaces.
type hpePort struct {
	link                 link
	enabled, awaitsReset bool
	// fromDHCP names the versions of DHCP from which it takes NTP servers.
	fromDHCP []string
}

var hpePortShape = shape[hpePort]{decode: func(_ string, n node) hpePort {
	port := hpePort{
		link:        n.link(),
		enabled:     !n.get("InterfaceEnabled").isFalse(),
		awaitsReset: n.get("Oem", "Hpe", "ConfigurationSettings").text() == hpePendingReset,
	}
	for _, version := range []string{"DHCPv4", "DHCPv6"} {
		if n.get(version, "UseNTPServers").isTrue() {
			port.fromDHCP = append(port.fromDHCP, version)
		}
	}
	return port
}}

// hpeNTP reads an iLO, which takes its time from NTP or else from its host's firmware at boot.
func hpeNTP(ctx context.Context, m *managerReading) (ntpSettings, error) {
	l := m.body().get("Oem", "Hpe", "Links", "DateTimeService").link()
	if l == "" {
		return standardNTP(ctx, m)
	}
	c := m.client
	service, err := c.get(ctx, l)
	if err != nil {
		return ntpSettings{}, err
	}
	var ports []hpePort
	if collection := m.body().get("EthernetInterfaces").link(); collection != "" {
		// If a port that matters cannot be read, the iLO refuses the servers and says why.
		ports, err = hpePortShape.all(ctx, c, collection, func(error) {})
		if err != nil {
			return ntpSettings{}, err
		}
	}
	ports = slices.DeleteFunc(ports, func(p hpePort) bool { return !p.enabled })
	byDHCP := slices.DeleteFunc(slices.Clone(ports), func(p hpePort) bool { return len(p.fromDHCP) == 0 })
	settings := ntpSettings{
		on: true, room: 2, timeFixed: true,
		servers: service.body().get("NTPServers").texts(),
		awaitsReset: service.body().get("ConfigurationSettings").text() == hpePendingReset ||
			slices.ContainsFunc(ports, func(p hpePort) bool { return p.awaitsReset }),
		write: func(ctx context.Context, _ bool, servers []string) error {
			return hpeSetServers(ctx, c, l, service, byDHCP, servers)
		},
	}
	if len(byDHCP) == 0 {
		settings.servers = service.body().get("StaticNTPServers").texts()
	}
	return settings, nil
}

// hpeSetServers first stops the ports from taking servers from DHCP, since the static ones are read-only until then.
func hpeSetServers(ctx context.Context, c *Client, l link, service *reply, byDHCP []hpePort, servers []string) error {
	useDHCP := func(use bool) error {
		for _, port := range byDHCP {
			change := properties{}
			for _, version := range port.fromDHCP {
				change[version] = properties{"UseNTPServers": use}
			}
			if err := c.patch(ctx, port.link, unread(), change); err != nil {
				return err
			}
		}
		return nil
	}
	if err := useDHCP(false); err != nil {
		return err
	}
	err := c.patch(ctx, l, service, properties{"StaticNTPServers": servers})
	if err != nil && asError(err).Refused() && useDHCP(true) != nil {
		asError(err).message += " (the iLO may no longer take NTP servers from DHCP)"
		return afterChange(err)
	}
	return err
}
