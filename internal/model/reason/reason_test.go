package reason

import (
	"fmt"
	"os/exec"
	"regexp"
	"testing"

	"github.com/muster/muster/test/harness/doctest"
)

func TestTheManualListsEveryReason(t *testing.T) {
	var want string
	for _, routine := range []bool{false, true} {
		want += map[bool]string{false: "\n### Those that may need you\n", true: "\n### Routine ones\n"}[routine]
		want += "\n| Reason | Meaning | Next step |\n|---|---|---|\n"
		for _, r := range All() {
			if r.Routine() == routine {
				want += fmt.Sprintf("| `%s` | %s | %s |\n", r, r.Meaning(), r.Action())
			}
		}
	}
	doctest.Current(t, "troubleshooting.md", want)
}

func TestAStepHasTheCommandsThatFitTheBMC(t *testing.T) {
	values := map[Placeholder]string{PlaceholderKey: "02:00:00:00:00:01"}
	for listing, want := range map[Listing]string{
		Listed:   "muster expected set 02:00:00:00:00:01 --password-stdin",
		Unlisted: "muster expected add 02:00:00:00:00:01 --serial unknown --username <username> --password-stdin",
	} {
		if got := Unauthorized.NextStep(Target{listing, values}).Commands[0].Line; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := EntryRemoved.NextStepForAll().Commands; len(got) != 1 || got[0].Line != "muster machines delete --reason entry_removed --endpoints" {
		t.Errorf("for all: %q", got)
	}
	if got := Unauthorized.NextStepForAll().Commands; len(got) != 0 {
		t.Errorf("passwords are set one by one, but for all there is %q", got)
	}
}

func TestADevicesTextStaysOneWord(t *testing.T) {
	serials := []string{"SN-1", "a b", "it's", `a\`, `\'; echo x; '`, "$(echo x)", "`echo x`", `"$HOME"`, "*", "~", "=ls", "!!", "a;b|c&d", "<key>", "$1", "é"}
	for _, shell := range []string{"sh", "bash", "zsh", "fish"} {
		if _, err := exec.LookPath(shell); err != nil && shell != "sh" {
			continue
		}
		for _, serial := range serials {
			line := SerialMismatch.NextStep(Target{Listed, map[Placeholder]string{PlaceholderKey: "k", PlaceholderSerial: serial}}).Commands[0].Line
			cmd := exec.CommandContext(t.Context(), shell, "-c", regexp.MustCompile("^muster").ReplaceAllString(line, "printf '[%s]'"))
			cmd.Dir = t.TempDir()
			if out, err := cmd.Output(); err != nil || string(out) != "[expected][set][k][--serial]["+serial+"]" {
				t.Errorf("%s reads %s as %s (%v)", shell, line, out, err)
			}
		}
	}
}
