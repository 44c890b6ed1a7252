package store

import (
	"encoding/json"
	"fmt"
	"net"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/muster/muster/pkg/inventory"
)

func registerTypes(m *pgtype.Map) {
	mac := &pgtype.Type{Name: "macaddr", OID: pgtype.MacaddrOID, Codec: macCodec{}}
	m.RegisterType(mac)
	m.RegisterType(&pgtype.Type{Name: "_macaddr", OID: pgtype.MacaddrArrayOID, Codec: &pgtype.ArrayCodec{ElementType: mac}})
}

// macCodec maps inventory.MAC to macaddr, and its zero value to NULL.
type macCodec struct{ pgtype.MacaddrCodec }

func (c macCodec) PlanEncode(m *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if _, ok := value.(inventory.MAC); ok && format == pgtype.BinaryFormatCode {
		return macPlan{}
	}
	return c.MacaddrCodec.PlanEncode(m, oid, format, value)
}

func (c macCodec) PlanScan(m *pgtype.Map, oid uint32, format int16, target any) pgtype.ScanPlan {
	if _, ok := target.(*inventory.MAC); ok && format == pgtype.BinaryFormatCode {
		return macPlan{}
	}
	return c.MacaddrCodec.PlanScan(m, oid, format, target)
}

type macPlan struct{}

func (macPlan) Encode(value any, buf []byte) ([]byte, error) {
	mac := value.(inventory.MAC)
	if mac.IsZero() {
		return nil, nil
	}
	return append(buf, mac[:]...), nil
}

func (macPlan) Scan(src []byte, target any) error {
	mac := target.(*inventory.MAC)
	if *mac = (inventory.MAC{}); src != nil && copy(mac[:], src) != len(src) {
		return fmt.Errorf("%s is no Ethernet address", net.HardwareAddr(src))
	}
	return nil
}

// JSON encodes one of Muster's own documents for a jsonb column. Their types always encode.
func JSON[T any](doc T) []byte {
	data, err := json.Marshal(doc)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", doc, err))
	}
	return data
}

// Decode turns query rows into a map of the documents that they hold.
func Decode[Doc, Row any](rows []Row, split func(Row) (inventory.MAC, []byte)) (map[inventory.MAC]*Doc, error) {
	docs := make(map[inventory.MAC]*Doc, len(rows))
	for _, row := range rows {
		mac, data := split(row)
		doc := new(Doc)
		if err := json.Unmarshal(data, doc); err != nil {
			return nil, fmt.Errorf("stored %T of %s: %w", *doc, mac, err)
		}
		docs[mac] = doc
	}
	return docs, nil
}

// Index turns query rows into a map.
func Index[Key comparable, Row any](rows []Row, key func(*Row) Key) map[Key]*Row {
	index := make(map[Key]*Row, len(rows))
	for i := range rows {
		index[key(&rows[i])] = &rows[i]
	}
	return index
}

// Strings converts typed labels for an array parameter.
func Strings[T ~string](labels []T) []string {
	out := make([]string, len(labels))
	for i, label := range labels {
		out[i] = string(label)
	}
	return out
}
