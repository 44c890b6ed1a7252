package redfish_test

import (
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

var (
	rightTime = time.Date(2030, 5, 6, 7, 0, 0, 0, time.UTC)
	siteNTP   = []netip.Addr{netip.MustParseAddr("127.0.0.9")}
	// minutes finds the part of a time that depends on how long the test has run.
	minutes = regexp.MustCompile(`(2030-05-06T\d\d):\d\d:\d\d`)
)

// brief returns the changes that have arrived, without quotes and with times cut to the hour.
func (b *bmc) brief() string {
	return minutes.ReplaceAllString(strings.ReplaceAll(strings.Join(b.sent(), "; "), `"`, ""), "$1")
}

func TestSetClock(t *testing.T) {
	const (
		manager, protocols = "PATCH /Managers/bmc", "PATCH /Managers/bmc/Protocols"

		setTime = manager + " {DateTime:2030-05-06T09+02:00}"
		off, on = protocols + " {NTP:{ProtocolEnabled:false}}", protocols + " {NTP:{ProtocolEnabled:true}}"
		servers = protocols + " {NTP:{NTPServers:[127.0.0.9],ProtocolEnabled:true}}"
	)
	using := func(names ...string) object { return object{"ProtocolEnabled": true, "NTPServers": names} }
	for name, c := range map[string]struct {
		shown  object
		given  []netip.Addr
		routes map[string]route
		want   []string
		// fails has words of the error, and unsure says that the error may not claim that nothing changed.
		fails  string
		unsure bool
	}{
		"the time, in the BMC's zone":     {want: []string{setTime}},
		"the time before NTP goes on":     {given: siteNTP, want: []string{setTime, servers}},
		"NTP is off for the time only":    {shown: using(), want: []string{off, setTime, on}},
		"new servers are given a chance":  {shown: using("", "0.0.0.0"), given: siteNTP, want: []string{servers}},
		"known servers have not answered": {shown: using("127.0.0.9"), given: siteNTP, want: []string{off, setTime, on}},
		"servers in use stay": {
			shown: using("ntp.example"), given: siteNTP,
			want: []string{protocols + " {NTP:{NTPServers:[127.0.0.9,ntp.example],ProtocolEnabled:true}}"},
		},
		"only the time is taken": {
			given: siteNTP, routes: map[string]route{protocols: answer(405, "")}, want: []string{setTime, servers},
		},
		"only NTP is taken": {
			given: siteNTP, routes: map[string]route{manager: answer(400, "")}, want: []string{setTime, servers},
		},
		"neither is taken": {
			given: siteNTP, routes: map[string]route{manager: answer(400, ""), protocols: answer(400, "")},
			want: []string{setTime, servers}, fails: "needs an NTP server",
		},
		"NTP goes back on after a refusal": {
			shown: using(), routes: map[string]route{manager: answer(400, "")},
			want: []string{off, setTime, on}, fails: "needs an NTP server",
		},
		"NTP is slow to stop": {
			shown: using(), routes: map[string]route{manager: inTurn(answer(500, ""))},
			want: []string{off, setTime, setTime, on},
		},
		"NTP stays off": {
			shown: using(), routes: map[string]route{protocols: inTurn(answer(204, ""), answer(400, ""))},
			want: []string{off, setTime, on}, fails: "may still be off", unsure: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newHost(t)
			if c.shown != nil {
				b.set("/Managers/bmc/Protocols", "NTP", c.shown)
			}
			for key, r := range c.routes {
				b.on(key, r)
			}
			err := b.loggedIn().SetClock(t.Context(), b.explore(), rightTime, c.given)
			if c.fails == "" {
				must(t, err)
			} else if refused(t, err) == c.unsure || !strings.Contains(err.Error(), c.fails) {
				t.Errorf("got %v (refused: %t), want %q", err, refused(t, err), c.fails)
			}
			equal(t, "changes", b.brief(), strings.Join(c.want, "; "))
		})
	}
}

// dellCapture is an iDRAC 9 whose last NIC has a boot option, which comes last in the order.
type dellCapture struct {
	*bmc

	c    *redfish.Client
	r    *inventory.Report
	port inventory.MAC
}

