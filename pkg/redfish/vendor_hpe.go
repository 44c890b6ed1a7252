package redfish

import (
	"context"

	"github.com/muster/muster/pkg/inventory"
)

// HPE's BMC is the iLO.
func init() {
	register(Vendor{
		ID:         "hpe",
		Spellings:  []string{"Hpe"},
		aliases:    []string{"hewlettpackardenterprise"},
		firstWords: []string{"hp", "hewlett"},
		postState:  hpePOSTState,
		updateStatusAt: []keyPath{
			{"Oem", "Hpe", "State"}, // iLO 5 and later
			{"Oem", "Hp", "State"},  // iLO 4
		},
		takesBasic:  true,
		lastResetAt: []keyPath{{"Oem", "Hpe", "PostDiscoveryCompleteTimeStamp"}},
		busyIDs: []string{
			"InvalidOperationForSystemState", "UnableToModifyDuringSystemPOST", "FirmwareFlashAlreadyInProgress",
		},
		dropsConnections: true, // before iLO 7
		acCycle:          hpeACCycle,
		firmware:         firmwareDriver{pushPlain: hpeUpload, preparePull: hpePreparePull},
		settings:         hpeSettings,
	})
}

func hpePOSTState(system node) (inPOST, pastPOST bool) {
	state := system.get("Oem", "Hpe", "PostState").text()
	return equalsFold(state, "Reset", "InPost", "InPostDiscoveryStart"),
		equalsFold(state, "InPostDiscoveryComplete", "FinishedPost")
}

func hpeACCycle(_ context.Context, _ *Client, _ *inventory.Report, system node) (acCycle, error) {
	return advertisedACCycle(system.get("Oem", "Hpe", "Actions", "#HpeComputerSystemExt.SystemReset"), "AuxCycle"), nil
}

// hpePreparePull leaves the protocol to the URL, as HPE's own tools do.
func hpePreparePull(_ context.Context, _ *update, _ pullOffer, body properties) error {
	delete(body, "TransferProtocol")
	return nil
}

// hpeUpload is the iLO's own form, which takes no Basic login. It starts no task.
func hpeUpload(ctx context.Context, u *update, uri link) (task string, err error) {
	key, logOut, err := u.client.borrowSession(ctx)
	if err != nil {
		return "", beforeFlash(err)
	}
	defer logOut()
	// The image goes straight to its device. A copy in the iLO's small repository would only fill that up.
	parameters := properties{"UpdateTarget": true, "UpdateRepository": false, "ETag": "muster", "Section": 0}
	fields := []formField{{name: "sessionKey", value: key}, jsonField("parameters", parameters)}
	req := u.formRequest(uri, fields, "file")
	req.cookie = "sessionKey=" + key
	return u.client.taskOf(u.client.do(ctx, req))
}
