package inspector

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// noWidth is what is found of a link that is down, or whose width the BMC does not give. BMCs write 0 for both.
const noWidth = "no link width"

func (s socket) compare(other socket) int {
	return cmp.Or(cmp.Compare(s.Kind, other.Kind), cmp.Compare(s.Location, other.Location), s.MaxLanes-other.MaxLanes)
}

// pollLinks sorts machines by the width of each link. Links for which key gives one socket share a poll.
func pollLinks(all []*configuration, key func(socket) socket) map[socket]*poll[int] {
	polls := map[socket]*poll[int]{}
	for _, c := range all {
		for _, l := range c.profile.Links {
			s := key(l.Socket)
			if polls[s] == nil {
				polls[s] = &poll[int]{}
			}
			polls[s].vote(c, l.Lanes)
		}
	}
	return polls
}

// compareLinks finds the links that are narrower than those of like machines.
func compareLinks(all []*configuration) {
	polls := pollLinks(all, func(s socket) socket { return s })
	for _, s := range slices.SortedFunc(maps.Keys(polls), socket.compare) {
		ranked := polls[s].ranked(cmp.Compare[int])
		usual := ranked[0]
		for _, v := range ranked {
			wider := slices.IndexFunc(ranked, func(w *variant[int]) bool { return w.value > v.value })
			switch {
			case usual.n < several && wider >= 0 && ranked[wider].n < v.n:
				v.report(narrowLink(s, v.value, ranked[wider].value).inDoubt())
			case usual.n < several && wider >= 0:
				v.report(narrowLink(s, v.value, ranked[wider].value))
			case v == usual:
			case v.value > usual.value || polls[s].isConfiguration(v, commonShare):
				f := narrowLink(s, v.value, usual.value)
				f.Severity, f.Cause = note, "other link width"
				v.report(f)
			default:
				v.report(narrowLink(s, v.value, usual.value))
			}
		}
	}
}

func narrowLink(s socket, lanes, usual int) finding {
	f := newFinding(inventory.CheckOutlier, reject, "narrow link").ofKind(s.Kind)
	f.Location = s.Location
	f = f.comparing(lanesOf(usual), lanesOf(lanes))
	return f.says("runs at %s, where like machines have %s", f.Found, f.Expected)
}

// compareUnknownLinks finds the parts that show no link width where like machines show one.
func compareUnknownLinks(all []*configuration) {
	// A card whose link is down may not say how many lanes it can do either.
	polls := pollLinks(all, func(s socket) socket { return socket{Kind: s.Kind, Location: s.Location} })
	for _, s := range slices.SortedFunc(maps.Keys(polls), socket.compare) {
		isThere := func(l link) bool { return l.Socket.Kind == s.Kind && l.Socket.Location == s.Location }
		var unknown variant[int]
		for _, c := range all {
			_, fitted := c.profile.Layouts[s.Kind][s.Location]
			if fitted && !slices.ContainsFunc(c.profile.Links, isThere) {
				unknown.holders = append(unknown.holders, c)
				unknown.n += c.members.total()
			}
		}
		f := newFinding(inventory.CheckOutlier, unverified, noWidth).ofKind(s.Kind)
		f.Location = s.Location
		f = f.comparing(lanesOf(polls[s].ranked(cmp.Compare[int])[0].value), noWidth)
		f = f.says("shows no link width, so its link may be down; like machines run at %s", f.Expected)
		if unknown.n >= several && unknown.n > polls[s].n && polls[s].n < several {
			f.Severity = note // it is the few that show a width which are unusual
		}
		unknown.report(f)
	}
}
