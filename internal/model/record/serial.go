package record

import "github.com/muster/muster/pkg/inventory"

// FormerSerial is how inspections.serials lists a part that was removed. No serial in normal form has small letters.
func FormerSerial(serial inventory.Serial) string { return "former:" + string(serial) }
