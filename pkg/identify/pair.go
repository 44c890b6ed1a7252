package identify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/bluefield"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// pair returns the row of explored_managed_hosts for a host, switch or shelf.
func pair(f *facts, w world) record.Pairing {
	p := record.Pairing{Kind: f.Kind, Serial: f.Serial, SharedSerial: w.sharesEnclosure(f), Outcome: admit(f, w)}
	if p.Outcome.IsDone() && f.Host != nil {
		dpus, matched := matchDPUs(&p, f, w)
		p.Outcome = judgeIdle(&p, f.Host, w, matched)
		if p.Outcome.IsDone() {
			p.Outcome = chooseBoot(&p, f.Host, dpus)
		}
	}
	if p.Outcome.IsDone() {
		p.Revision = f.Revision
	}
	return p
}

// admit applies the rules that need no DPU.
func admit(f *facts, w world) reason.Outcome {
	switch f.Listed {
	case f.Kind:
	case "":
		return reason.NotExpected.Blocked("no entry has this MAC")
	default:
		return kindMismatch(f)
	}
	if conflict, ok := w.conflict(f.MAC, f.own()); ok && !w.sharesEnclosure(f) {
		return conflict
	}
	switch {
	case !f.Passed:
		return reason.AwaitingPreingestion.Pending("%s has not passed preingestion", f.MAC)
	case f.Paused:
		return reason.Paused.Blocked("its entry holds it before creation")
	case f.Host != nil && f.Host.NoSystem:
		return reason.SystemMissing.Blocked("the BMC's report has no system")
	case f.Host != nil && len(f.Host.Systems) > 0:
		return reason.MultipleSystems.Blocked("the BMC lists the systems %s", strings.Join(f.Host.Systems, ", "))
	}
	return reason.Done()
}

func kindMismatch(f *facts) reason.Outcome {
	return reason.KindMismatch.Blocked("its entry is for a %s, but the BMC belongs to a %s", f.Listed, f.Kind)
}

// matchDPUs returns the DPUs to manage, also when they are too few. It notes in p those that are at fault.
func matchDPUs(p *record.Pairing, host *facts, w world) (managed []*facts, _ reason.Outcome) {
	h := host.Host
	if h.Policy == inventory.PolicyIgnore {
		return nil, reason.Done()
	}
	want := h.Least
	if h.Count != nil {
		want = *h.Count
	}
	if h.Policy == inventory.PolicyNIC {
		want = 0
	}
	cards, complete := fitted(h, w, want)
	var found []*facts
	for _, c := range cards {
		if dpu := w.dpu(c.Serial); dpu != nil {
			found = append(found, dpu)
		}
	}
	var (
		missing   []string
		wrong     []record.ModeChange
		wrongMode reason.Outcome
	)
	for _, c := range cards {
		dpu := w.dpu(c.Serial)
		if dpu == nil {
			missing = append(missing, c.describe())
			continue
		}
		if problem, ok := w.conflict(host.MAC, hold{c.Serial, roleClaim}); ok {
			return nil, problem
		}
		dpu = withDeclaredPort(h, dpu, found)
		mode, problem := checkDPU(dpu, c, h.Policy)
		switch {
		case problem.Reason == reason.DPUModeWrong:
			wrong, wrongMode = append(wrong, record.ModeChange{BMCMAC: dpu.MAC, Want: mode}), cmp.Or(wrongMode, problem)
		case !problem.IsDone():
			p.Culprit = dpu.MAC
			return nil, problem
		}
		if mode == inventory.ModeDPU {
			managed = append(managed, dpu)
		}
	}
	// The entry's own count, once reached, is the operator's word that there is no more to wait for.
	settled := h.Count != nil && len(managed) >= want
	if settled && h.Policy == inventory.PolicyNIC {
		settled = len(cards)-len(missing) >= *h.Count
	}
	switch {
	case len(missing) > 0 && !settled:
		return nil, reason.DPUNotFound.Blocked("no explored DPU matches %s", strings.Join(missing, " or "))
	case !complete && !settled:
		return managed, reason.DevicesIncomplete.Blocked("a failed read may hide a DPU; %d found so far", len(managed))
	case len(managed) < want:
		return managed, reason.DPUCountShort.Blocked("dpu_count is %d, but the host shows %d in DPU mode",
			want, len(managed))
	case len(managed) == 0 && h.Policy == inventory.PolicyManage && !settled:
		return nil, reason.NoDPU.Blocked("the policy is to manage DPUs, and the host shows none in DPU mode")
	case len(managed) > 0 && h.BadCPLD != "":
		return nil, reason.VikingCPLD.Blocked("CPLDMB_0 is %s", h.BadCPLD)
	case len(wrong) > 0:
		// Last, so that one power cycle serves all of the host's cards.
		if p.Culprit, p.WrongMode = wrong[0].BMCMAC, wrong; h.CorrectsMode {
			return nil, reason.ChangingDPUMode.Pending("%s", wrongMode.Detail)
		}
		return nil, wrongMode
	}
	return managed, reason.Done()
}

