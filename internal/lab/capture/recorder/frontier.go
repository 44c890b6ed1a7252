package recorder

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/capture"
)

const root = "/redfish/v1"

var (
	// avoided are resources that are all secret, endless, the same on every BMC, or on which even a GET may act.
	avoided = regexp.MustCompile(`(?i)/(\w*Sessions|\w*Certificates|\w*Keys|Licenses|Entries|MetricReports)/` +
		`|/(LogServices/[^/]+/.+|Entries|Actions(/.*)?|JsonSchemas(/.*)?|Schemas(/.*)?` +
		`|SchemaStore/.*|Registries(/.*)?|RegistryStore/.*|\$metadata|odata|SSE|attachment)$`)
	// essential are read first, so that a recording that is cut short still shows the machine.
	essential = regexp.MustCompile(`(?i)^/redfish/v1/((Systems|Chassis|Managers)(/[^/]+` +
		`(/(EthernetInterfaces|NetworkAdapters|PCIeDevices|BootOptions|Bios|Assembly)(/[^/]+)?)?)?` +
		`|UpdateService(/FirmwareInventory(/[^/]+)?)?|AccountService(/Accounts(/[^/]+)?)?)$`)
	// parts are read next, ahead of the sensors, metrics and settings that make up most of a tree.
	parts = regexp.MustCompile(`(?i)/(Processors|Memory|Storage|SimpleStorage|Drives|Power|Thermal|PowerSubsystem` +
		`|ThermalSubsystem|PowerSupplies|Fans|LeakDetection|LeakDetectors|Alarms|Ports|NetworkPorts|PCIeDevice` +
		`|PCIeFunctions?|SimpleStorage/Controllers)(/[^/]+)?$|/Sensors(/[^/]*leak[^/]*)?$`)
	// notToRead are the keys whose values are for writing to, streaming or downloading.
	notToRead = regexp.MustCompile(`(?i)^(target|@odata\.context)$|ur[il]$`)

	// unlinked are resources that clients look for even where no link leads to them.
	unlinked = []struct {
		parent   *regexp.Regexp
		children []string
	}{
		{regexp.MustCompile(`^/redfish/v1$`), []string{"Systems", "Chassis", "Managers"}},
		{regexp.MustCompile(`^/redfish/v1/Chassis/[^/]+$`), []string{"PowerSubsystem"}},
		{regexp.MustCompile(`/UpdateService$`), []string{"FirmwareInventory"}},
		{regexp.MustCompile(`/Systems/(?i:Bluefield)[^/]*$`),
			[]string{"Oem/Nvidia", root + "/UpdateService/FirmwareInventory/DPU_SYS_IMAGE"}},
		{regexp.MustCompile(`/Chassis/[^/]+/NetworkAdapters/(?i:Bluefield)[^/]*$`), []string{"NetworkDeviceFunctions/0"}},
	}
)

// place is a resource to read: its key in the tree, and its URI as the BMC spelt it.
type place struct {
	path, uri string
	guessed   bool
}

// frontier holds the resources that are known and not yet read, breadth first.
type frontier struct {
	host string
	seen map[string]bool
	// The queues are read in this order.
	first, parts, rest []place
}

func (f *frontier) empty() bool { return len(f.first)+len(f.parts)+len(f.rest) == 0 }

func (f *frontier) take() (p place) {
	switch {
	case len(f.first) > 0:
		p, f.first = f.first[0], f.first[1:]
	case len(f.parts) > 0:
		p, f.parts = f.parts[0], f.parts[1:]
	default:
		p, f.rest = f.rest[0], f.rest[1:]
	}
	return p
}

// follow notes where a body leads, and makes its links to the BMC itself relative, as a replay needs them.
func (f *frontier) follow(path string, body object) {
	capture.EditStrings(body, func(_ object, key, text string) string {
		link, ok := f.own(text)
		if !ok {
			return text
		}
		if !notToRead.MatchString(key) {
			f.add(link, false)
		}
		return link
	})
	for _, u := range unlinked {
		if u.parent.MatchString(path) && body["error"] == nil {
			for _, child := range u.children {
				if !strings.HasPrefix(child, root) {
					child = path + "/" + child
				}
				f.add(child, true)
			}
		}
	}
}

// own returns a link into this BMC's tree, without its host.
func (f *frontier) own(s string) (link string, ok bool) {
	if strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "//") {
		u, err := url.Parse(s)
		if err != nil || !strings.EqualFold(u.Hostname(), f.host) {
			return "", false
		}
		u.Scheme, u.User, u.Host = "", nil, ""
		s = u.String()
	}
	s = "/" + strings.TrimPrefix(s, "/")
	return s, strings.HasPrefix(strings.ToLower(s), root+"/")
}

func (f *frontier) add(uri string, guessed bool) {
	if end := strings.IndexAny(uri, "?#"); end >= 0 {
		uri = uri[:end]
	}
	p := place{strings.TrimRight(uri, "/"), uri, guessed}
	plain, err := url.PathUnescape(p.path)
	if err != nil {
		plain = p.path
	}
	if f.seen[plain] {
		return
	}
	f.seen[plain] = true
	switch {
	case avoided.MatchString(plain), slices.Contains(strings.Split(plain, "/"), ".."):
	case essential.MatchString(plain):
		f.first = append(f.first, p)
	case parts.MatchString(plain):
		f.parts = append(f.parts, p)
	default:
		f.rest = append(f.rest, p)
	}
}
