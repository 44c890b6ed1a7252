package reconcile

import (
	"strings"
	"testing"

	"github.com/muster/muster/internal/operator/expected/parse"
)

func TestDevicesInOneSlotOrWithOneNameAreNamed(t *testing.T) {
	for cells, want := range map[[2]string]string{
		{"a1,U07,", "A1,7,"}:       "both in slot",
		{"a1,12-13,", "a1,U13,"}:   "both in slot",
		{"a1,left,", "a1,Left,"}:   "both in slot",
		{",,tray-1", ",,Tray-1"}:   "both have the name",
		{"a1,12-13,", "a1,14,"}:    "",
		{"a1,7,", "a2,7,"}:         "",
		{",7,", ",7,"}:             "",
		{"a1,7a,one", "a1,7b,two"}: "",
	} {
		f := mustRead(t, parse.Options{}, lines("MAC,Serial,User,Password,Rack,Slot,Name",
			"02aa00000001,HOST-1,root,pw,"+cells[0], "02aa00000002,HOST-2,root,pw,"+cells[1]))
		got := Clashes([]Device{DeviceOf(&f.Entries[0]), DeviceOf(&f.Entries[1])})
		if len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%q gives %q, want %q", cells, got, want)
		}
	}
}
