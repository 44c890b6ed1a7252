package expected

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// builder checks records, alone and against each other, and collects the result.
type builder struct {
	report
	Options
	file File
	// at is the place of the record in hand.
	at     string
	budget Budget
	// tooLarge ends the reading, and is then the file's only problem.
	tooLarge error
	entries  int
	// pending has the places of the entries that have no MAC yet.
	pending []string

	macs       map[inventory.MAC]use
	addresses  map[netip.Addr]use
	serials    map[inventory.Serial]string
	dpuSerials map[inventory.Serial]string
	racks      map[string]string
}

// use is where a value was first seen.
type use struct{ where, field string }

func newBuilder(name string, opts Options) *builder {
	return &builder{
		Options:    opts,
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
	if !b.Partial || r.mentions.fields.has(fieldKind) {
		b.holds(r.kind)
	}
	if r.pending() {
		r.dropAwaited()
	}
	b.shareLogin(r)
	b.settleInterfaces(r)
	e := inventory.Expected{
		Kind:   r.kind,
		BMCMAC: b.bmcMAC(r),
		Login: inventory.Login{
			Username: b.username(b.essential(r, r.username, "bmc_username")),
			Password: b.bmcPassword(r),
		},
		Serial:            b.serial(b.essential(r, r.serial, serialKeys[r.kind])),
		BMCIP:             b.address(r.ip),
		RetainCredentials: b.flag(r.retain),
		Name:              cmp.Or(b.text(r.name), b.text(r.hostName)),
		Description:       b.description(r.description),
		Labels:            b.labels(r.labels),
		Rack:              b.text(r.rack),
		Slot:              b.slot(r.slot),
		SKU:               b.text(r.sku),
		NICs:              append(b.nics(r.nics), b.nvosPorts(r.nvosMACs, r.nvosIP)...),
		Paused:            b.flag(r.paused),
	}
	b.addDPUs(&e, r)
	b.noteSerial(e.Serial, r.serial.field)
	b.count(b.budget.Hold(&e, nil))
	if len(b.problems) == 0 {
		entry := Entry{Expected: e, Where: r.where, KeepPassword: r.blankPassword, mentions: r.allMentions()}
		b.file.Entries = append(b.file.Entries, entry)
	}
}

// count notes one more entry or rack, and whether the budget had room for it.
func (b *builder) count(overBudget error) {
	b.entries++
	b.tooLarge = cmp.Or(b.tooLarge, overBudget)
	if b.entries > maxEntries {
		b.tooLarge = errTooManyEntries
	}
}

func (b *builder) bmcMAC(r *record) inventory.MAC {
	if r.pending() {
		b.pending = append(b.pending, r.where)
		return inventory.MAC{}
	}
	return b.mac(b.required(r.mac, "bmc_mac_address"))
}

// mayLeaveOut reports whether a record can do without a serial or a login for the time being.
func (b *builder) mayLeaveOut(r *record) bool { return b.Partial || r.pending() }

// essential checks a value that no entry can be without.
func (b *builder) essential(r *record, c cell, name string) cell {
	if !c.given() && b.mayLeaveOut(r) {
		return c
	}
	return b.required(c, name)
}

func (b *builder) bmcPassword(r *record) inventory.Password {
	if !r.password.given() && b.mayLeaveOut(r) {
		return ""
	}
	return b.password(r.password)
}

// noteSerial only warns of a serial that two entries have, as none but the BMCs can tell which is wrong.
func (b *builder) noteSerial(text, field string) {
	if serial := inventory.NormalizeSerial(text); serial != "" {
		if first, twice := claim(b.serials, serial, b.at); twice {
			b.warn(b.at, field, "%s is also the serial of %s", serial, first)
		}
	} else if text != "" {
		b.warn(b.at, field, "%s is a placeholder, which identifies nothing", quote(text))
	}
}

// shareLogin fills in what an entry leaves out of its login.
func (b *builder) shareLogin(r *record) {
	if b.Username != "" && !r.username.refused && input.Tidy(r.username.text) == "" {
		r.mentions.shared |= fieldUsername &^ ifGiven(fieldUsername, r.username)
		r.username = cell{field: "the shared username", text: b.Username}
	}
	if b.Password != nil && !r.password.refused && (!r.password.given() || r.blankPassword) {
		r.mentions.shared |= fieldPassword &^ ifGiven(fieldPassword, r.password)
		r.password, r.blankPassword = cell{field: "the shared password", text: string(*b.Password)}, false
	}
	if r.blankPassword {
		b.warn(b.at, r.password.field, "is blank, so a stored entry keeps its password, and a new one has none but the site's")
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
	if first, twice := claim(b.racks, strings.ToLower(rack.ID), b.at); twice && rack.ID != "" {
		b.fail(b.at, r.id.field, "%s is also the id of %s", quote(rack.ID), first)
	}
	asEntry := inventory.Expected{Rack: rack.ID, SKU: rack.Profile, Name: rack.Name, Labels: rack.Labels}
	b.count(b.budget.Hold(&asEntry, nil))
	mentioned := ifGiven(fieldProfile, r.profile) | ifGiven(fieldName, r.name)
	if r.allLabels {
		mentioned |= fieldLabels
	}
	b.file.Racks = append(b.file.Racks, rack)
	b.file.rackMentions = append(b.file.rackMentions, mentioned)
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
			// NICo calls a DPU's own port primary too, meaning for that DPU.
			Primary: b.flag(r.primary) && r.owner == roleHost,
			BMC:     r.owner == roleDPUBMC,
			DPUOS:   r.owner == roleDPUOS,
		}
		switch {
		case r.password.text == "": // the published default applies
		case !nic.BMC:
			b.fail(b.at, r.field, "has a login, which only a port with the role dpu_bmc can use")
		default:
			nic.Login = inventory.Login{Username: b.username(r.username), Password: b.password(r.password)}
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
	if b.tooLarge != nil {
		return nil, Problems{{Where: b.name, Cause: b.tooLarge.Error()}}
	}
	if len(b.pending) > 0 {
		b.warn("", "", "these have no MAC yet, and their racks are not complete until they do: %s", listed(b.pending))
	}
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
