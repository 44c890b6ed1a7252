// Package tree renders Redfish resources that many BMCs share. A body is encoded once,
// with slots for what differs between BMCs, so that serving it is little more than a copy.
// [Compile] encodes a body, and [Resource.Append] renders it for one BMC.
package tree

import (
	"fmt"
	"strconv"
	"strings"
)

// Field is something that differs between BMCs, or over time.
type Field uint8

// The fields that are text. Those that name one of several take an index.
const (
	Serial Field = iota + 1
	ServiceTag
	PartSerial // of a component; indexed
	UUID       // indexed
	BMCMAC
	PortMAC    // indexed
	LocalMAC   // locally administered; indexed
	CardSerial // of a DPU in the host; indexed
	CardPart   // its part number; indexed
	CardName   // its name as a PCIe device; indexed
	CardMAC    // that DPU's host port; indexed
	Address
	Now
	Power
	BootProgress
	SystemResetTime
	ManagerResetTime
	OverrideTarget
	OverrideEnabled
	Mode
	AccountETag
)

// The fields that are a whole JSON value.
const (
	BootOrder Field = iota + 128
	PendingBootOrder
	BIOS
	PendingBIOS
	NTP
	MustChangePassword
	MinPassword
	MaxPassword
	RackSlot
	TrayIndex
	Own // whatever the vendor's habits put there; indexed
)

// Style is how a MAC is spelt.
type Style uint8

const (
	Lower Style = iota // aa:bb:cc:dd:ee:ff
	Upper              // AA:BB:CC:DD:EE:FF
	Bare               // AABBCCDDEEFF
	GUID               // aabb:cc03:00dd:eeff
)

// Slot is a gap in a body. As a value in an [Object] it stands for a whole JSON value;
// its [Slot.Text] can be part of any string.
type Slot struct {
	Field Field
	Style Style
	Index uint16
}

// Mark starts a slot's text. It is a private-use character, which real bodies lack.
const Mark = "\ue000"

const markDigits = 8

// At returns the slot for the i'th of a field.
func (f Field) At(i int) Slot { return Slot{Field: f, Index: uint16(i)} }

// Slot returns the slot for a field that takes no index.
func (f Field) Slot() Slot { return Slot{Field: f} }

func (f Field) Text() string { return f.Slot().Text() }

// In returns the slot in another spelling.
func (s Slot) In(style Style) Slot {
	s.Style = style
	return s
}

// Text returns what stands for the slot inside a string.
func (s Slot) Text() string {
	return fmt.Sprintf("%s%02x%02x%04x", Mark, uint8(s.Field), uint8(s.Style), s.Index)
}

// Cut splits text around its first slot.
func Cut(text string) (before string, slot Slot, after string, found bool) {
	before, rest, found := strings.Cut(text, Mark)
	if !found || len(rest) < markDigits {
		return text, Slot{}, "", false
	}
	n, err := strconv.ParseUint(rest[:markDigits], 16, 32)
	if err != nil {
		return text, Slot{}, "", false
	}
	return before, Slot{Field: Field(n >> 24), Style: Style(n >> 16), Index: uint16(n)}, rest[markDigits:], true
}
