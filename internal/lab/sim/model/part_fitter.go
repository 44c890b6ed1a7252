package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// fitter adds parts to a model's bodies. Sizes are in bytes, as for [docs.add], and follow the captures.
type fitter struct {
	docs
	serials int
}

// firstFittedSerial is above every index of [tree.PartSerial] that a model gives its boards and cards.
const firstFittedSerial = 100

func (f *fitter) serial() string {
	f.serials++
	return tree.PartSerial.At(firstFittedSerial + f.serials).Text()
}

// place is a part's id in its collection, and the label on its slot.
type place struct{ id, label string }

// places numbers a row of slots, from first to last.
func places(id, label string, first, last int) []place {
	var row []place
	for n := first; n <= last; n++ {
		row = append(row, place{fmt.Sprintf(id, n), fmt.Sprintf(label, n)})
	}
	return row
}

func labelled(label string) object {
	return object{"PartLocation": object{"LocationType": "Slot", "ServiceLabel": label}}
}

func pcieLink(lanes, generation int) object {
	kind := "Gen" + strconv.Itoa(generation)
	return object{"LanesInUse": lanes, "MaxLanes": lanes, "PCIeType": kind, "MaxPCIeType": kind}
}

// extend gives a resource more properties, in place of as much of its padding.
func (f *fitter) extend(uri string, more object) {
	body := f.docs[uri]
	before, _ := json.Marshal(body) // it holds only plain values
	delete(child(body, "Oem"), "Simulated")
	maps.Copy(body, more)
	pad(body, len(before))
}

// list returns the path of a collection under a resource, which it adds and links to at first use.
func (f *fitter) list(parent, name, of string) string {
	uri := parent + "/" + name
	if f.docs[uri] == nil {
		f.extend(parent, object{name: f.collection(uri, of)})
	}
	return uri
}

// subsystem is [fitter.list] for a resource that is no collection.
func (f *fitter) subsystem(parent, name string) string {
	uri := parent + "/" + name
	if f.docs[uri] == nil {
		f.extend(parent, object{name: f.add(uri, name+".v1_1_0", 290, object{"Status": healthy()})})
	}
	return uri
}

// part adds a resource that shows a part.
func (f *fitter) part(m mark, uri, schema string, size int, body object) string {
	if body["Status"] == nil {
		body["Status"] = object{"Health": "OK", "State": "Enabled"}
	}
	f.add(uri, schema, size, body)
	f.docs[uri][partKey] = m
	return uri
}

// adopt makes a part of resources that the model has already.
func (f *fitter) adopt(m mark, uris ...string) {
	for _, uri := range uris {
		if f.docs[uri]["Status"] == nil {
			f.extend(uri, object{"Status": healthy()})
		}
		f.docs[uri][partKey] = m
	}
}

func (f *fitter) processor(kind inventory.PartKind, system string, at place, size int, body object) string {
	body["Name"], body["ProcessorType"] = "Processor", "GPU"
	if kind == inventory.PartCPU {
		body["ProcessorType"], body["Socket"] = "CPU", at.label
	}
	uri := f.list(system, "Processors", "Processor") + "/" + at.id
	return f.part(mark{kind: kind, location: at.label}, uri, "Processor.v1_15_0", size, body)
}

func (f *fitter) memory(m mark, system, id string, size int, body object) string {
	return f.part(m, f.list(system, "Memory", "Memory")+"/"+id, "Memory.v1_16_0", size, body)
}

// storage adds a system's controller, which lists the drives at the paths given.
func (f *fitter) storage(system, id string, drives []string) {
	f.add(f.list(system, "Storage", "Storage")+"/"+id, "Storage.v1_13_0", 900, object{
		"Drives": links(drives...), "Drives@odata.count": len(drives), "Status": healthy(),
	})
}

// drive adds an NVMe drive at each of the paths.
func (f *fitter) drive(label, maker, model string, bytes int64, size int, uris ...string) {
	serial := f.serial()
	for _, uri := range uris {
		f.part(mark{kind: inventory.PartDrive, location: label}, uri, "Drive.v1_15_0", size, object{
			"Name": label, "Manufacturer": maker, "Model": model, "SerialNumber": serial, "Revision": "1.4.2",
			"CapacityBytes": bytes, "MediaType": "SSD", "Protocol": "NVMe", "FailurePredicted": false,
			"PhysicalLocation": labelled(label),
		})
	}
}

// leakDetectors adds a chassis's list of detectors, which may be empty.
func (f *fitter) leakDetectors(enclosure string, ids ...string) {
	detection := f.subsystem(f.subsystem(enclosure, "ThermalSubsystem"), "LeakDetection")
	collection := f.list(detection, "LeakDetectors", "LeakDetector")
	for _, id := range ids {
		f.part(mark{kind: inventory.PartLeakDetector, location: id}, collection+"/"+id, "LeakDetector.v1_1_0", 0, object{
			"DetectorState": "OK", "LeakDetectorType": "Moisture",
		})
	}
}

// pciFunction gives a PCIe device the function that says what class of device it is.
func (f *fitter) pciFunction(device, id, class string) {
	f.add(f.list(device, "PCIeFunctions", "PCIeFunction")+"/"+id, "PCIeFunction.v1_2_3", 700, object{
		"DeviceClass": class, "Status": healthy(),
	})
}
