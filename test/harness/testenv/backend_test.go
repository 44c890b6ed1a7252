package testenv

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestChooseBackend(t *testing.T) {
	t.Parallel()
	present := func() (images, error) { return images{}, nil }
	absent := func() (images, error) { return images{}, errors.New("no engine") }
	for _, c := range []struct {
		forced string
		find   func() (images, error)
		want   backend
		says   string
	}{
		{"", present, &containers{}, "containers"},
		{"", absent, embeddedServers{}, "embedded servers (no engine)"},
		{"embedded", present, embeddedServers{}, "embedded servers"},
		{"containers", present, &containers{}, "containers"},
		{"containers", absent, nil, "no engine"},
		{"docker", present, nil, "want containers, embedded or nothing"},
	} {
		got, says, err := chooseBackend(c.forced, &janitor{}, c.find)
		if err != nil {
			says = err.Error()
		}
		if fmt.Sprintf("%T", got) != fmt.Sprintf("%T", c.want) || (err != nil) != (c.want == nil) ||
			!strings.Contains(says, c.says) {
			t.Errorf("forced %q: got %T, %q; want %T, %q", c.forced, got, says, c.want, c.says)
		}
	}
}