// fitted returns the BlueFields that the host is taken to have, and whether that list can be trusted to be whole.
func fitted(h *hostFacts, w world, want int) (cards []card, complete bool) {
	explored := func(c card) bool { return w.dpu(c.Serial) != nil }
	cards = h.blueFields(explored)
	allFound := !slices.ContainsFunc(cards, func(c card) bool { return !explored(c) })
	var fallback []card
	for _, serial := range h.Fallback {
		fallback = append(fallback, card{Serial: serial, Part: h.partOf(serial)})
	}
	if len(fallback) == 0 {
		return cards, !h.Incomplete
	}
	if allFound && len(cards) >= max(want, 1) && !h.Incomplete {
		if h.Idle != "" && !h.Created {
			cards = merge(slices.Concat(cards, fallback)) // it may have listed only some so far
		}
		return cards, true
	}
	// One hit makes the list authoritative, and then all of it is awaited. Until then nothing is ruled out.
	if slices.ContainsFunc(fallback, explored) {
		return fallback, true
	}
	return merge(slices.Concat(cards, fallback)), !h.Incomplete
}

// blueFields returns the cards that the host's report shows to be BlueFields, each once.
func (h *hostFacts) blueFields(explored func(card) bool) []card {
	nameless := func(c card) bool { return c.Serial == "" }
	devices := h.PCIe
	if !slices.ContainsFunc(devices, explored) || slices.ContainsFunc(devices, nameless) {
		devices = slices.Concat(h.PCIe, h.Chassis)
	}
	var cards []card
	for _, c := range merge(slices.DeleteFunc(slices.Clone(devices), nameless)) {
		c.Part = h.partOf(c.Serial)
		if c.Part != "" || explored(c) {
			cards = append(cards, c)
		}
	}
	// Both lists may show one card, with its serial or without. So a card without a serial
	// counts only where its list has more BlueFields than are known so far.
	for _, list := range [][]card{h.PCIe, h.Chassis} {
		inList := 0
		for _, c := range cards {
			if !nameless(c) && slices.ContainsFunc(list, func(d card) bool { return d.Serial == c.Serial }) {
				inList++
			}
		}
		for _, c := range list {
			if !nameless(c) {
				continue
			}
			inList++
			if inList > len(cards) {
				cards = append(cards, c)
			}
		}
	}
	return cards
}

func (h *hostFacts) partOf(serial inventory.Serial) string {
	for _, c := range slices.Concat(h.PCIe, h.Chassis) {
		if c.Serial == serial && c.Part != "" {
			return c.Part
		}
	}
	return ""
}

// merge joins the records that share a serial, keeping a BlueField part number if one has it.
func merge(devices []card) (cards []card) {
	for _, d := range devices {
		switch i := slices.IndexFunc(cards, func(c card) bool { return c.Serial == d.Serial }); {
		case i < 0 || d.Serial == "":
			cards = append(cards, d)
		case cards[i].Part == "":
			cards[i].Part = d.Part
		}
	}
	return cards
}

func (c card) describe() string {
	if c.Serial == "" {
		return fmt.Sprintf("a card of part %s that shows no serial", c.Part)
	}
	return "serial " + string(c.Serial)
}

// checkDPU returns the mode that a matched card is to run in, and whether it is usable, by whatever path it was matched.
func checkDPU(f *facts, c card, policy inventory.DPUPolicy) (inventory.DPUMode, reason.Outcome) {
	part := f.DPU.PartNumber
	if !bluefield.Is(part) {
		part = c.Part
	}
	name := fmt.Sprintf("DPU %s (BMC %s)", f.Serial, f.MAC)
	mode := f.DPU.Mode
	want := cmp.Or(bluefield.Mode(part, policy), mode)
	switch {
	case !f.Passed:
		return want, reason.AwaitingPreingestion.Pending("%s has not passed preingestion", name)
	case mode == "":
		return want, reason.DPUModeUnknown.Blocked("%s does not show its mode", name)
	case mode != want:
		return want, reason.DPUModeWrong.Blocked("%s is in %s mode, and should be in %s mode", name, mode, want)
	case mode == inventory.ModeDPU && f.DPU.PFMAC.IsZero():
		return want, reason.PFMACMissing.Blocked("%s does not show the MAC of its host port", name)
	}
	return want, reason.Done()
}

// standing returns where a DPU stands in identification, given the rows of the hosts that claim it.
func standing(f *facts, w world, pairings map[inventory.MAC]*record.Pairing) reason.Outcome {
	if f.Serial == "" {
		return reason.DPUSerialMissing.Blocked("its BMC shows no serial, or a placeholder")
	}
	if conflict, ok := w.conflict(f.MAC, f.own()); ok {
		return conflict
	}
	hosts := w.holders[hold{f.Serial, roleClaim}]
	if len(hosts) == 0 || pairings[hosts[0]] == nil {
		// An entry may be there only to give a DPU's login, so it is no fault while a host claims the DPU.
		if f.Listed != "" && f.Listed != f.Kind {
			return kindMismatch(f)
		}
		return reason.DPUUnclaimed.Blocked("no expected host lists serial %s", f.Serial)
	}
	host, p := hosts[0], pairings[hosts[0]]
	switch {
	case !p.Outcome.IsDone():
		o := reason.AwaitingHost.Pending("its host %s is held by %s", host, p.Outcome.Reason)
		o.State = p.Outcome.State
		return o
	case slices.ContainsFunc(p.DPUs, func(d record.PairedDPU) bool { return d.BMCMAC == f.MAC }):
		return reason.Done()
	}
	return reason.DPUNotManaged.Skipped("its host %s is identified without it", host)
}
