package expected

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// builder checks records, alone and against each other, and collects the result.
type builder struct {
	report
	file File
	// at is the place of the record in hand.
	at string

	macs       map[inventory.MAC]use
	addresses  map[netip.Addr]use
	serials    map[inventory.Serial]string
	dpuSerials map[inventory.Serial]string
	racks      map[string]string
}

// use is where a value was first seen.
type use struct{ where, field string }

func newBuilder(name string) *builder {
	return &builder{
		report:     report{name: name},
		macs:       map[inventory.MAC]use{},
		addresses:  map[netip.Addr]use{},
		serials:    map[inventory.Serial]string{},
		dpuSerials: map[inventory.Serial]string{},
		racks:      map[string]string{},
	}
}

// holds notes that the file has a list of this kind.
func (b *builder) holds(kind inventory.Kind) {
	if !slices.Contains(b.file.Kinds, kind) {
		b.file.Kinds = append(b.file.Kinds, kind)
	}
}

func (b *builder) add(r *record) {
	b.at = r.where
	b.holds(r.kind)
	e := inventory.Expected{
		Kind:   r.kind,
		BMCMAC: b.mac(b.required(r.mac, "bmc_mac_address")),
		Login: inventory.Login{
			Username: b.username(b.required(r.username, "bmc_username")),
			Password: b.password(r.password),
		},
		Serial:            b.serial(b.required(r.serial, serialKeys[r.kind])),
		BMCIP:             b.address(r.ip),
		RetainCredentials: b.flag(r.retain),
		Name:              cmp.Or(b.text(r.name), b.text(r.hostName)),
		Description:       b.longText(r.description, maxDescription),
		Labels:            b.labels(r.labels),
		Rack:              b.text(r.rack),
		SKU:               b.text(r.sku),
		NICs:              append(b.nics(r.nics), b.nvosPorts(r.nvosMACs, r.nvosIP)...),
		Paused:            b.flag(r.paused),
	}
	b.addDPUs(&e, r)
	// Only the BMCs can tell which of two entries is wrong, so this does not stop an import.
	if serial := inventory.NormalizeSerial(e.Serial); serial != "" {
		if first, twice := claim(b.serials, serial, b.at); twice {
			b.warn(b.at, r.serial.field, "%s is also the serial of %s", serial, first)
		}
	} else if e.Serial != "" {
		b.warn(b.at, r.serial.field, "%s is a placeholder, which identifies nothing", quote(e.Serial))
	}
	if len(b.problems) == 0 {
		b.file.Entries = append(b.file.Entries, Entry{Expected: e, Where: r.where})
	}
}

func (b *builder) addRack(r *rackRecord) {
	b.at = r.where
	rack := inventory.ExpectedRack{
		ID:      b.text(b.required(r.id, "rack_id")),
		Profile: b.text(r.profile),
		Name:    b.text(r.name),
		Labels:  b.labels(r.labels),
	}
	if first, twice := claim(b.racks, rack.ID, b.at); twice && rack.ID != "" {
		b.fail(b.at, r.id.field, "%s is also the id of %s", quote(rack.ID), first)
	}
	b.file.Racks = append(b.file.Racks, rack)
}

func (b *builder) labels(records []labelRecord) map[string]string {
	if len(records) == 0 {
		return nil
	}
	labels := make(map[string]string, len(records))
	for _, r := range records {
		key := b.text(b.required(r.key, "labels.key"))
		if _, twice := claim(labels, key, b.text(r.value)); twice && key != "" {
			b.fail(b.at, r.key.field, "the label %s is given twice", quote(key))
		}
	}
	return labels
}

func (b *builder) nics(records []nicRecord) []inventory.ExpectedNIC {
	var nics []inventory.ExpectedNIC
	var primary string
	for _, r := range records {
		nic := inventory.ExpectedNIC{
			MAC:     b.mac(b.required(r.mac, r.field+".mac_address")),
			FixedIP: b.address(r.ip),
			Primary: b.flag(r.primary),
			BMC:     strings.EqualFold(strings.TrimSpace(r.kind.text), "bmc"),
		}
		if nic.Primary {
			if primary != "" {
				b.fail(b.at, r.primary.field, "%s is primary already; a host boots from one port", primary)
			}
			primary = r.field
		}
		nics = append(nics, nic)
	}
	return nics
}

func (b *builder) nvosPorts(macs []cell, ip cell) []inventory.ExpectedNIC {
	var nics []inventory.ExpectedNIC
	for _, c := range macs {
		nics = append(nics, inventory.ExpectedNIC{MAC: b.mac(b.required(c, "nvos_mac_addresses"))})
	}
	if addr := b.address(ip); len(nics) == 1 {
		nics[0].FixedIP = addr
	} else if addr.IsValid() {
		b.fail(b.at, ip.field, "needs exactly one of nvos_mac_addresses to belong to, not %d", len(nics))
	}
	return nics
}

func (b *builder) finish() (*File, error) {
	var err error
	if b.file.Warnings, err = b.result(); err != nil {
		return nil, err
	}
	file := b.file // a copy, so that the indexes can be collected
	slices.Sort(file.Kinds)
	return &file, nil
}

// claim stores a value unless the key has one, which it then returns.
func claim[K comparable, V any](m map[K]V, key K, value V) (first V, twice bool) {
	if first, twice = m[key]; !twice {
		m[key] = value
	}
	return first, twice
}
