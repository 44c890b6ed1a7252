package sim_test

import (
	"bufio"
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness/poll"
)

const (
	iloReset  = system1 + "/Actions/ComputerSystem.Reset"
	iloUpload = "/cgi-bin/uploadFile"
)

func TestILORefusals(t *testing.T) {
	t.Parallel()
	const servers = `{"StaticNTPServers":["127.0.0.1"]}`
	const noDHCP = `{"DHCPv4":{"UseNTPServers":false},"DHCPv6":{"UseNTPServers":false}}`
	for name, booted := range map[string]string{"dl385": "FinishedPost", "dl380a": "InPostDiscoveryComplete"} {
		b, c := machine(t, name, sim.Options{BootTime: time.Hour})
		equal(t, name+"'s state", text(c.get(system1), "Oem", "Hpe", "PostState"), booted)
		c.exchange([]exchange{
			{"PATCH", manager1, someTime, 400, "PropertyNotWritableOrUnknown"},
			{"PATCH", manager1 + "/NetworkProtocol", `{"NTP":{"ProtocolEnabled":true}}`, 400, "PropertyNotWritableOrUnknown"},
			{"PATCH", manager1 + "/DateTime", servers, 400, "SNTPConfigurationManagedByDHCPAndIsReadOnly"},
			{"PATCH", manager1 + "/EthernetInterfaces/1", noDHCP, 200, "ResetRequired"},
			{"PATCH", manager1 + "/DateTime", servers, 200, "ResetRequired"},
		})
		equal(t, name+"'s clock is right before a reset", b.ClockSkew() == 0, false)
		c.exchange([]exchange{
			{"POST", manager1 + "/Actions/Manager.Reset", `{"ResetType":"GracefulRestart"}`, 200, "Success"},
			{"POST", iloReset, `{"ResetType":"On"}`, 400, "InvalidOperationForSystemState"},
			{"POST", iloReset, `{"ResetType":"PowerCycle"}`, 400, "PropertyValueNotInList"},
			{"POST", iloReset, `{"ResetType":"ForceRestart"}`, 200, "Success"},
			{"PATCH", system1, bootFirst("Boot0002"), 400, "UnableToModifyDuringSystemPOST"},
			{"POST", simpleUpdate, `{"ImageURI":"http://127.0.0.1/a"}`, 400, "InvalidOperationForSystemState"},
		})
		equal(t, name+"'s skew", b.ClockSkew(), 0)
	}
}

func TestILOTakesAnUploadOnlyInASessionAndShowsNoTask(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "dl385", sim.Options{FlashTime: time.Hour})
	image := currentImage(b, "uefi")
	state := func() string { return text(c.get(updateService), "Oem", "Hpe", "State") }
	c.sendForm(401, iloUpload, "file", image)
	key := c.logIn(201).header.Get("X-Auth-Token")
	c.header.Set("Cookie", "sessionKey="+key)
	c.sendForm(200, iloUpload, "sessionKey", key, "parameters", `{"UpdateRepository":true}`, "file", image)
	equal(t, "flashing an image for the repository", b.Flashing(), false)

	r := c.sendForm(200, iloUpload, "sessionKey", key, "parameters", `{"UpdateTarget":true}`, "file", image)
	equal(t, "has a task", r.header.Get("Location") != "" || len(members(c.get(tasks))) > 0, false)
	equal(t, "state", state(), "Updating")
	equal(t, "busy", c.sendForm(400, iloUpload, "sessionKey", key, "file", image).message(), "FirmwareFlashAlreadyInProgress")
	b.FinishFlash()
	equal(t, "state", state(), "Complete")
	c.sendForm(200, iloUpload, "sessionKey", key, "file", image[1:])
	equal(t, "state after a damaged image", state(), "Error")
}

func TestILOsAuxCycleWaitsForThePowerToGoOff(t *testing.T) {
	t.Parallel()
	const oemReset = system1 + "/Actions/Oem/Hpe/HpeComputerSystemExt.SystemReset"
	b, c := machine(t, "dl380a", sim.Options{})
	c.want(200, "POST", simpleUpdate, object{"ImageURI": serveImage(t, b, "cpldmb")})
	poll.Until(t, "the flash ends", func() bool { return !b.Flashing() })
	c.exchange([]exchange{
		{"POST", oemReset, `{"ResetType":"ColdBoot"}`, 200, "Success"},
		{"POST", oemReset, `{"ResetType":"AuxCycle"}`, 200, "SystemPowerOffRequired"},
	})
	equal(t, "while on", runsCurrent(b, "cpldmb"), false)
	c.want(200, "POST", iloReset, object{"ResetType": "ForceOff"})
	equal(t, "once off", runsCurrent(b, "cpldmb"), true)
}

func TestILOsPortBootsOnlyOverIPv4(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "dl385", sim.Options{})
	equal(t, "the first option", text(c.get(system1), "Boot", "BootOrder", "0"), c.bootOption(system1, bare(b.BootMAC), "IPv6"))
	equal(t, "over IPv6", b.BootsFromNetwork(), false)
	c.want(200, "PATCH", system1, []byte(bootFirst(c.bootOption(system1, bare(b.BootMAC), "IPv4"))))
	c.restartHost(system1)
	equal(t, "over IPv4", b.BootsFromNetwork(), true)
}

func TestILOHangsUpWithoutSayingSo(t *testing.T) {
	t.Parallel()
	_, c := machine(t, "dl385", sim.Options{})
	dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}
	conn, err := dialer.DialContext(t.Context(), "tcp", strings.TrimPrefix(c.base, "https://"))
	ok(t, err)
	defer conn.Close()
	ok(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, "GET "+root+" HTTP/1.1\r\nHost: ilo\r\n\r\n")
	ok(t, err)
	stream := bufio.NewReader(conn)
	resp, err := http.ReadResponse(stream, nil)
	ok(t, err)
	ok(t, resp.Body.Close())
	equal(t, "announces the end", resp.Close, false)
	_, err = stream.ReadByte()
	equal(t, "what follows the reply", err, io.EOF)
}
