package config

import (
	"math"
	"time"
)

// Capacity is how far one segment or pool goes.
type Capacity struct {
	// Name is the table's, as in "networks.oob" or "pools.lo-ip".
	Name string `json:"name"`
	Type string `json:"type"`
	Size int64  `json:"size"`
	// PerHost is what a host and its DPUs take. Where that is 0, Hosts is nil.
	PerHost int64  `json:"per_host"`
	Hosts   *int64 `json:"hosts"`
}

// Sizing says how many hosts the segments and pools hold.
type Sizing struct {
	DPUs       int        `json:"dpus_per_host"`
	Capacities []Capacity `json:"capacities"`
	// Limit is what runs out first, or nil if nothing does. Segments of one type count together.
	Limit *Capacity `json:"limit"`
}

// Sizing works out the room for hosts that have so many DPUs each.
func (c *Config) Sizing(dpus int) Sizing {
	s := Sizing{DPUs: dpus, Capacities: []Capacity{}}
	perHost := map[NetworkType]int64{
		Underlay:   1 + 2*int64(dpus),   // the host's BMC; each DPU's BMC and OOB port
		Admin:      int64(min(dpus, 1)), // the primary DPU's port
		HostInband: int64(1 - min(dpus, 1)),
	}
	for _, typ := range []NetworkType{Underlay, Admin, HostInband} {
		var name string
		var size int64
		for segment, n := range sorted(c.Networks) {
			if n.Type != typ {
				continue
			}
			one := newCapacity(string(keyOf("networks", segment)), string(typ), Size(n.Spans()), perHost[typ])
			s.Capacities = append(s.Capacities, one)
			size += one.Size
			if name == "" {
				name = one.Name
			} else {
				name = "the " + string(typ) + " segments together"
			}
		}
		if name != "" {
			s.consider(newCapacity(name, string(typ), size, perHost[typ]))
		}
	}
	for _, name := range c.drawnPools() {
		if p, ok := c.Pools[name]; ok {
			one := newCapacity(string(keyOf("pools", name)), string(p.Type), Size(p.Spans()), int64(dpus))
			s.Capacities = append(s.Capacities, one)
			s.consider(one)
		}
	}
	return s
}

func newCapacity(name, typ string, size, perHost int64) Capacity {
	c := Capacity{Name: name, Type: typ, Size: size, PerHost: perHost}
	if perHost > 0 {
		c.Hosts = new(size / perHost)
	}
	return c
}

func (s *Sizing) consider(c Capacity) {
	if c.Hosts != nil && (s.Limit == nil || *c.Hosts < *s.Limit.Hosts) {
		s.Limit = &c
	}
}

// Fits reports whether there is room for so many hosts.
func (s Sizing) Fits(hosts int64) bool { return s.Limit == nil || hosts <= *s.Limit.Hosts }

// CreationFloor returns the least time in which MachinesCreatedPerRun lets so many hosts be
// created. The first interval's share starts at once.
func (s SiteExplorer) CreationFloor(hosts int64) time.Duration {
	if s.MachinesCreatedPerRun <= 0 || s.RunInterval.Duration <= 0 || hosts <= 0 {
		return 0
	}
	waits, interval := (hosts-1)/int64(s.MachinesCreatedPerRun), s.RunInterval.Nanoseconds()
	return time.Duration(min(waits, math.MaxInt64/interval) * interval)
}
