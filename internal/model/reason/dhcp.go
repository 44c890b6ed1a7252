package reason

// DHCP, relays and address checks.
var (
	AwaitingDHCP = define("awaiting_dhcp", "It has an entry, and has never asked for an address.",
		"Check that the BMC has power and link, that its MAC is the one in the entry, "+
			"and that its switch relays DHCP to Muster.",
		run("To look for a mistyped MAC", "expected compare"), listed("If the MAC is wrong", setMAC),
		listed("If its address is static", setIP))
	SegmentFull = define("segment_full", "Its segment has no free address.",
		"Widen the segment's prefix in the configuration and restart Muster, or delete endpoints that are gone.",
		run("To see which leases are not expected", "expected compare"))
	NoReservation = define("no_reservation", "Its segment serves reservations only, and it has none.",
		`Reserve an address for it, or set allocation_strategy = "dynamic".`, listed("To reserve one", setIP),
		unlisted("To give it an entry",
			"expected add <key> --ip <address> --serial <serial> --username <username> --password-stdin"))
	ReservationMismatch = define("reservation_mismatch", "It asks from another segment than that of its reserved address.",
		"Check its cable and VLAN.", listed("If it belongs where it is", setIP),
		listed("To drop the reservation", "expected set <key> --ip ''"))
	AddressInUse = define("address_in_use", "Another device answers on its reserved address.",
		"Take that device off the address.", listed("Or reserve another", setIP))
	UnknownRelay = define("unknown_relay", "It asks for an address through a relay that lies in no segment.",
		"Add the relay's network to [networks] and restart Muster. "+
			"If the BMC does not belong in that network, check its cable and VLAN.")
	AddressUnchecked = define("address_unchecked",
		"It asks for an address, and Muster cannot check whether the free ones are in use.",
		"Let every replica that serves DHCP reach the segment. The BMC gets its address when it next asks.")
	CheckingAddress = routine("checking_address", "Muster is making sure that no other device uses its admin address.",
		"Nothing: this takes seconds. If it lasts, the notes in the status say why.")
)
