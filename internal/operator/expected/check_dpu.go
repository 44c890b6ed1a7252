package expected

import (
	"cmp"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// MaxDPUs is the most DPUs that a host may have.
const MaxDPUs = 64

func (b *Checker) addDPUs(e *inventory.Expected, r *Record) {
	mode, policy := b.policy(r.DPUMode), b.policy(r.DPUPolicy)
	if mode != "" && policy != "" && mode != policy {
		b.Fail(b.At, r.DPUPolicy.Field, "says %s, but %s says %s: keep one of the two", policy, r.DPUMode.Field, mode)
	}
	e.DPUPolicy = cmp.Or(policy, mode)
	e.DPUCount = b.dpuCount(r.DPUCount)
	managesNone := e.DPUPolicy == inventory.PolicyIgnore || e.DPUPolicy == inventory.PolicyNIC
	if managesNone && e.DPUCount != nil && *e.DPUCount > 0 {
		b.Warn(b.At, r.DPUCount.Field, "asks for DPUs, but the policy %s manages none", e.DPUPolicy)
	}
	e.FallbackDPUSerials = b.fallbackSerials(r.FallbackSerials)
}

func (b *Checker) fallbackSerials(cells []Cell) (serials []string) {
	own := map[inventory.Serial]string{}
	for _, c := range cells {
		text := b.serial(c)
		if text == "" {
			continue
		}
		serial := inventory.NormalizeSerial(text)
		_, repeated := Claim(own, serial, b.At)
		first, taken := Claim(b.dpuSerials, serial, b.At)
		switch {
		case serial == "":
			b.Fail(b.At, c.Field, "%s is a placeholder, so the host would wait for this DPU for ever", Quote(text))
		case repeated:
			b.Fail(b.At, c.Field, "%s is listed twice", serial)
		case taken:
			b.Warn(b.At, c.Field, "%s is also named by %s; a DPU that two hosts claim blocks both", serial, first)
		}
		serials = append(serials, text)
	}
	return serials
}

func (b *Checker) policy(c Cell) inventory.DPUPolicy {
	text := b.text(c)
	// NICo writes dpu_mode into every entry that has no policy of its own.
	if text == "" || input.Fold(text) == "dpumode" {
		return ""
	}
	var p inventory.DPUPolicy
	if err := p.UnmarshalText([]byte(text)); err != nil {
		b.Fail(b.At, c.Field, "%v", err)
	}
	return p
}

func (b *Checker) dpuCount(c Cell) *int {
	text := b.text(c)
	if text == "" {
		return nil
	}
	n, ok := WholeNumber(text)
	if !ok || n > MaxDPUs {
		b.Fail(b.At, c.Field, "%s is not a whole number from 0 to %d", Quote(text), MaxDPUs)
		return nil
	}
	return &n
}
