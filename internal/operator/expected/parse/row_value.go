package parse

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
)

var (
	// In these, "N/A" and "-" stand for a blank.
	optionalColumns = []columnKey{keyIP, keyDPUIP, keyNVOSIP, keyBootMAC, keyDPUUsername, keyDPUMode, keyDPUPolicy,
		keyDPUCount, keyRetain, keyPaused, keyParent}
	// In these, so does "TBD", which would otherwise be one rack, slot or name for many devices.
	placeColumns = []columnKey{keyRack, keySlot, keySwitchPort, keyName, keyHostName}

	// textDate is what a CSV holds of a slot or rack such as 11-12 that a spreadsheet took for a date.
	textDate = regexp.MustCompile(`(?i)^(\d{1,2}[-. ]+` + months + `\.?|` + months + `[-. ]+\d{2}` +
		`|\d{1,2}[/.]\d{1,2}[/.]20\d\d|20\d\d-\d\d-\d\d)$`)
	// passwordNote is what people write where they have no password to give.
	passwordNote = regexp.MustCompile(
		`(?i)^(tb[acd]|\?+|\*{3,}|•+|x{3,}|"|〃|ditto|(same( as .*)?|as above|see .*|on (the )?(label|tag|sticker))|<.*>)$`)

	spreadsheetError = regexp.MustCompile(`^#(N/A|NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!|SPILL!|#+)$`)
)

// maxCellBytes is about what a spreadsheet allows.
const maxCellBytes = 32 << 10

const months = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"

const retype = ": format the column as text and enter it again"

// value takes a cell's text, unless what was typed there can no longer be told.
func (t *tableReader) value(col *column, g sheet.Cell) expected.Cell {
	g, err := t.readable(col.key, g)
	if err != nil {
		t.faultAt(t.At, col.field, "%v", err)
		return expected.Cell{Field: col.field, Refused: true}
	}
	c := expected.Cell{Field: col.field, Text: g.Text}
	password := col.key == keyPassword || col.key == keyDPUPassword
	if !password {
		c.Text = expected.Unguarded(c.Text)
	}
	if cause := t.distrust(col.key, g.Form, c.Text, password); cause != "" {
		t.faultAt(t.At, c.Field, "%s", cause)
		return expected.Cell{Field: c.Field, Refused: true}
	}
	if g.Struck && g.Filled() {
		t.Warn(t.At, c.Field, "is struck through, and read all the same: delete what no longer holds")
	}
	switch {
	case g.Form == sheet.AsNumber && !expected.AllDigits(c.Text) && col.key.isOneOf(keyRack, keyName, keyHostName):
		t.Warn(t.At, c.Field, "is stored as the number %s, so any zeros at its end are lost"+retype, c.Text)
	case col.key != keyMAC && col.key.isMAC() && expected.NotKnownYet(c.Text),
		col.key == keyDPUSerial && expected.NotKnownYet(c.Text) && !strings.EqualFold(c.Text, "unknown"):
		t.Warn(t.At, c.Field, "says %s, which is taken for a blank", expected.Quote(c.Text))
		c.Text = ""
	case col.key == keyPassword && c.Text != "" && (expected.Absent(c.Text) || passwordNote.MatchString(c.Text)):
		t.Warn(t.At, c.Field,
			"looks like a note in place of a password, and is kept as it is: leave the cell blank if it is not known")
	case g.Form == sheet.AsDigits && (col.key.isLogin() || col.key.isSerial()):
		t.Warn(t.At, c.Field, "is stored as a number, so any zeros in front are lost: check it against the label")
	case password && (expected.Scientific.MatchString(c.Text) || spreadsheetError.MatchString(c.Text)):
		t.Warn(t.At, c.Field, "looks like what a spreadsheet made of a password, and is kept as it is")
	case col.key.isOneOf(placeColumns...) && expected.Awaited(c.Text),
		col.key.isOneOf(optionalColumns...) && expected.Absent(c.Text),
		col.key == keyIP && strings.EqualFold(c.Text, "dhcp"):
		c.Text = ""
	}
	return c
}

// readable returns a cell as the sheet shows it, unless its column holds a count or a flag.
func (t *tableReader) readable(key columnKey, g sheet.Cell) (sheet.Cell, error) {
	switch {
	case len(g.Text) > maxCellBytes:
		return g, fmt.Errorf("is longer than %d bytes", maxCellBytes)
	case key.isOneOf(keyDPUCount, keyRetain, keyPaused):
		return g, nil
	}
	exact := key.isMAC() || key.isSerial() || key.isLogin() // in these, every character counts
	shown, err := t.formats.AsShown(g, exact)
	if err != nil {
		return g, fmt.Errorf("%w%s", err, retype)
	}
	return shown, nil
}

// distrust says why a value cannot be trusted, or returns "". It shows no part of a login.
func (t *tableReader) distrust(key columnKey, f sheet.Form, text string, password bool) string {
	mac, serial, login := key.isMAC(), key.isSerial(), key.isLogin()
	whole, endsInZero := strings.CutSuffix(text, ".0")
	switch {
	case f == sheet.AsUncalculated:
		return "holds a formula with no stored result: open the file in a spreadsheet and save it"
	case f == sheet.AsError || !password && spreadsheetError.MatchString(text):
		return "holds a spreadsheet's error in place of a value" + retype
	case f == sheet.AsDate, (key == keySlot || key == keyRack) && textDate.MatchString(text):
		return "was turned into a date or time by a spreadsheet" + retype
	case !password && slices.Contains([]string{`"`, "''", "〃", "”", "„", "ditto"}, text):
		return "holds a ditto mark: write the value out"
	case f == sheet.AsBoolean && (mac || serial || login):
		return "was turned into TRUE or FALSE by a spreadsheet" + retype
	case f == sheet.AsNumber && login:
		return "was turned into a number by a spreadsheet, so what was typed is not known" + retype
	case (mac || serial) && (f == sheet.AsNumber || endsInZero && expected.AllDigits(whole)):
		return expected.Quote(text) + " was turned into a number by a spreadsheet" + retype
	case mac && expected.AllDigits(text) && len(text) < 12 && len(text) > 5:
		return expected.Quote(text) + " has fewer than 12 digits, " +
			"so a spreadsheet may have turned it into a number and dropped its zeros" + retype
	case t.notUnicode && strings.ContainsRune(text, utf8.RuneError):
		return "is not UTF-8 text: save the file as UTF-8, or name its code page, as in --encoding windows-1252"
	case password && strings.ContainsAny(text, "\r\n"):
		return "holds a line break"
	}
	return ""
}
