package store

import (
	"math"
	"net/netip"
	"testing"
	"time"
)

func TestArraysReachTheServerAsTheyAre(t *testing.T) {
	t.Parallel()
	r := newPipelineRig(t)
	for literal, value := range map[string]any{
		`'{"", "é,"}'::text[]`:               []string{"", "é,"},
		`'{}'::text[]`:                       []string{},
		`'{127.0.0.9, NULL, ::1}'::inet[]`:   []netip.Addr{netip.MustParseAddr("127.0.0.9"), {}, netip.IPv6Loopback()},
		`'{t, f}'::boolean[]`:                []bool{true, false},
		`'{-1, 2147483647}'::integer[]`:      []int32{-1, math.MaxInt32},
		`'{-9223372036854775808}'::bigint[]`: []int64{math.MinInt64},
		`'{2030-01-02T03:04:05.000006Z, 0001-01-01T00:00:00Z}'::timestamptz[]`: []time.Time{
			time.Date(2030, 1, 2, 3, 4, 5, 6999, time.UTC), {},
		},
	} {
		var same bool
		r.must(r.pool.QueryRow(t.Context(), "SELECT $1 = "+literal, value).Scan(&same))
		if !same {
			t.Errorf("%v is not %s", value, literal)
		}
	}
}
