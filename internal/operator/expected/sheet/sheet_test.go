package sheet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

func TestRowsAndCellsAreBounded(t *testing.T) {
	one := Row{Cells: []Cell{{Text: string(inventory.KindHost)}}}
	for want, a := range map[string]usage{"160000 rows": {rows: MaxRows - 1}, "4000000 cells": {cells: maxCells - 1}} {
		if first, second := a.addRow(&Sheet{}, one), a.addRow(&Sheet{}, one); first != nil || !strings.Contains(fmt.Sprint(second), want) {
			t.Errorf("got %v, then %v; want %s", first, second, want)
		}
	}
}

// FuzzNumberFormat wants a serial's digits whole, whatever its format.
func FuzzNumberFormat(f *testing.F) {
	for _, code := range []string{`"SN"000000`, `00\:00`, `0,`, `[>100]"x";0`, `#-#;;;@`, `[Red]General`, `"a"@`} {
		f.Add(code, uint32(471100))
	}
	f.Fuzz(func(t *testing.T, code string, number uint32) {
		const id = 164
		formats := NewFormatter()
		formats.codes[id] = code
		digits := fmt.Sprint(number)
		stored := customFormat(id, code).numberCell(digits)
		formats.ShownOrStored(stored)
		serial, err := formats.AsShown(stored, true)
		refused := err != nil || serial.Form == AsNumber || serial.Form == AsDate
		if !refused && !holdsInOrder(serial.Text, digits) {
			t.Fatalf("%s as %q gives %q", digits, code, serial.Text)
		}
	})
}
