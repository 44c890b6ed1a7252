package redfish_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func (b *bmc) resource(path string) (o object) {
	b.with(func() {
		if body := b.tree[strings.TrimRight(path, "/")]; body != nil {
			o = decode(b.t, body)
		}
	})
	return o
}

func dig(value any, keys ...string) any {
	for _, key := range keys {
		o, _ := value.(object)
		value = o[key]
	}
	return value
}

// onlyChange returns the one change that has arrived, and forgets it.
func (b *bmc) onlyChange() (path string, body object) {
	b.t.Helper()
	changes := b.changes()
	if lines := b.sent(); len(lines) != 1 {
		b.t.Fatalf("want one change, got %q", lines)
	}
	if strings.HasPrefix(changes[0].body, "{") {
		body = decode(b.t, []byte(changes[0].body))
	}
	return changes[0].path, body
}

func (b *bmc) wantTarget(got string, advertised any) {
	b.t.Helper()
	equal(b.t, "target", got, strings.TrimPrefix(strings.TrimRight(fmt.Sprint(advertised), "/"), v1))
}

func (b *bmc) wantReset(resource, name string) {
	b.t.Helper()
	path, body := b.onlyChange()
	action := dig(b.resource(resource), "Actions", name)
	b.wantTarget(path, dig(action, "target"))
	offer := string(encode(b.t, []any{action, b.resource(fmt.Sprint(dig(action, "@Redfish.ActionInfo")))}))
	if strings.Contains(offer, "AllowableValues") && !strings.Contains(offer, fmt.Sprintf("%q", body["ResetType"])) {
		b.t.Errorf("%v is not on offer in %s", body, offer)
	}
}

func TestChangesFollowWhatCapturesAdvertise(t *testing.T) {
	for name := range labels(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, b := t.Context(), serveCapture(t, name)
			c, r := b.loggedIn(), b.explore()

			must(t, c.ResetBMC(ctx, r))
			b.wantReset(r.ManagerPath, "#Manager.Reset")
			if r.Kind == inventory.KindHost || r.Kind == inventory.KindDPU {
				must(t, c.SetPower(ctx, r, redfish.PowerOff))
				b.wantReset(r.SystemPath, "#ComputerSystem.Reset")
			}

			bios := b.resource(fmt.Sprint(dig(b.resource(r.SystemPath), "Bios", "@odata.id")))
			if settings := dig(bios, "@Redfish.Settings", "SettingsObject", "@odata.id"); settings != nil {
				if redfish.DriverOf(r) == "supermicro" {
					settings = bios["@odata.id"] // its settings resource only shows what is staged
				}
				must(t, c.SetBIOS(ctx, r, object{"Probe": true}))
				b.wantTarget(b.changes()[0].path, settings)
				b.sent()
			}

			accounts := b.resource(dig(b.resource(v1), "AccountService", "@odata.id").(string))
			shortest, longest, err := c.PasswordLimits(ctx)
			must(t, err)
			least, _ := accounts["MinPasswordLength"].(float64)
			most, _ := accounts["MaxPasswordLength"].(float64)
			equal(t, "password lengths", []int{shortest, longest}, []int{int(least), int(most)})
			members := b.resource(dig(accounts, "Accounts", "@odata.id").(string))["Members"].([]any)
			last := strings.TrimPrefix(strings.TrimRight(dig(members[len(members)-1], "@odata.id").(string), "/"), v1)
			b.set(last, "UserName", "tester")
			login := inventory.Login{Username: "tester", Password: goodLogin.Password}
			b.with(func() { b.login = login })
			must(t, c.Login(ctx, login))
			must(t, c.ChangePassword(ctx, newPassword))
			path, _ := b.onlyChange()
			equal(t, "account", path, last)
		})
	}
}

func TestCapturedDPUActions(t *testing.T) {
	b := serveCapture(t, "bluefield3-dpu")
	c, r := b.loggedIn(), b.explore()
	must(t, c.SetDPUMode(t.Context(), r, inventory.ModeNIC))
	must(t, c.ResetRootOfTrust(t.Context(), r))
	equal(t, "reads of the root of trust", b.reads("/Chassis/Bluefield_ERoT"), 0)
	equal(t, "changes", b.sent(), []string{
		`POST /Systems/Bluefield/Oem/Nvidia/Actions/Mode.Set {"Mode":"NicMode"}`,
		`POST /Chassis/Bluefield_ERoT/Actions/Chassis.Reset {"ResetType":"GracefulRestart"}`,
	})
}

func TestCapturedBootOrders(t *testing.T) {
	for _, name := range []string{"dell-r750-bf2", "gigabyte-h262", "hpe-cray-ex425"} {
		t.Run(name, func(t *testing.T) {
			b := serveCapture(t, name)
			c, r := b.loggedIn(), b.explore()
			// Each of these machines was captured with one of its NICs first.
			first := slices.DeleteFunc(slices.Clone(r.HostMACs), func(port inventory.MAC) bool {
				state, err := c.NetworkBoot(t.Context(), r, port)
				must(t, err)
				return state != redfish.BootFirst
			})
			if len(first) != 1 {
				t.Fatalf("NICs that boot first: %v", first)
			}
			var order []any
			b.edit(strings.TrimPrefix(r.SystemPath, v1), func(o object) {
				order = dig(o, "Boot", "BootOrder").([]any)
				slices.Reverse(order)
			})
			wantBoot(t, c, r, first[0], redfish.BootOther)
			must(t, c.SetNetworkBoot(t.Context(), r, first[0]))
			staged := dig(decode(t, []byte(b.changes()[0].body)), "Boot").(object)
			equal(t, "entries", len(staged["BootOrder"].([]any)), len(order))
			b.edit(strings.TrimPrefix(r.SystemPath, v1), func(o object) { plus(o["Boot"].(object), staged) })
			wantBoot(t, c, r, first[0], redfish.BootFirst)
		})
	}
}

func TestDellJobIsQueuedOnce(t *testing.T) {
	b := serveCapture(t, "dell-r750-bf2")
	c, r := b.loggedIn(), b.explore()
	settings := strings.TrimPrefix(r.SystemPath, v1) + "/Bios/Settings"
	jobs := strings.TrimPrefix(r.ManagerPath, v1) + "/Oem/Dell/Jobs"
	wanted := object{"Probe": "x"}
	b.on("PATCH "+settings, func(http.ResponseWriter, *http.Request) bool {
		b.set(settings, "Attributes", wanted)
		return false
	})
	b.on("POST "+jobs, inTurn(answer(400, ""), func(http.ResponseWriter, *http.Request) bool {
		b.add(jobs+"/JID_2", object{"JobState": "Scheduled", "JobType": "BIOSConfiguration"})
		return false
	}))
	equal(t, "refused, though the attributes are staged", refused(t, c.SetBIOS(t.Context(), r, wanted)), false)
	must(t, c.SetBIOS(t.Context(), r, wanted))
	must(t, c.SetBIOS(t.Context(), r, wanted))
	post := "POST " + jobs + ` {"TargetSettingsURI":"` + v1 + settings + `"}`
	equal(t, "changes", b.sent(), []string{"PATCH " + settings + ` {"Attributes":{"Probe":"x"}}`, post, post})
}
