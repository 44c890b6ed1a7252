package completioncmd

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"
)

func TestCompletionOffersOnlyPlainWords(t *testing.T) {
	cmd := &cobra.Command{}
	cmd.SetContext(t.Context())
	got, _ := completeWith(choices("SN-1\ta\x1b[2Jb", "SN$(date)", "SN`date`", "SN 2", "SN\n3", "other"), false)(cmd, nil, "sn")
	if want := []string{"SN-1\ta\ufffd[2Jb"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
