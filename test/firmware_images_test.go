package test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
)

func TestStartUpNamesABadImageAndServesAllTheSame(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1})
	image := s.Settings.TargetImages()[0]
	s.Must(os.WriteFile(image.Filename, []byte("stale"), 0o600))
	s.Begin()
	s.Await("the status names the image", func() bool {
		return slices.ContainsFunc(s.Now().Notes, func(note string) bool {
			return strings.Contains(note, image.Key+": "+image.Filename) && strings.HasSuffix(note, image.Checksum)
		})
	})
	s.AwaitReady()
}
