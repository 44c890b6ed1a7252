package expected

import (
	"cmp"
	"strconv"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

const maxDPUs = 64

func (b *builder) addDPUs(e *inventory.Expected, r *record) {
	mode, policy := b.policy(r.dpuMode), b.policy(r.dpuPolicy)
	if mode != "" && policy != "" && mode != policy {
		b.fail(b.at, r.dpuPolicy.field, "says %s, but %s says %s: keep one of the two", policy, r.dpuMode.field, mode)
	}
	e.DPUPolicy = cmp.Or(policy, mode)
	e.DPUCount = b.dpuCount(r.dpuCount)
	if e.DPUCount != nil && *e.DPUCount > 0 && (e.DPUPolicy == inventory.PolicyIgnore || e.DPUPolicy == inventory.PolicyNIC) {
		b.warn(b.at, r.dpuCount.field, "asks for DPUs, but the policy %s manages none", e.DPUPolicy)
	}
	e.FallbackDPUSerials = b.fallbackSerials(r.fallbackSerials)
}

func (b *builder) fallbackSerials(cells []cell) (serials []string) {
	own := map[inventory.Serial]string{}
	for _, c := range cells {
		text := b.serial(c)
		if text == "" {
			continue
		}
		serial := inventory.NormalizeSerial(text)
		if serial == "" {
			b.fail(b.at, c.field, "%s is a placeholder, so the host would wait for this DPU for ever", quote(text))
		} else if _, twice := claim(own, serial, b.at); twice {
			b.fail(b.at, c.field, "%s is listed twice", serial)
		} else if first, twice := claim(b.dpuSerials, serial, b.at); twice {
			b.warn(b.at, c.field, "%s is also named by %s; a DPU that two hosts claim blocks both", serial, first)
		}
		serials = append(serials, text)
	}
	return serials
}

func (b *builder) policy(c cell) inventory.DPUPolicy {
	text := b.text(c)
	// NICo writes dpu_mode into every entry that has no policy of its own.
	if text == "" || input.Fold(text) == "dpumode" {
		return ""
	}
	var p inventory.DPUPolicy
	if err := p.UnmarshalText([]byte(text)); err != nil {
		b.fail(b.at, c.field, "%v", err)
	}
	return p
}

func (b *builder) dpuCount(c cell) *int {
	text := b.text(c)
	if text == "" {
		return nil
	}
	n, ok := wholeNumber(text)
	if !ok || n > maxDPUs {
		b.fail(b.at, c.field, "%s is not a whole number from 0 to %d", quote(text), maxDPUs)
		return nil
	}
	return &n
}

// wholeNumber takes "2.0" too, which is how a data frame writes a column that has gaps.
func wholeNumber(text string) (int, bool) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || f < 0 || f > 1e9 || f != float64(int(f)) {
		return 0, false
	}
	return int(f), true
}
