package parse

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
)

// columnKey is what a column holds. Where JSON has a key for that, it is the key.
type columnKey string

const (
	keyMAC          columnKey = "bmc_mac_address"
	keyUsername     columnKey = "bmc_username"
	keyPassword     columnKey = "bmc_password"
	keyIP           columnKey = "bmc_ip_address"
	keySerial       columnKey = "serial_number"
	keySwitchSerial columnKey = "switch_serial_number"
	keyShelfSerial  columnKey = "shelf_serial_number"
	keyKind         columnKey = "kind"
	keyRack         columnKey = "rack_id"
	keySlot         columnKey = "slot"
	keySKU          columnKey = "sku_id"
	keySwitchPort   columnKey = "switch_port"
	keyName         columnKey = "name"
	keyHostName     columnKey = "host_name"
	keyDescription  columnKey = "description"
	keyLabels       columnKey = "labels"
	keyLabel        columnKey = "label:NAME"
	keyMetadata     columnKey = "metadata"
	keyRetain       columnKey = "bmc_retain_credentials"
	keyPaused       columnKey = "default_pause_ingestion_and_poweron"
	keyDPUMode      columnKey = "dpu_mode"
	keyDPUPolicy    columnKey = "dpu_policy"
	keyDPUCount     columnKey = "dpu_count"
	keyDPUSerial    columnKey = "fallback_dpu_serial_numbers"
	keyDPUMAC       columnKey = "dpu_bmc_mac_address"
	keyDPUIP        columnKey = "dpu_bmc_ip_address"
	keyDPUUsername  columnKey = "dpu_bmc_username"
	keyDPUPassword  columnKey = "dpu_bmc_password"
	keyParent       columnKey = "parent"
	keyBootMAC      columnKey = "boot_mac_address"
	keyHostNICs     columnKey = "host_nics"
	keyNVOSMACs     columnKey = "nvos_mac_addresses"
	keyNVOSIP       columnKey = "nvos_ip_address"
	keyIgnore       columnKey = "ignore"
)

func (k columnKey) isOneOf(keys ...columnKey) bool { return slices.Contains(keys, k) }

func (k columnKey) isMAC() bool {
	return k.isOneOf(keyMAC, keyDPUMAC, keyBootMAC, keyNVOSMACs, keyHostNICs)
}

func (k columnKey) isSerial() bool {
	return k.isOneOf(keySerial, keySwitchSerial, keyShelfSerial, keyDPUSerial, keyParent)
}

func (k columnKey) isLogin() bool {
	return k.isOneOf(keyUsername, keyPassword, keyDPUUsername, keyDPUPassword)
}

// singleCells finds the values that a record has once, whether a column or a JSON key gives them.
var singleCells = map[columnKey]func(*expected.Record) *expected.Cell{
	keyMAC:          func(r *expected.Record) *expected.Cell { return &r.MAC },
	keyUsername:     func(r *expected.Record) *expected.Cell { return &r.Username },
	keyPassword:     func(r *expected.Record) *expected.Cell { return &r.Password },
	keyIP:           func(r *expected.Record) *expected.Cell { return &r.IP },
	keySerial:       func(r *expected.Record) *expected.Cell { return &r.Serial },
	keySwitchSerial: func(r *expected.Record) *expected.Cell { return &r.Serial },
	keyShelfSerial:  func(r *expected.Record) *expected.Cell { return &r.Serial },
	keyRack:         func(r *expected.Record) *expected.Cell { return &r.Rack },
	keySlot:         func(r *expected.Record) *expected.Cell { return &r.Slot },
	keySKU:          func(r *expected.Record) *expected.Cell { return &r.SKU },
	keySwitchPort:   func(r *expected.Record) *expected.Cell { return &r.SwitchPort },
	keyName:         func(r *expected.Record) *expected.Cell { return &r.Name },
	keyHostName:     func(r *expected.Record) *expected.Cell { return &r.HostName },
	keyDescription:  func(r *expected.Record) *expected.Cell { return &r.Description },
	keyRetain:       func(r *expected.Record) *expected.Cell { return &r.Retain },
	keyPaused:       func(r *expected.Record) *expected.Cell { return &r.Paused },
	keyDPUMode:      func(r *expected.Record) *expected.Cell { return &r.DPUMode },
	keyDPUPolicy:    func(r *expected.Record) *expected.Cell { return &r.DPUPolicy },
	keyDPUCount:     func(r *expected.Record) *expected.Cell { return &r.DPUCount },
	keyNVOSIP:       func(r *expected.Record) *expected.Cell { return &r.NVOSIP },
}

// meaning is what a heading says.
type meaning struct {
	key columnKey
	// dpu is the number in "DPU 2 MAC", counted from 1; 0 if there is none.
	dpu   int
	label string
}

