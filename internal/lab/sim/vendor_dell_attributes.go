package sim

import (
	"encoding/json"
	"encoding/xml"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
)

// The iDRAC's own attributes that the simulator has.
const (
	dellPassword  = "Users.2.Password"
	dellLockdown  = "Lockdown.1.SystemLockdown"
	dellNTPEnable = "NTPConfigGroup.1.NTPEnable"
	// dellNTPServer is followed by a number, from 1 to dellNTPServers.
	dellNTPServer  = "NTPConfigGroup.1.NTP"
	dellNTPServers = 3
)

const dellImportJobName = "Import Configuration"

// isDellAttributes reports whether a path is one of the two that an iDRAC 9's attributes have.
func isDellAttributes(site *model.Site, uri string) bool {
	rest, _ := strings.CutPrefix(uri, site.Manager)
	return (uri == model.DellAttributes || rest == "/Attributes") && isIDRAC9(site)
}

// patchedDellAttribute returns the value that a request gives to an attribute, or nil.
func patchedDellAttribute(r *request, name string) any {
	var patch struct{ Attributes map[string]any }
	if r.Method != http.MethodPatch || !isDellAttributes(r.site, r.path) || json.Unmarshal(r.body, &patch) != nil {
		return nil
	}
	return patch.Attributes[name]
}

func dellAttributes(s *state) object {
	words := map[bool]string{true: "Enabled", false: "Disabled"}
	attributes := object{
		"Users.2.UserName": s.model.Username, dellPassword: nil,
		dellLockdown: words[s.faults.Lockdown], dellNTPEnable: words[s.ntp.ProtocolEnabled],
	}
	for i, server := range dellServers(s.ntp) {
		attributes[dellNTPServer+strconv.Itoa(i+1)] = server
	}
	return attributes
}

// dellServers returns a new slice with each of the iDRAC's NTP servers, set or empty.
func dellServers(ntp ntpSettings) []string {
	servers := make([]string, dellNTPServers)
	copy(servers, ntp.NTPServers)
	return servers
}

type dellAttributePatch struct {
	Attributes map[string]string
	When       *applyTime `json:"@Redfish.SettingsApplyTime"`
}

// patchDellAttributes applies all of the attributes at once, or none.
func patchDellAttributes(b *BMC, r *request, patch dellAttributePatch) answer {
	if len(patch.Attributes) == 0 {
		return nothingToDo()
	}
	current := dellAttributes(&b.state)
	for _, name := range slices.Sorted(maps.Keys(patch.Attributes)) {
		_, known := current[name]
		switch value := patch.Attributes[name]; {
		case !known || name == "Users.2.UserName":
			return badRequest("PropertyUnknown", "There is no writable attribute "+name+".", name)
		case (name == dellLockdown || name == dellNTPEnable) && value != "Enabled" && value != "Disabled":
			return notInList(value, name)
		}
	}
	if password, ok := patch.Attributes[dellPassword]; ok {
		a := b.changePassword(r, password)
		if a.refuses() {
			return a
		}
		b.sessions = nil // even the one that asked [ChangeIdracUserPasswordREDFISH.py]
	}
	if lockdown, ok := patch.Attributes[dellLockdown]; ok {
		b.editFaults().Lockdown = lockdown == "Enabled"
	}
	setDellNTP(b, patch.Attributes)
	return dellSuccess()
}

// setDellNTP takes those of the attributes that are about NTP.
func setDellNTP(b *BMC, attributes map[string]string) {
	ntp := ntpSettings{b.ntp.ProtocolEnabled, dellServers(b.ntp)}
	enable, changed := attributes[dellNTPEnable]
	if changed {
		ntp.ProtocolEnabled = enable == "Enabled"
	}
	for i := range ntp.NTPServers {
		if server, ok := attributes[dellNTPServer+strconv.Itoa(i+1)]; ok {
			ntp.NTPServers[i], changed = server, true
		}
	}
	if !changed {
		return
	}
	for n := len(ntp.NTPServers); n > 0 && ntp.NTPServers[n-1] == ""; n-- {
		ntp.NTPServers = ntp.NTPServers[:n-1] // the R750's capture lists no empty place
	}
	b.ntp = ntp
	if ntp.synchronizes() {
		b.setClock(0)
	}
}

// synchronizes reports whether the settings put a clock right.
func (n ntpSettings) synchronizes() bool {
	return n.ProtocolEnabled && slices.ContainsFunc(n.NTPServers, func(server string) bool { return server != "" })
}

