package servecmd

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/config"
)

func runConfigCommand(args ...string) (stdout, stderr string, err error) {
	root := &cobra.Command{Use: "muster", SilenceUsage: true, SilenceErrors: true}
	root.PersistentFlags().StringP("output", "o", "text", "")
	root.AddCommand(newConfigCommand())
	var out, errOut strings.Builder
	root.SetOut(&out)
	root.SetErr(&errOut)
	root.SetArgs(append([]string{"config"}, args...))
	err = root.Execute()
	return out.String(), errOut.String(), err
}

func TestConfigInit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "muster.toml")
	if _, _, err := runConfigCommand("init", path); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(path)
	if printed, _, err := runConfigCommand("init"); err != nil || printed != string(written) {
		t.Errorf("standard output differs from the file: %v", err)
	}
	if out, _, err := runConfigCommand("check", path); err != nil || !strings.Contains(out, "Room for 13106 hosts") {
		t.Errorf("check gives %v:\n%s", err, out)
	}

	if err := os.WriteFile(path, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, _, err := runConfigCommand("init", path)
	if kept, _ := os.ReadFile(path); err == nil || string(kept) != "mine" {
		t.Errorf("a second init gives %v and leaves %q", err, kept)
	}
	if _, _, err := runConfigCommand("inti"); err == nil {
		t.Error("an unknown subcommand passes")
	}
}

func TestConfigCheck(t *testing.T) {
	path := filepath.Join(t.TempDir(), "muster.toml")
	if _, _, err := runConfigCommand("init", path); err != nil {
		t.Fatal(err)
	}
	t.Setenv("MUSTER_POOLS_LO_IP_PREFIX", "127.66.0.0/24")
	t.Setenv("MUSTER_SITE_EXPLORER_MACHINES_CREATED_PER_RUN", "4")

	out, warnings, err := runConfigCommand("check", path, "--hosts", "127")
	for _, want := range []string{"First to run out: pools.lo-ip", "127 hosts fit", "takes at least 1h2m0s"} {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("%v; no %q in:\n%s", err, want, out)
		}
	}
	if !strings.Contains(warnings, "warning: MUSTER_SITE_EXPLORER_MACHINES_CREATED_PER_RUN") || strings.Contains(out, "warning") {
		t.Errorf("standard error has %q", warnings)
	}

	var result configCheck
	out, _, err = runConfigCommand("check", path, "--hosts", "255", "--dpus", "1", "-o", "json")
	if err == nil || !strings.Contains(err.Error(), "need 255 from pools.lo-ip, where there are 254") {
		t.Errorf("too many hosts give %v", err)
	}
	if err := json.Unmarshal([]byte(out), &result); err != nil || !result.Valid || *result.Fits || *result.Limit.Hosts != 254 {
		t.Errorf("%v:\n%s", err, out)
	}

	t.Setenv("MUSTER_DHCP_SHARDS", "0")
	out, _, err = runConfigCommand("check", path, "-o", "json")
	want := config.Problem{Source: "MUSTER_DHCP_SHARDS", Key: "dhcp.shards", Cause: "must be at least 1, not 0"}
	if err == nil || json.Unmarshal([]byte(out), &result) != nil || result.Valid || len(result.Problems) != 1 || result.Problems[0] != want {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestConfigCheckVerifiesTheImagesThatAnUpdateWouldInstall(t *testing.T) {
	dir := t.TempDir()
	path, image := filepath.Join(dir, "muster.toml"), filepath.Join(dir, "bmc.bin")
	write := func(path, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sum := func(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
	write(path, config.Starter()+fmt.Sprintf(`
		[host_models.m]
		vendor = "Dell"
		model = "M"
		ordering = ["bmc", "uefi", "cpldmb"]
		components.bmc.current_version_reported_as = "BMC"
		components.bmc.known_firmware = [
			{ version = "1", filename = "retired.bin", checksum = %[1]q },
			{ version = "2", filename = "bmc.bin", checksum = %[1]q, default = true }]
		components.uefi.current_version_reported_as = "BIOS"
		components.uefi.known_firmware = [{ version = "1", filename = "uefi.bin", checksum = %[1]q }]
		components.cpldmb.current_version_reported_as = "CPLD"
		components.cpldmb.known_firmware = [{ version = "1", url = "http://127.0.0.1:1/cpld.bin" }]`, sum("new")))
	check := func(valid bool, wants ...string) {
		t.Helper()
		out, warnings, err := runConfigCommand("check", path)
		all := fmt.Sprint(out, warnings, err)
		for _, want := range wants {
			if (err == nil) != valid || strings.Count(all, want) != 1 {
				t.Errorf("want valid = %t, and %q once, in:\n%s", valid, want, all)
			}
		}
	}
	stale := "host_models.m.components.bmc.known_firmware[1]: " + image + " has the checksum " + sum("old") +
		", not " + sum("new")

	t.Setenv("MUSTER_FIRMWARE_GLOBAL_AUTOUPDATE", "true")
	check(true, "0 verified, 0 bad, 2 missing, 1 with only a URL", "uefi.bin: no such file")
	t.Setenv("MUSTER_FIRMWARE_GLOBAL_FIRMWARE_DIRECTORY", dir)
	check(false, "bmc.bin: no such file", "uefi.bin: no such file")
	write(image, "old")
	check(false, stale, "uefi.bin: no such file")

	t.Setenv("MUSTER_FIRMWARE_GLOBAL_AUTOUPDATE", "false")
	check(true, "warning: "+stale, "uefi.bin: no such file")

	t.Setenv("MUSTER_FIRMWARE_GLOBAL_AUTOUPDATE", "true")
	write(image, "new")
	write(filepath.Join(dir, "uefi.bin"), "new")
	check(true, "2 verified, 0 bad, 0 missing", "retired.bin: no such file")
}
