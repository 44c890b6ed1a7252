package sim

import (
	"net/http"

	"github.com/muster/muster/internal/lab/sim/model"
)

func init() { vendors["openbmc"] = openBMC{} }

// openBMC follows openbmc/bmcweb.
type openBMC struct{ standard }

// fit enables NTP and names no server, as in every capture of an OpenBMC.
func (openBMC) fit(b *BMC) { b.ntp.ProtocolEnabled = true }

func (o openBMC) write(b *BMC, r *request) answer {
	if r.routesTo(model.PatchManager) {
		return b.patch(r, withBody(patchOpenBMCClock))
	}
	return o.standard.write(b, r)
}

// patchOpenBMCClock refuses a time while NTP is on, as afterSetDateTime in bmcweb's managers.hpp does.
func patchOpenBMCClock(b *BMC, r *request, patch clockPatch) answer {
	const other = "Managers/NetworkProtocol/NTPProcotolEnabled" // bmcweb spells it so
	if b.ntp.ProtocolEnabled && patch.DateTime != "" {
		return badRequest("PropertyValueConflict", "DateTime conflicts with "+other+".", "DateTime", other)
	}
	return b.patchClock(r, patch)
}

// busy follows monitorForSoftwareAvailable in bmcweb's update_service.hpp.
func (openBMC) busy(*BMC, *request) answer {
	return refuse(http.StatusServiceUnavailable, "ServiceTemporarilyUnavailable", "Try again in 30 seconds.", "30").
		with("Retry-After", "30")
}
