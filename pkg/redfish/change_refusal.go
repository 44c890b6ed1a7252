package redfish

import "net/http"

// refusalClass tells a write that the BMC may take later from one that is wrong in itself.
func refusalClass(r *reply) Class {
	for _, message := range r.messages() {
		if containsFold(message.get("Message").text(), "lockdown") {
			return ClassLockdown
		}
	}
	if r.status == http.StatusConflict {
		return ClassBusy
	}
	return ClassRedfish
}
