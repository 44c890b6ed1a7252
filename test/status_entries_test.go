package test

import (
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/test/harness"
)

func TestStatusIsNotAllReadyWhileATrayIsMissing(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1})
	s.Begin(oneHostToARack(s))
	s.AwaitReady()
	sh := s.Shell()

	sh.Run(0, "expected set node-0 --mac 02aa00000001 --serial NEW-TRAY")
	s.AwaitReason(s.Fleet.Hosts()[0], reason.EntryRemoved)
	sh.Run(0, "status").Mentions("Ready: 1 of 2 hosts, 1 DPUs")

	sh.Write("late.csv", "Serial,MAC\nLATE-1,TBD\n")
	sh.Run(0, "expected import late.csv")
	status := sh.Run(0, "status")
	status.Mentions("Ready: 1 of 3 hosts")
	status.Mentions("no MAC yet: 1")
}
