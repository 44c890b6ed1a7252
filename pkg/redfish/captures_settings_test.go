package redfish_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// settingsCase has the requests for each kind of setting, or "none: " and the reason why there are none.
// A list of three or more entries is cut to its first.
type settingsCase struct {
	// port is the address that is to boot first.
	port string
	// reversed turns the captured order round, which has the only port with a boot option first.
	reversed              bool
	bios, boot, time, ntp string
	// unlisted is what the vendor's own tools send, though the capture does not offer it.
	unlisted []string
}

const (
	plainTime = "PATCH BMC {DateTime:2030-05-06T07+00:00}"
	plainNTP  = "PATCH BMC/NetworkProtocol {NTP:{NTPServers:[127.0.0.9],ProtocolEnabled:true}}"
	// pausedTime is for a BMC that was captured with NTP on.
	pausedTime = "PATCH BMC/NetworkProtocol {NTP:{ProtocolEnabled:false}}; " + plainTime +
		"; PATCH BMC/NetworkProtocol {NTP:{ProtocolEnabled:true}}"
	noTime = "none: it needs an NTP server"
	noBIOS = "none: has no BIOS settings"

	dellTime = "POST BMC/Oem/Dell/DellTimeService/Actions/DellTimeService.ManageTime " +
		"{GetRequest:false,TimeData:2030-05-06T02-05:00}"
)

