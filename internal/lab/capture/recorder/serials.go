package recorder

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/pkg/inventory"
)

var (
	// serialKey includes what a serial can be worked out from: a Dell's UUID and express code spell its service tag.
	serialKey = regexp.MustCompile(`(?i)serial_?(number|num|no)s?$|(^|_)serials?$|(service|asset)_?tag$|` +
		`[ug]uid$|ppid$|expressservicecode$`)
	// serviceTag is the form of a Dell's, which an older iDRAC shows only as the SKU.
	serviceTag = regexp.MustCompile(`^[0-9A-Z]{7}$`)
)

// shortestSerial is the length from which a serial is unlikely to be part of other text by chance.
const shortestSerial = 5

// Serials replaces serial numbers by stand-ins, also within other text such as a path or a host name.
// A serial always gets the same stand-in, so that a reader can still tell which parts belong together.
// The zero value is ready.
type Serials struct {
	standIns map[inventory.Serial]string
	// within matches the serials that are long enough to be looked for in any text. It is built on demand.
	within *regexp.Regexp
}

// Learn notes the serials that a body names as such. Filler such as "N/A" is no serial, and stays.
func (s *Serials) Learn(body map[string]any) {
	if s.standIns == nil {
		s.standIns = map[inventory.Serial]string{}
	}
	capture.EditStrings(body, func(_ object, key, text string) string {
		serial := inventory.NormalizeSerial(text)
		if serial != "" && text != redacted && namesSerial(key, text) && s.standIns[serial] == "" {
			s.standIns[serial], s.within = fmt.Sprintf("<serial %d>", len(s.standIns)+1), nil
		}
		return text
	})
}

func namesSerial(key, text string) bool {
	return serialKey.MatchString(key) || strings.EqualFold(key, "SKU") && serviceTag.MatchString(text)
}

// Hide replaces, in place, the serials that have been learnt.
func (s *Serials) Hide(body map[string]any) {
	capture.EditStrings(body, func(_ object, key, text string) string {
		if namesSerial(key, text) {
			return cmp.Or(s.standIns[inventory.NormalizeSerial(text)], text)
		}
		return s.Text(text)
	})
}

// Text replaces the serials that have been learnt, whatever their letter case.
func (s *Serials) Text(text string) string {
	if s.within == nil {
		s.within = s.pattern()
	}
	return s.within.ReplaceAllStringFunc(text, func(found string) string {
		return cmp.Or(s.standIns[inventory.NormalizeSerial(found)], redacted)
	})
}

func (s *Serials) pattern() *regexp.Regexp {
	choices := []string{`[^\s\S]`} // which matches nothing
	for serial := range s.standIns {
		if len(serial) >= shortestSerial {
			choices = append(choices, regexp.QuoteMeta(string(serial)))
		}
	}
	pattern := regexp.MustCompile("(?i)" + strings.Join(choices, "|"))
	pattern.Longest() // a board's serial may start with the machine's
	return pattern
}
