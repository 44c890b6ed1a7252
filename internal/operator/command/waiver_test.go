package command

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func TestAWaiverPicksOneFinding(t *testing.T) {
	findings := []inventory.Finding{
		{Check: "outlier", Severity: "reject", Location: "DIMM A1", Detail: "first DIMM"},
		{Check: "outlier", Severity: "reject", Location: "DIMM B1", Detail: "second DIMM"},
		{Check: "identity", Severity: "reject", Found: "X", Detail: "its serial"},
		{Check: "identity", Severity: "reject", Found: "Y", Detail: "its DPU's serial"},
		{Check: "health", Severity: "reject", Location: "PSU 1", Detail: "the supply"},
		{Check: "health", Severity: "note", Location: "Fan 1", Detail: "the fan"},
		{Check: "placement", Severity: "reject", Waiver: &inventory.Waiver{Who: "root", Reason: "recabled"}},
		{Check: "reading", Severity: "unverified", Detail: "it does not answer"},
	}
	for _, c := range []struct {
		request client.WaiverRequest
		want    string
	}{
		{client.WaiverRequest{Check: "health"}, "picked the supply"},
		{client.WaiverRequest{Check: "outlier", Location: " dimm b1"}, "picked second DIMM"},
		{client.WaiverRequest{Check: "identity", Finding: findings[3].Key()}, "picked its DPU's serial"},
		{client.WaiverRequest{Check: "outlier"},
			"say which [{muster waive 02:00:00:00:00:00 outlier --location 'DIMM A1'"},
		{client.WaiverRequest{Check: "identity"}, "identity --finding " + findings[3].Key() + " its DPU's serial"},
		{client.WaiverRequest{Check: "health", Location: "Fan 1"}, "no such finding"},
		{client.WaiverRequest{Check: "reading"}, "no such finding"},
		{client.WaiverRequest{Check: "placement"}, "waived already, by root: recabled"},
	} {
		f, err := pickFinding(inventory.MAC{2}, findings, c.request)
		got := "picked " + f.Detail
		if refused, ok := errors.AsType[*refusal.Error](err); ok {
			got = fmt.Sprint(refused.Message, " ", refused.Choices)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.request, got, c.want)
		}
	}
}
