package creator

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// address is a port's address, and the host, if any, whose admin address it is.
type address struct {
	ip      netip.Addr
	port    inventory.MAC
	machine uuid.UUID
}

func (b *batch) storedHosts() []uuid.UUID {
	stored := slices.DeleteFunc(slices.Clone(b.orders), (*order).isNew)
	return column.Of(stored, func(o *order) uuid.UUID { return o.host().id })
}

// adoptAddresses lets each host with DPUs adopt the address that its boot port has already.
// It takes the addresses of the boot ports, and those that are assigned to the stored hosts.
func (b *batch) adoptAddresses(ofPorts, ofHosts []address) {
	byPort, byHost := map[inventory.MAC]address{}, map[uuid.UUID]address{}
	for _, a := range ofPorts {
		byPort[a.port] = a
	}
	for _, a := range ofHosts {
		byHost[a.machine] = a
	}
	taken := map[inventory.MAC]uuid.UUID{}
	b.sift(func(o *order) reason.Outcome {
		host, port := o.host().id, o.bootPort()
		if byHost[host].port != port {
			o.oldAddress = byHost[host]
		}
		if len(o.dpus()) == 0 {
			return reason.Done()
		}
		o.address = byPort[port]
		owner := taken[port]
		// A DPU that was moved brings its port's address along. A new DPU must not take another host's.
		if o.dpus()[0].was == nil {
			owner = cmp.Or(owner, o.address.machine)
		}
		if owner != uuid.Nil && owner != host {
			return reason.IdentityConflict.Blocked("its boot port %s is also that of machine %s", port, owner)
		}
		taken[port] = host
		return reason.Done()
	})
}

// needsAddress is false for a host without DPUs, which gets no admin address.
func (o *order) needsAddress() bool { return len(o.dpus()) > 0 && !o.address.ip.IsValid() }

func (b *batch) portsWithoutAddress() []inventory.MAC {
	needy := slices.DeleteFunc(slices.Clone(b.orders), func(o *order) bool { return !o.needsAddress() })
	return column.Of(needy, (*order).bootPort)
}

func (b *batch) giveAddresses(given map[inventory.MAC]netip.Addr) {
	for _, o := range b.orders {
		if ip := given[o.bootPort()]; ip.IsValid() && o.needsAddress() {
			o.address, o.allocated = address{ip: ip, port: o.bootPort()}, true
		}
	}
}

// requireAddresses drops and returns the orders that still need an admin address, if the site has admin segments.
// They are only pending while more addresses are being checked.
func (b *batch) requireAddresses(checking bool) []*order {
	segments := b.cfg.AdminSegments()
	return b.sift(func(o *order) reason.Outcome {
		switch {
		case !o.needsAddress() || len(segments) == 0:
			return reason.Done()
		case checking:
			b.effects.Wake(phase, o.host().bmc, pace.Jitter(time.Second))
			return reason.CheckingAddress.Pending("the next free admin addresses are being checked")
		}
		return reason.PoolEmpty.Blocked("no admin address is free in segment %s", strings.Join(segments, " or "))
	})
}

// poolValue is a value that a DPU needs and, once it is drawn, has.
type poolValue struct {
	pool    string
	machine uuid.UUID
	value   int64
}

// listNeeds gives each order the values that its DPUs do not have yet, and returns how many each pool must supply.
func (b *batch) listNeeds(has map[poolValue]bool) map[string]int {
	needs := map[string]int{}
	for _, o := range b.orders {
		for _, dpu := range o.dpus() {
			for _, pool := range b.cfg.DrawnPools() {
				if v := (poolValue{pool: pool, machine: dpu.id}); !has[v] {
					o.values = append(o.values, v)
					needs[pool]++
				}
			}
		}
	}
	return needs
}

// poolValues are values that have left their pools and belong to no order, by pool.
type poolValues map[string][]int64

// deal gives each order its values, and drops those for which a pool has too few.
// They are only pending if the pool is contended: the transactions that hold its last values may leave some.
func (b *batch) deal(drawn poolValues, contended map[string]bool) {
	b.sift(func(o *order) reason.Outcome {
		short := drawn.dealTo(o)
		switch {
		case short == "":
			return reason.Done()
		case contended[short]:
			b.effects.Wake(phase, o.host().bmc, pace.Jitter(100*time.Millisecond))
			return reason.Outcome{State: reason.StatePending}
		}
		return reason.PoolEmpty.Blocked("pool %s has too few values left for this host's DPUs", short)
	})
}

// dealTo gives an order its values if all are there, and otherwise names a pool that has too few.
func (p poolValues) dealTo(o *order) (short string) {
	used := map[string]int{}
	for i, v := range o.values {
		if used[v.pool] == len(p[v.pool]) {
			return v.pool
		}
		o.values[i].value = p[v.pool][used[v.pool]]
		used[v.pool]++
	}
	for pool, n := range used {
		p[pool] = p[pool][n:]
	}
	return ""
}

// takeFrom takes back the values of orders that must wait, and returns the addresses that were drawn for them.
func (p poolValues) takeFrom(orders []*order) (ips []netip.Addr) {
	for _, o := range orders {
		for _, v := range o.values {
			p[v.pool] = append(p[v.pool], v.value)
		}
		if o.allocated {
			ips = append(ips, o.address.ip)
		}
	}
	return ips
}

// brakeLimit returns site_explorer.machines_created_per_run, and the hosts that need one of its slots.
func (b *batch) brakeLimit() (limit effect.Limit, hosts []inventory.MAC) {
	settings := b.cfg.SiteExplorer
	limit = effect.Limit{Name: "creation", Size: settings.MachinesCreatedPerRun, Period: settings.RunInterval.Duration}
	for _, o := range b.orders {
		if limit.Size != 0 && o.isNew() && o.host().kind == inventory.KindHost {
			hosts = append(hosts, o.host().bmc)
		}
	}
	return limit, hosts
}

// holdBack drops and returns the orders of the hosts that got no slot.
func (b *batch) holdBack(limit effect.Limit, hosts []inventory.MAC) []*order {
	return b.sift(func(o *order) reason.Outcome {
		if slices.Contains(hosts, o.host().bmc) {
			return reason.CreationBrake.Pending("at most %d hosts are created per %s", limit.Size, limit.Period)
		}
		return reason.Done()
	})
}
