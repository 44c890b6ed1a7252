package dhcp

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/insomniacslk/dhcp/dhcpv4"
)

// sloppyPackets returns a relayed REQUEST, and sloppy ways to write the same.
func sloppyPackets() (tidy []byte, sloppy map[string][]byte) {
	var (
		header    = packet{giaddr: oob}.bytes()[:optionsAt]
		kind      = []byte{53, 1, 3}
		requested = append([]byte{50, 4}, ip4(mine)...)
		link      = append([]byte{82, 6, 5, 4}, ip4(admin)...)
		end, pad  = []byte{255}, make([]byte, 7)
	)
	tidy = slices.Concat(header, kind, requested, link, end)
	edited := func(data []byte, at int, with ...byte) []byte {
		data = slices.Clone(data)
		copy(data[at:], with)
		return data
	}
	overloaded := slices.Concat(header, []byte{52, 1, 3}, link, end)
	return tidy, map[string][]byte{
		"no end option":            slices.Concat(header, kind, requested, link),
		"padding for an end":       slices.Concat(header, kind, requested, link, pad),
		"padding between options":  slices.Concat(header, pad, kind, pad, requested, pad, link, end),
		"several end options":      slices.Concat(tidy, end, pad, end),
		"leftovers after the end":  slices.Concat(tidy, []byte{53, 1, 1, 12, 200, 'x'}),
		"option 82 after the end":  slices.Concat(header, kind, requested, end, pad, link, end),
		"an end within option 82":  slices.Concat(header, kind, requested, []byte{82, 8}, link[2:], []byte{255, 0}, end),
		"options given twice":      slices.Concat(header, kind, kind, requested, link, requested, link, end),
		"NULs after fixed values":  slices.Concat(header, []byte{53, 2, 3, 0, 50, 5}, ip4(mine), pad[:1], link, end),
		"an option in two parts":   slices.Concat(header, kind, []byte{50, 2, 127, 64, 50, 2, 0, 9}, link, end),
		"options in the header":    edited(edited(overloaded, fileAt, kind...), serverNameAt, requested...),
		"padding counted as a MAC": edited(tidy, hardwareLengthAt, 16),
		"no length for the MAC":    edited(tidy, hardwareLengthAt, 0),
	}
}

func meaning(r *request) []string {
	return []string{r.kind.String(), r.mac.String(), r.requested.String(), r.origin().String()}
}

func TestSloppyPacketsMeanTheSameAsTidyOnes(t *testing.T) {
	t.Parallel()
	_, sloppy := sloppyPackets()
	want := []string{"REQUEST", "02:00:00:00:00:01", mine, admin}
	for name, data := range sloppy {
		r, err := parse(data)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := meaning(r); !slices.Equal(got, want) {
			t.Errorf("%s: read as %v, want %v", name, got, want)
		}
	}
}

// FuzzPadding checks that whatever is accepted means the same with padding before and after its options.
func FuzzPadding(f *testing.F) {
	tidy, sloppy := sloppyPackets()
	f.Add(tidy, uint8(0))
	f.Add(append(packet{kind: msgDiscover, giaddr: oob}.bytes(), 82, 6, 5, 4, 127, 65), uint8(2))
	for _, data := range sloppy {
		f.Add(data, uint8(3))
	}
	f.Fuzz(func(t *testing.T, data []byte, padding uint8) {
		r, err := parse(data)
		if err != nil {
			return
		}
		pad := make([]byte, padding)
		padded, err := parse(slices.Concat(data[:optionsAt], pad, data[optionsAt:], pad))
		if err != nil {
			t.Fatalf("refused once padded: %v", err)
		}
		if diff := cmp.Diff(meaning(r), meaning(padded)); diff != "" {
			t.Errorf("padding changed its meaning:\n%s", diff)
		}
	})
}

func TestBlueFieldsAndPaddedClassesGetTheirBootFiles(t *testing.T) {
	t.Parallel()
	const web = "http://127.0.0.69/"
	for _, c := range []struct {
		relay, class string
		more         dhcpv4.Options
		file, echoed string
	}{
		{admin, "NVIDIA/BF/PXE", dhcpv4.Options{}, "arm64.efi", "NVIDIA/BF/PXE"},
		{admin, "NVIDIA/BF/PXE", dhcpv4.Options{93: {0, 11}}, "arm64.efi", "NVIDIA/BF/PXE"},
		{admin, "NVIDIA/BF/PXE", dhcpv4.Options{93: {0, 19}}, web + "arm64.efi", "HTTPClient"},
		{admin, "BF2Client\x00", dhcpv4.Options{}, "arm64.efi", "BF2Client"},
		{admin, "BF2Client", dhcpv4.Options{77: []byte("iPXE")}, web + "boot.ipxe", "BF2Client"},
		{oob, "NVIDIA/BF/PXE", dhcpv4.Options{}, "", "NVIDIA/BF/PXE"},
		{admin, "NVIDIA/BF/BMC", dhcpv4.Options{}, "", "NVIDIA/BF/BMC"},
		{admin, "PXEClient:Arch:00007", dhcpv4.Options{77: []byte("iPXE\x00")}, web + "boot.ipxe", "PXEClient"},
		{admin, "PXEClient:Arch:00007", dhcpv4.Options{77: []byte("\x05iPXE\x00")}, web + "boot.ipxe", "PXEClient"},
	} {
		c.more[60] = []byte(c.class)
		out, _ := answer(t, siteConfig(t), packet{kind: msgDiscover, giaddr: c.relay, options: c.more}, offer)
		if out.BootFileName != c.file || string(out.Options[60]) != c.echoed {
			t.Errorf("%v: file %q and class %q, want %q and %q", c.more, out.BootFileName, out.Options[60], c.file, c.echoed)
		}
		if (out.ServerIPAddr.String() == "127.0.0.69") != (c.file != "") {
			t.Errorf("%v: siaddr %s", c.more, out.ServerIPAddr)
		}
	}
}
