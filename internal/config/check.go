package config

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/internal/util/column"
)

// unbounded limits the counts that have no natural limit. A larger number can only be a typing error.
const unbounded = 1_000_000_000

func (l *loader) between(k key, n, least, most int) {
	if n < least {
		l.fail(k, "must be at least %d, not %d", least, n)
	} else if n > most {
		l.fail(k, "must be at most %d, not %d", most, n)
	}
}

func (l *loader) positive(k key, d Duration) {
	if d.Duration <= 0 {
		l.fail(k, "must be longer than zero, not %s", d)
	}
}

// interval raises a duration that is so short that BMCs would be polled without a pause.
func (l *loader) interval(k key, d *Duration) {
	const least = 100 * time.Millisecond
	l.positive(k, *d)
	if d.Duration > 0 && d.Duration < least {
		l.warn(k, "is raised from %s to %s", *d, least)
		d.Duration = least
	}
}

// oneOf checks a choice, and puts it in lower case.
func oneOf[T ~string](l *loader, k key, value *T, choices ...T) {
	i := slices.IndexFunc(choices, func(choice T) bool { return strings.EqualFold(string(*value), string(choice)) })
	names := strings.Join(column.Strings(choices), ", ")
	switch {
	case i >= 0:
		*value = choices[i]
	case *value == "":
		l.fail(k, "is required: one of %s", names)
	default:
		l.fail(k, "%q is not one of %s", *value, names)
	}
}

// distinct refuses blank and repeated items.
func (l *loader) distinct(k key, items []string) {
	for i, item := range items {
		if item == "" {
			l.fail(k.index(i), "is blank")
		} else if slices.Index(items, item) < i {
			l.fail(k.index(i), "%q is listed twice", item)
		}
	}
}

// unicast accepts an address that is not set.
func (l *loader) unicast(k key, a netip.Addr) {
	if a.IsValid() && !isUnicast(a) {
		l.fail(k, "%s is not the address of a single host", a)
	}
}

// isUnicast rules out 0.0.0.0/8, multicast and broadcast.
func isUnicast(a netip.Addr) bool {
	return a.As4()[0] != 0 && !a.IsMulticast() && a != netip.AddrFrom4([4]byte{255, 255, 255, 255})
}

var hostName = regexp.MustCompile(
	`^(?i)[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9])?(\.[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9])?)*\.?$`)

// hostPort reads host:port, where the host may be empty and the port 0.
func (l *loader) hostPort(k key, text, example string) (host string, port uint64, ok bool) {
	host, digits, errSplit := net.SplitHostPort(text)
	port, errPort := strconv.ParseUint(digits, 10, 16)
	_, errAddr := netip.ParseAddr(host)
	isName := hostName.MatchString(host) && strings.Trim(host, "0123456789.") != ""
	if errSplit != nil || errPort != nil || host != "" && errAddr != nil && !isName {
		l.fail(k, "want a host and a port from 0 to 65535, as in %q", example)
		return "", 0, false
	}
	return host, port, true
}

// url never quotes the text, which may hold a login.
func (l *loader) url(k key, text string, schemes ...string) {
	switch u, err := url.Parse(text); {
	case err != nil:
		l.fail(k, "is not a URL; special characters in a login need percent-encoding")
	case !slices.Contains(schemes, u.Scheme) || u.Host == "":
		l.fail(k, "want a URL with a host that starts with %s://", strings.Join(schemes, ":// or "))
	}
}
