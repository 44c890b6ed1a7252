package recorder

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/pkg/inventory"
)

// Redactor removes from single texts and bodies what a recording leaves out.
type Redactor struct {
	scrubber *scrubber
	others   *strings.Replacer
}

// NewRedactor also removes the other secrets given, wherever they stand.
func NewRedactor(login inventory.Login, others ...string) *Redactor {
	var pairs []string
	// The longest goes first, or a short secret could leave part of a longer one readable.
	for _, secret := range slices.SortedFunc(slices.Values(others), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" {
			pairs = append(pairs, secret, redacted)
		}
	}
	return &Redactor{newScrubber(login), strings.NewReplacer(pairs...)}
}

func (r *Redactor) Text(text string) string { return r.scrubber.text(r.others.Replace(text), false) }

// Body returns nil for anything but a JSON object, since that cannot be searched for secrets.
func (r *Redactor) Body(data []byte) map[string]any {
	var body object
	decoder := json.NewDecoder(bytes.NewReader(repairJSON(data)))
	decoder.UseNumber()
	if decoder.Decode(&body) != nil || body == nil {
		return nil
	}
	capture.EditStrings(body, func(_ object, _, text string) string { return r.others.Replace(text) })
	r.scrubber.object(body, false)
	return body
}
