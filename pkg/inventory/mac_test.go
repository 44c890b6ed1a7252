package inventory

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseMAC(t *testing.T) {
	want := MAC{0x02, 0x00, 0x5e, 0x0a, 0x1b, 0x2c}
	for _, s := range []string{
		"02:00:5e:0a:1b:2c", "02-00-5E-0A-1B-2C", "0200.5e0a.1b2c", "02005e-0a1b2c", "02005E0A1B2C", " 02 00 5e 0a 1b 2c\n",
	} {
		if got, err := ParseMAC(s); err != nil || got != want {
			t.Errorf("ParseMAC(%q) = %v, %v", s, got, err)
		}
	}
	for _, s := range []string{
		"", ":::::", "02:00:5e:0a:1b", "02:00:5e:0a:1b:2c:3d", "02:00:5e:0a:1b:2g", "02:005e:0a:1b:2c", "127.064.000.001", "1.2E+11",
	} {
		if got, err := ParseMAC(s); err == nil || !got.IsZero() {
			t.Errorf("ParseMAC(%q) = %v, %v", s, got, err)
		}
	}
}

func TestMACSurvivesJSONAndSortsAsText(t *testing.T) {
	macs := rapid.Map(rapid.SliceOfN(rapid.Byte(), 6, 6), func(b []byte) MAC { return MAC(b) })
	rapid.Check(t, func(t *rapid.T) {
		a, b := macs.Draw(t, "a"), macs.Draw(t, "b")
		data, err := json.Marshal(a)
		back := b
		if err != nil || json.Unmarshal(data, &back) != nil || back != a {
			t.Fatalf("%v comes back from %s as %v", a, data, back)
		}
		if got, want := a.Compare(b), strings.Compare(a.String(), b.String()); got != want {
			t.Fatalf("Compare = %d, but the text gives %d", got, want)
		}
	})
}

func TestMACText(t *testing.T) {
	for mac, want := range map[MAC]string{{}: "", {2, 0xab, 0, 0, 0, 1}: "02:ab:00:00:00:01"} {
		if got := mac.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
