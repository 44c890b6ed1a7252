package export

import (
	"encoding/base64"
	"encoding/csv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/pkg/client"
)

func TestEveryFormatHoldsAPasswordExactly(t *testing.T) {
	t.Parallel()
	secret := func(out string) string {
		password, _ := base64.StdEncoding.DecodeString(documents(t, out)[0].Get("data.password").Str)
		return string(password)
	}
	readers := map[Format]func(string) string{
		&Metal3{Cluster: cluster}: secret, &Tinkerbell{Cluster: cluster}: secret,
		JSON{}: func(out string) string { return gjson.Get(out, "items.0.bmc_password").Str },
		Ansible{}: func(out string) string {
			return documents(t, "---\n"+out)[0].Get("all.hosts.a.bmc_password").Str
		},
		CSV{}: func(out string) string {
			rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			return rows[1][len(rows[1])-1]
		},
		XLSX{}: func(out string) string { return lastCellAsText(t, out) },
	}
	for _, password := range []string{
		"=1+1", "-a", "+a", "@a", "a,=b;-c", "'a", `"a"\`, " a ", "007", "1e5", "a\tb", "a\nb", "é<&>",
		"{{ a }}#", "_x0041_",
	} {
		for format, read := range readers {
			out, _ := written(t, format, Options{Secrets: true}, host("a", func(a *client.Asset) { a.BMCPassword = password }))
			if got := read(out); got != password {
				t.Errorf("%T holds %q for %q", format, got, password)
			}
		}
	}
}

func TestAWorkbookLeavesOutALoginThatItWouldAlter(t *testing.T) {
	t.Parallel()
	_, result := written(t, XLSX{}, Options{Secrets: true}, host("a", func(a *client.Asset) { a.BMCPassword = "a\x01b" }))
	if result.Written != 0 || len(result.LeftOut) != 1 {
		t.Errorf("got %+v", result)
	}
}

// lastCellAsText returns the first machine's last cell, which must be text and no formula.
func lastCellAsText(t *testing.T, workbook string) string {
	book, err := excelize.OpenReader(strings.NewReader(workbook))
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	// An error shows as a wrong value.
	sheet := book.GetSheetName(0)
	cell, _ := excelize.CoordinatesToCellName(len(tableColumns(Options{Secrets: true})), 2)
	kind, _ := book.GetCellType(sheet, cell)
	formula, _ := book.GetCellFormula(sheet, cell)
	if kind != excelize.CellTypeInlineString || formula != "" {
		t.Errorf("the cell has the type %v and the formula %q", kind, formula)
	}
	value, _ := book.GetCellValue(sheet, cell)
	return value
}

func TestCSVDisarmsADevicesTextAndNamesALoginThatItCannot(t *testing.T) {
	t.Parallel()
	a := host("a", func(a *client.Asset) { a.Model, a.BMCPassword = "=model", "=secret" })
	out, result := written(t, CSV{}, Options{Secrets: true}, a)
	if !strings.Contains(out, ",'=model,") || len(result.Notes) != 2 {
		t.Fatalf("got %s with %v", out, result.Notes)
	}
	if note := result.Notes[1].Text; !strings.Contains(note, "bmc_password") || strings.Contains(note, "=secret") {
		t.Errorf("want the column named, and the password not: %s", note)
	}
}
