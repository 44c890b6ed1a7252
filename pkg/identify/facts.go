package identify

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/bluefield"
	"github.com/muster/muster/internal/model/entries"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// facts is all that pairing knows about one endpoint. It is stored as JSON.
type facts struct {
	MAC    inventory.MAC    `json:"mac"`
	Kind   inventory.Kind   `json:"kind"`
	Serial inventory.Serial `json:"serial,omitempty"`
	// Passed says that preingestion has let it through.
	Passed bool `json:"passed,omitempty"`

	// Listed is the kind in its expected entry, if there is an entry.
	Listed   inventory.Kind `json:"listed,omitempty"`
	Paused   bool           `json:"paused,omitempty"`
	Mismatch string         `json:"mismatch,omitempty"`
	Revision string         `json:"revision,omitempty"`

	Host *hostFacts `json:"host,omitempty"`
	DPU  *dpuFacts  `json:"dpu,omitempty"`

	// These are not stored, and are known only for the keys of a batch.
	isMachine, isReady bool
	probedAt           time.Time
}

type factsByMAC map[inventory.MAC]*facts

// setMachine notes that the endpoint is a machine already. A machine keeps its pairing
// while it is reprocessed, and a pause holds only changes to its hardware.
func (f *facts) setMachine(ready bool) {
	f.isMachine, f.isReady, f.Passed, f.Paused = true, ready, true, false
	if f.Host != nil {
		f.Host.Created = true
	}
}

// host returns nil unless the endpoint is an expected host.
func (f *facts) host() *hostFacts {
	if f == nil {
		return nil
	}
	return f.Host
}

type hostFacts struct {
	Policy inventory.DPUPolicy `json:"policy"`
	// Count is the entry's dpu_count, which overrides the host's report.
	// Least is the model's dpu_count, which is only a minimum.
	Count    *int               `json:"count,omitempty"`
	Least    int                `json:"least,omitempty"`
	Fallback []inventory.Serial `json:"fallback,omitempty"`
	Primary  inventory.MAC      `json:"primary,omitzero"`
	// Ports are the host's own ports that its entry declares, Primary included.
	Ports []inventory.MAC `json:"ports,omitempty"`
	Node  *nodeFacts      `json:"node,omitempty"`
	// CorrectsMode says that the settings have preingestion put its cards in the right mode.
	CorrectsMode bool `json:"corrects_mode,omitempty"`

	Startup startup `json:"idle,omitempty"`
	// StartingSince is the time of the first probe that found the host starting.
	StartingSince time.Time `json:"idle_since,omitzero"`
	// Created says that the host is a machine, and is kept only while the host is not running.
	Created bool `json:"created,omitempty"`
	// StaysOff says why Muster leaves the host off, if it is.
	StaysOff string `json:"stays_off,omitempty"`

	// Systems has the ids of the BMC's host systems, if there are several.
	Systems    []string        `json:"systems,omitempty"`
	NoSystem   bool            `json:"no_system,omitempty"`
	BadCPLD    string          `json:"bad_cpld,omitempty"`
	PCIe       []card          `json:"pcie,omitempty"`
	Chassis    []card          `json:"chassis,omitempty"`
	Incomplete bool            `json:"incomplete,omitempty"`
	NICs       []inventory.NIC `json:"nics,omitempty"`
	// UnnamedDPU is a BlueField that shows no serial. It is set only if the entry does not say how to pair it.
	UnnamedDPU string `json:"unnamed_dpu,omitempty"`

	// pastPOST is not stored, so that a running host's facts do not change with it.
	pastPOST bool
}

func (h *hostFacts) cards() []card { return slices.Concat(h.PCIe, h.Chassis) }

func (h *hostFacts) wantsNoDPUs() bool {
	return h.Policy == inventory.PolicyIgnore || h.Count != nil && *h.Count == 0
}

// namesItsCards is false for a host that lists a BlueField with no serial, as a host in POST may.
func (h *hostFacts) namesItsCards() bool {
	return !slices.ContainsFunc(h.cards(), func(c card) bool { return c.Serial == "" })
}

// card is a device that a host lists.
type card struct {
	Serial inventory.Serial `json:"serial,omitempty"`
	// Part is kept only for a BlueField: its part number, or its name if it shows none.
	Part    string `json:"part,omitempty"`
	Chassis string `json:"chassis,omitempty"`
}

type dpuFacts struct {
	record.PairedDPU

	Mode inventory.DPUMode `json:"mode,omitempty"`
}

