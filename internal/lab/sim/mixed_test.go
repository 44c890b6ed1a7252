package sim_test

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/capturetest"
)

func TestAMixedFleetHasEveryModel(t *testing.T) {
	t.Parallel()
	opts := sim.Options{Mixed: 2, OldFirmware: 1, WrongClocks: 1, PoweredOff: 1}
	s := newFleet(t, opts)
	expected, count := string(s.Inventory()), map[string]int{}
	for _, b := range s.BMCs() {
		count[b.Model()]++
		equal(t, b.Model()+" is in a rack, outdated and skewed",
			b.Rack != "" && !b.FirmwareCurrent() && b.ClockSkew() != 0, true)
		equal(t, b.Model()+" is expected", strings.Contains(expected, b.MAC.String()), b.Kind != inventory.KindDPU)
		equal(t, b.Model()+" is dark", b.Dark() && b.Kind != inventory.KindDPU, false)
	}
	for _, m := range model.BuiltIn() {
		if n := count[m.Name]; n < 2 || n > 2 && m.Kind != inventory.KindDPU {
			t.Errorf("the fleet has %d of %s", n, m.Name)
		}
	}
	equal(t, "BMCs", len(s.BMCs()), opts.BMCs())

	_, err := sim.New(sim.Options{Models: []string{"unheard"}})
	equal(t, "an unknown model is refused with the known ones", err != nil && strings.Contains(err.Error(), "gb200"), true)
}

func TestLockdownAndAnExpiredPasswordStopWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gh200"}})
	b := s.Hosts()[0]
	c, off := s.client(b), object{"ResetType": "ForceOff"}
	const reset = nvidiaSystem + "/Actions/ComputerSystem.Reset"
	b.SetFaults(sim.Faults{Lockdown: true})
	c.get(nvidiaSystem)
	c.want(403, "POST", reset, off)
	equal(t, "refusal", b.Refusals()[0], sim.Refusal{
		Method: "POST", Path: reset, Status: 403, MessageID: "Base.1.15.0.InsufficientPrivilege",
	})

	b.SetFaults(sim.Faults{})
	b.ExpirePassword()
	c.want(403, "POST", reset, off)
	refusedAs(t, b, "PasswordChangeRequired")
	c.want(204, "PATCH", root+"/AccountService/Accounts/root", object{"Password": "Another-password-1"})
	s.client(b).want(204, "POST", reset, off)
}

// offers maps the place of each action target, push URI and list of allowable values in a body to what is there.
type offers map[string]string

// collect follows an action to its ActionInfo, so that a list counts the same there as in the action.
func (o offers) collect(place string, v any, fetch func(string) object) {
	for i, item := range items(v) {
		o.collect(fmt.Sprint(place, "/", nameOr(item, i)), item, fetch)
	}
	body, _ := v.(object)
	for key, value := range body {
		switch {
		case key == "target", strings.HasSuffix(key, "HttpPushUri"):
			o[place+"/"+key] = strings.TrimSuffix(fmt.Sprint(value), "/")
		case strings.HasSuffix(key, "AllowableValues"), key == "SupportedValues":
			o[place+"/"+key] = sortedValues(value)
		case key == "@Redfish.ActionInfo":
			for _, p := range items(fetch(text(value)), "Parameters") {
				if values := at(p, "AllowableValues"); values != nil {
					o[place+"/"+text(p, "Name")+"@Redfish.AllowableValues"] = sortedValues(values)
				}
			}
		default:
			o.collect(place+"/"+key, value, fetch)
		}
	}
}

// nameOr names an item of a list by its Name, if it has one.
func nameOr(item any, index int) any {
	if name := text(item, "Name"); name != "" {
		return name
	}
	return index
}

func sortedValues(list any) string {
	var values []string
	for _, value := range items(list) {
		values = append(values, fmt.Sprint(value))
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

// crawl returns every resource that links lead to from the root.
func (c *client) crawl() map[string]object {
	bodies := map[string]object{}
	var visit func(v any)
	visit = func(v any) {
		for _, item := range items(v) {
			visit(item)
		}
		body, _ := v.(object)
		for _, value := range body {
			visit(value)
		}
		uri := strings.TrimSuffix(text(body, "@odata.id"), "/")
		if _, seen := bodies[uri]; seen || uri == "" || strings.Contains(uri, "#") {
			return
		}
		r, err := c.try("GET", uri, nil)
		ok(c.t, err)
		bodies[uri] = r.body
		visit(r.body)
	}
	visit(object{"@odata.id": root})
	return bodies
}

// matters reports whether a model must have an offer that its capture has: those that a change depends on.
func matters(place string) bool {
	for _, part := range []string{"/#ComputerSystem.Reset/", "/#Manager.Reset/", "/#UpdateService.SimpleUpdate/target"} {
		if strings.Contains(place, part) {
			return true
		}
	}
	return strings.HasSuffix(path.Base(place), "HttpPushUri")
}

func TestModelsOfferWhatTheirCapturesOffer(t *testing.T) {
	t.Parallel()
	for _, m := range model.BuiltIn() {
		if m.Capture == "" {
			continue
		}
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			tree := capturetest.Load(t, m.Capture)
			recorded := func(uri string) (body object) {
				_ = json.Unmarshal(tree[strings.TrimSuffix(uri, "/")], &body) // a path that it lacks gives nil
				return body
			}
			// A model's old firmware is the nearest to its capture's.
			s := newSite(t, sim.Options{Models: []string{m.Name}, OldFirmware: 1})
			c := s.client(s.ofModel(m.Name))
			got, want := offers{}, offers{}
			bodies := c.crawl()
			for uri, body := range bodies {
				if recorded(uri) != nil {
					got.collect(uri, body, c.get)
					want.collect(uri, recorded(uri), recorded)
				}
			}
			// A model has fewer parts than its capture, and offers only those as targets.
			lacks := func(uri string) bool { return bodies[uri] == nil }
			for place, offer := range want {
				if strings.HasSuffix(place, "/Targets@Redfish.AllowableValues") {
					want[place] = strings.Join(slices.DeleteFunc(strings.Fields(offer), lacks), " ")
				}
			}
			equal(t, "at least a reset and its values were compared", len(got) >= 2, true)
			for place, offer := range got {
				equal(t, place, offer, want[place])
			}
			for place, offer := range want {
				if _, has := got[place]; !has && matters(place) {
					t.Errorf("%s is missing; the capture has %s", place, offer)
				}
			}
		})
	}
}
