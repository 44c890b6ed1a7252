package sim_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stmcginnis/gofish"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
)

func TestGofishWalksEveryModel(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 2, Racks: 1})
	for name, b := range s.oneOfEach() {
		t.Run(name, func(t *testing.T) {
			c := s.client(b)
			api, err := gofish.Connect(gofish.ClientConfig{Endpoint: c.base, Username: c.username, Password: c.password, HTTPClient: c.http})
			ok(t, err)
			equal(t, "open sessions", b.Stats().OpenSessions, 1)

			seen := slices.Concat(gofishSystems(t, api.Service, b), gofishChassis(t, api.Service), gofishServices(t, api.Service))
			want := []string{b.Serial, b.MAC.String(), b.Username, b.Firmware()["bmc"]}
			for _, dpu := range b.DPUs {
				want = append(want, dpu.Serial)
			}
			for _, w := range want {
				if !slices.ContainsFunc(seen, func(s string) bool { return strings.TrimSpace(s) == w }) {
					t.Errorf("gofish did not see %q", w)
				}
			}
			api.Logout()
			equal(t, "open sessions after logout", b.Stats().OpenSessions, 0)
			equal(t, "writes", b.Stats().Writes, 0)
		})
	}
}

func gofishSystems(t *testing.T, service *gofish.Service, b *sim.BMC) (seen []string) {
	systems, err := service.Systems()
	ok(t, err)
	for _, system := range systems {
		seen = append(seen, system.SerialNumber)
		_, err = system.EthernetInterfaces()
		ok(t, err)
		_, err = system.PCIeDevices()
		ok(t, err)
		if b.Kind == inventory.KindSwitch || strings.HasPrefix(system.ID, "HGX") {
			continue
		}
		bios, err := system.Bios()
		ok(t, err)
		equal(t, "BIOS attributes", len(bios.Attributes), len(b.BIOS()))
		options, err := system.BootOptions()
		ok(t, err)
		equal(t, "boot options", len(options), len(system.Boot.BootOrder))
	}
	return seen
}

func gofishChassis(t *testing.T, service *gofish.Service) (seen []string) {
	all, err := service.Chassis()
	ok(t, err)
	for _, chassis := range all {
		seen = append(seen, chassis.SerialNumber)
		adapters, err := chassis.NetworkAdapters()
		ok(t, err)
		for _, adapter := range adapters {
			seen = append(seen, adapter.SerialNumber)
		}
		_, err = chassis.PCIeDevices()
		ok(t, err)
		if chassis.ID == "Chassis_0" {
			assembly, err := chassis.Assembly()
			ok(t, err)
			seen = append(seen, assembly.Assemblies[0].SerialNumber)
		}
	}
	return seen
}

func gofishServices(t *testing.T, service *gofish.Service) (seen []string) {
	managers, err := service.Managers()
	ok(t, err)
	for _, manager := range managers {
		ports, err := manager.EthernetInterfaces()
		ok(t, err)
		for _, port := range ports {
			seen = append(seen, port.MACAddress)
		}
	}
	updates, err := service.UpdateService()
	ok(t, err)
	images, err := updates.FirmwareInventories()
	ok(t, err)
	for _, image := range images {
		seen = append(seen, image.Version)
	}
	accountService, err := service.AccountService()
	ok(t, err)
	accounts, err := accountService.Accounts()
	ok(t, err)
	for _, account := range accounts {
		seen = append(seen, account.UserName)
	}
	_, err = service.Tasks()
	ok(t, err)
	return seen
}
