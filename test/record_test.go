package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/test/harness"
)

func TestProbeRecordsWhatItDoesNotUnderstand(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	probe := "probe --username root --record-pause 0 --record captures " + serveUnchanged(t, capture.Tree{
		"/redfish/v1":          []byte(`{"RedfishVersion": "1.0.0", "Vendor": "../Odd", "Product": "Pump", "Pumps": {"@odata.id": "/redfish/v1/Pumps"}}`),
		"/redfish/v1/Managers": []byte(`{"Members": []}`),
		"/redfish/v1/Pumps":    []byte(`{"Flow": 7, "Password": "planted"}`),
	})
	sh.Set("MUSTER_BMC_PASSWORD", "wrong-password")
	sh.Run(1, probe).Complains("rejected the login")
	sh.Set("MUSTER_BMC_PASSWORD", "right-password")
	got := harness.Printed[struct{ Recording jsonObject }](sh.Run(0, probe+" -o json")).Recording
	if got["file"] != "captures/odd-pump.json.gz" || got["probe_error"] == nil || got["complete"] != true {
		t.Fatalf("got %v", got)
	}
	tree, err := capture.Load(filepath.Join(sh.Dir, "captures/odd-pump.json.gz"))
	sh.Must(err)
	if strings.Join(strings.Fields(string(tree["/redfish/v1/Pumps"])), "") != `{"Flow":7,"Password":"REDACTED"}` {
		t.Errorf("got %s", tree)
	}
	exportWarns(sh.Run(1, probe+" --record-limit 1"), "odd-pump-2.json.gz holds only part")

	simulator := sh.Start(fmt.Sprintf("sim --replay captures/odd-pump.json.gz --port 0 --relay-port 0 --dhcp-server 127.0.0.1:%d",
		harness.FreePort(t)))
	simulator.Await("it serves the recording", func() bool {
		return strings.HasPrefix(simulator.Stdout.String(), "1 BMC ")
	})
	simulator.Signal(syscall.SIGTERM).Exit(0)
}
