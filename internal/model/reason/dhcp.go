package reason

// Relays and address checks.
var (
	UnknownRelay = define("unknown_relay", "It asks for an address through a relay that lies in no segment.",
		"Add the relay's network to [networks] and restart Muster. "+
			"If the BMC does not belong in that network, check its cable and VLAN.")
	AddressUnchecked = define("address_unchecked",
		"It asks for an address, and Muster cannot check whether the free ones are in use.",
		"Let every replica that serves DHCP reach the segment. The BMC gets its address when it next asks.")
	CheckingAddress = routine("checking_address", "Muster is making sure that no other device uses its admin address.",
		"Nothing: this takes seconds. If it lasts, the notes in the status say why.")
)
