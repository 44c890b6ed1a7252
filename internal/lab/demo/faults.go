package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// faultCount is how many faults are planted, each on a host of its own.
	faultCount = 6
	// faultTimeout is the request time-out. It reports the silent BMC sooner than the default would.
	faultTimeout = 15 * time.Second
)

// Fault is a planted fault, and the reason that Muster must report for it.
type Fault struct {
	What   string        `json:"what"`
	MAC    inventory.MAC `json:"mac"`
	Reason reason.Reason `json:"reason"`
	// Also holds the other BMCs that the fault holds back, with their reasons.
	Also map[inventory.MAC]reason.Reason `json:"also,omitempty"`
}

// planted is a fleet's faults. The zero value has none.
type planted struct {
	faults []Fault
	// defects are the faults that acceptance must find too.
	defects []sim.Defect
	// held are the BMCs that cannot become ready.
	held []*sim.BMC
	// edits puts mistakes into entries, by their true MAC. An entry that an edit clears is left out.
	edits map[string]func(entry map[string]any)
}

// CheckFaults says why a fleet has no room for the faults.
func CheckFaults(fleet sim.Options) error {
	switch {
	case fleet.Racks == 0 && fleet.Hosts < faultCount:
		return fmt.Errorf("--faults needs at least %d hosts, one for each fault", faultCount)
	case fleet.Racks == 0 && fleet.DPUs == 0:
		return errors.New("--faults needs DPUs, since it leaves one uncabled: give --dpus 1 or 2")
	}
	return nil
}

// plant spreads the faults over a fleet that has passed CheckFaults, and is not yet switched on.
func plant(fleet *sim.Fleet) (planted, error) {
	hosts := slices.DeleteFunc(fleet.Hosts(), func(b *sim.BMC) bool { return len(b.DPUs) == 0 })
	p := planted{edits: map[string]func(map[string]any){}}
	next := func() *sim.BMC { return hosts[(2*len(p.faults)+1)*len(hosts)/(2*faultCount)] }
	hold := func(what string, host *sim.BMC, why, dpusWhy reason.Reason) *Fault {
		f := Fault{what, host.MAC, why, map[inventory.MAC]reason.Reason{}}
		for _, dpu := range host.DPUs {
			f.Also[dpu.MAC] = dpusWhy
		}
		p.faults = append(p.faults, f)
		p.held = append(append(p.held, host), host.DPUs...)
		return &p.faults[len(p.faults)-1]
	}

	host := next()
	p.edits[host.MAC.String()] = func(e map[string]any) { e["bmc_password"] = "not-its-password" }
	hold("wrong password", host, reason.Unauthorized, reason.DPUUnclaimed)

	host = next()
	uncabled := host.DPUs[len(host.DPUs)-1]
	uncabled.SetFaults(sim.Faults{Unplugged: true})
	f := hold("uncabled DPU", host, reason.DPUNotFound, reason.AwaitingHost)
	delete(f.Also, uncabled.MAC)

	host = next()
	typo := mistype(host.MAC, fleet)
	p.edits[host.MAC.String()] = func(e map[string]any) { e["bmc_mac_address"] = typo }
	f = hold("mistyped MAC", host, reason.AwaitingDHCP, reason.DPUUnclaimed)
	f.MAC, f.Also[host.MAC] = typo, reason.MissingCredentials

	host = next()
	p.edits[host.MAC.String()] = func(e map[string]any) {
		e["chassis_serial_number"] = fmt.Sprint(e["chassis_serial_number"], "7")
	}
	p.faults = append(p.faults, Fault{What: "serial mismatch", MAC: host.MAC, Reason: reason.SerialMismatch})
	p.defects = []sim.Defect{{Kind: sim.WrongSerial, MAC: host.MAC, Check: string(inventory.CheckIdentity), Rejects: true}}

	host = next()
	p.edits[host.MAC.String()] = func(e map[string]any) { clear(e) }
	hold("unlisted device", host, reason.MissingCredentials, reason.DPUUnclaimed)

	host = next()
	host.SetFaults(sim.Faults{Hang: true})
	hold("silent BMC", host, reason.ConnectionTimeout, reason.DPUUnclaimed)

	others := slices.DeleteFunc(fleet.BMCs(), func(b *sim.BMC) bool {
		return slices.Contains(p.held, b) || b.MAC == p.defects[0].MAC || !b.PoweredOn()
	})
	// A wrong serial is planted already, and an entry of the wrong kind would be one more BMC that is never ready.
	kinds := slices.DeleteFunc(sim.DefectKinds(), func(k sim.DefectKind) bool {
		return k == sim.WrongSerial || k == sim.WrongKind
	})
	_, err := fleet.PlantSome(others, kinds...)
	return p, err
}

// mistype changes one digit, to give a MAC that no BMC has.
func mistype(mac inventory.MAC, fleet *sim.Fleet) inventory.MAC {
	for i := len(mac) - 1; ; i-- {
		typo := mac
		typo[i] ^= 0x80
		if !slices.ContainsFunc(fleet.BMCs(), func(b *sim.BMC) bool { return b.MAC == typo }) {
			return typo
		}
	}
}

// addMistakes puts the operator's mistakes into the simulator's inventory.
func (p planted) addMistakes(file []byte) ([]byte, error) {
	if len(p.edits) == 0 {
		return file, nil
	}
	var lists map[string][]map[string]any
	if err := json.Unmarshal(file, &lists); err != nil {
		return nil, err
	}
	for name, entries := range lists {
		for _, entry := range entries {
			if edit := p.edits[fmt.Sprint(entry["bmc_mac_address"])]; edit != nil {
				edit(entry)
			}
		}
		lists[name] = slices.DeleteFunc(entries, func(e map[string]any) bool { return len(e) == 0 })
	}
	return json.Marshal(lists)
}

// unreported describes each BMC that does not yet have the reason that its fault calls for.
func (p planted) unreported(ctx context.Context, s operator.Site) (unreported []error, _ error) {
	for _, f := range p.faults {
		wanted := map[inventory.MAC]reason.Reason{f.MAC: f.Reason}
		maps.Copy(wanted, f.Also)
		for mac, want := range wanted {
			found, err := s.SearchExact(ctx, mac.String())
			if err != nil {
				return nil, err
			}
			var have client.Progress
			if len(found.Items) > 0 {
				have = found.Items[0].Progress
			}
			alerted := slices.ContainsFunc(have.Alerts, func(a client.Alert) bool { return a.Reason == want })
			if have.Reason != want && !alerted {
				unreported = append(unreported, fmt.Errorf("%s: %s has the reason %q, not %s", f.What, mac, have.Reason, want))
			}
		}
	}
	return unreported, nil
}
