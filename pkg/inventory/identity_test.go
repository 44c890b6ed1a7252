package inventory

import "testing"

func TestNormalizeSerial(t *testing.T) {
	for raw, want := range map[string]Serial{
		"\tmt99x0000a1  ": "MT99X0000A1", "7QK2LM3": "7QK2LM3", "1234509876543": "1234509876543", "NA12-X": "NA12-X",
	} {
		if got := NormalizeSerial(raw); got != want {
			t.Errorf("NormalizeSerial(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestPlaceholderIsNoSerial(t *testing.T) {
	for _, raw := range []string{
		"", "  ", "NA", "n/a", "None", "unknown", "--------", "00000000", "XXXX-XXXX", "123456", "0123456789",
		"01234567890123456789AB", "To be filled by O.E.M.", "Default string", "System Serial Number", "Not Specified",
	} {
		if got := NormalizeSerial(raw); got != "" {
			t.Errorf("NormalizeSerial(%q) = %q", raw, got)
		}
	}
}

// Ids are stored and exported, so a change to their derivation must fail here.
// The values come from Python's uuid.uuid5.
func TestMachineID(t *testing.T) {
	bmc := MAC{2, 0xaa, 0, 0, 0, 1}
	for _, tt := range []struct {
		kind   Kind
		serial Serial
		bmc    MAC
		want   string
	}{
		{KindHost, "HOST-1", bmc, "db7970f9-86d5-55c8-ae4b-083f1fb0e457"},
		{KindHost, "HOST-1", MAC{}, "db7970f9-86d5-55c8-ae4b-083f1fb0e457"},
		{KindDPU, "HOST-1", bmc, "32f1657b-e338-542e-aff2-916ef6e61511"},
		{KindHost, "", bmc, "7030cd05-ecc7-50fd-9912-1808f91ee8d3"},
	} {
		if got := MachineID(tt.kind, tt.serial, tt.bmc).String(); got != tt.want {
			t.Errorf("MachineID(%q, %q, %v) = %s, want %s", tt.kind, tt.serial, tt.bmc, got, tt.want)
		}
	}
}