const (
	dellSystem = "/Systems/System.Embedded.1"
	dellJobs   = "/Managers/iDRAC.Embedded.1/Oem/Dell/Jobs"
	dellOrder  = "PATCH " + dellSystem + " {Boot:{BootOrder:[Boot0000,Boot0002,Boot0004,Boot0003,Boot0001]}}"
)

func newDell(t *testing.T) dellCapture {
	b := serveCapture(t, "dell-r750-bf2")
	d := dellCapture{bmc: b, c: b.loggedIn(), r: b.explore()}
	d.port = d.r.NICs[len(d.r.NICs)-1].MAC
	d.reverseOrder(dellSystem)
	return d
}

func (d dellCapture) addJob(state string) {
	d.add(dellJobs+"/JID_2", object{"JobState": state, "JobType": "BIOSConfiguration"})
}

// stageFirst shows a device at the head of the order that is staged.
func (d dellCapture) stageFirst(device string) {
	d.set(dellSystem+"/Oem/Dell/DellBootSources/Settings", "Attributes",
		object{"UefiBootSeq": []object{{"Index": 0, "Enabled": true, "Name": device}}})
}

func TestADellsBootOrderGetsOneJob(t *testing.T) {
	t.Parallel()
	const postJob = "POST " + dellJobs + " {TargetSettingsURI:" + v1 + dellSystem + "/Bios/Settings}"
	for name, c := range map[string]struct {
		onPatch func(dellCapture)
		want    string
	}{
		"the iDRAC makes it":        {func(d dellCapture) { d.addJob("Scheduled") }, dellOrder},
		"the iDRAC needs none":      {func(d dellCapture) { d.reverseOrder(dellSystem) }, dellOrder},
		"the iDRAC must be asked":   {func(dellCapture) {}, dellOrder + "; " + postJob},
		"an old job does not count": {func(d dellCapture) { d.addJob("Completed") }, dellOrder + "; " + postJob},
	} {
		d := newDell(t)
		d.on("PATCH "+dellSystem, func(http.ResponseWriter, *http.Request) bool {
			c.onPatch(d)
			return false
		})
		must(t, d.c.SetNetworkBoot(t.Context(), d.r, d.port))
		equal(t, name, d.brief(), c.want)
	}
	d := newDell(t)
	d.on("POST "+dellJobs, answer(400, ""))
	equal(t, "refused, though the order is staged", refused(t, d.c.SetNetworkBoot(t.Context(), d.r, d.port)), false)
}

func TestADellTakesNoSettingsWhileAJobIsOpen(t *testing.T) {
	t.Parallel()
	for state, awaitsRestart := range map[string]bool{"Scheduled": true, "Running": false} {
		d := newDell(t)
		d.addJob(state)
		for _, err := range []error{
			d.c.SetNetworkBoot(t.Context(), d.r, d.port), d.c.SetBIOS(t.Context(), d.r, object{"LogicalProc": "x"}),
		} {
			e := classed(t, err, redfish.ClassBusy)
			equal(t, state, []bool{e.AwaitsRestart, e.Refused()}, []bool{awaitsRestart, true})
		}
		equal(t, "changes", d.sent(), nil)
	}
}

func TestADellsOrderIsPendingOnlyWithItsJob(t *testing.T) {
	t.Parallel()
	d := newDell(t)
	d.stageFirst("NIC.HttpDevice.1-1")
	wantBoot(t, d.c, d.r, d.port, redfish.BootOther)
	d.addJob("Scheduled")
	wantBoot(t, d.c, d.r, d.port, redfish.BootPending)
	d.set(dellSystem+"/Oem/Dell/DellBootSources/Settings", "Attributes", object{})
	wantBoot(t, d.c, d.r, d.port, redfish.BootOther) // the job may hold only attributes

	d.reverseOrder(dellSystem)
	wantBoot(t, d.c, d.r, d.port, redfish.BootFirst)
	d.stageFirst("Disk.Bay.2")
	wantBoot(t, d.c, d.r, d.port, redfish.BootOther)
}

