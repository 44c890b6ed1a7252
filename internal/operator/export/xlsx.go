package export

import (
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
)

// XLSX is CSV's table as a workbook. Its cells are typed as text, so a spreadsheet shows each one
// exactly: it runs no formula, and drops no leading zero.
type XLSX struct{ JSON }

// textFormat is the built-in number format "@". It keeps a cell text after someone edits it.
const textFormat = 49

// lacks keeps out a login that the workbook would alter.
func (XLSX) lacks(a *client.Asset) string {
	if strings.ContainsFunc(a.BMCUsername+a.BMCPassword, notInXML) {
		return "its login holds a control character, which a workbook cannot: `muster export json` can"
	}
	return ""
}

func notInXML(r rune) bool {
	return r < ' ' && !strings.ContainsRune("\t\n\r", r) || r == 0xFFFE || r == 0xFFFF
}

func (x XLSX) write(j *job) error {
	if j.JSON {
		return x.JSON.write(j)
	}
	book := excelize.NewFile()
	defer book.Close() // It only removes temporary files.
	style, err := book.NewStyle(&excelize.Style{NumFmt: textFormat})
	if err != nil {
		return err
	}
	sheet, err := book.NewStreamWriter(book.GetSheetName(0))
	if err != nil {
		return err
	}
	columns := tableColumns(j.Options)
	if err := sheet.SetRow("A1", column.Of(columns, func(f field) any { return f.key })); err != nil {
		return err
	}
	for n, a := range j.assets {
		row := column.Of(columns, func(f field) any { return excelize.Cell{StyleID: style, Value: f.of(a)} })
		if err := sheet.SetRow(fmt.Sprint("A", n+2), row); err != nil {
			return err
		}
	}
	if err := sheet.Flush(); err != nil {
		return err
	}
	return book.Write(j.out)
}
