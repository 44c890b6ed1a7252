package sim_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
)

const (
	fixedBootOrder = system1 + "/Oem/Supermicro/FixedBootOrder"
	toManager      = `{"Targets":["` + manager1 + `"]}`
)

func TestSupermicroRefusals(t *testing.T) {
	t.Parallel()
	const lockdown, quiet = manager1 + "/Oem/Supermicro/SysLockdown", `{"Attributes":{"QuietBoot_002D":false}}`
	b, c := machine(t, "sys821ge", sim.Options{FlashTime: time.Hour})
	c.exchange([]exchange{
		{"PATCH", system1, bootFirst("Boot0001"), 400, "PropertyUnknown"},
		{"PATCH", fixedBootOrder, `{"FixedBootOrder":["UEFI Network"]}`, 400, "PropertyValueNotInList"},
		{"PATCH", fixedBootOrder, `{"UEFINetwork":["Boot0001"]}`, 400, "PropertyValueNotInList"},
		{"POST", simpleUpdate, `{"ImageURI":"http://127.0.0.1/a","Targets":["` + system1 + `/Bios"]}`, 400, "PropertyValueNotInList"},
		{"PATCH", lockdown, `{"SysLockdownEnabled":true}`, 204, ""},
		{"PATCH", system1 + "/Bios", quiet, 403, "InsufficientPrivilege"},
		{"PATCH", lockdown, `{"SysLockdownEnabled":false}`, 204, ""},
		{"PATCH", system1 + "/Bios", quiet, 204, ""},
	})
	for parameters, want := range map[string]string{
		`{"Targets":[]}`:                                          "PropertyMissing",
		`{"Targets":["` + firmwares + `/BMC"]}`:                   "PropertyValueNotInList",
		`{"Targets":["` + manager1 + `","` + system1 + `/Bios"]}`: "PropertyValueNotInList",
	} {
		equal(t, parameters, c.pushCurrent(400, b, "bmc", parameters).message(), want)
	}
	task := c.pushCurrent(202, b, "uefi", toManager).header.Get("Location")
	equal(t, "an image for another target", text(c.get(task), "TaskState"), "Exception")
	c.pushCurrent(202, b, "bmc", toManager)
	equal(t, "busy", c.pushCurrent(405, b, "bmc", toManager).message(), "OemFirmwareAlreadyInUpdateMode")
}

func TestSupermicroLosesWhatItIsNotToldToPreserve(t *testing.T) {
	t.Parallel()
	const preserving = `{"Targets":["` + manager1 + `"],
		"Oem":{"Supermicro":{"BMC":{"PreserveCfg":true,"PreserveSdr":true,"PreserveSsl":true}}}}`
	b, c := machine(t, "sys821ge", sim.Options{})
	c.password = "Another-password-1"
	b.SetPassword(c.password)
	c.pushCurrent(202, b, "bmc", preserving)
	equal(t, "version", runsCurrent(b, "bmc"), true)
	equal(t, "preserved password", b.Password(), c.password)
	c.pushCurrent(202, b, "bmc", toManager)
	equal(t, "password", b.Password(), b.FactoryPassword())
	equal(t, "losses", b.Stats().SettingsLost, 1)
}

func TestSupermicroNeedsTheClassAndThePortFirst(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "sys821ge", sim.Options{})
	order := c.get(fixedBootOrder)
	moveFirst := func(list, part string) bool {
		entries := items(order, list)
		i := slices.IndexFunc(entries, func(entry any) bool { return strings.Contains(text(entry), part) })
		entries[0], entries[i] = entries[i], entries[0]
		c.want(204, "PATCH", fixedBootOrder, object{list: entries})
		c.restartHost(system1)
		return b.BootsFromNetwork()
	}
	equal(t, "with the class first", moveFirst("FixedBootOrder", "UEFI Network"), false)
	equal(t, "with the port first too", moveFirst("UEFINetwork", bare(b.BootMAC)), true)
}
