package export

import (
	"fmt"
	"net/netip"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
)

// Tinkerbell is a Hardware and a BMC Machine for each host.
type Tinkerbell struct {
	Cluster

	// Netboot lets a host that starts from the network load HookOS and run workflows.
	Netboot bool
}

func (t *Tinkerbell) lacks(a *client.Asset) string {
	if general := t.Cluster.lacks(a); general != "" || !a.BootMAC.IsZero() {
		return general
	}
	return noBootMAC
}

func (t *Tinkerbell) write(j *job) error {
	const leaseSeconds = 24 * 60 * 60
	withoutAddress := 0
	err := t.writeResources(j, func(a *client.Asset) []object {
		machine := t.resource("bmc.tinkerbell.org/v1alpha1", "Machine", a.Name, a, object{})
		machine["spec"] = object{"connection": object{
			"host": a.BMCIP.String(), "insecureTLS": !t.VerifyTLS,
			"authSecretRef": object{"name": secretName(a), "namespace": t.Namespace},
			// Redfish is known to work. IPMI would be tried first, and is often off.
			"providerOptions": object{"preferredOrder": []any{"gofish"}, "redfish": object{"port": a.BMCPort}},
		}}

		dhcp := object{"mac": a.BootMAC.String(), "hostname": a.Name}
		if a.AdminNetmask.IsValid() {
			ip := object{"address": a.AdminIP.String(), "netmask": a.AdminNetmask.String(), "family": 4}
			ip.set("gateway", addr(a.AdminGateway))
			dhcp["ip"], dhcp["lease_time"] = ip, leaseSeconds
			setServers(dhcp, "name_servers", j.site.DNSServers)
			setServers(dhcp, "time_servers", j.site.NTPServers)
		} else {
			withoutAddress++
		}
		netboot := object{"allowPXE": t.Netboot, "allowWorkflow": t.Netboot}
		hardware := t.resource("tinkerbell.org/v1alpha1", "Hardware", a.Name, a, object{})
		hardware["spec"] = object{
			"bmcRef":     object{"apiGroup": word("bmc.tinkerbell.org"), "kind": word("Machine"), "name": a.Name},
			"interfaces": []any{object{"dhcp": dhcp, "netboot": netboot}},
		}
		return []object{machine, hardware}
	})
	if withoutAddress > 0 {
		j.Advice = append(j.Advice,
			fmt.Sprintf("Hosts with no admin address, which Smee can serve only as a DHCP proxy: %d.", withoutAddress))
	}
	return err
}

func setServers(dhcp object, key string, servers []netip.Addr) {
	if len(servers) > 0 {
		dhcp[key] = column.Of(servers, func(server netip.Addr) any { return server.String() })
	}
}