func gather(cfg *config.Config, mac inventory.MAC, r *inventory.Report, entry *inventory.Expected, passed bool) *facts {
	f := &facts{MAC: mac, Kind: r.Kind, Serial: r.Identity(), Passed: passed}
	if entry != nil {
		f.Listed, f.Paused = entry.Kind, entry.Paused
		f.Mismatch, f.Revision = mismatch(r, entry), revision(r, entry)
	}
	switch {
	case r.Kind == inventory.KindDPU:
		f.DPU = &dpuFacts{PairedDPU: record.PairedDPU{
			BMCMAC: mac, Serial: f.Serial, PartNumber: r.PartNumber, Vendor: r.Vendor, Model: r.Model,
		}}
		if r.DPU != nil {
			f.DPU.Mode, f.DPU.PFMAC, f.DPU.OOBMAC = r.DPU.Mode, r.DPU.PFMAC, r.DPU.OOBMAC
			if r.DPU.Generation == 4 && r.DPU.Mode == "" {
				f.DPU.Mode = inventory.ModeDPU // a BlueField-4 has no mode to show
			}
		}
	case r.Kind == inventory.KindHost && f.Listed == inventory.KindHost:
		f.Host = gatherHost(cfg, r, entry)
	}
	return f
}

func gatherHost(cfg *config.Config, r *inventory.Report, entry *inventory.Expected) *hostFacts {
	h := &hostFacts{
		Policy: cmp.Or(entry.DPUPolicy, cfg.SiteExplorer.DPUPolicy), Count: entry.DPUCount,
		CorrectsMode: cfg.Changes.SetDPUMode && cfg.Changes.Covers(entry),
		NoSystem:     r.SystemID == "", BadCPLD: bluefield.BadCPLD(r), Incomplete: r.DevicesIncomplete,
		PCIe: cardsOf(r.PCIeDevices), Chassis: cardsOf(r.ChassisDevices), NICs: r.NICs,
		Node: gatherNode(r, entry), pastPOST: r.PastPOST,
	}
	if !h.wantsNoDPUs() {
		h.Startup = startupOf(r)
	}
	if h.Startup == startupOff {
		h.StaysOff = cfg.WhyHostStaysOff(entry)
	}
	if h.Policy != inventory.PolicyIgnore && h.Count == nil && len(entry.FallbackDPUSerials) == 0 {
		h.UnnamedDPU = r.UnnamedDPU
	}
	if len(r.OtherSystems) > 0 {
		h.Systems = append([]string{r.SystemID}, r.OtherSystems...)
	}
	if model, ok := cfg.Model(r.Vendor, r.Model); ok && model.DPUCount != nil {
		h.Least = *model.DPUCount
	}
	for _, raw := range entry.FallbackDPUSerials {
		if serial := inventory.NormalizeSerial(raw); serial != "" && !slices.Contains(h.Fallback, serial) {
			h.Fallback = append(h.Fallback, serial)
		}
	}
	for _, nic := range entry.NICs {
		if nic.Primary {
			h.Primary = nic.MAC
		}
		if !nic.BMC && !nic.DPUOS {
			h.Ports = append(h.Ports, nic.MAC)
		}
	}
	return h
}

func cardsOf(devices []inventory.Device) (list []card) {
	for _, d := range devices {
		c := card{Serial: inventory.NormalizeSerial(d.Serial), Chassis: d.Chassis}
		if bluefield.IsCard(d) {
			c.Part = cmp.Or(d.PartNumber, d.Name)
		}
		if c.Serial != "" || c.Part != "" {
			list = append(list, c)
		}
	}
	return list
}

// mismatch describes an entry whose serial is none of those that the BMC reports.
func mismatch(r *inventory.Report, entry *inventory.Expected) string {
	if !entries.SerialDiffers(entry, r) {
		return ""
	}
	return fmt.Sprintf("the entry's serial is %s; the BMC reports %s", entry.Serial, entries.ReportedSerial(r))
}

// revision digests what a machine is made from, beyond its pairing.
func revision(r *inventory.Report, e *inventory.Expected) string {
	ports := column.Of(outwardPorts(r.NICs), func(nic inventory.NIC) inventory.MAC { return nic.MAC })
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %v %v %v",
		[]string{r.Vendor, r.Model, r.PartNumber, r.SystemPath, e.Name, e.Description, e.Rack, e.SKU},
		e.Labels, ports, e.NICs, e.Paused))
	return hex.EncodeToString(sum[:8])
}
