package addresscheck

import (
	"encoding/binary"
	"syscall"
)

// neighbourLimit returns the size of the kernel's ARP table. It asks by netlink, because
// /proc shows the sysctl only in the first network namespace, although it holds for all.
func neighbourLimit() int {
	dump, err := syscall.NetlinkRIB(syscall.RTM_GETNEIGHTBL, syscall.AF_INET)
	if err != nil {
		return stockNeighbourLimit
	}
	messages, _ := syscall.ParseNetlinkMessage(dump) // none, if the dump is malformed
	const (
		tableHeader = 4 // struct ndtmsg
		thresh3     = 4 // NDTA_THRESH3
	)
	order := binary.NativeEndian
	for _, m := range messages {
		// Each attribute is a length, a type and a value, padded to four bytes.
		for at := tableHeader; m.Header.Type == syscall.RTM_NEWNEIGHTBL && at+8 <= len(m.Data); {
			if order.Uint16(m.Data[at+2:]) == thresh3 {
				return int(order.Uint32(m.Data[at+4:]))
			}
			at += max(int(order.Uint16(m.Data[at:]))+3, 4) &^ 3
		}
	}
	return stockNeighbourLimit
}
