package diagnose

import (
	"testing"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
)

func TestTheNextStepIsAboutWhatKeepsAReportFromComing(t *testing.T) {
	for _, c := range []struct{ waiting, alert, want reason.Reason }{
		{reason.AwaitingReport, reason.CertificateChanged, reason.CertificateChanged},
		{reason.AwaitingLogin, reason.Unauthorized, reason.Unauthorized},
		{reason.AwaitingReport, reason.ClockSkew, reason.AwaitingReport},
		{reason.DPUNotFound, reason.BMCUnreachable, reason.DPUNotFound},
		{"", reason.ClockSkew, reason.ClockSkew},
	} {
		progress := client.Progress{Reason: c.waiting, Alerts: []client.Alert{{Reason: c.alert}}}
		if got := trouble(client.Endpoint{Progress: progress}); got != c.want {
			t.Errorf("at %q with the alert %s, the step is about %s, want %s", c.waiting, c.alert, got, c.want)
		}
	}
}