func TestADellsIPv6DeviceIsNoBootOption(t *testing.T) {
	t.Parallel()
	d := newDell(t)
	d.reverseOrder(dellSystem)
	d.edit(dellSystem+"/Bios", func(o object) { o["Attributes"].(object)["HttpDev1Protocol"] = "IPv6" })
	wantBoot(t, d.c, d.r, d.port, redfish.BootNoOption)
	err := d.c.SetNetworkBoot(t.Context(), d.r, d.port)
	equal(t, "advice", refused(t, err) && strings.Contains(err.Error(), "PxeDev1Protocol"), true)
}

func TestAnIDRACTakesADemandedPasswordAsAnAttribute(t *testing.T) {
	t.Parallel()
	const attributes = "/Managers/iDRAC.Embedded.1/Oem/Dell/DellAttributes/iDRAC.Embedded.1"
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		b := newHostOf(t, "Dell")
		b.on("*", func(w http.ResponseWriter, r *http.Request) bool {
			hidden := r.Method == http.MethodGet && strings.TrimRight(r.URL.Path, "/") != v1
			return hidden && answer(status, errorWith("IDRAC.2.9.SWC1908", "The default password is in use."))(w, r)
		})
		c := b.client()
		wantClass(t, c.Login(t.Context(), goodLogin), redfish.ClassPasswordChange)
		_, longest, err := c.PasswordLimits(t.Context())
		must(t, err)
		equal(t, "hidden limit", longest, 0)
		must(t, c.ChangePassword(t.Context(), newPassword))
		equal(t, "changes", b.brief(), "PATCH "+attributes+" {Attributes:{Users.2.Password:"+string(newPassword)+"}}")

		other := b.client()
		wantClass(t, other.Login(t.Context(), inventory.Login{Username: "other", Password: "x"}), redfish.ClassPasswordChange)
		equal(t, "refused for another user", refused(t, other.ChangePassword(t.Context(), newPassword)), true)
		equal(t, "changes to root's password", b.sent(), nil)
	}
}

func TestAnILOGoesBackToDHCPIfItRefusesTheServers(t *testing.T) {
	t.Parallel()
	b := serveCapture(t, "hpe-dl385-gen10plus")
	c, r := b.loggedIn(), b.explore()
	b.on("PATCH /Managers/1/DateTime", answer(400, ""))
	equal(t, "refused", refused(t, c.SetClock(t.Context(), r, rightTime, siteNTP)), true)
	changes := b.changes()
	first, last := changes[0], changes[len(changes)-1]
	equal(t, "undo", []string{last.path, last.body}, []string{first.path, strings.ReplaceAll(first.body, "false", "true")})
}

func TestAnILOSaysWhenItsClockAwaitsAReset(t *testing.T) {
	t.Parallel()
	for path, pending := range map[string]object{
		"/Managers/1/DateTime":             {"ConfigurationSettings": "SomePendingReset"},
		"/Managers/1/EthernetInterfaces/1": {"Oem": object{"Hpe": object{"ConfigurationSettings": "SomePendingReset"}}},
	} {
		b := serveCapture(t, "hpe-dl385-gen10plus")
		c, r := b.loggedIn(), b.explore()
		for _, want := range []bool{false, true} {
			awaits, err := c.ClockAwaitsReset(t.Context(), r)
			must(t, err)
			equal(t, path, awaits, want)
			b.edit(path, func(o object) { plus(o, pending) })
		}
	}
}

func TestAMIFallsBackToItsUnlinkedSettings(t *testing.T) {
	t.Parallel()
	b := serveCapture(t, "gigabyte-h262")
	c, r := b.loggedIn(), b.explore()
	b.reverseOrder(r.SystemPath)
	b.on("PATCH /Systems/Self", answer(400, ""))
	must(t, c.SetNetworkBoot(t.Context(), r, r.HostMACs[0]))
	changes := b.changes()
	equal(t, "paths", []string{changes[0].path, changes[1].path}, []string{"/Systems/Self", "/Systems/Self/SD"})

	b.on("PATCH /Systems/Self/SD", answer(404, ""))
	equal(t, "the first refusal", classed(t, c.SetNetworkBoot(t.Context(), r, r.HostMACs[0]), redfish.ClassRedfish).Status, 400)
}

