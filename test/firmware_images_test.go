package test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
)

func TestABadImageIsNamedAtStartUpAndStopsOnlyItsOwnRollout(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 2, Models: []string{"power-shelf"}, OldFirmware: 1})
	s.Settings.Firmware.ConcurrencyLimit, s.Settings.Firmware.MaxUploads = 1, 1 // a slot that is kept would stop all
	all := s.Settings.TargetImages()
	isDellBMC := func(i config.TargetImage) bool { return strings.Contains(i.Key, "r750.components.bmc") }
	image := all[slices.IndexFunc(all, isDellBMC)]
	s.Must(os.WriteFile(image.Filename, []byte("stale"), 0o600))
	s.Begin()
	s.Await("the status names the image", func() bool {
		return slices.ContainsFunc(s.Now().Notes, func(note string) bool {
			return strings.Contains(note, image.Key+": "+image.Filename) && strings.HasSuffix(note, image.Checksum)
		})
	})
	for _, b := range s.Fleet.BMCs() {
		if b.Model() == "r750" {
			s.AwaitReason(b, reason.FirmwareImageBad)
			wantCount(t, "writes to a BMC whose image is bad", b.Stats().Writes, 0)
			continue
		}
		s.AwaitState(client.StateReady, b)
		if b.Stats().Flashes == 0 || !b.FirmwareCurrent() {
			t.Errorf("the %s runs %v", b.Model(), b.Firmware())
		}
	}
}
