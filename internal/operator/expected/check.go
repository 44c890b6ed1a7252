package expected

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// Checker checks records, alone and against each other, and collects the result.
type Checker struct {
	Report
	defaults Defaults
	// File is the result so far.
	File File
	// At is the place of the current record.
	At     string
	budget Budget
	// TooLarge ends the reading, and is then the file's only problem.
	TooLarge error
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

// Defaults say what to do about a record that leaves out its serial or login.
type Defaults struct {
	// Username and Password go to the entries that have none.
	Username string
	Password *inventory.Password
	// Partial lets an entry leave out its serial and login, as a stored entry has them already.
	Partial bool
}

func NewChecker(name string, defaults Defaults) *Checker {
	return &Checker{
		defaults:   defaults,
		Report:     Report{FileName: name},
		macs:       map[inventory.MAC]use{},
		addresses:  map[netip.Addr]use{},
		serials:    map[inventory.Serial]string{},
		dpuSerials: map[inventory.Serial]string{},
		racks:      map[string]string{},
	}
}

// Holds notes that the file has a list of this kind.
func (b *Checker) Holds(kind inventory.Kind) {
	if !slices.Contains(b.File.Kinds, kind) {
		b.File.Kinds = append(b.File.Kinds, kind)
	}
}

// Expect makes room for n more entries.
func (b *Checker) Expect(n int) { b.File.Entries = slices.Grow(b.File.Entries, min(n, maxEntries)) }

// Add checks a record, and adds its entry to the file. It changes the record, and keeps none of its lists.
func (b *Checker) Add(r *Record) {
	b.At = r.Where
	if !b.defaults.Partial || r.Mentions.Fields.Has(FieldKind) {
		b.Holds(r.Kind)
	}
	if r.Pending() {
		r.dropAwaited()
	}
	b.shareLogin(r)
	b.settleInterfaces(r)
	e := inventory.Expected{
		Kind:   r.Kind,
		BMCMAC: b.bmcMAC(r),
		Login: inventory.Login{
			Username: b.username(b.essential(r, r.Username, "bmc_username")),
			Password: b.bmcPassword(r),
		},
		Serial:            b.serial(b.essential(r, r.Serial, SerialKeys[r.Kind])),
		BMCIP:             b.address(r.IP),
		RetainCredentials: b.flag(r.Retain),
		Name:              cmp.Or(b.text(r.Name), b.text(r.HostName)),
		Description:       b.description(r.Description),
		Labels:            b.labels(r.Labels),
		Rack:              b.text(r.Rack),
		Slot:              b.slot(r.Slot),
		SKU:               b.text(r.SKU),
		SwitchPort:        b.text(r.SwitchPort),
		NICs:              append(b.nics(r.Ports), b.nvosPorts(r.NVOSMACs, r.NVOSIP)...),
		Paused:            b.flag(r.Paused),
	}
	b.addDPUs(&e, r)
	b.noteSerial(e.Serial, r.Serial.Field)
	b.count(b.budget.Hold(&e, nil))
	if len(b.Problems) == 0 {
		entry := Entry{Expected: e, Where: r.Where, KeepPassword: r.BlankPassword, Mentions: r.allMentions()}
		b.File.Entries = append(b.File.Entries, entry)
	}
}

// count notes one more entry or rack, and whether the budget had room for it.
func (b *Checker) count(overBudget error) {
	b.entries++
	b.TooLarge = cmp.Or(b.TooLarge, overBudget)
	if b.entries > maxEntries {
		b.TooLarge = ErrTooManyEntries
	}
}

func (b *Checker) bmcMAC(r *Record) inventory.MAC {
	if r.Pending() {
		b.pending = append(b.pending, r.Where)
		return inventory.MAC{}
	}
	return b.mac(b.required(r.MAC, "bmc_mac_address"))
}

// mayLeaveOut reports whether a record can do without a serial or a login for the time being.
func (b *Checker) mayLeaveOut(r *Record) bool { return b.defaults.Partial || r.Pending() }

// essential checks a value that no entry can be without.
func (b *Checker) essential(r *Record, c Cell, name string) Cell {
	if !c.Given() && b.mayLeaveOut(r) {
		return c
	}
	return b.required(c, name)
}

func (b *Checker) bmcPassword(r *Record) inventory.Password {
	if !r.Password.Given() && b.mayLeaveOut(r) {
		return ""
	}
	return b.password(r.Password)
}

func (b *Checker) addDPUs(e *inventory.Expected, r *Record) {
	mode, policy := b.policy(r.DPUMode), b.policy(r.DPUPolicy)
	if mode != "" && policy != "" && mode != policy {
		b.Fail(b.At, r.DPUPolicy.Field, "says %s, but %s says %s: keep one of the two", policy, r.DPUMode.Field, mode)
	}
	e.DPUPolicy = cmp.Or(policy, mode)
	e.DPUCount = b.dpuCount(r.DPUCount)
	managesNone := e.DPUPolicy == inventory.PolicyIgnore || e.DPUPolicy == inventory.PolicyNIC
	if managesNone && e.DPUCount != nil && *e.DPUCount > 0 {
		b.Warn(b.At, r.DPUCount.Field, "asks for DPUs, but the policy %s manages none", e.DPUPolicy)
	}
	e.FallbackDPUSerials = b.fallbackSerials(r.FallbackSerials)
}

// noteSerial only warns of a serial that two entries have, as only the BMCs can tell which is wrong.
func (b *Checker) noteSerial(text, field string) {
	serial := inventory.NormalizeSerial(text)
	first, twice := Claim(b.serials, serial, b.At)
	if serial == "" && text != "" {
		b.Warn(b.At, field, "%s is a placeholder, which identifies nothing", Quote(text))
	} else if serial != "" && twice {
		b.Warn(b.At, field, "%s is also the serial of %s", serial, first)
	}
}

// shareLogin fills in what an entry leaves out of its login.
func (b *Checker) shareLogin(r *Record) {
	if b.defaults.Username != "" && !r.Username.Refused && input.Tidy(r.Username.Text) == "" {
		r.Mentions.Shared |= FieldUsername &^ ifGiven(FieldUsername, r.Username)
		r.Username = Cell{Field: "the shared username", Text: b.defaults.Username}
	}
	if b.defaults.Password != nil && !r.Password.Refused && (!r.Password.Given() || r.BlankPassword) {
		r.Mentions.Shared |= FieldPassword &^ ifGiven(FieldPassword, r.Password)
		r.Password, r.BlankPassword = Cell{Field: "the shared password", Text: string(*b.defaults.Password)}, false
	}
	if r.BlankPassword {
		b.Warn(b.At, r.Password.Field,
			"is blank, so a stored entry keeps its password, and a new one has none but the site's")
	}
}

func (b *Checker) AddRack(r *RackRecord) {
	b.At = r.Where
	rack := inventory.ExpectedRack{
		ID:      b.text(b.required(r.ID, "rack_id")),
		Profile: b.text(r.Profile),
		Name:    b.text(r.Name),
		Labels:  b.labels(r.Labels),
	}
	first, twice := Claim(b.racks, strings.ToLower(rack.ID), b.At)
	if twice && rack.ID != "" {
		b.Fail(b.At, r.ID.Field, "%s is also the id of %s", Quote(rack.ID), first)
	}
	asEntry := inventory.Expected{Rack: rack.ID, SKU: rack.Profile, Name: rack.Name, Labels: rack.Labels}
	b.count(b.budget.Hold(&asEntry, nil))
	mentioned := ifGiven(FieldProfile, r.Profile) | ifGiven(FieldName, r.Name) | r.WholeLists
	b.File.Racks = append(b.File.Racks, rack)
	b.File.RackMentions = append(b.File.RackMentions, mentioned)
}

func (b *Checker) labels(records []LabelRecord) map[string]string {
	if len(records) == 0 {
		return nil
	}
	labels := make(map[string]string, len(records))
	for _, r := range records {
		key := b.text(b.required(r.Key, "labels.key"))
		_, twice := Claim(labels, key, b.text(r.Value))
		if twice && key != "" {
			b.Fail(b.At, r.Key.Field, "the label %s is given twice", Quote(key))
		}
	}
	return labels
}

// Finish returns the checked file. The error is [Problems].
func (b *Checker) Finish() (*File, error) {
	if b.TooLarge != nil {
		return nil, Problems{{Where: b.FileName, Cause: b.TooLarge.Error()}}
	}
	if len(b.pending) > 0 {
		b.Warn("", "", "these have no MAC yet, and their racks are not complete until they do: %s", ListSome(b.pending))
	}
	warnings, err := b.Result()
	if err != nil {
		return nil, err
	}
	file := b.File // a copy, so that the indexes can be collected
	file.Warnings = warnings
	slices.Sort(file.Kinds)
	return &file, nil
}

// Claim stores a value unless the key has one, which it then returns.
func Claim[K comparable, V any](m map[K]V, key K, value V) (first V, twice bool) {
	first, twice = m[key]
	if !twice {
		m[key] = value
	}
	return first, twice
}
