package store

import (
	"encoding/binary"
	"fmt"
	"net"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/muster/muster/pkg/inventory"
)

func registerTypes(m *pgtype.Map) {
	mac := &pgtype.Type{Name: "macaddr", OID: pgtype.MacaddrOID, Codec: macCodec{}}
	m.RegisterType(mac)
	registerArray(m, pgtype.MacaddrArrayOID, mac, appendMAC)
	if id, ok := m.TypeForOID(pgtype.UUIDOID); ok {
		registerArray(m, pgtype.UUIDArrayOID, id, func(b []byte, id uuid.UUID) []byte { return append(b, id[:]...) })
	}
	if text, ok := m.TypeForOID(pgtype.TextOID); ok {
		registerArray(m, pgtype.TextArrayOID, text, func(b []byte, s string) []byte { return append(b, s...) })
	}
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
	return appendMAC(buf, value.(inventory.MAC)), nil
}

func appendMAC(buf []byte, mac inventory.MAC) []byte {
	if mac.IsZero() {
		return nil
	}
	return append(buf, mac[:]...)
}

func (macPlan) Scan(src []byte, target any) error {
	mac := target.(*inventory.MAC)
	*mac = inventory.MAC{}
	if src != nil && copy(mac[:], src) != len(src) {
		return fmt.Errorf("%s is no Ethernet address", net.HardwareAddr(src))
	}
	return nil
}

// sliceCodec encodes a []T with no reflection. Nearly every statement takes an array of keys.
type sliceCodec[T any] struct {
	*pgtype.ArrayCodec

	// element appends an item, or returns nil for NULL.
	element func([]byte, T) []byte
}

func registerArray[T any](m *pgtype.Map, oid uint32, of *pgtype.Type, element func([]byte, T) []byte) {
	codec := sliceCodec[T]{&pgtype.ArrayCodec{ElementType: of}, element}
	m.RegisterType(&pgtype.Type{Name: "_" + of.Name, OID: oid, Codec: codec})
}

func (c sliceCodec[T]) PlanEncode(m *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if _, ok := value.([]T); ok && format == pgtype.BinaryFormatCode {
		return c
	}
	return c.ArrayCodec.PlanEncode(m, oid, format, value)
}

// Encode writes PostgreSQL's binary form: dimensions, a flag that the server ignores, the
// element type, the length and lower bound, and then each element after its size.
func (c sliceCodec[T]) Encode(value any, buf []byte) ([]byte, error) {
	const null = ^uint32(0)
	items := value.([]T)
	for _, word := range []uint32{1, 0, c.ElementType.OID, uint32(len(items)), 1} {
		buf = binary.BigEndian.AppendUint32(buf, word)
	}
	for _, item := range items {
		buf = binary.BigEndian.AppendUint32(buf, null)
		if longer := c.element(buf, item); longer != nil {
			binary.BigEndian.PutUint32(longer[len(buf)-4:], uint32(len(longer)-len(buf)))
			buf = longer
		}
	}
	return buf, nil
}
