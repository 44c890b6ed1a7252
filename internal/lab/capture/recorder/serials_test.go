package recorder

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSerialsAreHiddenWhereverTheyStand(t *testing.T) {
	decode := func(text string) (body object) {
		if err := json.Unmarshal([]byte(text), &body); err != nil {
			t.Fatal(err)
		}
		return body
	}
	for name, c := range map[string]struct{ body, want string }{
		"in a path and a host name": {
			`{"@odata.id": "/Chassis/AB12CD9", "HostName": "bmc-ab12cd9", "SerialNumber": "AB12CD9  "}`,
			`{"@odata.id": "/Chassis/<serial 1>", "HostName": "bmc-<serial 1>", "SerialNumber": "<serial 1>"}`,
		},
		"one that starts with another": {
			`{"BoardSerialNumber": "AB12C", "Name": "AB12C77X", "SerialNumber": "AB12C77X"}`,
			`{"BoardSerialNumber": "<serial 1>", "Name": "<serial 2>", "SerialNumber": "<serial 2>"}`,
		},
		"a short one only under its key": {
			`{"Model": "R7B1X", "SerialNumber": "7B1X"}`, `{"Model": "R7B1X", "SerialNumber": "<serial 1>"}`,
		},
		"a service tag and what spells it": {
			`{"Oem": {"ExpressServiceCode": "7712093455"}, "SKU": "QXZ4TW2", "UUID": "4c4c4544-0058-5a10"}`,
			`{"Oem": {"ExpressServiceCode": "<serial 1>"}, "SKU": "<serial 2>", "UUID": "<serial 3>"}`,
		},
		"filler, a product's SKU and a serial port stay": {
			`{"SerialNumber": "N/A", "SKU": "P38409-B21", "SerialComm": "Enabled", "State": "Enabled"}`,
			`{"SerialNumber": "N/A", "SKU": "P38409-B21", "SerialComm": "Enabled", "State": "Enabled"}`,
		},
	} {
		var serials Serials
		body := decode(c.body)
		serials.Learn(body)
		serials.Hide(body)
		if diff := cmp.Diff(decode(c.want), body); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