var settingsCases = map[string]settingsCase{
	"dell-r750-bf2": {
		port: "b8:3f:d2:90:97:c4", reversed: true,
		bios: "PATCH SYS/Bios/Settings {Attributes:{AesNi:Disabled}}; POST BMC/Oem/Dell/Jobs {TargetSettingsURI:SYS/Bios/Settings}",
		boot: "PATCH SYS {Boot:{BootOrder:[Boot0000…]}}",
		time: dellTime,
		ntp: dellTime + "; PATCH BMC/Oem/Dell/DellAttributes/iDRAC.Embedded.1 {Attributes:{NTPConfigGroup.1.NTP1:127.0.0.9," +
			"NTPConfigGroup.1.NTP2:,NTPConfigGroup.1.NTP3:,NTPConfigGroup.1.NTPEnable:Enabled}}",
	},
	"dell-r630-idrac8": {
		port: "ec:f4:bb:f0:46:54",
		bios: "PATCH SYS/Bios/Settings {Attributes:{AesNi:Disabled}}; POST BMC/Jobs {TargetSettingsURI:SYS/Bios/Settings}",
		boot: "PATCH SYS {Boot:{BootOrder:[Boot0001,Boot0000]}}",
		time: noTime,
		ntp: "POST BMC/Actions/Oem/EID_674_Manager.ImportSystemConfiguration {HostPowerState:On," +
			"ImportBuffer:<SystemConfiguration><Component FQDD=iDRAC.Embedded.1>" +
			"<Attribute Name=NTPConfigGroup.1#NTP1>127.0.0.9</Attribute><Attribute Name=NTPConfigGroup.1#NTP2></Attribute>" +
			"<Attribute Name=NTPConfigGroup.1#NTP3></Attribute><Attribute Name=NTPConfigGroup.1#NTPEnable>Enabled</Attribute>" +
			"</Component></SystemConfiguration>,ShareParameters:{Target:IDRAC},ShutdownType:NoReboot}",
	},
	"lenovo-sr670v2": {
		port: "08:c0:eb:53:c9:f0",
		bios: "PATCH SYS/Bios/Pending {Attributes:{AdvancedRAS_MachineCheckRecovery:Disabled}}",
		boot: "PATCH SYS/Oem/Lenovo/BootSettings/BootOrder.NetworkBootOrder " +
			"{BootOrderNext:[UEFI:   SLOT3 (31/0/0) PXE IPv4  Nvidia Network Adapter - 08:C0:EB:53:C9:F0…]}; " +
			"PATCH SYS/Pending {Boot:{BootOrder:[Boot0003…]}}",
		time: noTime,
		ntp:  plainNTP + "; POST BMC/Oem/Lenovo/DateTimeService/Actions/LenovoDateTimeService.ImmediatelySync {}",
	},
	"hpe-dl385-gen10plus": {
		port: "b8:3f:d2:d7:f7:4a",
		bios: "PATCH /systems/1/bios/settings/ {Attributes:{AccessControlService:Disabled}}",
		boot: "PATCH SYS {Boot:{BootOrder:[Boot002B…]}}",
		time: noTime,
		ntp: "PATCH BMC/EthernetInterfaces/1 {DHCPv4:{UseNTPServers:false},DHCPv6:{UseNTPServers:false}}; " +
			"PATCH BMC/DateTime {StaticNTPServers:[127.0.0.9,192.168.37.3]}",
	},
	"hpe-cray-ex425": {
		port:     "5c:ba:2c:b0:1f:5b",
		bios:     "PATCH SYS/Bios/SD {Attributes:{Core Performance Boost:Disabled}}",
		boot:     "PATCH SYS {Boot:{BootOrder:[HSN0-PXE-IP4,ME0-PXE-IP4]}}",
		time:     pausedTime,
		ntp:      "PATCH BMC/NetworkProtocol {NTP:{NTPServers:[127.0.0.9,10.254.1.14],ProtocolEnabled:true}}",
		unlisted: []string{"/Systems/Node0/Bios/SD"},
	},
	"supermicro-sys821ge": {
		port: "94:6d:ae:91:09:c2",
		bios: "PATCH SYS/Bios {Attributes:{ADDDCSparing_3C3F:Disabled}}",
		boot: "PATCH SYS/Oem/Supermicro/FixedBootOrder " +
			"{FixedBootOrder:[UEFI Network:(B26/D0/F0) UEFI PXE IPv4 Nvidia Network Adapter - 94:6D:AE:91:FB:22 - 946DAE91FB22…]," +
			"UEFINetwork:[(B44/D0/F0) UEFI PXE IPv4 Nvidia Network Adapter - 94:6D:AE:91:09:C2 - 946DAE9109C2…]}",
		time: "PATCH BMC {DateTime:2030-05-06T07Z}",
		ntp:  "PATCH BMC {DateTime:2030-05-06T07Z}; " + plainNTP,
	},
	"supermicro-x10": {
		bios: noBIOS, time: plainTime, ntp: plainTime + "; PATCH BMC/NTP {NTPEnable:true,PrimaryNTPServer:127.0.0.9}",
	},
	"gigabyte-h262": {
		port: "b4:2e:99:ba:de:16",
		bios: "PATCH SYS/Bios/SD {Attributes:{GBT0001:Disabled}}",
		boot: "PATCH SYS {Boot:{BootOrder:[Boot0004…]}}",
		time: plainTime, ntp: plainTime + "; " + plainNTP,
		unlisted: []string{"/Systems/Self/Bios/SD"},
	},
	"nvidia-dgx-h100": {
		port: "94:6d:ae:aa:2a:18",
		bios: "PATCH SYS/Bios/SD {Attributes:{AcpiSpcrConsoleRedirectionEnable:false}}",
		boot: "PATCH SYS/SD {Boot:{BootOrder:[Boot0005…]}}",
		time: pausedTime,
		ntp:  "PATCH BMC/NetworkProtocol {NTP:{NTPServers:[127.0.0.9,pool.ntp.org],ProtocolEnabled:true}}",
	},
	"nvidia-gb200": {
		port: "f4:4d:ad:02:27:62",
		bios: "PATCH SYS/Bios/Settings {Attributes:{DisableChannelSparing:true}}",
		boot: "PATCH SYS/Settings {Boot:{BootOrder:[Boot0007…]}}",
		time: pausedTime, ntp: plainNTP,
	},
	"nvidia-gh200": {
		port: "f0:b2:b9:0b:fc:9e",
		bios: "PATCH SYS/Bios/Settings {Attributes:{EGM:true}}",
		boot: "PATCH SYS/Settings {Boot:{BootSourceOverrideEnabled:Disabled,BootSourceOverrideTarget:None}}; " +
			"PATCH SYS/Settings {Boot:{BootOrder:[Boot0004…]}}",
		time: pausedTime, ntp: plainNTP,
	},
	"bluefield3-dpu": {
		port: "a0:88:c2:08:80:96",
		bios: "PATCH SYS/Bios/Settings {Attributes:{Boot Partition Protection:true}}",
		boot: "PATCH SYS/Settings {Boot:{BootOrder:[Boot0004…]}}",
		time: pausedTime, ntp: plainNTP,
	},
	"nvidia-nvlink-switch": {bios: noBIOS, time: pausedTime, ntp: plainNTP},
	"liteon-power-shelf":   {bios: "none: names no system", time: pausedTime, ntp: plainNTP},
	"dmtf-rackmount1": {
		bios: "PATCH SYS/Bios/Settings {Attributes:{ProcHyperthreading:Disabled}}",
		time: "PATCH BMC {DateTime:2030-05-06T13+06:00}",
		ntp:  "PATCH BMC {DateTime:2030-05-06T13+06:00}",
	},
}

