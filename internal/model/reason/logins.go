package reason

// Reasons for which a BMC is kept from a password.
var (
	WrongDevice = define("wrong_device",
		"The BMC that answers at its address gives the MAC of another entry or endpoint. Its report is not stored.",
		"Check whether the other BMC has this address as a static one, "+
			"and whether two entries have each other's address.",
		probeNow, listed("If the entry has the wrong address", setIP), listed("If it has the wrong MAC", setMAC))
	DPUNotAwaited = define("dpu_not_awaited",
		"A factory-fresh DPU shows its serial only after a password change, "+
			"and no host within [changes] waits for a DPU.",
		"It goes on by itself once such a host does. See that its host has an entry, has been read, "+
			"is within [changes], is not paused and does not retain its credentials.",
		unlisted("Or change its password yourself, and then", addLogin))
)
