package bmccmd

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/lab/capture/recorder"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// probeRecorder is probe --record.
type probeRecorder struct {
	recorder.Options

	dir string
}

// probeRecording is printed beside the report, if there is one.
type probeRecording struct {
	File       string `json:"file"`
	Resources  int    `json:"resources"`
	Unreadable int    `json:"unreadable"`
	Redacted   int    `json:"redacted"`
	Complete   bool   `json:"complete"`
	ProbeError string `json:"probe_error,omitempty"`
}

func (r *probeRecorder) run(cmd *cobra.Command, conn *redfish.Client, bmc *connection) error {
	ctx := cmd.Context()
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	err := bmc.logIn(ctx, conn)
	if conn.LoginState() == redfish.LoginUnknown && redfish.ClassOf(err) == redfish.ClassRedfish {
		// A broken tree is the most worth recording. The second login is tried on the managers.
		err = conn.Login(ctx, bmc.login)
	}
	if err != nil {
		return err
	}
	var saved probeRecording
	report, probeErr := conn.Explore(ctx)
	if probeErr != nil {
		saved.ProbeError = probeErr.Error()
	}
	var result *probeResult
	if report != nil {
		result, err = addParts(ctx, conn, report)
		if err != nil {
			return err
		}
	}

	r.Host, _, _ = net.SplitHostPort(bmc.config.Address) // bmcAddress joined it
	r.Login = bmc.login
	r.OnResource = func(n int) {
		if n%500 == 0 {
			kit.Warn(cmd, "Resources recorded so far: %d.", n)
		}
	}
	recording := recorder.Record(ctx, conn, r.Options)
	if len(recording.Tree) == 0 {
		return errors.Join(probeErr, fmt.Errorf("nothing was recorded: %w", recording.Stopped))
	}
	saved.File, err = recording.Tree.Save(r.dir, recordingName(report, recording.Tree))
	if err != nil {
		return err
	}
	saved.Resources, saved.Unreadable, saved.Redacted = len(recording.Tree), recording.Unreadable, recording.Redacted
	saved.Complete = recording.Stopped == nil
	err = kit.Show(cmd, struct {
		*probeResult
		Recording probeRecording `json:"recording"`
	}{result, saved}, func(p *kit.Printer) {
		if result != nil {
			result.describe(p)
			p.Line("")
		}
		p.Field("No report", saved.ProbeError)
		p.Field("Recording", saved.File)
		p.Field("Resources", fmt.Sprintf("%d (%d unreadable)", saved.Resources, saved.Unreadable))
		p.Field("Values redacted", saved.Redacted)
	})
	if err == nil && !saved.Complete {
		err = fmt.Errorf("%s holds only part of the tree: %w", saved.File, recording.Stopped)
	}
	return err
}

var notInRecordingName = regexp.MustCompile(`[^a-z0-9]+`)

func recordingName(report *inventory.Report, tree capture.Tree) string {
	const limit = 80
	root := gjson.ParseBytes(tree["/redfish/v1"])
	name := root.Get("Vendor").String() + " " + root.Get("Product").String()
	if report != nil {
		name = report.Vendor + " " + report.Model
	}
	name = notInRecordingName.ReplaceAllString(strings.ToLower(name), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), limit)], "-"), "bmc")
}