var longList = regexp.MustCompile(`\[([^],]+),[^],]+,[^]]+\]`)

func TestEachDriverTakesSettingsAsItsCaptureAllows(t *testing.T) {
	for name, want := range settingsCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, h := t.Context(), rehearse(t, name)
			if want.reversed {
				h.reverseOrder(h.r.SystemPath)
			}
			var unlisted []string
			check := func(what string, err error, want string) {
				t.Helper()
				unlisted = append(unlisted, h.unadvertised()...)
				got := h.shorten(minutes.ReplaceAllString(longList.ReplaceAllString(h.lines(), "[$1…]"), "$1"))
				if err != nil {
					got += "none: " + err.Error()
				}
				if reason, none := strings.CutPrefix(want, "none: "); !none || err == nil || !strings.Contains(got, reason) {
					equal(t, what, got, want)
				}
			}
			check("bios", h.c.SetBIOS(ctx, h.r, h.otherAttribute()), want.bios)
			if want.port != "" {
				check("boot", h.c.SetNetworkBoot(ctx, h.r, mac(t, want.port)), want.boot)
			}
			if h.r.Kind == inventory.KindDPU {
				check("mode", h.c.SetDPUMode(ctx, h.r, inventory.ModeNIC), "POST SYS/Oem/Nvidia/Actions/Mode.Set {Mode:NicMode}")
			}
			check("time", h.c.SetClock(ctx, h.r, rightTime, nil), want.time)
			check("ntp", h.c.SetClock(ctx, h.r, rightTime, siteNTP), want.ntp)
			account := h.logInAsACapturedUser()
			check("password", h.c.ChangePassword(ctx, newPassword), "PATCH "+h.shorten(account)+" {Password:***}")
			equal(t, "beyond the capture", unlisted, want.unlisted)
		})
	}
}

// shorten writes SYS and BMC for the paths of the system and the manager.
func (h *rehearsal) shorten(text string) string {
	text = strings.ReplaceAll(text, v1, "")
	for name, path := range map[string]string{"SYS": h.r.SystemPath, "BMC": h.r.ManagerPath} {
		if path != "" {
			text = strings.ReplaceAll(text, strings.TrimPrefix(path, v1), name)
		}
	}
	return text
}

func (b *bmc) reverseOrder(system string) {
	b.edit(strings.TrimPrefix(system, v1), func(o object) { slices.Reverse(dig(o, "Boot", "BootOrder").([]any)) })
}

// otherAttribute returns a new value for the first BIOS attribute that is a switch.
func (h *rehearsal) otherAttribute() object {
	current, _, _ := h.c.BIOS(h.t.Context(), h.r) // SetBIOS reports a BIOS that cannot be read
	for _, name := range slices.Sorted(maps.Keys(current)) {
		switch value := current[name]; value {
		case "Enabled":
			return object{name: "Disabled"}
		case true, false:
			return object{name: value == false}
		}
	}
	return nil
}

// logInAsACapturedUser logs in as the first account that has a name, and returns its path.
func (h *rehearsal) logInAsACapturedUser() string {
	service := h.resource(dig(h.resource(v1), "AccountService", "@odata.id").(string))
	for _, member := range h.resource(dig(service, "Accounts", "@odata.id").(string))["Members"].([]any) {
		account := dig(member, "@odata.id").(string)
		if user, _ := h.resource(account)["UserName"].(string); user != "" {
			login := inventory.Login{Username: user, Password: goodLogin.Password}
			h.with(func() { h.login = login })
			must(h.t, h.c.Login(h.t.Context(), login))
			return account
		}
	}
	return ""
}

// Each of these captures has a port at the head of an order, and still would not boot from it over IPv4.
func TestAPortAtTheHeadOfAnOrderMayNotBootFirst(t *testing.T) {
	for name, port := range map[string]string{
		"hpe-dl385-gen10plus": "b8:3f:d2:d7:f7:4a", // its IPv6 option
		"supermicro-sys821ge": "94:6d:ae:91:fb:22", // the disks come before all ports
		"lenovo-sr670v2":      "08:c0:eb:53:c9:f0", // both
	} {
		b := serveCapture(t, name)
		wantBoot(t, b.loggedIn(), b.explore(), mac(t, port), redfish.BootOther)
	}
}
