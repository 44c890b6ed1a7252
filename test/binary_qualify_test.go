package test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/qualify"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/capturetest"
	"github.com/muster/muster/test/harness/poll"
)

// wantTranscriptWithout reads a transcript, which must be whole, and hold none of the texts in any letter case.
func wantTranscriptWithout(sh *harness.Shell, name string, texts ...string) string {
	sh.T.Helper()
	transcript := sh.Read(name)
	var last struct{ Result json.RawMessage }
	for line := range strings.Lines(transcript) {
		sh.Must(json.Unmarshal([]byte(line), &last))
	}
	if last.Result == nil || !strings.Contains(transcript, `"path":"/redfish/v1/Managers`) {
		sh.T.Errorf("%s lacks the result or the reads", name)
	}
	lower := strings.ToLower(transcript)
	for _, text := range texts {
		if at := strings.Index(lower, strings.ToLower(text)); at >= 0 {
			sh.T.Errorf("%s holds %q after %s", name, text, transcript[max(0, at-80):at])
		}
	}
	return transcript
}

func TestBinaryQualifyReadsThenTriesThenFlashes(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	fleet, err := sim.New(sim.Options{Hosts: 1, DPUs: 1, OldFirmware: 1, Proxy: true})
	sh.Must(err)
	t.Cleanup(func() { sh.Must(fleet.Close()) })
	host := fleet.Hosts()[0]
	host.SetAddr(netip.MustParseAddr("127.64.0.10"))
	tables, err := sim.WriteFirmware(sh.Dir)
	sh.Must(err)
	sh.Write("muster.toml", tables)
	cfg, err := config.LoadWithoutDHCP(filepath.Join(sh.Dir, "muster.toml"))
	sh.Must(err)
	sh.Set("MUSTER_BMC_PASSWORD", host.Password())
	sh.Set("MUSTER_FIRMWARE_GLOBAL_RUN_INTERVAL", "10ms")
	sh.Set("MUSTER_CHANGES_SETTLE_TIME", "50ms")
	command := fmt.Sprintf(
		"qualify %s --bmc-proxy 127.0.0.1:%d -u %s --config muster.toml --boot-mac %s --ntp 127.64.0.1 ",
		host.Addr(), fleet.Port(), host.Username, host.BootMAC)
	image, _ := cfg.HostModels[host.Model()].Components["bmc"].Target()
	flash := "--component bmc --image " + filepath.Base(image.Filename)
	sh.Write(filepath.Base(image.Filename), harness.ReadFile(t, image.Filename))
	bios, old := host.BIOS(), host.Firmware()["bmc"]

	dryRun := sh.Run(0, command+flash)
	for _, want := range []string{
		"Driver: dell", "PATCH /redfish/v1/Systems/System.Embedded.1/Bios/Settings", "Writes sent: 0",
	} {
		dryRun.Prints(want)
	}
	sh.Run(1, command+flash+" --write --checksum "+strings.Repeat("0", 64)).Mentions("nothing was written")
	wantCount(t, "writes without --write, or with a bad image", host.Stats().Writes, 0)

	tried := harness.Printed[qualify.Result](sh.Run(0, command+"--write -o json"))
	for _, trial := range tried.Trials {
		if trial.Outcome != qualify.Passed || len(trial.Sent) == 0 || len(trial.Undo) == 0 {
			t.Errorf("the trial of %s: %+v", trial.Kind, trial)
		}
	}
	wantCount(t, "trials", len(tried.Trials), 4)
	wantCount(t, "writes that it owns to", tried.WritesSent, host.Stats().Writes)
	// Whatever was still staged would take effect now.
	host.SetPoweredOn(false)
	host.SetPoweredOn(true)
	poll.Until(t, "the host has started", func() bool { return !host.Booting() })
	if !maps.Equal(bios, host.BIOS()) || host.BootsFromNetwork() || host.ClockSkew().Abs().Seconds() > 30 {
		t.Errorf("the trials left the BIOS at %v, and the clock %s off", host.BIOS(), host.ClockSkew())
	}

	sh.Run(0, command+flash+" --write --session --transcript bug.jsonl").Mentions("at " + image.Version)
	if stats := host.Stats(); stats.Flashes != 1 || host.Firmware()["bmc"] == old || stats.PowerActions > 0 {
		t.Errorf("it runs %v after %+v", host.Firmware(), stats)
	}
	basic := base64.StdEncoding.EncodeToString([]byte(host.Username + ":" + host.Password()))
	transcript := wantTranscriptWithout(sh, "bug.jsonl",
		host.Password(), basic, host.Serial, host.ServiceTag, host.DPUs[0].Serial)
	// The simulator's tokens have this form, and so does the boundary of an upload.
	for _, token := range regexp.MustCompile(`\b[A-Z2-7]{26}\b`).FindAllString(transcript, -1) {
		if !strings.Contains(transcript, "boundary="+token) {
			t.Errorf("the transcript holds the token %s", token)
		}
	}
	sessions := regexp.MustCompile(`Sessions/\w+`).FindAllString(transcript, -1)
	if !slices.Equal(slices.Compact(sessions), []string{"Sessions/REDACTED"}) {
		t.Errorf("the transcript names the sessions %v", sessions)
	}
	if info, err := os.Stat(filepath.Join(sh.Dir, "bug.jsonl")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the transcript is open to others: %v, %v", info, err)
	}
	sh.Run(1, command+"--transcript bug.jsonl").Complains("exists already")
}

func TestBinaryQualifyKeepsTheCapturesSerialsOutOfATranscript(t *testing.T) {
	t.Parallel()
	var labels map[string]json.RawMessage
	expected := harness.ReadFile(t, filepath.Join(capturetest.Dir(t), "expected.json"))
	harness.Must(t, json.Unmarshal([]byte(expected), &labels))
	labelledSerial := regexp.MustCompile(`serial": *"([^"]{5,})"`)
	for name, label := range labels {
		var serials []string
		for _, match := range labelledSerial.FindAllStringSubmatch(string(label), -1) {
			if inventory.NormalizeSerial(match[1]) != "" { // filler names no machine, and stays
				serials = append(serials, match[1])
			}
		}
		sh := harness.NewShell(t)
		sh.Set("MUSTER_BMC_PASSWORD", "right-password")
		sh.Run(0, "qualify -u root --transcript "+name+" "+serveUnchanged(t, capturetest.Load(t, name))).
			Prints("Writes sent: 0")
		wantTranscriptWithout(sh, name, append(serials, "right-password")...)
	}
}
