package bench

import (
	"math"
	"slices"
	"testing"
)

func TestExponent(t *testing.T) {
	for _, want := range []float64{1, 2} {
		var runs []*Result
		for _, n := range []int{300, 3000, 13500} {
			runs = append(runs, &Result{Endpoints: n, CreatedSeconds: 0.002 * math.Pow(float64(n), want)})
		}
		if got := exponent(runs); got == nil || math.Abs(*got-want) > 1e-9 {
			t.Errorf("got %v, want %v", got, want)
		}
		if got := exponent([]*Result{runs[0], runs[0]}); got != nil {
			t.Errorf("one size gave the exponent %v", *got)
		}
	}
}

func TestTheFloorMakesOneProbesRequests(t *testing.T) {
	want := []string{"/redfish/v1", "/a", "/b"}
	for _, recorded := range [][]string{want, slices.Concat(want, want[:2])} {
		if got := firstProbe(recorded); !slices.Equal(got, want) {
			t.Errorf("got %v of %v", got, recorded)
		}
	}
}
