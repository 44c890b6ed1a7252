package credentials

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/record"
)

func TestWhatExplainsANewCertificate(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	past, future := new(now.Add(-time.Minute)), new(now.Add(time.Minute))
	type endpoint = record.Endpoint
	for name, c := range map[string]struct {
		endpoint
		pin, want bool
	}{
		"no reset":                 {},
		"a reset":                  {endpoint: endpoint{DisturbedUntil: future}, want: true},
		"a reset that is over":     {endpoint: endpoint{DisturbedUntil: past}},
		"a reset that did already": {endpoint: endpoint{DisturbedUntil: future, RenewedUnder: future}},
		"a second reset":           {endpoint: endpoint{DisturbedUntil: future, RenewedUnder: past}, want: true},
		"shown before the reset":   {endpoint: endpoint{DisturbedUntil: future, OfferedCertificate: "new"}},
		"pinned":                   {endpoint: endpoint{DisturbedUntil: future}, pin: true},
	} {
		cfg := config.SiteExplorer{PinCertificates: c.pin}
		if got := ExplainsCertificate(cfg, c.endpoint, "new", now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
