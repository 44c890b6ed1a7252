package typo

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/pkg/inventory"
)

const base = 0xb83fd2_410000

func run(first uint64, n, stride int) (macs []inventory.MAC) {
	for i := range n {
		macs = append(macs, address(first+uint64(i*stride)))
	}
	return macs
}

func one(n uint64) []inventory.MAC { return run(n, 1, 0) }

func site(seen, unseen, unlisted []inventory.MAC) inMemory {
	return inMemory{slices.SortedFunc(slices.Values(slices.Concat(seen, unseen)), inventory.MAC.Compare), setOf(unseen), setOf(unlisted)}
}

func TestSlipsInAFleetThatIsUp(t *testing.T) {
	t.Parallel()
	const truth = base + 0x1f0
	seen := slices.DeleteFunc(run(base, 500, 16), func(m inventory.MAC) bool { return m == address(truth) })
	for written, want := range map[uint64]string{
		0xb83fd2_4701f0: "differ in one digit",
		0x883fd2_4101f0: "differ in one digit",
		0xb83fd2_4101f2: "differ in one digit and are 2 apart",
		0xb83fd2_41010f: "differ by two transposed digits",
		0xb83f2d_4101f0: "differ by two transposed digits",
		0xb83fd2_41f001: "differ by two transposed bytes",
		0xb83fd2_4101ee: "are 2 apart",
		0xb83fd2_4101e7: "",
		0xb83fd2_5201f0: "",
	} {
		matches := Survey(site(seen, one(written), nil).entries, one(written), one(truth))
		switch {
		case want == "" && len(matches) == 0:
		case want == "" || len(matches) != 1 || matches[0] != Match{address(written), address(truth)}:
			t.Errorf("%s: matches are %v, want %q", address(written), matches, want)
		case !strings.HasPrefix(matches[0].Likeness(), want):
			t.Errorf("%s: they %s, want %q", address(written), matches[0].Likeness(), want)
		}
	}
}

func TestABatchThatIsOffGivesNoHint(t *testing.T) {
	t.Parallel()
	for _, stride := range []int{1, 2, 6, 17, 256} {
		for _, n := range []int{2, 18, 1000} {
			off := run(base, n, stride)
			end := base + uint64(n*stride)
			// The next of the delivery, one of another delivery, and one of another vendor.
			for _, device := range []uint64{end, base - 1, base + 0x100000, base + 0x100000 + uint64(stride), base ^ 0x4<<40} {
				for _, up := range [][]inventory.MAC{nil, run(base-uint64(50*stride)-1, 50, stride)} {
					if matches := Survey(site(up, off, nil).entries, off, one(device)); len(matches) > 0 && (up == nil || n > Neighbours) {
						t.Errorf("%d entries %d apart are off, and %d are up: got %v", n, stride, len(up), matches)
					}
				}
			}
		}
	}
}

func TestAColumnOfWrongPorts(t *testing.T) {
	t.Parallel()
	listed := run(base+0xe, 40, 32)
	matches := Survey(listed, listed, run(base+0x10, 40, 32))
	if len(matches) != 40 || slices.ContainsFunc(matches, func(m Match) bool { return number(m.Device) != number(m.Entry)+2 }) {
		t.Errorf("got %v, want each entry with the MAC two above", matches)
	}
	// Each device lies halfway between two entries, so nothing says which is meant.
	listed = run(base, 40, 4)
	if matches := Survey(listed, listed, run(base+2, 40, 4)); len(matches) > 0 {
		t.Errorf("got %v, want none", matches)
	}
}

func TestTwoCandidatesGiveNoHint(t *testing.T) {
	t.Parallel()
	two := []inventory.MAC{address(base + 0x100000), address(base + 0x200000)}
	if matches := slices.Concat(Survey(two, two, one(base)), Survey(one(base), one(base), two)); len(matches) > 0 {
		t.Errorf("got %v, want none", matches)
	}
}

func TestNearIsSymmetricAndNamed(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		mac := address(rapid.Uint64Range(1, 1<<48-1).Draw(t, "mac"))
		met := map[inventory.MAC]bool{mac: true}
		for _, other := range near(mac) {
			if met[other] || !slices.Contains(near(other), mac) || (Match{mac, other}).Likeness() == "" {
				t.Fatalf("%s is near %s twice, one way only, or in no way that has a name", other, mac)
			}
			met[other] = true
		}
	})
}

// counted is a Site that counts the MACs that it is asked about.
type counted struct {
	inMemory
	asked *int
}

func (c counted) Unseen(macs []inventory.MAC) []inventory.MAC {
	*c.asked += len(macs)
	return c.inMemory.Unseen(macs)
}

func (c counted) Unlisted(macs []inventory.MAC) []inventory.MAC {
	*c.asked += len(macs)
	return c.inMemory.Unlisted(macs)
}

func TestWorkPerKeyIsBounded(t *testing.T) {
	t.Parallel()
	const n = 67_500
	unseen, unlisted := run(base, n, 2), run(base+1, n, 2)
	s := counted{site(nil, unseen, unlisted), new(int)}
	for _, device := range unlisted[n/2:][:100] {
		*s.asked = 0
		OfUnlisted(s, device)
		if *s.asked > 1000 {
			t.Fatalf("%s took %d look-ups", device, *s.asked)
		}
	}
}

// BenchmarkSurvey has 135,000 endpoints, of which none is where it should be.
func BenchmarkSurvey(b *testing.B) {
	unseen, unlisted := run(base, 67_500, 2), run(base+0x100000, 67_500, 2)
	for b.Loop() {
		Survey(unseen, unseen, unlisted)
	}
}

func TestSerial(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ written, reported, want string }{
		{"7XK4M93", "7XK4N93", "one character"},
		{"7XK493", "7XK4M93", "one character"},
		{"7xk4mm93", "7XK4M93", "one character"},
		{"7KX4M93", "7XK4M93", "transposed"},
		{"MT-2O3B-XI", "MT2038X1", "look alike"},
		{"4471920", "004471920", "leading zeros"},
		{"7XK4M93", "7xk4m93", ""},
		{"7XK4M93", "7XA4M94", ""},
		{"7XK4M93", "", ""},
		{"---", "A", ""},
	} {
		if got := Serial(c.written, c.reported); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%q and %q: got %q, want %q", c.written, c.reported, got, c.want)
		}
	}
}
