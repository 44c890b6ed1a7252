package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

func TestModel(t *testing.T) {
	for _, tt := range []struct {
		configured, reported string
		want                 bool
	}{
		{"Dell", "Dell Inc.", true},
		{"Dell Inc.", "DELL", true},
		{"Liteon", "LITE-ON TECHNOLOGY CORP.", true},
		{"Hpe", "HPE", true},
		{"Hpe", "Hewlett Packard Enterprise", true},
		{"Nvidia", "NVIDIA Corporation", true},
		{"Nvidia", "WIWYNN", true},
		{"LenovoAMI", "Lenovo", true},
		{"Supermicro", "Super Micro Computer, Inc.", true},
		{"Acme", "ACME Co., Ltd.", true},
		{"Dell", "Delta", false},
		{"AMI", "Amico", false},
		{"Dell", "", false},
	} {
		c := Config{HostModels: map[string]HostModel{"m": {Vendor: tt.configured, Model: "Box 1"}}}
		if _, got := c.Model(tt.reported, "BOX 1 "); got != tt.want {
			t.Errorf("%q matches %q: %v", tt.configured, tt.reported, got)
		}
		if _, got := c.Model(tt.reported, "Box 10"); got {
			t.Errorf("%q matches another model", tt.configured)
		}
	}
}

func TestModelIsDeterministic(t *testing.T) {
	c := Config{HostModels: map[string]HostModel{"b": {Vendor: "Dell Inc.", Model: "M"}, "a": {Vendor: "Dell", Model: "M"}}}
	for range 50 {
		if m, _ := c.Model("dell", "m"); m.Vendor != "Dell" {
			t.Fatalf("got %+v", m)
		}
	}
}

func TestTarget(t *testing.T) {
	for _, tt := range []struct {
		known []Image
		want  string
	}{
		{nil, ""},
		{[]Image{{Version: "1"}}, "1"},
		{[]Image{{Version: "1"}, {Version: "2"}}, ""},
		{[]Image{{Version: "1"}, {Version: "2", Default: true}}, "2"},
	} {
		if got, ok := (Component{Known: tt.known}).Target(); got.Version != tt.want || ok != (tt.want != "") {
			t.Errorf("%+v gives %q, %v", tt.known, got.Version, ok)
		}
	}
}

func TestCovers(t *testing.T) {
	type labels = map[string]string
	entry := &inventory.Expected{Rack: "a1", Labels: labels{"hall": "2", "canary": ""}}
	for _, tt := range []struct {
		scope Changes
		entry *inventory.Expected
		want  bool
	}{
		{Changes{}, entry, true},
		{Changes{}, nil, true},
		{Changes{Racks: []string{"a1"}}, nil, false},
		{Changes{Racks: []string{"a0", "a1"}, Labels: labels{"hall": "2", "canary": ""}}, entry, true},
		{Changes{Racks: []string{"a0"}, Labels: labels{"hall": "2"}}, entry, false},
		{Changes{Racks: []string{"a1"}, Labels: labels{"hall": "3"}}, entry, false},
		{Changes{Labels: labels{"spare": ""}}, entry, false},
	} {
		if got := tt.scope.Covers(tt.entry); got != tt.want {
			t.Errorf("%+v covers %+v: %v", tt.scope, tt.entry, got)
		}
	}
}

func TestAChangedSettingWakesOnlyItsStages(t *testing.T) {
	phases := []inventory.Phase{
		inventory.PhaseExploration, inventory.PhasePreingestion, inventory.PhaseIdentification,
		inventory.PhaseCreation, inventory.PhaseInit,
	}
	for text, want := range map[string]string{
		"log.level = 'debug'":                       "",
		"site_explorer.concurrent_explorations = 2": "",
		"site_explorer.bmc_proxy = '127.0.0.1:1'":   "exploration",
		"credentials.cooldown = '1h'":               "exploration",
		"credentials.rotate = 'unique'":             "exploration preingestion",
		"changes.racks = ['a1']":                    "exploration preingestion identification init",
		"changes.repair_clock = true":               "preingestion identification init",
		"firmware_global.max_attempts = 5":          "preingestion",
		"site_explorer.dpu_policy = 'ignore'":       "preingestion identification",
		"site_explorer.run_interval = '1s'":         "creation",
		"init.power = true":                         "preingestion identification init",
		"init.network_boot = true":                  "init",
		segment:                                     "creation",
		model:                                       "preingestion identification init",
	} {
		before, after := mustParse(t, noDHCP), mustParse(t, noDHCP+text)
		var woken []string
		for _, phase := range phases {
			if !reflect.DeepEqual(before.SettingsOf(phase), after.SettingsOf(phase)) {
				woken = append(woken, string(phase))
			}
		}
		if got := strings.Join(woken, " "); got != want {
			t.Errorf("%s wakes %q, want %q", text, got, want)
		}
	}
}
