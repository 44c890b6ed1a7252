package dhcp

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/bluefield"
)

const (
	pxeClient  = "PXEClient"
	httpClient = "HTTPClient"
	// maxFileField is what the header's file field holds; option 67 carries longer names.
	maxFileField = 127
)

// Architectures, as option 93 numbers them (RFC 4578 2.1, and IANA's registry). Firmware uses both 7 and 9 for x86-64.
const (
	x86BIOS                    = 0
	x64PXE, x64PXEAlt, x64HTTP = 7, 9, 16
	arm64PXE, arm64HTTP        = 11, 19
)

// addBoot echoes the vendor class, and points boot firmware at the provisioner.
func (d *draft) addBoot(r *request, seg segment) {
	family, _, _ := strings.Cut(r.vendorClass, ":")
	netboot, isBlueField := family == pxeClient || family == httpClient, bluefield.IsVendorClass(family)
	if isBlueField && architecture(r) == arm64HTTP {
		family = httpClient // UEFI takes a URL only from an offer of this class
	}
	var file string
	if netboot || isBlueField {
		file = bootFile(r, family, seg.BootFiles)
	}
	if file == "" {
		// With no file to give, an echo of PXEClient would make the firmware ignore a provisioner's proxy DHCP.
		if !netboot {
			d.echo(r, dhcpv4.OptionClassIdentifier)
		}
		return
	}
	d.add(dhcpv4.OptionClassIdentifier, []byte(family))
	d.add(dhcpv4.OptionBootfileName, []byte(file))
	if len(file) <= maxFileField {
		d.file = file
	}
	d.nextServer = seg.NextServer
	if family == pxeClient {
		// PXE 2.1, PXE_DISCOVERY_CONTROL bit 3: load the named file and skip boot server discovery.
		d.add(dhcpv4.OptionVendorSpecificInformation, []byte{6, 1, 8, 255})
	}
}

func bootFile(r *request, family string, files config.BootFiles) string {
	if files.IPXE != "" && (runsIPXE(r) || r.vendorClass == pxeClient) {
		return files.IPXE
	}
	bios, x64, arm64 := files.BIOS, files.X64, files.ARM64
	if family == httpClient {
		bios, x64, arm64 = "", files.X64HTTP, files.ARM64HTTP
	}
	if bluefield.IsVendorClass(r.vendorClass) {
		return arm64
	}
	switch architecture(r) {
	case x86BIOS:
		return bios
	case x64PXE, x64PXEAlt, x64HTTP:
		return x64
	case arm64PXE, arm64HTTP:
		return arm64
	}
	return ""
}

// runsIPXE reads option 77, which comes as bare text or as RFC 3004's list, and may end in NULs.
func runsIPXE(r *request) bool {
	value := r.options.get(dhcpv4.OptionUserClassInformation)
	var classes dhcpv4.Strings
	if err := classes.FromBytes(value); err != nil {
		classes = nil
	}
	return slices.ContainsFunc(append(classes, string(value)), func(class string) bool {
		return strings.TrimRight(class, "\x00") == "iPXE"
	})
}

// architecture reads option 93 (RFC 4578), else "PXEClient:Arch:00007:…". It is -1 when neither says.
func architecture(r *request) int {
	if archs := r.options.get(dhcpv4.OptionClientSystemArchitectureType); len(archs) > 0 && len(archs)%2 == 0 {
		return int(binary.BigEndian.Uint16(archs))
	}
	if fields := strings.Split(r.vendorClass, ":"); len(fields) > 2 && fields[1] == "Arch" {
		if arch, err := strconv.Atoi(fields[2]); err == nil {
			return arch
		}
	}
	return -1
}
