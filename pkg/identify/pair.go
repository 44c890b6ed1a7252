package identify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/bluefield"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// pair returns the row of explored_managed_hosts for a host, switch or shelf. A DPU, or nil, has no row.
func pair(f *facts, w world) *record.Pairing {
	if f == nil || f.Kind == inventory.KindDPU {
		return nil
	}
	p := &record.Pairing{Kind: f.Kind, Serial: f.Serial, SharedSerial: w.sharesEnclosure(f), Outcome: admit(f, w)}
	if p.Outcome.IsDone() && f.Host != nil {
		dpus, matched := matchDPUs(p, f, w)
		p.Outcome = judgeStartup(p, f.Host, w, matched)
		if p.Outcome.IsDone() {
			p.Outcome = chooseBoot(p, f.Host, dpus)
		}
	}
	if p.Outcome.IsDone() {
		p.Revision = f.Revision
	}
	return p
}

// admit applies the rules that need no DPU.
func admit(f *facts, w world) reason.Outcome {
	if f.Listed == "" {
		return reason.NotExpected.Blocked("no entry has this MAC")
	}
	if f.Listed != f.Kind {
		return kindMismatch(f)
	}
	switch conflict := w.conflict(f.MAC, f.own()); {
	case !conflict.IsDone() && !w.sharesEnclosure(f):
		return conflict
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

// matchDPUs returns the DPUs to manage, even when they are too few. It notes in p the DPUs that are at fault.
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
	found := column.Of(cards, func(c card) *facts { return w.dpu(c.Serial) })
	found = slices.DeleteFunc(found, func(dpu *facts) bool { return dpu == nil })
	var missing []string
	var wrong []record.ModeChange
	var wrongMode reason.Outcome
	for _, c := range cards {
		dpu := w.dpu(c.Serial)
		if dpu == nil {
			missing = append(missing, c.describe())
			continue
		}
		if problem := w.conflict(host.MAC, indexKey{c.Serial, roleClaim}); !problem.IsDone() {
			return nil, problem
		}
		dpu = withDeclaredPort(h, dpu, found)
		mode, problem := checkDPU(dpu, c, h.Policy)
		switch {
		case problem.Reason == reason.DPUModeWrong:
			wrong = append(wrong, record.ModeChange{BMCMAC: dpu.MAC, Want: mode})
			wrongMode = cmp.Or(wrongMode, problem)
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
		// This rule comes last, so that one power cycle serves all of the host's cards.
		p.Culprit, p.WrongMode = wrong[0].BMCMAC, wrong
		if h.CorrectsMode {
			return nil, reason.ChangingDPUMode.Pending("%s", wrongMode.Detail)
		}
		return nil, wrongMode
	}
	return managed, reason.Done()
}

// fitted returns the BlueFields that the host is taken to have, and whether that list is known to be complete.
func fitted(h *hostFacts, w world, want int) (cards []card, complete bool) {
	explored := func(c card) bool { return w.dpu(c.Serial) != nil }
	cards = h.blueFields(explored)
	if len(h.Fallback) == 0 {
		return cards, !h.Incomplete
	}
	fallback := column.Of(h.Fallback, func(s inventory.Serial) card { return card{Serial: s, Part: h.partOf(s)} })
	allFound := !slices.ContainsFunc(cards, func(c card) bool { return !explored(c) })
	if allFound && len(cards) >= max(want, 1) && !h.Incomplete {
		if h.Startup != "" && !h.Created {
			cards = distinct(slices.Concat(cards, fallback)) // a host that is starting may have listed only some
		}
		return cards, true
	}
	// Once one fallback serial is found, that list is the truth, and all of it is awaited. Until then, both lists are.
	if slices.ContainsFunc(fallback, explored) {
		return fallback, true
	}
	return distinct(slices.Concat(cards, fallback)), !h.Incomplete
}

// blueFields returns the cards that the host's report shows to be BlueFields, each once.
func (h *hostFacts) blueFields(explored func(card) bool) []card {
	nameless := func(c card) bool { return c.Serial == "" }
	devices := h.PCIe
	if !slices.ContainsFunc(devices, explored) || slices.ContainsFunc(devices, nameless) {
		devices = h.cards()
	}
	var cards []card
	for _, c := range distinct(slices.DeleteFunc(slices.Clone(devices), nameless)) {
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
	for _, c := range h.cards() {
		if c.Serial == serial && c.Part != "" {
			return c.Part
		}
	}
	return ""
}

// distinct keeps the first card of each serial, and every card that shows none.
func distinct(devices []card) (cards []card) {
	for _, d := range devices {
		if d.Serial == "" || !slices.ContainsFunc(cards, func(c card) bool { return c.Serial == d.Serial }) {
			cards = append(cards, d)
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

// checkDPU returns the mode that a matched card is to run in, and whether the card is usable.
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
