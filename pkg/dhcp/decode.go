package dhcp

import (
	"bytes"
	"errors"
	"slices"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

// Where RFC 2131 2 puts the fields of a packet.
const (
	opAt, hardwareTypeAt, hardwareLengthAt = 0, 1, 2
	xidAt, secondsAt, flagsAt              = 4, 8, 10
	ciaddrAt, yiaddrAt, siaddrAt, giaddrAt = 12, 16, 20, 24
	hardwareAddressAt, serverNameAt        = 28, 44
	fileAt, cookieAt, optionsAt            = 108, 236, 240
)

const (
	ethernet, macLength = 1, 6
	addrLength          = 4
	cookie              = "\x63\x82\x53\x63"
	// usualOptions is room for the options of most packets.
	usualOptions = 8
)

// header is the fields of a packet that come before the names and the options.
type header [serverNameAt]byte

func (h *header) xid() dhcpv4.TransactionID { return dhcpv4.TransactionID(h[xidAt:]) }

// hasMAC reports whether the client's address has six bytes.
// An Ethernet client may give no length, or count the padding.
func (h *header) hasMAC() bool {
	length, field := int(h[hardwareLengthAt]), h[hardwareAddressAt:]
	padded := h[hardwareTypeAt] == ethernet && (length == 0 || length > macLength && length <= len(field))
	return length == macLength || padded && allZero(field[macLength:])
}

func allZero(data []byte) bool { return len(bytes.TrimLeft(data, "\x00")) == 0 }

// decode reads a packet as its sender meant it. Firmware is often sloppy, so whatever has only
// one meaning is accepted. An option that is cut short is refused: more may have been lost with it.
// The result shares no memory with data.
func decode(data []byte) (header, options, error) {
	switch {
	case len(data) < optionsAt:
		return header{}, nil, errors.New("the header is cut short")
	case string(data[cookieAt:optionsAt]) != cookie:
		return header{}, nil, errors.New("the magic cookie is missing")
	}
	o := make(options, 0, usualOptions)
	rest, err := o.read(bytes.Clone(data[optionsAt:]))
	if err != nil {
		return header{}, nil, err
	}
	// RFC 2132 9.3: option 52 says that the file field, the server name field or both hold more options.
	if overload := o.get(dhcpv4.OptionOptionOverload); len(overload) == 1 {
		for bit, field := range [][]byte{data[fileAt:cookieAt], data[serverNameAt:fileAt]} {
			if overload[0]&(1<<bit) == 0 {
				continue
			}
			if _, err := o.read(bytes.Clone(field)); err != nil {
				return header{}, nil, err
			}
		}
	}
	if !o.has(dhcpv4.OptionRelayAgentInformation) {
		o.add(dhcpv4.OptionRelayAgentInformation, agentAfterEnd(rest))
	}
	o.trimPadding(dhcpv4.OptionDHCPMessageType, 1)
	o.trimPadding(dhcpv4.OptionMaximumDHCPMessageSize, 2)
	o.trimPadding(dhcpv4.OptionRequestedIPAddress, addrLength)
	o.trimPadding(dhcpv4.OptionServerIdentifier, addrLength)
	return header(data), o, nil
}

// read adds the options up to the end option, and returns what follows it, or nil if it is missing.
// Their values lie in data.
func (o *options) read(data []byte) (rest []byte, _ error) {
	for len(data) > 0 {
		code := data[0]
		switch {
		case code == padOption:
			data = data[1:]
			continue
		case code == endOption:
			return data[1:], nil
		case len(data) < 2 || len(data) < 2+int(data[1]):
			return nil, errors.New("an option is cut short")
		}
		value := slices.Clip(data[2 : 2+int(data[1])])
		data = data[2+len(value):]
		// RFC 3396 joins the parts of a split option. An exact copy of a short option is only a repeat.
		switch i := o.index(code); {
		case i < 0:
			*o = append(*o, option{code, value})
		case len(value) == longestOption || !bytes.Equal((*o)[i].value, value):
			(*o)[i].value = append((*o)[i].value, value...)
		}
	}
	return nil, nil
}

// agentAfterEnd returns an option 82 that a relay appended, with its own end option, after the client's.
// Anything else after the end option is taken for the leftovers of a buffer.
func agentAfterEnd(rest []byte) []byte {
	start := slices.IndexFunc(rest, func(b byte) bool { return b != padOption && b != endOption })
	if start < 0 {
		return nil
	}
	var late options
	if after, err := late.read(rest[start:]); err != nil || after == nil || len(late) != 1 {
		return nil
	}
	return late.get(dhcpv4.OptionRelayAgentInformation)
}

// trimPadding removes the NULs that follow a value of fixed size.
func (o options) trimPadding(code dhcpv4.OptionCode, size int) {
	if i := o.index(code.Code()); i >= 0 && len(o[i].value) > size && allZero(o[i].value[size:]) {
		o[i].value = o[i].value[:size]
	}
}
