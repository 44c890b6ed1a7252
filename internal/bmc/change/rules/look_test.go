package rules

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
)

func TestOnlyAnUnhinderedWaitLeadsToAMereLook(t *testing.T) {
	waiting := reason.UpdatingFirmware.Pending("")
	for name, c := range map[string]struct {
		then func(*visit)
		err  error
		held []string
	}{
		"it waits":              {func(*visit) {}, nil, []string{hostClaim, "uploads"}},
		"it gives up a slot":    {func(v *visit) { v.Release = []string{"uploads"} }, nil, []string{hostClaim}},
		"it is late":            {func(v *visit) { v.Outcome = reason.FirmwareLate.Blocked("") }, nil, nil},
		"the rules think again": {func(v *visit) { v.Retry(waiting, 0) }, nil, nil},
		"another flash runs":    {func(v *visit) { v.Watch.Waiting = v.Now }, nil, nil},
		"a write was refused":   {func(*visit) {}, ErrStale, nil},
	} {
		v := hostVisit()
		v.Held, v.KeepSlots = []string{hostClaim, "uploads"}, true
		v.LookAgain(waiting, v.Now, time.Minute, 0)
		c.then(v)
		v.EndConversation(c.err)
		if (v.Look != nil) != (c.held != nil) || v.Look != nil && !slices.Equal(v.Look.Held, c.held) {
			t.Errorf("%s: got %+v", name, v.Look)
		}
	}
}

func TestLooksShareTheirMomentsAndAreNeverFurtherApartThanTheInterval(t *testing.T) {
	const interval = 20 * time.Second
	moments := map[time.Time]bool{}
	for offset := time.Duration(0); offset < interval; offset += time.Second / 3 {
		v := hostVisit()
		v.Now = v.Now.Truncate(interval).Add(offset)
		v.LookAgain(reason.UpdatingFirmware.Pending(""), v.Now.Add(-time.Hour), interval, 0)
		wait := effect.Only[effect.Wake](v.Conclusion())[0].After
		if wait > interval || wait < interval*3/4 {
			t.Errorf("the wait is %s", wait)
		}
		moments[v.Now.Add(wait)] = true
	}
	if len(moments) != 4 {
		t.Errorf("%d moments", len(moments))
	}
}