// certainty ranks headings of one meaning: beside "BMC MAC", a plain "MAC" is some other port's.
type certainty int

const (
	vague certainty = iota
	likely
	certain
	mapped
)

// Headings are compared folded. Each key is also a heading.
var (
	headingWords = map[columnKey]string{
		keySerial: "serial serialno serialnr serialnum sn servicetag svctag stag chassisserial chassisserialnumber " +
			"chassisserialno chassissn systemserial systemserialnumber systemsn productserial productserialnumber " +
			"trayserial trayserialnumber traysn",
		keySwitchSerial: "switchserial switchsn",
		keyShelfSerial:  "shelfserial shelfsn powershelfserial powershelfserialnumber",
		keyKind:         "type devicetype devicekind equipmenttype hardwaretype assettype componenttype",
		keyRack:         "rack rackname racknumber rackno racklabel cabinet cabinetid",
		keySlot: "slotnumber slotno slotid rackslot u ru unit rackunit racku uposition upos position " +
			"rackposition elevation",
		keySKU:         "sku",
		keySwitchPort:  "bmcswitchport mgmtswitchport managementswitchport oobswitchport circuitid",
		keyName:        "metadataname devicename machinename servername nodename",
		keyHostName:    "",
		keyDescription: "metadatadescription",
		keyLabels:      "metadatalabels",
		keyMetadata:    "",
		keyRetain:      "retaincredentials",
		keyPaused:      "paused",
		keyDPUMode:     "",
		keyDPUPolicy:   "",
		keyDPUCount:    "numberofdpus numdpus dpuqty dpuquantity",
		keyDPUSerial:   "fallbackdpuserials fallbackdpuserialnumber",
		keyParent:      "parenthost parentserial parentserialnumber installedin",
		keyBootMAC:     "bootmac pxemac pxemacaddress",
		keyHostNICs:    "",
		keyNVOSMACs:    "nvosmac nvosmacs nvosmacaddress nvosmac1 nvosmac2",
		keyNVOSIP:      "nvosip",
	}
	plainHeadings = withKeys(headingWords)
	// accessWords need a word such as BMC beside them to be certain.
	accessWords = expected.ByWord(map[columnKey]string{
		keyMAC:      "mac macs macaddress macaddresses macaddr macid ethernetaddress hardwareaddress hwaddress",
		keyUsername: "username user userid login loginname account",
		keyPassword: "password pass passwd pwd pw",
		keyIP:       "ip ips ipaddress ipaddresses ipaddr ipv4 ipv4address staticip reservedip fixedip",
	})
	dpuKeys = map[columnKey]columnKey{keyMAC: keyDPUMAC, keyIP: keyDPUIP, keyUsername: keyDPUUsername,
		keyPassword: keyDPUPassword}

	bmcWord        = regexp.MustCompile(`bmc|ipmi|idrac\d*|ilo\d*|xcc|cimc|redfish`)
	managementWord = regexp.MustCompile(`management|mgmt|oob`)
	fillerWord     = regexp.MustCompile(`default|factory|initial|(required|optional|mandatory)$`)
	dpuHeading     = regexp.MustCompile(`^(\D*)(?:dpu|bf[23]|bluefield[23]?)(?:dpu)?(\d{0,2})(\D*)(\d{0,2})$`)
	dpuSerialWord  = regexp.MustCompile(`^(serial(number|no)?|sn)s?$`)
	hostSerial     = regexp.MustCompile(`^(host|server|node|machine)(serial(number|no)?|sn)$`)
	labelHeading   = regexp.MustCompile(`(?i)^(?:metadata\.)?labels?\s*[:.]\s*(\S.*)$`)
)

func withKeys(table map[columnKey]string) map[string]columnKey {
	index := expected.ByWord(table)
	for key := range table {
		index[input.Fold(string(key))] = key
	}
	return index
}

// readHeading returns the zero meaning for a heading that it does not know.
func readHeading(heading string) (meaning, certainty) {
	if len(heading) > expected.MaxText {
		return meaning{}, vague
	}
	if m := labelHeading.FindStringSubmatch(input.Tidy(heading)); m != nil {
		return meaning{key: keyLabel, label: m[1]}, certain
	}
	folded := input.Fold(heading)
	word := fillerWord.ReplaceAllString(folded, "")
	if word == input.Fold(string(keySwitchPort)) {
		return meaning{key: keySwitchPort}, likely // beside "BMC Switch Port", it is another cable's
	}
	if key := cmp.Or(plainHeadings[folded], plainHeadings[word]); key != "" {
		return meaning{key: key}, certain
	}
	if m := dpuHeading.FindStringSubmatch(word); m != nil {
		return readDPUHeading(m[1]+m[3], m[2]+m[4])
	}
	if hostSerial.MatchString(word) {
		return meaning{key: keySerial}, likely
	}
	if bmcWord.MatchString(word) {
		rest := strings.TrimPrefix(managementWord.ReplaceAllString(bmcWord.ReplaceAllString(word, ""), ""), "host")
		return meaning{key: accessWords[rest]}, certain
	}
	if managementWord.MatchString(word) {
		return meaning{key: accessWords[managementWord.ReplaceAllString(word, "")]}, likely
	}
	return meaning{key: accessWords[word]}, vague
}

