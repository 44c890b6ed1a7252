package dhcp

import (
	"bytes"
	"errors"
	"slices"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

// Where RFC 2131 2 puts the fields of a packet.
const (
	hardwareTypeAt, hardwareLengthAt = 1, 2
	hardwareAddressAt, serverNameAt  = 28, 44
	fileAt, cookieAt, optionsAt      = 108, 236, 240

	ethernet, macLength  = 1, 6
	longestOption        = 255
	padOption, endOption = 0, 255
)

// decode reads a packet as its sender meant it. Firmware is often sloppy, so whatever has only
// one meaning is accepted. An option that is cut short is refused: more may have been lost with it.
// The result shares no memory with data.
func decode(data []byte) (*dhcpv4.DHCPv4, error) {
	if len(data) < optionsAt {
		return nil, errors.New("the header is cut short")
	}
	header := append(bytes.Clone(data[:optionsAt]), endOption)
	if isPaddedMAC(header) {
		header[hardwareLengthAt] = macLength
	}
	p, err := dhcpv4.FromBytes(header)
	if err != nil {
		return nil, err
	}
	p.Options = dhcpv4.Options{}
	rest, err := readOptions(p.Options, data[optionsAt:])
	if err != nil {
		return nil, err
	}
	// RFC 2132 9.3: option 52 says that the file field, the server name field or both hold more options.
	if overload := p.Options.Get(dhcpv4.OptionOptionOverload); len(overload) == 1 {
		for bit, field := range [][]byte{data[fileAt:cookieAt], data[serverNameAt:fileAt]} {
			if overload[0]&(1<<bit) == 0 {
				continue
			}
			if _, err := readOptions(p.Options, field); err != nil {
				return nil, err
			}
		}
	}
	if agent := agentAfterEnd(rest); agent != nil && !p.Options.Has(dhcpv4.OptionRelayAgentInformation) {
		p.UpdateOption(dhcpv4.OptGeneric(dhcpv4.OptionRelayAgentInformation, agent))
	}
	trimPadding(p.Options, dhcpv4.OptionDHCPMessageType, 1)
	trimPadding(p.Options, dhcpv4.OptionMaximumDHCPMessageSize, 2)
	trimPadding(p.Options, dhcpv4.OptionRequestedIPAddress, 4)
	trimPadding(p.Options, dhcpv4.OptionServerIdentifier, 4)
	return p, nil
}

// isPaddedMAC reports whether an Ethernet client gave no length for its address, or counted the padding.
func isPaddedMAC(header []byte) bool {
	length, field := int(header[hardwareLengthAt]), header[hardwareAddressAt:serverNameAt]
	return header[hardwareTypeAt] == ethernet && (length == 0 || length > macLength && length <= len(field)) &&
		allZero(field[macLength:])
}

func allZero(data []byte) bool { return len(bytes.TrimLeft(data, "\x00")) == 0 }

// readOptions reads up to the end option, and returns what follows it, or nil if it is missing.
func readOptions(into dhcpv4.Options, data []byte) (rest []byte, _ error) {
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
		value := data[2 : 2+int(data[1])]
		data = data[2+len(value):]
		// RFC 3396 joins the parts of a split option. An exact copy of a short option is only a repeat.
		if len(value) == longestOption || !bytes.Equal(into[code], value) {
			into[code] = append(into[code], value...)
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
	late := dhcpv4.Options{}
	if after, err := readOptions(late, rest[start:]); err != nil || after == nil || len(late) != 1 {
		return nil
	}
	return late.Get(dhcpv4.OptionRelayAgentInformation)
}

// trimPadding removes the NULs that follow a value of fixed size.
func trimPadding(options dhcpv4.Options, code dhcpv4.OptionCode, size int) {
	if value := options.Get(code); len(value) > size && allZero(value[size:]) {
		options[code.Code()] = value[:size]
	}
}
