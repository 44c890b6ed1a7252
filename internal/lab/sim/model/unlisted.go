package model

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// hideDevices removes what a BMC learns from the host's firmware during POST, and the links to it.
func (d docs) hideDevices(system string, parts []*Part) {
	gone := map[string]bool{}
	for uri := range d {
		gone[uri] = foundInPOST(uri, system)
	}
	// The BMC remembers the processors and the memory of the last boot.
	for _, p := range parts {
		if p.Kind != inventory.PartGPU && p.Kind != inventory.PartDrive {
			continue
		}
		for _, uri := range slices.Concat(p.uris, p.attached) {
			gone[uri] = gone[uri] || path.Dir(uri) != chassis
		}
	}
	// A board that stands for a DPU has the card's power, and goes with it.
	for _, board := range d.members(chassis) {
		if !namesCard(d[board]["SerialNumber"]) {
			continue
		}
		for uri := range d {
			gone[uri] = gone[uri] || uri == board || strings.HasPrefix(uri, board+"/")
		}
	}
	maps.DeleteFunc(d, func(uri string, _ object) bool { return gone[uri] })
	for _, body := range d {
		unlink(body, gone)
		unlink(child(body, "Links"), gone)
	}
}

var devicesOfPOST = []string{"/PCIeDevices/", "/PCIeFunctions/", "/NetworkAdapters/", "/NetworkInterfaces/"}

func foundInPOST(uri, system string) bool {
	return slices.ContainsFunc(devicesOfPOST, func(part string) bool { return strings.Contains(uri, part) }) ||
		path.Dir(uri) == system+"/EthernetInterfaces" || path.Dir(uri) == system+"/BootOptions"
}

func namesCard(serial any) bool {
	_, slot, _, _ := tree.Cut(fmt.Sprint(serial))
	return slot.Field == tree.CardSerial
}

// unlink removes the links to what is gone from each list of the body.
func unlink(body object, gone map[string]bool) {
	for key := range body {
		items := list(body, key)
		kept := slices.DeleteFunc(slices.Clone(items), func(item any) bool {
			l, _ := item.(object)
			return gone[target(l)]
		})
		if len(kept) != len(items) {
			body[key] = kept
			replace(body, key+"@odata.count", len(kept))
		}
	}
}
