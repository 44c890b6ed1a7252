package redfish_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestOverlappingPagesDoNotHideAMissingMember(t *testing.T) {
	t.Parallel()
	b := newHost(t)
	b.edit("/Chassis/c/PCIe", func(o object) {
		o["Members"], o["Members@odata.nextLink"] = []any{ref("/Chassis/c/PCIe/1")}, v1+"/more"
	})
	b.set("/more", "Members", []any{ref("/Chassis/c/PCIe/1")})
	equal(t, "incomplete", b.explore().DevicesIncomplete, true)
}

func TestANeedlessNextPageIsNoGap(t *testing.T) {
	t.Parallel()
	b := newHost(t)
	want := b.explore()
	b.set("/Chassis/c/PCIe", "Members@odata.nextLink", v1+"/Chassis/c/PCIe?$skip=1") // the server ignores the query
	equal(t, "report", b.explore(), want)
}

func TestMembersWithNothingMoreToSayAreNotAllReadAgain(t *testing.T) {
	t.Parallel()
	const bridges = 20
	for name, tt := range map[string]struct {
		dropped []string
		reads   int
	}{
		"whole members":        {nil, 2},
		"only serials dropped": {[]string{"SerialNumber"}, 2 + 2},
		"names alone":          {[]string{"Manufacturer", "Model", "PartNumber", "SerialNumber", "Status"}, bridges + 2},
	} {
		t.Run(name, func(t *testing.T) {
			b := newHost(t)
			for i := range bridges {
				b.add(fmt.Sprint("/Chassis/c/PCIe/0-", i), object{"Status": object{"State": "Enabled"}})
			}
			b.with(func() {
				b.inline = func(member object) any {
					for _, key := range tt.dropped {
						delete(member, key)
					}
					return member
				}
			})
			equal(t, "DPUs", serials(b.explore().DPUs), bothDPUs)
			single := b.requests(func(s seen) bool { return strings.HasPrefix(s.path, "/Chassis/c/PCIe/") })
			equal(t, "single reads", len(single), tt.reads)
		})
	}
}
