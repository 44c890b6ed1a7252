package initializer

import (
	"slices"
	"sync"
	"time"
)

// A machine that has been restarted is not looked at while it has had less time than others of its model needed.
// The times are only hints, so each replica learns its own and stores none.

const (
	// recentBoots is how many boots of a model count. The quickest decides, so a slow machine holds no other up.
	recentBoots = 16
	// longestLull bounds, in poll intervals, what a wrong guess can cost a machine.
	longestLull = 24
)

// bootTime is what is known of the time from a model's restart until its settings are in effect.
type bootTime struct {
	// recent has the times of the last boots. Until there is one, unfinished is the longest that a boot has run.
	recent     []time.Duration
	unfinished time.Duration
}

// after returns what is known once a look has found a boot of some age finished, or not.
func (b bootTime) after(age time.Duration, finished bool) bootTime {
	if !finished {
		return bootTime{b.recent, max(b.unfinished, age)}
	}
	kept := b.recent[max(len(b.recent)+1-recentBoots, 0):]
	return bootTime{recent: append(slices.Clone(kept), age)}
}

// least returns the age before which a look is not worth its cost.
// It is short of the quickest boot, or it could never find out that boots have become quicker.
func (b bootTime) least() time.Duration {
	if len(b.recent) == 0 {
		return b.unfinished
	}
	quickest := slices.Min(b.recent)
	return quickest - quickest/16
}

type modelName struct{ vendor, model string }

// bootTimes has a bootTime for each model. Any goroutine may use it.
type bootTimes struct {
	mu      sync.Mutex
	byModel map[modelName]bootTime
}

func (t *bootTimes) least(m *machine) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byModel[modelName{m.Report.Vendor, m.Report.Model}].least()
}

// learn takes in a look at a machine that was at stepVerify.
func (t *bootTimes) learn(m *machine) {
	if m.State.Rebooted.IsZero() || m.State.Late || m.State.Step == stepConfigure {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	name := modelName{m.Report.Vendor, m.Report.Model}
	t.byModel[name] = t.byModel[name].after(m.Now.Sub(m.State.Rebooted), m.State.Step != stepVerify)
}

// lull returns how long the machine's boot is not worth a look.
func (m *machine) lull() time.Duration {
	if m.State.Step != stepVerify || m.State.Rebooted.IsZero() {
		return 0
	}
	return min(m.State.Rebooted.Add(m.leastBoot).Sub(m.Now), longestLull*m.Config.Init.PollInterval.Duration)
}
