package bmc

import (
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// A vendor that the table lacks is other. A BMC that named none is unknown.
const otherVendor, unknownVendor = "other", "unknown"

// vendors maps each label to the first words of the names that it stands for.
// A device's own text is never a label: it could make any number of series.
var vendors = map[string][]string{
	"ami":        {"ami", "american"},
	"dell":       {"dell"},
	"delta":      {"delta"},
	"hpe":        {"hpe", "hp", "hewlett"},
	"lenovo":     {"lenovo"},
	"liteon":     {"liteon", "lite"},
	"nvidia":     {"nvidia"},
	"openbmc":    {"openbmc"},
	"supermicro": {"supermicro", "super"},
}

var errorClasses = []redfish.Class{
	redfish.ClassRefused, redfish.ClassTimeout, redfish.ClassUnreachable, redfish.ClassLegacyTLS, redfish.ClassCertificate,
	redfish.ClassNotRedfish, redfish.ClassUnauthorized, redfish.ClassPasswordChange, redfish.ClassBusy, redfish.ClassNotReady,
	redfish.ClassTooLarge, redfish.ClassRedfish,
}

// vendorLabel goes by what the BMC said in this conversation, or else by what it is known to be.
func vendorLabel(said string, kind inventory.Kind) string {
	words := strings.FieldsFunc(strings.ToLower(said), func(r rune) bool { return !unicode.IsLetter(r) })
	switch {
	case said == "" && kind == inventory.KindDPU:
		return "nvidia"
	case said == "":
		return unknownVendor
	}
	for label, firsts := range vendors {
		if len(words) > 0 && slices.Contains(firsts, words[0]) {
			return label
		}
	}
	return otherVendor
}

// zeroErrors starts every series at zero, or rate() would miss the first error of each.
func zeroErrors(m *metrics.Metrics) {
	for _, class := range errorClasses {
		m.RedfishErrors.WithLabelValues(string(class), otherVendor)
		m.RedfishErrors.WithLabelValues(string(class), unknownVendor)
		for label := range vendors {
			m.RedfishErrors.WithLabelValues(string(class), label)
		}
	}
}
