package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
)

const lenovoNetworkOrder = system1 + "/Oem/Lenovo/BootSettings/BootOrder.NetworkBootOrder"

func TestXCCRefusals(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "sr670v2", sim.Options{})
	c.exchange([]exchange{
		{"POST", simpleUpdate, `{"ImageURI":"http://127.0.0.1/a"}`, 400, "ActionParameterValueNotInList"},
		{"PATCH", manager1, someTime, 400, "PropertyNotWritable"},
		{"PATCH", system1, `{"Boot":{"BootSourceOverrideEnabled":"Continuous"}}`, 400, "PropertyValueNotInList"},
		{"PATCH", system1, bootFirst("Boot0003"), 400, "PropertyNotWritable"},
		{"PATCH", lenovoNetworkOrder, `{"BootOrderNext":["Network"]}`, 400, "PropertyValueNotInList"},
		{"PATCH", root + "/AccountService/Accounts/1", `{"Password":"` + c.password + `"}`, 400, "PropertyValueIncorrect"},
	})
	for _, parameters := range []string{`{"Targets":["` + firmwares + `/UEFI"]}`, `{"@Redfish.OperationApplyTime":"OnReset"}`} {
		equal(t, parameters, c.pushCurrent(400, b, "uefi", parameters).message(), "PropertyValueNotInList")
	}
}

func TestXCCsTaskCompletesWhileItsJobStillFlashes(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "sr670v2", sim.Options{FlashTime: time.Hour})
	task := c.get(text(c.pushCurrent(202, b, "uefi", `{"Targets":[]}`).body, "@odata.id"))
	job := text(task, "Messages", "0", "MessageArgs", "0")
	equal(t, "task and job", text(task, "TaskState")+" "+text(c.get(job), "JobState"), "Completed Running")
	c.pushCurrent(503, b, "bmc", `{}`)
	b.FinishFlash()
	equal(t, "job", text(c.get(job), "JobState"), "Completed")
}

func TestXCCNeedsBothBootOrders(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "sr670v2", sim.Options{})
	c.want(204, "PATCH", system1+"/Pending", []byte(bootFirst(c.bootOption(system1, "Network"))))
	c.restartHost(system1)
	equal(t, "with only Network first", b.BootsFromNetwork(), false)
	var works []string
	for _, entry := range items(c.get(lenovoNetworkOrder), "BootOrderSupported") {
		c.want(204, "PATCH", lenovoNetworkOrder, object{"BootOrderNext": []any{entry}})
		c.restartHost(system1)
		if b.BootsFromNetwork() {
			works = append(works, text(entry))
		}
	}
	if len(works) != 1 || !strings.Contains(works[0], "IPv4") || !strings.HasSuffix(works[0], strings.ToUpper(b.BootMAC.String())) {
		t.Errorf("it boots from the network with %q first, want only the port's IPv4 entry", works)
	}
}
