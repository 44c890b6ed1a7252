package reconcile

import (
	"cmp"
	"strconv"
	"strings"
)

// PendingKeys hands out the keys under which pending entries are stored.
type PendingKeys struct {
	taken map[string]bool
	// tried has the last number that was put after each key.
	tried map[string]int
}

func NewPendingKeys(stored []Device) *PendingKeys {
	k := &PendingKeys{taken: map[string]bool{}, tried: map[string]int{}}
	for _, d := range stored {
		k.taken[d.Key] = true
	}
	return k
}

// Assign returns a device's key: its serial, or else "RACK:SLOT", or else its name, with a number after
// it if another device has the same. The key that it had stays if it still fits.
func (k *PendingKeys) Assign(d Device, former string) string {
	place := ""
	if d.place() != "" {
		place = d.Rack + ":" + d.Slot
	}
	base := cmp.Or(string(d.Serial), place, d.Name, d.Rack+":"+cmp.Or(d.Slot, "unknown"))
	if former == base || strings.HasPrefix(former, base+"~") {
		return former
	}
	key := base
	for k.taken[key] {
		k.tried[base]++
		key = base + "~" + strconv.Itoa(k.tried[base]+1)
	}
	k.taken[key] = true
	return key
}

// Pair finds, for each row, the stored device that it stands for, or nil. It is for rows and
// devices of which one has no MAC. Stronger evidence goes first, and no device is paired twice.
func Pair(rows, stored []Device) []*Device {
	paired := make([]*Device, len(rows))
	used := map[*Device]bool{}
	for _, rule := range pairingRules {
		waiting := map[string][]*Device{}
		for i := range stored {
			d := &stored[i]
			if key := rule.key(d); key != "" && !used[d] && rule.offers(d) {
				waiting[key] = append(waiting[key], d)
			}
		}
		for i := 0; i < len(rows) && len(waiting) > 0; i++ {
			if paired[i] != nil {
				continue
			}
			key := rule.key(&rows[i])
			if queue := waiting[key]; len(queue) > 0 && !serialsDiffer(&rows[i], queue[0]) {
				paired[i], used[queue[0]], waiting[key] = queue[0], true, queue[1:]
			}
		}
	}
	return paired
}

func serialsDiffer(a, b *Device) bool {
	return a.Serial != "" && b.Serial != "" && a.Serial != b.Serial
}

func anyDevice(*Device) bool { return true }

// pairingRules each pair a row with a stored device that has the same key. An empty key pairs nothing.
var pairingRules = []struct {
	key    func(*Device) string
	offers func(*Device) bool
}{
	{serialAndPlace, anyDevice},
	{func(d *Device) string { return string(d.Serial) }, anyDevice},
	{(*Device).place, anyDevice},
	{func(d *Device) string { return strings.ToLower(d.Name) }, anyDevice},
	// A row that said no more than "another host in this rack" is met by the next one there.
	{
		func(d *Device) string { return string(d.Kind) + "\n" + strings.ToLower(d.Rack) },
		func(d *Device) bool { return d.MAC.IsZero() && d.Serial == "" && d.Name == "" && d.place() == "" },
	},
}

func serialAndPlace(d *Device) string {
	if d.Serial == "" {
		return ""
	}
	return string(d.Serial) + "\n" + d.place()
}
