package expected

import "github.com/muster/muster/pkg/inventory"

// PackedRecord is a [Record] without its empty cells, in a third of the memory. A table's rows wait in this form.
type PackedRecord struct {
	Kind  inventory.Kind
	Where string

	blankPassword bool
	wholeLists    Fields
	mentions      Mentions
	// These are the lengths of the record's lists.
	labels, serials, ports, nvosMACs int32
	cells                            []placedCell
}

// placedCell is a cell, and its place in the order of [Record.eachCell].
type placedCell struct {
	field, text string
	place       int32
	refused     bool
}

// Pack returns a copy of a record that the checker has not yet seen.
func (r *Record) Pack() *PackedRecord {
	p := &PackedRecord{
		Kind: r.Kind, Where: r.Where, blankPassword: r.BlankPassword, wholeLists: r.WholeLists, mentions: r.Mentions,
		labels: int32(len(r.Labels)), serials: int32(len(r.FallbackSerials)),
		ports: int32(len(r.Ports)), nvosMACs: int32(len(r.NVOSMACs)),
	}
	cells, place := make([]placedCell, 0, 32), int32(0)
	r.eachCell(func(c Cell) Cell {
		if c != (Cell{}) {
			cells = append(cells, placedCell{c.Field, c.Text, place, c.Refused})
		}
		place++
		return c
	})
	p.cells = append(p.cells, cells...)
	return p
}

// Unpack overwrites r with the record. It uses the memory of r's lists again.
func (p *PackedRecord) Unpack(r *Record) {
	*r = Record{
		Kind: p.Kind, Where: p.Where, BlankPassword: p.blankPassword, Mentions: p.mentions,
		Metadata:        Metadata{Labels: blanks(r.Labels, p.labels), WholeLists: p.wholeLists},
		FallbackSerials: blanks(r.FallbackSerials, p.serials),
		Ports:           blanks(r.Ports, p.ports),
		NVOSMACs:        blanks(r.NVOSMACs, p.nvosMACs),
	}
	cells, place := p.cells, int32(0)
	r.eachCell(func(c Cell) Cell {
		if len(cells) > 0 && cells[0].place == place {
			c = Cell{cells[0].field, cells[0].text, cells[0].refused}
			cells = cells[1:]
		}
		place++
		return c
	})
}

// PortsAndDPUs counts the record's ports and its DPUs' serials.
func (p *PackedRecord) PortsAndDPUs() int { return int(p.ports + p.serials) }

// blanks returns n zero values, in the list's memory if they fit.
func blanks[T any](list []T, n int32) []T { return append(list[:0], make([]T, n)...) }

// eachCell replaces each cell by what f returns for it, always in the same order. A port's name counts as a cell.
func (r *Record) eachCell(f func(Cell) Cell) {
	each := func(cells ...*Cell) {
		for _, c := range cells {
			*c = f(*c)
		}
	}
	each(&r.MAC, &r.Username, &r.Password, &r.Serial, &r.IP, &r.Retain, &r.Paused, &r.Rack, &r.SKU, &r.HostName,
		&r.Slot, &r.IPAllocation, &r.SwitchPort, &r.Name, &r.Description, &r.DPUMode, &r.DPUPolicy, &r.DPUCount, &r.NVOSIP)
	for i := range r.Labels {
		each(&r.Labels[i].Key, &r.Labels[i].Value)
	}
	for i := range r.FallbackSerials {
		each(&r.FallbackSerials[i])
	}
	for i := range r.NVOSMACs {
		each(&r.NVOSMACs[i])
	}
	for i := range r.Ports {
		p := &r.Ports[i]
		p.Field = f(Cell{Field: p.Field}).Field
		each(&p.MAC, &p.IP, &p.Primary, &p.Kind, &p.Username, &p.Password, &p.Role, &p.Allocation, &p.SegmentType)
	}
}
