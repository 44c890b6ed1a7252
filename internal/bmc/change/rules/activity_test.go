package rules

import (
	"testing"
	"time"
)

func TestAnUpdateThatWasSeenEndsOnlyWithAsGoodAReading(t *testing.T) {
	const quiet = time.Minute
	seen := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	whole := sighting{At: seen, StatusRead: true, TasksRead: true, Unread: []string{"CPLD"}}
	reading := func(unread ...string) Activity { return Activity{StatusRead: true, TasksRead: true, Unread: unread} }
	for name, c := range map[string]struct {
		last  sighting
		now   Activity
		after time.Duration
		want  bool
	}{
		"all is quiet":                 {whole, reading("CPLD"), quiet, true},
		"the sign has only just gone":  {whole, reading(), quiet / 2, false},
		"the tasks cannot be read":     {whole, Activity{StatusRead: true}, quiet, false},
		"the status cannot be read":    {whole, Activity{TasksRead: true}, quiet, false},
		"another member is unreadable": {whole, reading("BIOS"), quiet, false},
		"the tasks never could be":     {sighting{At: seen, StatusRead: true}, Activity{StatusRead: true}, quiet, true},
	} {
		if got := c.last.isOver(c.now, seen.Add(c.after), quiet); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
