package dhcp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config"
)

const (
	pxeClient  = "PXEClient"
	httpClient = "HTTPClient"
	// maxFileField is what the header's file field holds; option 67 carries longer names.
	maxFileField = 127
)

// addBoot echoes the vendor class, and points boot firmware at the provisioner.
func addBoot(out *dhcpv4.DHCPv4, r *request, seg segment) {
	family, _, _ := strings.Cut(r.vendorClass, ":")
	if family != pxeClient && family != httpClient {
		echo(out, r.packet, dhcpv4.OptionClassIdentifier)
		return
	}
	// With no file to give, an echo would make the firmware ignore a provisioner's proxy DHCP.
	file := bootFile(r, family, seg.BootFiles)
	if file == "" {
		return
	}
	out.UpdateOption(dhcpv4.OptClassIdentifier(family))
	out.UpdateOption(dhcpv4.OptBootFileName(file))
	if len(file) <= maxFileField {
		out.BootFileName = file
	}
	out.ServerIPAddr = seg.NextServer.AsSlice()
	if family == pxeClient {
		// PXE 2.1, PXE_DISCOVERY_CONTROL bit 3: load the named file and skip boot server discovery.
		out.UpdateOption(dhcpv4.OptGeneric(dhcpv4.OptionVendorSpecificInformation, []byte{6, 1, 8, 255}))
	}
}

func bootFile(r *request, family string, files config.BootFiles) string {
	if files.IPXE != "" && (slices.Contains(r.packet.UserClass(), "iPXE") || r.vendorClass == pxeClient) {
		return files.IPXE
	}
	bios, x64, arm64 := files.BIOS, files.X64, files.ARM64
	if family == httpClient {
		bios, x64, arm64 = "", files.X64HTTP, files.ARM64HTTP
	}
	switch architecture(r) {
	case 0:
		return bios
	case 7, 9, 16:
		return x64
	case 11, 19:
		return arm64
	}
	return ""
}

// architecture reads option 93 (RFC 4578), else "PXEClient:Arch:00007:…". It is -1 when neither says.
func architecture(r *request) int {
	if archs := r.packet.ClientArch(); len(archs) > 0 {
		return int(archs[0])
	}
	if fields := strings.Split(r.vendorClass, ":"); len(fields) > 2 && fields[1] == "Arch" {
		if arch, err := strconv.Atoi(fields[2]); err == nil {
			return arch
		}
	}
	return -1
}
