package identify

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// fold is one batch on its way through the stage.
type fold struct {
	inputs

	tx   *store.Tx
	cfg  *config.Config
	keys []inventory.MAC // sorted

	// before holds the keys' stored facts, and changed those keys whose facts differ now.
	before  map[inventory.MAC]*facts
	changed []inventory.MAC
	// moved has the holds that the batch takes or gives up, and formerly their first holders until then.
	moved    map[hold]bool
	formerly map[hold][]inventory.MAC
	world    world
	// pairings has the rows of the keys, and of the hosts that claim any DPU in the world.
	pairings map[inventory.MAC]*record.Pairing
}

func loadFacts(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*facts, error) {
	if len(macs) == 0 {
		return map[inventory.MAC]*facts{}, nil
	}
	rows, err := q.FactsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	return store.Decode[facts](rows, func(r db.PairingFact) (inventory.MAC, []byte) { return r.MAC, r.Facts })
}

// holdsOf returns a key's entries in the index, old and new.
func (f *fold) holdsOf(mac inventory.MAC) []hold {
	return slices.Concat(f.before[mac].holds(), f.facts[mac].holds())
}

// reindex stores the keys' new facts. A host and its DPU are different keys, and may be with
// different replicas; the serials' locks make whichever comes second see the first.
func (f *fold) reindex(ctx context.Context) (err error) {
	var (
		serials     []inventory.Serial
		put, drop   []inventory.MAC
		docs        [][]byte
		added, gone indexRows
	)
	for _, mac := range f.keys {
		for _, h := range f.holdsOf(mac) {
			serials = append(serials, h.serial)
		}
		old, now := f.before[mac], f.facts[mac]
		doc := store.JSON(now)
		if bytes.Equal(store.JSON(old), doc) {
			continue
		}
		if f.changed = append(f.changed, mac); now == nil {
			drop = append(drop, mac)
		} else {
			put, docs = append(put, mac), append(docs, doc)
		}
		added.add(mac, now.holds(), old.holds())
		gone.add(mac, old.holds(), now.holds())
	}
	if err := f.tx.LockSerials(ctx, serials); err != nil {
		return err
	}
	f.moved = map[hold]bool{}
	for _, h := range slices.Concat(added.holds, gone.holds) {
		f.moved[h] = true
	}
	if f.formerly, err = f.holders(ctx, f.moved, maxHolders); err != nil {
		return err
	}
	return store.WriteAll(
		store.Write{Rows: len(put), Do: func() error { return f.tx.FactsPut(ctx, put, docs) }},
		store.Write{Rows: len(drop), Do: func() error { return f.tx.FactsDrop(ctx, drop) }},
		store.Write{Rows: len(gone.macs), Do: func() error { return f.tx.SerialDrop(ctx, gone.serials, gone.roles, gone.macs) }},
		store.Write{Rows: len(added.macs), Do: func() error { return f.tx.SerialAdd(ctx, added.serials, added.roles, added.macs) }},
	)
}

type indexRows struct {
	holds          []hold
	serials, roles []string
	macs           []inventory.MAC
}

func (r *indexRows) add(mac inventory.MAC, holds, except []hold) {
	for _, h := range holds {
		if !slices.Contains(except, h) {
			r.holds = append(r.holds, h)
			r.serials, r.roles, r.macs = append(r.serials, string(h.serial)), append(r.roles, string(h.role)), append(r.macs, mac)
		}
	}
}

func (f *fold) holders(ctx context.Context, holds map[hold]bool, limit int32) (map[hold][]inventory.MAC, error) {
	found := map[hold][]inventory.MAC{}
	if len(holds) == 0 {
		return found, nil
	}
	var serials, roles []string
	for h := range holds {
		serials, roles = append(serials, string(h.serial)), append(roles, string(h.role))
	}
	rows, err := f.tx.SerialHolders(ctx, serials, roles, limit)
	for _, row := range rows {
		h := hold{row.Serial, role(row.Role)}
		found[h] = append(found[h], row.MAC)
	}
	return found, err
}

// loadWorld reads the holders of the locked serials. Claims matter only on a DPU's serial.
func (f *fold) loadWorld(ctx context.Context) (err error) {
	owned, claimed := map[hold]bool{}, map[hold]bool{}
	for _, mac := range f.keys {
		for _, h := range f.holdsOf(mac) {
			if owned[h.owner()] = true; h.role == roleDPU {
				claimed[h.claim()] = true
			}
		}
	}
	if f.world.holders, err = f.holders(ctx, owned, maxHolders); err != nil {
		return err
	}
	var others []inventory.MAC
	for h, owners := range f.world.holders {
		if h.role == roleDPU {
			claimed[h.claim()] = true
			others = append(others, slices.DeleteFunc(slices.Clone(owners), f.inBatch)...)
		}
	}
	claims, err := f.holders(ctx, claimed, maxHolders)
	if err != nil {
		return err
	}
	maps.Copy(f.world.holders, claims)
	if f.world.facts, err = loadFacts(ctx, f.tx.Queries, others); err != nil {
		return err
	}
	maps.Copy(f.world.facts, f.facts)
	f.pairings, err = store.Pairings(ctx, f.tx.Queries, slices.Concat(append(slices.Collect(maps.Values(claims)), f.keys)...))
	return err
}

// loadNamesakes reads the hosts that share a serial with a key. On most sites there are none.
func (f *fold) loadNamesakes(ctx context.Context) error {
	var others []inventory.MAC
	for h, holders := range f.world.holders {
		if h.role == roleHost && len(holders) > 1 {
			others = append(others, slices.DeleteFunc(slices.Clone(holders), f.inBatch)...)
		}
	}
	namesakes, err := loadFacts(ctx, f.tx.Queries, others)
	if err != nil {
		return err
	}
	maps.Copy(namesakes, f.facts)
	f.world.hosts = make(map[inventory.MAC]*hostFacts, len(namesakes))
	for mac, facts := range namesakes {
		f.world.hosts[mac] = facts.Host
	}
	return nil
}

func (f *fold) inBatch(mac inventory.MAC) bool {
	_, found := slices.BinarySearchFunc(f.keys, mac, inventory.MAC.Compare)
	return found
}
