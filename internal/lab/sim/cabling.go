package sim

import "strconv"

// leafPorts is how many ports of a switch the plan uses, so a rack of 71 BMCs has two switches.
const leafPorts = 48

// switchPort is a port of a management switch. Both numbers count from 1.
type switchPort struct{ leaf, port int32 }

// remoteID and circuitID are what the switch's relay agent puts in option 82.
func (p switchPort) remoteID() string { return "leaf" + strconv.Itoa(int(p.leaf)) }

func (p switchPort) circuitID() string { return p.remoteID() + ":swp" + strconv.Itoa(int(p.port)) }

// cabling hands out the fleet's switch ports.
type cabling struct {
	// last is the port that was planned last, for a BMC in rack.
	last   switchPort
	rack   string
	leaves int32
	// spares counts the ports beyond the plan that are in use on each switch.
	spares map[int32]int32
}

// planPort returns the next port. No switch serves two racks.
func (c *cabling) planPort(rack string) switchPort {
	if c.last.leaf == 0 || c.last.port == leafPorts || rack != c.rack {
		c.last, c.rack = switchPort{leaf: c.newLeaf()}, rack
	}
	c.last.port++
	return c.last
}

func (c *cabling) newLeaf() int32 {
	c.leaves++
	return c.leaves
}

// sparePort returns a free port of a switch, which is in no plan.
func (c *cabling) sparePort(leaf int32) switchPort {
	if c.spares == nil {
		c.spares = map[int32]int32{}
	}
	c.spares[leaf]++
	return switchPort{leaf, leafPorts + c.spares[leaf]}
}

// SwitchPort returns the circuit id of the port that the BMC is cabled to.
func (b *BMC) SwitchPort() string {
	defer b.lock()()
	return b.port.circuitID()
}

// isOnItsPort is false for a BMC with a static address, which no relay agent sees.
func (b *BMC) isOnItsPort() bool { return b.hasEntry() && !b.static && b.port == b.plannedPort }

func (b *BMC) moveCable(to switchPort) {
	b.port = to
	b.connect()
}

func (b *BMC) restoreCable() { b.moveCable(b.plannedPort) }
