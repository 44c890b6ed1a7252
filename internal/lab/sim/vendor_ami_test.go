package sim_test

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness/poll"
)

const amiSimpleUpdate = updateService + "/Actions/SimpleUpdate"

func TestAMIRefusals(t *testing.T) {
	t.Parallel()
	const image = `"ImageURI":"http://127.0.0.1/a"`
	for _, name := range []string{"h262", "dgx-h100"} {
		_, c := machine(t, name, sim.Options{})
		c.exchange([]exchange{
			{"PATCH", c.first("Managers"), someTime, 428, "PreconditionHeaderMissing"},
			{"POST", simpleUpdate, `{` + image + `}`, 404, "ResourceMissingAtURI"},
			{"POST", amiSimpleUpdate, `{` + image + `}`, 400, "ActionParameterMissing"},
			{"POST", amiSimpleUpdate, `{` + image + `,"TransferProtocol":"TFTP"}`, 400, "PropertyValueNotInList"},
			{"POST", amiSimpleUpdate, `{` + image + `,"TransferProtocol":"HTTP","Targets":[]}`, 400, "PropertyUnknown"},
			{"POST", c.first("Systems") + "/Actions/ComputerSystem.Reset", `{"ResetType":"GracefulRestart"}`, 400, "PropertyValueNotInList"},
		})
	}
}

func TestGigabyteFetchesAnImageAndShowsNoTask(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "h262", sim.Options{FlashTime: time.Hour})
	pull := object{"ImageURI": serveImage(t, b, "uefi"), "TransferProtocol": "HTTP"}
	awaitStatus := func(want string) {
		poll.Until(t, "the update is "+want, func() bool {
			return text(c.get(updateService), "Oem", "AMIUpdateService", "UpdateInformation", "UpdateStatus") == want
		})
	}
	c.want(204, "POST", amiSimpleUpdate, pull)
	awaitStatus("Failed")

	pull["UpdateComponent"] = "BIOS"
	c.want(204, "POST", amiSimpleUpdate, pull)
	awaitStatus("Flashing")
	equal(t, "tasks", len(members(c.get(tasks))), 0)
	c.want(409, "POST", amiSimpleUpdate, pull)
	b.FinishFlash()
	awaitStatus("Completed")
	c.restartHost(root + "/Systems/Self")
	equal(t, "version", runsCurrent(b, "uefi"), true)
}

func TestDGXStagesItsSettings(t *testing.T) {
	t.Parallel()
	const system, sriov = root + "/Systems/DGX", `{"Attributes":{"SRIOVEnable":"Enable"}}`
	b, c := machine(t, "dgx-h100", sim.Options{})
	order := bootFirst(c.bootOption(system, bare(b.BootMAC), "/IPv4("))
	c.header.Set("If-Match", "*")
	c.exchange([]exchange{
		{"PATCH", system, order, 400, "OperationSupportedInFutureStateURI"},
		{"PATCH", system + "/Bios", sriov, 405, "OperationNotAllowed"},
		{"PATCH", system + "/SD", order, 204, ""},
		{"PATCH", system + "/Bios/SD", sriov, 204, ""},
	})
	applied := func() [2]bool { return [2]bool{b.BootsFromNetwork(), b.BIOS()["SRIOVEnable"] == "Enable"} }
	equal(t, "before a restart", applied(), [2]bool{})
	c.restartHost(system)
	equal(t, "after it", applied(), [2]bool{true, true})
}

func TestDGXWritesOnlyTheMembersThatAreNamed(t *testing.T) {
	t.Parallel()
	const system = root + "/Systems/DGX"
	b, c := machine(t, "dgx-h100", sim.Options{})
	c.pushCurrent(400, b, "bmc", `{"Targets":["`+root+`/Managers/BMC"]}`)
	task := c.pushCurrent(202, b, "bmc", `{"Targets":["`+firmwares+`/HostBIOS_0"]}`).header.Get("Location")
	equal(t, "an image for another member", text(c.get(task), "TaskState"), "Exception")

	flashGPUs := func(parameters string) bool {
		c.pushCurrent(202, b, "gpu", parameters)
		c.reset(system, "ComputerSystem", "ForceOff")
		c.reset(system, "ComputerSystem", "On")
		return runsCurrent(b, "gpu")
	}
	equal(t, "all GPUs, with one named", flashGPUs(`{"Targets":["`+firmwares+`/HGX_FW_GPU_SXM_1"]}`), false)
	equal(t, "all GPUs, with none named", flashGPUs(`{}`), false)
	equal(t, "all GPUs, with their tray named", flashGPUs(`{"Targets":["`+firmwares+`/HGX_0"]}`), true)
}
