package query

import (
	"context"
	"net/netip"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// MaxKey is the greatest length of a key, rack or id. Longer text is cut.
const MaxKey = 256

type lookup func(ctx context.Context, key string) ([]inventory.MAC, error)

// Resolve returns the endpoints that a MAC, address, machine id, serial or name stands for.
// A port's MAC or address stands for its machine. The fallbacks are tried last.
func (s Reader) Resolve(ctx context.Context, key string, fallbacks ...lookup) ([]inventory.MAC, error) {
	key = text.Clean(strings.TrimSpace(key), MaxKey)
	for _, find := range append([]lookup{s.byPort, s.byPoolAddress, s.byID, s.bySerialOrName}, fallbacks...) {
		if macs, err := find(ctx, key); err != nil || len(macs) > 0 {
			return macs, err
		}
	}
	return nil, refusal.NotFound.Errorf("nothing has %q as its MAC, address, serial, name or id", key)
}

// ResolveOne is Resolve for a key that must name exactly one endpoint.
func (s Reader) ResolveOne(ctx context.Context, key string) (inventory.MAC, error) {
	macs, err := s.Resolve(ctx, key)
	if err != nil {
		return inventory.MAC{}, err
	}
	if len(macs) > 1 {
		return inventory.MAC{}, refusal.Conflict.Errorf("%q stands for several BMCs, %v: name one by its MAC",
			key, macs)
	}
	return macs[0], nil
}

func (s Reader) byPort(ctx context.Context, key string) ([]inventory.MAC, error) {
	var macs []inventory.MAC
	if mac, err := inventory.ParseMAC(key); err == nil {
		macs = append(macs, mac)
	} else if ip, err := netip.ParseAddr(key); err == nil && ip.Is4() {
		addresses, err := s.Store.AddressesAt(ctx, []netip.Addr{ip})
		if err != nil {
			return nil, err
		}
		macs = column.Of(addresses, func(a db.Address) inventory.MAC { return a.MAC })
	}
	if len(macs) == 0 {
		return nil, nil
	}
	if progress, err := s.Store.ProgressOf(ctx, macs); err != nil || len(progress) > 0 {
		return macs, err
	}
	ports, err := s.Store.InterfacesAt(ctx, macs)
	return DistinctMACs(column.Of(ports, func(port db.InterfacesAtRow) inventory.MAC { return port.BMCMAC })), err
}

// byPoolAddress finds the DPU that has a loopback or VTEP address.
func (s Reader) byPoolAddress(ctx context.Context, key string) ([]inventory.MAC, error) {
	ip, _ := netip.ParseAddr(key) // any other key gives the zero address
	if !ip.Is4() {
		return nil, nil
	}
	return s.Store.LookupPoolValue(ctx, []string{config.PoolLoopback, config.PoolSecondaryVTEP}, config.AddrValue(ip))
}

func (s Reader) byID(ctx context.Context, key string) ([]inventory.MAC, error) {
	if isID := uuid.Validate(key) == nil; !isID {
		return nil, nil
	}
	machines, err := s.Store.MachinesByID(ctx, []uuid.UUID{uuid.MustParse(key)})
	return BMCsOf(machines), err
}

func (s Reader) bySerialOrName(ctx context.Context, key string) ([]inventory.MAC, error) {
	return s.Store.EndpointFind(ctx, inventory.NormalizeSerial(key), key)
}

// HostsListing returns the hosts that list a DPU with the given serial.
func (s Reader) HostsListing(ctx context.Context, serial string) ([]inventory.MAC, error) {
	const most = 20
	serials := []string{string(inventory.NormalizeSerial(serial))}
	rows, err := s.Store.SerialHolders(ctx, serials, []string{record.RoleClaim}, most)
	return column.Of(rows, func(row db.SerialIndex) inventory.MAC { return row.MAC }), err
}
