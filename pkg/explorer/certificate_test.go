package explorer

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/redfish"
)

func TestWhichCertificateIsKept(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		accepted, offered, seen string
		refused, byCA           bool
		want                    certificates
	}{
		"first":                {seen: "a", want: certificates{"a", ""}},
		"none seen":            {accepted: "a", offered: "b", want: certificates{"a", "b"}},
		"changed":              {accepted: "a", seen: "b", refused: true, want: certificates{"a", "b"}},
		"changed back":         {accepted: "a", offered: "b", seen: "a", want: certificates{"a", ""}},
		"accepted in midprobe": {accepted: "b", seen: "b", refused: true, want: certificates{"b", ""}},
		"renewed by the CA":    {accepted: "a", seen: "b", byCA: true, want: certificates{"b", ""}},
		"not the CA's":         {seen: "b", refused: true, byCA: true, want: certificates{"", "b"}},
	} {
		got := certificates{c.accepted, c.offered}.after(c.seen, !c.refused, c.byCA)
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestANewCertificateRaisesAnAlertUnlessItIsExplained(t *testing.T) {
	t.Parallel()
	refused := &redfish.Error{Class: redfish.ClassCertificate}
	resetting := record.Endpoint{Certificate: "old", DisturbedUntil: new(now.Add(time.Minute))}
	for name, c := range map[string]struct {
		endpoint record.Endpoint
		err      error
		want     certificates
		alerts   int
	}{
		"unexplained":    {record.Endpoint{Certificate: "old"}, refused, certificates{"old", "new"}, 1},
		"during a reset": {resetting, refused, certificates{accepted: "old"}, 0},
		"another BMC's":  {record.Endpoint{}, &reasonError{reason: reason.WrongDevice}, certificates{}, 0},
	} {
		p := newProbe(t)
		p.endpoint, p.err, p.certificate = c.endpoint, c.err, "new"
		if got, effects := p.certificatesToStore(now); got != c.want || len(effects) != c.alerts {
			t.Errorf("%s: got %q and %v", name, got, effects)
		}
	}
}
