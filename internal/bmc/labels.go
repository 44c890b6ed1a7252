package bmc

import (
	"cmp"

	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// These label the errors of a vendor that Muster does not know, and of a BMC that named no vendor.
const otherVendor, unknownVendor = "other", "unknown"

var errorClasses = []redfish.Class{
	redfish.ClassRefused, redfish.ClassTimeout, redfish.ClassUnreachable, redfish.ClassLegacyTLS,
	redfish.ClassCertificate, redfish.ClassNotRedfish, redfish.ClassUnauthorized, redfish.ClassPasswordChange,
	redfish.ClassBusy, redfish.ClassNotReady, redfish.ClassTooLarge, redfish.ClassRedfish,
}

// vendorLabel goes by what the BMC said in this conversation, or else by what it is known to be.
func vendorLabel(said string, kind inventory.Kind) string {
	switch {
	case said == "" && kind == inventory.KindDPU:
		return "nvidia"
	case said == "":
		return unknownVendor
	}
	return cmp.Or(redfish.VendorLabel(said), otherVendor)
}

// zeroErrors starts every series at zero, or rate() would miss the first error of each.
func zeroErrors(m *metrics.Metrics) {
	for _, class := range errorClasses {
		m.RedfishErrors.WithLabelValues(string(class), otherVendor)
		m.RedfishErrors.WithLabelValues(string(class), unknownVendor)
		for _, vendor := range redfish.Vendors() {
			m.RedfishErrors.WithLabelValues(string(class), vendor.ID)
		}
	}
}
