package redfish

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/pkg/inventory"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"Id":"1","Model":"a\"\\","SerialNumber":12345,"Links":{"Chassis":[{"@odata.id":"/a"},null]}}`,
		`{"Members":[{"@odata.id":"//h/x","MACAddress":"0:1","IPv4Addresses":[{}]},7],"Members@odata.count":1e400}`,
		`{"@odata.id":"https://127.0.0.1/a b\r\n","Attributes":{"\u0000":true,"n":-1},"UefiDevicePath":"MAC(00"}`,
		`{"error":{"@Message.ExtendedInfo":[{"MessageId":"."}]},"DateTime":"2020-01-01T00:00"}`,
		`{"Id":"7","Name":"Bay\u0007 1","SerialNumber":"ABC123","CapacityMiB":1e99,"CapacityBytes":-1,"Status":{"State":7}}`,
		`{"Fans":[{"Name":"F1","Model":"m"},{"Name":"F1","Model":"m"},{"Name":"F1 (1)","Model":"m"}],"DetectorState":"OK"}`,
		`{"Location":{"PartLocationContext":"a","ServiceLabel":"b"},"Links":{"PCIeFunctions":["/"],"PCIeDevice":"x"}}`,
		"\xef\xbb\xbf [NaN,{},[],]", `{"a"`, `"\`, "", strings.Repeat("[", 100),
	} {
		f.Add([]byte(seed))
	}
	c := NewClient(Config{Address: "127.0.0.1:443"})
	f.Fuzz(func(t *testing.T, data []byte) {
		doc := &document{data: data}
		err := doc.index()
		n := doc.root()
		var want any
		if json.Unmarshal(data, &want) == nil && !errors.Is(err, errTooComplex) {
			if err != nil {
				t.Fatalf("valid JSON was refused: %v", err)
			}
			checkSame(t, n, want)
		}

		s, ch, port := systemShape.read("/x", n), chassisShape.read("/x", n), nicShape.read("/x", n)
		option, m := bootOptionShape.read("/x", n), managerShape.read("/x", n)
		texts := []string{
			s.id, s.model, s.serial, ch.partNumber, port.UEFIPath, option.name, m.firmware, decodeRoot(n).oem,
			pcieShape.read("/x", n).Serial, traySerialShape.read("/x", n), macInPath(option.path).String(),
			c.explanation(&reply{doc: doc}), c.taskMessage(n, taskState(n)), n.link().id(),
		}
		texts = append(texts, firmwareName("x", n), lastReset(n), string(taskObstacle(n)))
		texts = append(texts, string((&reply{doc: doc}).obstacle()))
		texts = append(texts, action{n, n}.allowed("ResetType")...)
		if shown := c.redact(string(data)); !utf8.ValidString(shown) {
			t.Errorf("unclean transcript %q", shown)
		}
		for name := range attributesOf(n) {
			texts = append(texts, name)
		}
		texts = append(texts, partTexts(t, n)...)
		nics := listing[nic]{shape: nicShape, collection: n.link(), samples: map[int]*sample{}}
		if err := nics.addPage(n); err != nil {
			texts = append(texts, err.Error())
		}
		for _, text := range texts {
			if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || len(text) > maxLinkBytes {
				t.Errorf("unclean text %q", text)
			}
		}
		target, err := c.resolve(n.link())
		if err == nil && (target[0] != '/' || strings.HasPrefix(target, "//") || strings.ContainsAny(target, " \r\n")) {
			t.Errorf("unsafe target %q", target)
		}
	})
}

// partTexts reads n as each resource of an inspection, merges the results as several listings, and returns their text.
func partTexts(t *testing.T, n node) (texts []string) {
	chassis := decodePartsChassis("x", n)
	found := slices.Concat(powerShape.read("/x", n), thermalShape.read("/x", n), simpleStorageShape.read("/x", n))
	for _, s := range []shape[sighting]{
		processorShape, memoryShape, driveShape, adapterPartShape, powerSupplyShape, fanShape, detectorShape,
	} {
		part := s.read("/x", n)
		part.path = n.link().path()
		found = append(found, part)
	}
	found = slices.DeleteFunc(found, func(s sighting) bool { return s.Kind == "" })
	device := pcieDeviceShape.read("/x", n)
	device.path = n.link().path()
	in := inspection{report: &inventory.Report{}, chassis: []partsChassis{chassis}}
	in.parts.add(slices.Clone(found))
	in.parts.merge(found, viewBaseboard)
	in.parts.match([]sighting{device}, viewPCIe)
	in.addBoards()
	parts := in.parts.components()
	if len(sharedLocations(parts)) > 0 {
		t.Errorf("parts share a location: %+v", parts)
	}
	for _, p := range parts {
		if p.CapacityBytes < 0 || p.PCIe.Lanes < 0 || p.Health == "" || p.Location == "" {
			t.Errorf("nonsense in %+v", p)
		}
		texts = append(texts, p.Location, p.Manufacturer, p.Model, p.PartNumber, p.Serial, p.Firmware)
	}
	kind := kindOfDevice(&device, functionShape.read("/x", n))
	return append(texts, string(kind), portShape.read("/x", n).ID, partsSystemShape.read("/x", n).watched.signs)
}

// checkSame compares the index with what encoding/json made of the same bytes.
func checkSame(t *testing.T, n node, want any) {
	if !utf8.Valid(n.bytes()) {
		return
	}
	switch want := want.(type) {
	case string:
		if n.raw() != want {
			t.Errorf("got %q, want %q", n.raw(), want)
		}
	case []any:
		i := 0
		for item := range n.items() {
			checkSame(t, item, want[i])
			i++
		}
		if i != len(want) {
			t.Errorf("got %d items, want %d", i, len(want))
		}
	case map[string]any:
		last := map[string]node{}
		for key, value := range n.fields() {
			last[key.raw()] = value
		}
		if len(last) != len(want) {
			t.Errorf("got %d keys, want %d", len(last), len(want))
		}
		for key, value := range last {
			checkSame(t, value, want[key])
		}
	}
}
