package store

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/muster/muster/pkg/inventory"
)

func registerTypes(m *pgtype.Map) {
	m.RegisterType(&pgtype.Type{Name: "macaddr", OID: pgtype.MacaddrOID, Codec: macCodec{}})
	registerArray(m, pgtype.MacaddrArrayOID, pgtype.MacaddrOID, appendMAC)
	registerArray(m, pgtype.UUIDArrayOID, pgtype.UUIDOID, appendUUID)
	registerArray(m, pgtype.TextArrayOID, pgtype.TextOID, func(b []byte, s string) []byte { return append(b, s...) })
	registerArray(m, pgtype.InetArrayOID, pgtype.InetOID, appendAddr)
	registerArray(m, pgtype.BoolArrayOID, pgtype.BoolOID, appendBool)
	registerArray(m, pgtype.Int4ArrayOID, pgtype.Int4OID, appendInt32)
	registerArray(m, pgtype.Int8ArrayOID, pgtype.Int8OID, appendInt64)
	registerArray(m, pgtype.TimestamptzArrayOID, pgtype.TimestamptzOID, appendTime)
}

func appendUUID(buf []byte, id uuid.UUID) []byte { return append(buf, id[:]...) }

// appendAddr writes the family, the prefix length, that it is no cidr, and the address after its size.
func appendAddr(buf []byte, a netip.Addr) []byte {
	const ipv4, ipv6 = 2, 3
	switch {
	case a.Is4():
		buf = append(buf, ipv4, 32, 0, 4)
	case a.Is6():
		buf = append(buf, ipv6, 128, 0, 16)
	default:
		return nil
	}
	return append(buf, a.AsSlice()...)
}

func appendBool(buf []byte, b bool) []byte {
	if b {
		return append(buf, 1)
	}
	return append(buf, 0)
}

func appendInt32(buf []byte, n int32) []byte { return binary.BigEndian.AppendUint32(buf, uint32(n)) }

func appendInt64(buf []byte, n int64) []byte { return binary.BigEndian.AppendUint64(buf, uint64(n)) }

// appendTime writes the microseconds since 2000 began.
func appendTime(buf []byte, t time.Time) []byte {
	const epoch = 946_684_800_000_000
	return appendInt64(buf, t.UnixMicro()-epoch)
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

func registerArray[T any](m *pgtype.Map, oid, elementOID uint32, element func([]byte, T) []byte) {
	of, _ := m.TypeForOID(elementOID) // pgx knows all of PostgreSQL's own types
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