// readDPUHeading leaves "DPU OOB MAC" unknown: that port is not the card's BMC.
func readDPUHeading(rest, number string) (m meaning, _ certainty) {
	if n, err := strconv.Atoi(number); err == nil {
		m.dpu = n + 1 // some sheets count from 0
	}
	if dpuSerialWord.MatchString(rest) {
		m.key = keyDPUSerial
		return m, certain
	}
	m.key = dpuKeys[accessWords[bmcWord.ReplaceAllString(rest, "")]]
	if bmcWord.MatchString(rest) {
		return m, certain
	}
	return m, vague
}

// likeliest are the headings to suggest for a misspelt one.
var likeliest = []string{"BMC MAC", "BMC MAC address", "BMC username", "BMC password", "BMC IP address",
	"Serial number", "Serial", "Service tag", "Password", "Username", "DPU serial", "Description"}

func suggestHeading(heading string) (string, bool) {
	if meant, ok := input.Closest(heading, likeliest); ok {
		return meant, true
	}
	var names []string
	for _, key := range slices.Sorted(maps.Keys(headingWords)) {
		if len(key) >= len("rack_id") { // a shorter key is close to too many words
			names = append(names, string(key))
		}
	}
	return input.Closest(heading, names)
}

// groupWord is a heading that stands over several columns, and tells whose they are.
var groupWord = regexp.MustCompile(`^(` + bmcWord.String() + `|` + managementWord.String() +
	`|dpu|bf[23]|bluefield[23]?)+\d{0,2}(s|info|information|details|port|network|interface|access|credentials)?$`)

// joinHeadings makes one row of headings that take two, such as "BMC" and "Host OS" over "MAC, IP" each.
// The lower row alone would pass the host's address or login off as the BMC's.
func joinHeadings(s *sheet.Sheet) {
	for i := 1; i < len(s.Rows); i++ {
		upper, lower := &s.Rows[i-1], &s.Rows[i]
		if upper.Number+1 != lower.Number || !slices.ContainsFunc(lower.Cells, isPlainMACHeading) ||
			!holdsGroups(upper) {
			continue
		}
		cells, group := make([]sheet.Cell, max(len(upper.Cells), len(lower.Cells))), ""
		for column := range cells {
			above, own := upper.At(column), lower.At(column)
			if above.Filled() {
				group = above.Text
			}
			cells[column] = own
			if own.Blank() {
				cells[column] = above
			} else if !own.Merged {
				cells[column].Text = headingUnder(group, own.Text)
			}
		}
		lower.Cells = cells
		s.Rows = slices.Delete(s.Rows, i-1, i)
	}
}

func isPlainMACHeading(c sheet.Cell) bool {
	text := strings.TrimSpace(c.Text)
	return len(text) >= len("mac") && strings.EqualFold(text[:len("mac")], "mac") &&
		accessWords[input.Fold(text)] == keyMAC
}

// holdsGroups takes a word that is alone at the start of its row for a title.
func holdsGroups(r *sheet.Row) bool {
	isGroup := func(c sheet.Cell) bool { return groupWord.MatchString(input.Fold(c.Text)) }
	return r.FilledFrom(1) && slices.ContainsFunc(r.Cells, isGroup) &&
		!slices.ContainsFunc(r.Cells, func(c sheet.Cell) bool { return expected.IsMAC(c.Text) })
}

// headingUnder leaves a heading such as "Rack" as it is, unless its group makes another of it.
func headingUnder(group, heading string) string {
	if m := groupWord.FindStringSubmatch(input.Fold(group)); m != nil {
		group = input.Tidy(group)
		if filler := m[2]; len(filler) <= len(group) && strings.EqualFold(group[len(group)-len(filler):], filler) {
			group = group[:len(group)-len(filler)]
		}
	}
	joined := strings.TrimSpace(input.Tidy(group) + " " + input.Tidy(heading))
	whole, _ := readHeading(joined)
	alone, certainty := readHeading(heading)
	// "Server" over "Serial" is the serial, and "Host OS" over "IP" is nothing that Muster reads.
	if whole.key != "" && whole.key != alone.key || certainty == vague && alone.key != "" {
		return joined
	}
	return heading
}
