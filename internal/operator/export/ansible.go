package export

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/client"
)

// Ansible is an inventory for the yaml plugin.
type Ansible struct{ JSON }

// untemplated is text that Ansible must not evaluate, in YAML or in JSON.
type untemplated struct {
	Text string `json:"__ansible_unsafe"`
}

// literal marks what could start a template, or a header that redefines how one starts.
func literal(s string) any {
	if strings.ContainsAny(s, "{#") {
		return untemplated{s}
	}
	return s
}

func (Ansible) write(j *job) error {
	hosts, groups := object{}, object{}
	join := func(group string, a *client.Asset) {
		if groups[group] == nil {
			groups[group] = object{"hosts": object{}}
		}
		groups[group].(object)["hosts"].(object)[a.Name] = object{}
	}
	racks := rackGroups(j.assets)
	for _, a := range j.assets {
		hosts[a.Name] = hostVars(a)
		// A group has an underscore and a host has none, so their names never meet.
		join("kind_"+string(a.Kind), a)
		join("state_"+string(a.State), a)
		if a.Rack != "" {
			join(racks[a.Rack], a)
		}
	}
	if j.JSON {
		return writeJSON(j.out, object{"all": object{"hosts": hosts, "children": groups}})
	}
	put(j.out, "all:\n")
	if len(hosts) == 0 {
		return writeYAML(j.out, object{"hosts": hosts, "children": groups}, "  ")
	}
	// The hosts go one by one, since the library took 1 GiB to encode 13,500 of them at once.
	err := writeYAML(j.out, object{"children": groups}, "  ")
	put(j.out, "  hosts:\n")
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		err = cmp.Or(err, writeYAML(j.out, object{name: hosts[name]}, "    "))
	}
	return err
}

// inertKey rewrites a label's key, which cannot be marked unsafe although a loop can make a value of it.
var inertKey = strings.NewReplacer("{", "_", "#", "_", "__ansible_", "_ansible_")

func hostVars(a *client.Asset) object {
	vars := object{"bmc_port": a.BMCPort}
	vars.set("ansible_host", addr(a.AdminIP))
	for _, f := range fields {
		key := f.key
		if !strings.HasPrefix(key, "bmc_") {
			key = "muster_" + key
		}
		if value := f.of(a); value != "" && f.key != "name" {
			vars[key] = literal(value)
		}
	}
	if len(a.Labels) > 0 {
		labels := object{}
		for key, value := range a.Labels {
			labels[inertKey.Replace(key)] = literal(value)
		}
		vars["muster_labels"] = labels
	}
	if a.BMCPassword != "" {
		vars["bmc_username"], vars["bmc_password"] = literal(a.BMCUsername), literal(a.BMCPassword)
	}
	return vars
}

// rackGroups keeps racks such as "A-1" and "A.1" apart: a play for one rack must not reach the other.
func rackGroups(assets []*client.Asset) map[string]string {
	groups, uses := map[string]string{}, map[string]int{}
	for _, a := range assets {
		if groups[a.Rack] == "" {
			groups[a.Rack] = "rack_" + notInIdentifier.ReplaceAllString(a.Rack, "_")
			uses[groups[a.Rack]]++
		}
	}
	for rack, group := range groups {
		if uses[group] > 1 && group != "rack_"+rack {
			sum := sha256.Sum256([]byte(rack))
			groups[rack] = fmt.Sprintf("%s_%x", group, sum[:4])
		}
	}
	return groups
}
