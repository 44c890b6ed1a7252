package inventory

import "strings"

// CardClass is what a part number says about a PCIe card.
type CardClass int

// The classes of card. The zero value is any card that is no BlueField.
const (
	CardOther CardClass = iota
	// CardBlueField is a BlueField that may run in either mode.
	CardBlueField
	// CardDPU is a BlueField-3 that is built to run in DPU mode.
	CardDPU
	// CardSuperNIC is a BlueField-3 that is built to run in NIC mode.
	CardSuperNIC
)

var cardPrefixes = []struct {
	prefix string
	class  CardClass
}{
	{"900-9D3B6", CardDPU},
	{"SN37B36732", CardDPU}, // Lenovo's number for the same card
	{"900-9D3B4", CardSuperNIC},
	{"900-9D3D4", CardSuperNIC},
	{"MBF2", CardBlueField},
	{"900-9D4B4", CardBlueField},
	{"900-9D4A4", CardBlueField},
}

// ClassifyCard classes a part number, ignoring padding and letter case.
func ClassifyCard(partNumber string) CardClass {
	part := strings.ToUpper(strings.TrimSpace(partNumber))
	for _, p := range cardPrefixes {
		if strings.HasPrefix(part, p.prefix) {
			return p.class
		}
	}
	if strings.Contains(part, "BLUEFIELD") {
		return CardBlueField
	}
	return CardOther
}

// Mode returns the mode that a card of this class must run in under a policy, or "" if either will do.
func (c CardClass) Mode(policy DPUPolicy) DPUMode {
	switch {
	case policy == PolicyIgnore:
		return ""
	case policy == PolicyNIC, c == CardSuperNIC:
		return ModeNIC
	case c == CardDPU:
		return ModeDPU
	}
	return ""
}
