package export

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func TestHardwareTablesAreFlatAndInert(t *testing.T) {
	read := time.Unix(1, 0)
	items := []client.Assessment{
		{Name: "n1", Kind: "host", Rack: "A", Verdict: "rejected", InspectedAt: read, Hardware: client.Hardware{
			BMCFirmware: "7.0", Firmware: []inventory.Firmware{{ID: "BIOS", Version: "@2"}},
			Components: []inventory.Part{
				{Kind: "drive", Location: "Bay 0", Serial: "=1+1", CapacityBytes: 512, Firmware: "f1", Health: "ok"},
			},
		}},
		{Name: "never-seen", Kind: "host", Verdict: "pending"},
	}
	const machine = "A,,n1,host,,,,,rejected,"
	for _, c := range []struct {
		table HardwareTable
		json  bool
		want  string
	}{
		{Parts, false, "port_macs\n" + machine + "drive,Bay 0,,,,'=1+1,512,f1,ok,,,\n"},
		{Parts, true, `"capacity_bytes":512,`},
		{Parts, true, `"serial":"=1+1"`},
		{Firmware, false, machine + "bmc,BMC,,7.0\n" + machine + "inventory,BIOS,,'@2\n" +
			machine + "drive,Bay 0,,f1\n"},
	} {
		var out strings.Builder
		result, err := c.table.Write(&out, items, Options{JSON: c.json})
		if err != nil || !strings.Contains(out.String(), c.want) || c.json != json.Valid([]byte(out.String())) {
			t.Errorf("%v: want %q in\n%s", err, c.want, &out)
		}
		if len(result.Notes) != 1 || result.Notes[0].Name != "never-seen" || (len(result.Advice) == 0) != c.json {
			t.Errorf("got %+v", result)
		}
	}
}

func TestAcceptanceThatFailsMidwayIsNotValidJSON(t *testing.T) {
	var out strings.Builder
	broken := errors.New("a stored document is broken")
	err := WriteAcceptance(&out, client.Acceptance{AllAccepted: true}, func(yield func(client.Assessment, error) bool) {
		_ = yield(client.Assessment{Name: strings.Repeat("n", 1<<17)}, nil) && yield(client.Assessment{}, broken)
	})
	if !errors.Is(err, broken) || out.Len() == 0 || json.Valid([]byte(out.String())) {
		t.Errorf("got %v, and %d bytes", err, out.Len())
	}
}
