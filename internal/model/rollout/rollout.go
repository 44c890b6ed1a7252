// Package rollout has the rules by which a firmware image spreads through a site, in waves.
// Begin with [Rollout.After].
package rollout

import "time"

const (
	// growth is how many times larger a wave is than the one before, if all of that one succeeded.
	// With three canaries the second wave has 15 BMCs, and the fifth 1,875.
	growth = 5
	// maxExtra is more than any site can use, and keeps the allowance within a database integer.
	maxExtra = 1_000_000
	// smoothing is the share, as a divisor, that one flash has in the typical time.
	smoothing = 8
)

// Rollout is how an image has fared across the site. The zero value is an image that no BMC has had.
type Rollout struct {
	// Failures counts the BMCs that have failed since the last success.
	Successes, Failures int
	LastError           string
	Stopped             bool
	// Extra is how many BMCs may have the image at once, beyond the canaries.
	Extra int
	// Typical is how long a recent flash took, from its upload to the new version. It is zero until one has.
	Typical time.Duration
}

// Kind says what a flash has shown of its image.
type Kind string

const (
	// Success is a flash whose new version has been read back.
	Success Kind = "success"
	// Failure is a flash that has failed, or is past a deadline.
	Failure Kind = "failure"
	// Doubt is a flash that looks like a failure, and has not yet reached its deadline.
	Doubt Kind = "doubt"
)

// Result is what one flash adds to its roll-out.
type Result struct {
	Kind Kind
	// Took is the time of a success, or zero if that is not known. Error describes a failure.
	Took  time.Duration
	Error string
}

// After returns the roll-out with one more result. A success frees its own place and adds more, and
// anything else takes the allowance back by one wave. failureLimit failures in a row stop the roll-out,
// and only an operator starts it again.
func (r Rollout) After(result Result, failureLimit int) Rollout {
	switch result.Kind {
	case Success:
		r.Successes++
		r.Typical = typicalAfter(r.Typical, result.Took)
		if !r.Stopped {
			r.Failures, r.Extra = 0, min(r.Extra+growth-1, maxExtra)
		}
	case Failure:
		r.Failures++
		r.LastError = result.Error
		r.Extra /= growth
		if r.Failures >= failureLimit {
			r.Stopped, r.Extra = true, 0
		}
	case Doubt:
		r.Extra /= growth
	}
	return r
}

func typicalAfter(typical, took time.Duration) time.Duration {
	if typical == 0 || took == 0 {
		return max(typical, took)
	}
	return typical + (took-typical)/smoothing
}

// Allowance is how many BMCs may have the image at once.
func (r Rollout) Allowance(canaries int) int {
	if r.Stopped {
		return 0
	}
	return min(canaries, maxExtra) + r.Extra
}

// Narrowed reports whether the allowance has ever fallen back.
func (r Rollout) Narrowed() bool { return r.Extra < min(r.Successes*(growth-1), maxExtra) }

// Doubts reports whether a BMC has kept a flash waiting for longer than a whole flash takes on others.
// An image that kills BMCs fails only at a deadline, and by then the survivors would have widened its wave.
func (r Rollout) Doubts(waited time.Duration) bool { return r.Typical > 0 && waited > r.Typical }

// Waves returns how many more waves it takes to flash some BMCs, if all succeed and none of them waits
// for anything else. siteLimit bounds each wave, unless it is zero. A stopped roll-out has no more waves.
func (r Rollout) Waves(bmcs, canaries, siteLimit int) (waves int) {
	for size := r.Allowance(canaries); bmcs > 0 && size > 0; size *= growth {
		if siteLimit > 0 && size >= siteLimit {
			return waves + (bmcs+siteLimit-1)/siteLimit
		}
		bmcs -= size
		waves++
	}
	return waves
}

// State is where a BMC stands with an image that it has yet to run.
type State string

const (
	Waiting State = "waiting"
	Running State = "running"
	// Failed is a BMC that is blocked on this image, or late with it.
	Failed State = "failed"
)
