package export

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Metal3 is a BareMetalHost for each host. Left to itself, the operator restarts a new host
// into a ramdisk to inspect it, erases its partition tables, and enforces online.
type Metal3 struct {
	Cluster

	Inspect, Clean, VirtualMedia bool
	Architecture                 string
	// ProbedSince is when the export asked for probes. A power state that was read before then is
	// not believed, and with a zero time none is.
	ProbedSince time.Time
}

const pausedAnnotation = "baremetalhost.metal3.io/paused"

func (m *Metal3) Check() error {
	if !slices.Contains([]string{"", "x86_64", "aarch64"}, m.Architecture) {
		return fmt.Errorf("--architecture is %q: want x86_64 or aarch64", m.Architecture)
	}
	return m.Cluster.Check()
}

func (m *Metal3) lacks(a *client.Asset) string {
	_, err := url.ParseRequestURI(a.SystemPath)
	switch general := m.Cluster.lacks(a); {
	case general != "":
		return general
	case err != nil || !strings.HasPrefix(a.SystemPath, "/") || strings.ContainsAny(a.SystemPath, "?#"):
		return "its BMC gives no usable path for the system"
	case a.BootMAC.IsZero(): // the webhook wants a boot MAC with any Redfish driver, inspected or not
		return noBootMAC
	}
	return ""
}

func (m *Metal3) write(j *job) error {
	return m.writeResources(j, func(a *client.Asset) []object {
		annotations := object{}
		spec := object{"bmc": object{
			"address":         m.driver(a) + "://" + a.BMCAddress() + a.SystemPath,
			"credentialsName": secretName(a), "disableCertificateVerification": !m.VerifyTLS,
		}}
		spec.set("bootMACAddress", a.BootMAC.String())
		spec.set("architecture", m.Architecture)
		spec.set("description", a.Description)
		if !m.Inspect {
			annotations["inspect.metal3.io"] = "disabled"
		}
		if !m.Clean {
			spec["automatedCleaningMode"] = word("disabled")
		}
		spec["online"] = a.Power == inventory.PowerOn
		if doubt := m.doubt(a); doubt != "" {
			// The field is required, and Metal3 does not look at it while the host is paused.
			// If the pause is lifted without a thought, false would cut a running host's power.
			spec["online"] = true
			annotations[pausedAnnotation] = "muster: " + doubt
			j.note(a, "is paused, since %s: export it again, or set online and remove the annotation %s",
				doubt, pausedAnnotation)
		}
		host := m.resource("metal3.io/v1alpha1", "BareMetalHost", a.Name, a, annotations)
		host["spec"] = spec
		return []object{host}
	})
}

// doubt says why online cannot be given. Either guess could switch the host.
func (m *Metal3) doubt(a *client.Asset) string {
	switch {
	case a.State != client.AssetReady:
		return fmt.Sprintf("it is %s, not ready", a.State) // Muster may be switching or flashing it.
	case a.Power == "":
		return "its power state is unknown"
	case m.ProbedSince.IsZero() || a.ExploredAt.Before(m.ProbedSince):
		return fmt.Sprintf("it was %s when last seen, and no new probe confirms that", a.Power)
	}
	return ""
}

func (m *Metal3) driver(a *client.Asset) string {
	own := redfish.VendorNamed(a.Vendor).Metal3Driver
	switch {
	case m.VirtualMedia:
		return cmp.Or(own, "redfish") + "-virtualmedia"
	case own != "":
		return own + "-redfish"
	}
	return "redfish"
}
