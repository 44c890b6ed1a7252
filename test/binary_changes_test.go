package test

import (
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func TestBinaryReadOnlyPassThenReprocess(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	fleet, err := sim.New(sim.Options{Hosts: 2, OldFirmware: 1, Retransmit: 500 * time.Millisecond})
	sh.Must(err)
	defer fleet.Close()
	sh.WriteInventory(fleet)
	dhcp := sh.Configure(int(fleet.Port()), int(fleet.RelayPort()))
	models, err := sim.WriteFirmware(sh.Dir)
	sh.Must(err)
	sh.Write("muster.toml", sh.Read("muster.toml")+models)

	serve := sh.Serve()
	sh.Run(0, "expected import site.json")
	sh.Must(fleet.Start(dhcp))
	sh.Run(0, "wait --timeout 2m")
	sh.Run(0, "plan").Prints("would change no hardware")
	sh.Run(0, "pause").Prints("are paused")
	serve.Signal(syscall.SIGTERM).Exit(0)

	sh.Set("MUSTER_FIRMWARE_GLOBAL_AUTOUPDATE", true)
	sh.Set("MUSTER_FIRMWARE_GLOBAL_FAILURE_LIMIT", 1)
	sh.Set("MUSTER_SITE_EXPLORER_RETRY_INTERVAL", "100ms")
	serve = sh.Serve()
	canary, other := fleet.Hosts()[0], fleet.Hosts()[1]
	key := canary.MAC.String()
	awaitReason := func(why reason.Reason) {
		serve.Await(string(why), func() bool {
			return harness.Printed[client.Explanation](sh.Run(0, "explain -o json "+key)).Reason == why
		})
	}
	sh.Run(0, "plan").Prints(canary.Serial + " - on_reprocess firmware flash bmc")
	sh.Run(2, "machines reprocess").Complains("--all")
	sh.Run(2, "machines reprocess --reason bored").Complains("not a reason")
	sh.Run(1, "machines reprocess --rack none").Complains(`nothing is in rack "none"`)
	sh.Run(0, "machines reprocess --reason firmware_outdated --dry-run").Prints("Would reprocess 2")
	for _, answer := range []string{"", "no\n"} {
		sh.Typed = answer
		sh.Run(1, "machines reprocess --all").Complains("not confirmed")
	}
	sh.Run(0, "wait --timeout 1ms").Prints("All 2 expected are ready")

	sh.Typed = "yes\n"
	done := harness.Printed[client.Reprocessed](sh.Run(0, "machines reprocess -o json "+key))
	if done.DryRun || len(done.Machines) != 1 {
		t.Fatalf("reprocessed: %+v, want the canary", done)
	}
	awaitReason(reason.Paused)
	sh.Run(0, "plan").Prints(canary.Serial + " - on_resume firmware flash bmc")
	sh.Run(0, "plan").Prints("the flashes take")
	sh.Run(1, "plan --rack nowhere").Complains("no entry is in rack")
	wantCount(t, "writes while paused", fleet.Stats().Writes, 0)

	canary.SetFaults(sim.Faults{FlashFails: true})
	sh.Run(0, "resume").Prints("go on")
	awaitReason(reason.RolloutStopped)
	id := harness.Printed[client.Page[client.Rollout]](sh.Run(0, "rollouts list -o json")).Items[0].ID
	sh.Run(0, "rollouts list").Prints(id + " Dell")
	sh.Run(0, "status").Prints("IMAGE DONE RUNNING WAITING FAILED LEFT")
	canary.SetFaults(sim.Faults{})
	sh.Run(1, "rollouts resume ..").Complains("no roll-out has")
	sh.Run(0, "rollouts resume "+id).Prints("goes on")
	sh.Run(0, "wait --timeout 2m")
	if !canary.FirmwareCurrent() {
		t.Errorf("the canary runs %v", canary.Firmware())
	}
	wantCount(t, "writes to the other host", other.Stats().Writes, 0)
}
