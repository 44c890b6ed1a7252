package test

import (
	"bytes"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/site"
)

func TestBinaryReadOnlyPassThenReprocess(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	fleet, err := sim.New(sim.Options{Hosts: 2, OldFirmware: 1, Retransmit: 500 * time.Millisecond})
	sh.must(err)
	defer fleet.Close()
	var file bytes.Buffer
	sh.must(fleet.WriteExpected(&file))
	sh.write("site.json", file.String())
	dhcp := sh.configure(int(fleet.Port()), int(fleet.RelayPort()))
	models, err := sim.WriteFirmware(sh.dir)
	sh.must(err)
	starter, err := os.ReadFile(filepath.Join(sh.dir, "muster.toml"))
	sh.must(err)
	sh.write("muster.toml", string(starter)+models)

	serve := sh.serve()
	sh.run(0, "expected import site.json")
	sh.must(fleet.Start(dhcp))
	sh.run(0, "wait --timeout 2m")
	sh.run(0, "plan").prints("would change no hardware")
	sh.run(0, "pause").prints("are paused")
	serve.signal(syscall.SIGTERM).exit(0)

	sh.set("MUSTER_FIRMWARE_GLOBAL_AUTOUPDATE", true)
	sh.set("MUSTER_FIRMWARE_GLOBAL_FAILURE_LIMIT", 1)
	sh.set("MUSTER_SITE_EXPLORER_RETRY_INTERVAL", "100ms")
	serve = sh.serve()
	canary, other := fleet.Hosts()[0], fleet.Hosts()[1]
	key := canary.MAC.String()
	awaitReason := func(why reason.Reason) {
		serve.await(string(why), func() bool { return printed[site.Explanation](sh.run(0, "explain -o json "+key)).Reason == why })
	}
	sh.run(0, "plan").prints(canary.Serial + " - on_reprocess firmware flash bmc")
	sh.run(2, "machines reprocess").complains("--all")
	sh.run(2, "machines reprocess --reason bored").complains("not a reason")
	sh.run(1, "machines reprocess --rack none").complains(`nothing is in rack "none"`)
	sh.run(0, "machines reprocess --reason firmware_outdated --dry-run").prints("Would reprocess 2")
	for _, sh.typed = range []string{"", "no\n"} {
		sh.run(1, "machines reprocess --all").complains("not confirmed")
	}
	sh.run(0, "wait --timeout 1ms").prints("All 2 expected are ready")

	sh.typed = "yes\n"
	if done := printed[site.Reprocessed](sh.run(0, "machines reprocess -o json "+key)); done.DryRun || len(done.Machines) != 1 {
		t.Fatalf("reprocessed: %+v, want the canary", done)
	}
	awaitReason(reason.Paused)
	sh.run(0, "plan").prints(canary.Serial + " - on_resume firmware flash bmc")
	wantCount(t, "writes while paused", fleet.Stats().Writes, 0)

	canary.SetFaults(sim.Faults{FlashFails: true})
	sh.run(0, "resume").prints("go on")
	awaitReason(reason.RolloutStopped)
	id := printed[site.Page[site.Rollout]](sh.run(0, "rollouts list -o json")).Items[0].ID
	sh.run(0, "rollouts list").prints(id + " Dell")
	canary.SetFaults(sim.Faults{})
	sh.run(1, "rollouts resume ..").complains("no roll-out has")
	sh.run(0, "rollouts resume "+id).prints("goes on")
	sh.run(0, "wait --timeout 2m")
	if !canary.FirmwareCurrent() {
		t.Errorf("the canary runs %v", canary.Firmware())
	}
	wantCount(t, "writes to the other host", other.Stats().Writes, 0)
}
