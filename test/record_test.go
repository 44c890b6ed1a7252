package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/capture"
)

func TestProbeRecordsWhatItDoesNotUnderstand(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	probe := "probe --username root --record-pause 0 --record captures " + serveUnchanged(t, capture.Tree{
		"/redfish/v1":          []byte(`{"RedfishVersion": "1.0.0", "Vendor": "../Odd", "Product": "Pump", "Pumps": {"@odata.id": "/redfish/v1/Pumps"}}`),
		"/redfish/v1/Managers": []byte(`{"Members": []}`),
		"/redfish/v1/Pumps":    []byte(`{"Flow": 7, "Password": "planted"}`),
	})
	sh.set("MUSTER_BMC_PASSWORD", "wrong-password")
	sh.run(1, probe).complains("rejected the login")
	sh.set("MUSTER_BMC_PASSWORD", "right-password")
	got := printed[struct{ Recording jsonObject }](sh.run(0, probe+" -o json")).Recording
	if got["file"] != "captures/odd-pump.json.gz" || got["probe_error"] == nil || got["complete"] != true {
		t.Fatalf("got %v", got)
	}
	tree, err := capture.Load(filepath.Join(sh.dir, "captures/odd-pump.json.gz"))
	if sh.must(err); strings.Join(strings.Fields(string(tree["/redfish/v1/Pumps"])), "") != `{"Flow":7,"Password":"REDACTED"}` {
		t.Errorf("got %s", tree)
	}
	exportWarns(sh.run(1, probe+" --record-limit 1"), "odd-pump-2.json.gz holds only part")

	simulator := sh.start(fmt.Sprintf("sim --replay captures/odd-pump.json.gz --port 0 --relay-port 0 --dhcp-server 127.0.0.1:%d", sh.freePort()))
	simulator.await("it serves the recording", func() bool { return strings.HasPrefix(simulator.stdout.String(), "1 BMC ") })
	simulator.signal(syscall.SIGTERM).exit(0)
}
