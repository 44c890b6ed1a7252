package dhcp

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

// options are a packet's options, or the sub-options of one of them, with each code once.
// A packet has about a dozen, for which a list costs far less than a map.
type options []option

type option struct {
	code  byte
	value []byte
}

const (
	padOption, endOption = 0, 255
	longestOption        = 255
)

func (o options) index(code byte) int {
	for i := range o {
		if o[i].code == code {
			return i
		}
	}
	return -1
}

func (o options) has(code dhcpv4.OptionCode) bool { return o.index(code.Code()) >= 0 }

// get returns nil for an option that is absent.
func (o options) get(code dhcpv4.OptionCode) []byte {
	if i := o.index(code.Code()); i >= 0 {
		return o[i].value
	}
	return nil
}

// addr reads an option that holds one address. It returns the zero Addr for any other value.
func (o options) addr(code dhcpv4.OptionCode) netip.Addr {
	if value := o.get(code); len(value) == addrLength {
		return addr(value)
	}
	return netip.Addr{}
}

// add appends an option that is not there yet, unless its value is empty.
func (o *options) add(code dhcpv4.OptionCode, value []byte) {
	if len(value) > 0 {
		*o = append(*o, option{code.Code(), value})
	}
}

func (o *options) addNumber(code dhcpv4.OptionCode, n uint32) {
	o.add(code, binary.BigEndian.AppendUint32(make([]byte, 0, 4), n))
}

func (o *options) addAddresses(code dhcpv4.OptionCode, addrs ...netip.Addr) {
	value := make([]byte, 0, addrLength*len(addrs))
	for _, a := range addrs {
		value = append(value, a.AsSlice()...)
	}
	o.add(code, value)
}

func (o *options) remove(code dhcpv4.OptionCode) {
	if i := o.index(code.Code()); i >= 0 {
		*o = slices.Delete(*o, i, i+1)
	}
}

func (o options) sort() {
	slices.SortFunc(o, func(a, b option) int { return cmp.Compare(a.code, b.code) })
}

// size is the encoded length, with the end option.
func (o options) size() int {
	n := 1
	for _, each := range o {
		parts := (len(each.value) + longestOption - 1) / longestOption
		n += len(each.value) + 2*parts
	}
	return n
}

// appendTo encodes the options, and ends them. RFC 3396 splits a long one into parts.
func (o options) appendTo(data []byte) []byte {
	for _, each := range o {
		for part := range slices.Chunk(each.value, longestOption) {
			data = append(data, each.code, byte(len(part)))
			data = append(data, part...)
		}
	}
	return append(data, endOption)
}