// patchDellNTP sends an iDRAC 8's user to a server configuration profile [21].
func patchDellNTP(b *BMC, r *request) answer {
	if !isIDRAC9(r.site) {
		return badRequest("PropertyNotWritable", "NTP is read-only here.", "NTP")
	}
	return patchNTPUpTo(b, r, dellNTPServers)
}

// patchNTPUpTo is the standard's PATCH, for a BMC that has room for only so many servers.
func patchNTPUpTo(b *BMC, r *request, limit int) answer {
	var patch struct{ NTP ntpSettings }
	if json.Unmarshal(r.body, &patch) == nil && len(patch.NTP.NTPServers) > limit {
		return badRequest("ArraySizeTooLong", "There are too many servers.", "NTPServers", strconv.Itoa(limit))
	}
	return b.patchNTP(r)
}

// patchDellClock is refused by an iDRAC 8 [27], and while NTP is on [rackerlabs/understack, pull request 2316].
func patchDellClock(b *BMC, r *request, patch struct{ DateTime, DateTimeLocalOffset string }) answer {
	if !isIDRAC9(r.site) || b.ntp.ProtocolEnabled {
		return badRequest("PropertyNotWritable", "DateTime is read-only.", "DateTime")
	}
	skew := b.skew
	a := b.patchClock(r, patch)
	if !a.refuses() && ownState[dellState](&b.state).biosSkew == nil {
		editOwnState[dellState](b).biosSkew = &skew
	}
	return a
}

type dellTimeRequest struct {
	GetRequest bool
	TimeData   string
}

// manageDellTime reads or sets the clock [ManageIdracTimeREDFISH.py].
func manageDellTime(b *BMC, r *request, action dellTimeRequest) answer {
	if !action.GetRequest {
		a := patchDellClock(b, r, struct{ DateTime, DateTimeLocalOffset string }{DateTime: action.TimeData})
		if a.refuses() {
			return a
		}
	}
	a := dellSuccess()
	a.body["TimeData"] = string(b.appendTime(nil, b.now()))
	return a
}

// takeDellHostTime undoes a time that was set by hand: without NTP, an iDRAC takes the BIOS's at each boot [27].
func takeDellHostTime(b *BMC) {
	skew := ownState[dellState](&b.state).biosSkew
	if skew == nil || b.ntp.synchronizes() {
		return
	}
	b.skew = *skew
	editOwnState[dellState](b).biosSkew = nil
}

type dellImport struct {
	ImportBuffer, ShutdownType, HostPowerState string
	TimeToWait                                 int
	ShareParameters                            struct{ Target, ShareType string }
}

// dellProfile is a server configuration profile, in either of its forms.
type dellProfile struct {
	Components []struct {
		FQDD       string `xml:",attr"`
		Attributes []struct {
			Name  string `xml:",attr"`
			Value string `xml:",chardata"`
		} `xml:"Attribute"`
	} `xml:"Component"`
}

// importDellProfile sets the iDRAC's own attributes, and is an iDRAC 8's only way to them [21].
// A profile that it cannot apply fails in its job.
func importDellProfile(b *BMC, r *request, action dellImport) answer {
	target := action.ShareParameters.Target
	var wrapped struct{ SystemConfiguration dellProfile }
	buffer, profile := []byte(action.ImportBuffer), &wrapped.SystemConfiguration
	switch {
	case target == "":
		return badRequest("ActionParameterMissing", "ShareParameters needs a Target.", "Target")
	case xml.Unmarshal(buffer, profile) != nil && json.Unmarshal(buffer, &wrapped) != nil:
		return badRequest("ActionParameterValueFormatError", "The profile is neither XML nor JSON.", "", "ImportBuffer")
	}
	attributes := map[string]string{}
	for _, component := range profile.Components {
		if component.FQDD != "iDRAC.Embedded.1" || target != "ALL" && !strings.EqualFold(target, "iDRAC") {
			continue
		}
		for _, a := range component.Attributes {
			attributes[strings.Replace(a.Name, "#", ".", 1)] = a.Value
		}
	}
	id := b.addTask(dellImportJobName, taskRunning, r.path)
	applied := patchDellAttributes(b, r, dellAttributePatch{Attributes: attributes})
	if applied.refuses() {
		b.endTask(id, taskException, "Critical", "Unable to apply the profile: "+applied.messageID())
	} else {
		b.endTask(id, taskCompleted, "OK", "The profile was applied.")
	}
	return answer{status: http.StatusAccepted}.with("Location", model.Tasks+"/"+id)
}