func TestASupermicrosListKeepsItsLength(t *testing.T) {
	t.Parallel()
	const fixed, port = "/Systems/s/Fixed", "UEFI PXE IPv4 - 00:00:5E:00:53:10"
	b := newHostOf(t, "Supermicro")
	b.set("/Systems/s", "Oem", object{"Supermicro": object{"FixedBootOrder": ref(fixed)}})
	b.set(fixed, "UEFINetwork", []string{port})
	c, r := b.loggedIn(), b.explore()
	for kinds, want := range map[string]string{
		"Disk,UEFI Network:x,CD": "UEFI Network:x,Disk,CD",
		"Disk,Disabled,CD":       "UEFI Network,Disk,CD",
		"Disk,USB,CD":            "UEFI Network,Disk,USB",
	} {
		b.set(fixed, "FixedBootOrder", strings.Split(kinds, ","))
		must(t, c.SetNetworkBoot(t.Context(), r, r.HostMACs[0]))
		equal(t, kinds, b.brief(), "PATCH "+fixed+" {FixedBootOrder:["+want+"],UEFINetwork:["+port+"]}")
	}
	b.set(fixed, "FixedBootOrder", []string{"UEFI Network:UEFI PXE IPv4 - 00:00:5E:00:53:11"})
	wantBoot(t, c, r, r.HostMACs[0], redfish.BootPending)
	b.set(fixed, "FixedBootOrder", []string{"UEFI Network:" + port})
	wantBoot(t, c, r, r.HostMACs[0], redfish.BootFirst)
}

func TestAnOrderCountsOnlyWhereNothingOverridesIt(t *testing.T) {
	t.Parallel()
	const patch = "PATCH /Systems/s "
	for want, boot := range map[string]object{
		patch + "{Boot:{BootSourceOverrideEnabled:Disabled,BootSourceOverrideTarget:None}}": {
			"BootSourceOverrideEnabled": "Continuous", "BootSourceOverrideTarget": "Pxe",
		},
		patch + "{Boot:{BootOrder:[net],BootOrderPropertySelection:BootOrder}}": {"BootOrderPropertySelection": "AliasBootOrder"},
		"": {"BootSourceOverrideEnabled": "Once", "BootSourceOverrideTarget": "None"},
	} {
		b := newHost(t)
		b.set("/Systems/s", "Boot", plus(boot, object{"BootOrder": []string{"net"}, "BootOptions": ref("/Options")}))
		b.add("/Options/net", object{"UefiDevicePath": "MAC(00005E005310,0x1)/IPv4(0.0.0.0)"})
		c, r := b.loggedIn(), b.explore()
		state, err := c.NetworkBoot(t.Context(), r, r.HostMACs[0])
		must(t, err)
		equal(t, want+" is first", state == redfish.BootFirst, want == "")
		must(t, c.SetNetworkBoot(t.Context(), r, r.HostMACs[0]))
		equal(t, "changes", b.brief(), want)
	}
}

func TestAnOldBlueFieldInNICModeSendsItsBIOSWithA500(t *testing.T) {
	t.Parallel()
	const bios = "/Systems/Bluefield/Bios"
	b := newDPU(t, "BlueField-2")
	b.on("GET "+bios, answer(500, `{"Attributes":{"NicMode":"NicMode"}}`))
	c, r := b.loggedIn(), b.explore()
	equal(t, "mode", r.DPU.Mode, inventory.ModeNIC)
	must(t, c.SetDPUMode(t.Context(), r, inventory.ModeDPU))
	equal(t, "changes", b.brief(), "PATCH "+bios+"/Settings {Attributes:{NicMode:DpuMode}}")

	b.on("GET "+bios, answer(500, `{"Attributes":{"NicMode":"DpuMode"}}`))
	wantClass(t, c.SetDPUMode(t.Context(), r, inventory.ModeNIC), redfish.ClassRedfish)
	equal(t, "changes after any other 500", b.sent(), nil)
}
