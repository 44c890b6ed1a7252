package inventory

import "testing"

func TestClassifyCard(t *testing.T) {
	for part, want := range map[string]CardClass{
		"900-9D3B6-00CV-AA0   ": CardDPU,
		"sn37b36732":            CardDPU,
		"900-9D3B4-00EN-EA0":    CardSuperNIC,
		" 900-9d3d4-00en-ha0":   CardSuperNIC,
		"MBF2H5":                CardBlueField,
		"900-9D4B4-00CW":        CardBlueField,
		"900-9D4A4-00CW":        CardBlueField,
		"NVIDIA BlueField-3":    CardBlueField,
		"MCX755106AS-HEAT":      CardOther,
		"900-24768-0002":        CardOther,
		"X900-9D3B6":            CardOther,
		"":                      CardOther,
	} {
		if got := ClassifyCard(part); got != want {
			t.Errorf("ClassifyCard(%q) = %d, want %d", part, got, want)
		}
	}
}
