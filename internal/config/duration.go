package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Duration is written as a number and a unit, such as "30s".
type Duration struct{ time.Duration }

// MarshalText writes what [Duration.UnmarshalText] reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what [time.ParseDuration] does, a space before a unit, and whole days such as "7d".
func (d *Duration) UnmarshalText(text []byte) error {
	const day = 24 * time.Hour
	s := strings.TrimSpace(string(text))
	for _, unit := range []string{"d", "h", "m", "s"} {
		s = strings.NewReplacer(" "+unit, unit, unit+" ", unit).Replace(s)
	}
	if number, ok := strings.CutSuffix(s, "d"); ok {
		if n, err := strconv.ParseInt(number, 10, 64); err == nil && n >= 0 && n <= int64(math.MaxInt64/day) {
			d.Duration = time.Duration(n) * day
			return nil
		}
	}
	parsed, err := time.ParseDuration(s)
	if err != nil {
		return fmt.Errorf(`%q is not a duration: want a number and a unit (ms, s, m, h or d), as in "30s"`, text)
	}
	d.Duration = parsed
	return nil
}
