package diagnose

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/identify"
	"github.com/muster/muster/pkg/inventory"
)

// Verify checks one snapshot of the stored state. The site may be at work meanwhile.
func (s Diagnoser) Verify(ctx context.Context) (*client.Verdict, error) {
	const maxFindings, maxDetail = 1000, 2000
	findings := []client.Finding{}
	add := func(found []client.Finding, err error) error {
		findings = append(findings, found...)
		return err
	}
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) error {
		verifyMachines := func(ctx context.Context) ([]db.VerifyMachinesRow, error) {
			return q.VerifyMachines(ctx, s.Config.DrawnPools(), len(s.Config.AdminSegments()) > 0)
		}
		// A query that fails makes the later ones fail too, so only the first error counts.
		return cmp.Or(
			add(identify.Audit(ctx, q, s.Config)),
			add(s.verifyLogins(ctx, q)),
			add(sqlCheck(ctx, "address", q.VerifyAddresses)),
			add(sqlCheck(ctx, "pool_value", q.VerifyPoolValues)),
			add(sqlCheck(ctx, "dpu", q.VerifyDPUs)),
			add(sqlCheck(ctx, "machine", verifyMachines)),
			add(sqlCheck(ctx, "unfinished", q.VerifyUnfinished)),
			add(sqlCheck(ctx, "verdict", q.VerifyVerdicts)),
			add(sqlCheck(ctx, "count", q.VerifyCounts)),
		)
	})
	slices.SortFunc(findings, func(a, b client.Finding) int {
		return cmp.Or(cmp.Compare(a.Check, b.Check), cmp.Compare(a.Subject, b.Subject))
	})
	v := &client.Verdict{Clean: len(findings) == 0, Total: len(findings)}
	v.Findings = findings[:min(len(findings), maxFindings)]
	for i := range v.Findings {
		v.Findings[i].Detail = text.Clean(v.Findings[i].Detail, maxDetail)
	}
	return v, err
}

type fault = struct{ Subject, Detail string }

// sqlCheck runs a query that lists faults.
func sqlCheck[Row ~fault](
	ctx context.Context, name string, run func(context.Context) ([]Row, error),
) ([]client.Finding, error) {
	rows, err := run(ctx)
	return column.Of(rows, func(row Row) client.Finding {
		return client.Finding{Check: name, Subject: fault(row).Subject, Detail: fault(row).Detail}
	}), err
}

// verifyLogins opens every stored password. A chunk that fails is halved, to name the culprits.
func (s Diagnoser) verifyLogins(ctx context.Context, q *db.Queries) (findings []client.Finding, _ error) {
	var check func([]inventory.MAC) error
	check = func(macs []inventory.MAC) error {
		all, err := bmc.Load(ctx, s.Env, q, macs)
		for _, a := range all {
			for _, secret := range []*credentials.Secret{a.State.Known, a.State.Pending} {
				if secret != nil && err == nil {
					_, err = s.Key.Open(a.MAC, secret.Sealed)
				}
			}
		}
		switch {
		case err == nil || store.Unavailable(err):
			return err
		case len(macs) > 1:
			return errors.Join(check(macs[:len(macs)/2]), check(macs[len(macs)/2:]))
		}
		findings = append(findings, client.Finding{Check: "login", Subject: macs[0].String(), Detail: err.Error()})
		return nil
	}
	macs, err := q.VerifyLoginKeys(ctx)
	for chunk := range slices.Chunk(macs, 2000) {
		err = cmp.Or(err, check(chunk))
	}
	return findings, err
}
