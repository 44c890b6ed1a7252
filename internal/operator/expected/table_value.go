package expected

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/internal/util/input"
)

var (
	// Of these, every character counts.
	macColumns    = []columnKey{keyMAC, keyDPUMAC, keyBootMAC, keyNVOSMACs, keyHostNICs}
	serialColumns = []columnKey{keySerial, keySwitchSerial, keyShelfSerial, keyDPUSerial, keyParent}
	loginColumns  = []columnKey{keyUsername, keyPassword, keyDPUUsername, keyDPUPassword}
	// In these, "N/A" and "-" stand for a blank.
	optionalColumns = []columnKey{keyIP, keyDPUIP, keyNVOSIP, keyBootMAC, keyDPUUsername, keyDPUMode, keyDPUPolicy, keyDPUCount, keyRetain, keyPaused, keyParent}
	// In these, so does "TBD", which would otherwise be one rack, slot or name for many devices.
	placeColumns = []columnKey{keyRack, keySlot, keyName, keyHostName}

	// textDate is what a CSV holds of a slot or rack such as 11-12 that a spreadsheet took for a date.
	textDate = regexp.MustCompile(`(?i)^(\d{1,2}[-. ]+` + months + `\.?|` + months + `[-. ]+\d{2}|\d{1,2}[/.]\d{1,2}[/.]20\d\d|20\d\d-\d\d-\d\d)$`)
	// standIn is what people write where they have no password to give.
	standIn = regexp.MustCompile(`(?i)^(tb[acd]|\?+|\*{3,}|•+|x{3,}|"|〃|ditto|(same( as .*)?|as above|see .*|on (the )?(label|tag|sticker))|<.*>)$`)

	spreadsheetError = regexp.MustCompile(`^#(N/A|NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!|SPILL!|#+)$`)
)

const months = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"

const retype = ": format the column as text and enter it again"

// value takes a cell's text, unless what was typed there can no longer be told.
func (t *tableReader) value(col *column, g gridCell) cell {
	g, err := t.readable(col.key, g)
	if err != nil {
		t.faultAt(t.at, col.field, "%v", err)
		return cell{field: col.field, refused: true}
	}
	c := cell{field: col.field, text: g.text}
	password := col.key == keyPassword || col.key == keyDPUPassword
	if !password {
		c.text = unguarded(c.text)
	}
	if cause := t.doubt(col.key, g.form, c.text, password); cause != "" {
		t.faultAt(t.at, c.field, "%s", cause)
		return cell{field: c.field, refused: true}
	}
	if g.struck && g.filled() {
		t.warn(t.at, c.field, "is struck through, and read all the same: delete what no longer holds")
	}
	switch {
	case g.form == asNumber && !allDigits(c.text) && (col.key == keyRack || col.key == keyName || col.key == keyHostName):
		t.warn(t.at, c.field, "is stored as the number %s, so any zeros at its end are lost"+retype, c.text)
	case col.key != keyMAC && slices.Contains(macColumns, col.key) && notKnownYet.MatchString(c.text),
		col.key == keyDPUSerial && notKnownYet.MatchString(c.text) && !strings.EqualFold(c.text, "unknown"):
		t.warn(t.at, c.field, "says %s, which is taken for a blank", quote(c.text))
		c.text = ""
	case col.key == keyPassword && c.text != "" && (absent(c.text) || standIn.MatchString(c.text)):
		t.warn(t.at, c.field, "looks like a note in place of a password, and is kept as it is: leave the cell blank if it is not known")
	case g.form == asDigits && (slices.Contains(loginColumns, col.key) || slices.Contains(serialColumns, col.key)):
		t.warn(t.at, c.field, "is stored as a number, so any zeros in front are lost: check it against the label")
	case password && (scientific.MatchString(c.text) || spreadsheetError.MatchString(c.text)):
		t.warn(t.at, c.field, "looks like what a spreadsheet made of a password, and is kept as it is")
	case slices.Contains(placeColumns, col.key) && awaited(c.text):
		c.text = ""
	case slices.Contains(optionalColumns, col.key) && (absent(c.text) || col.key == keyIP && strings.EqualFold(c.text, "dhcp")):
		c.text = ""
	}
	return c
}

// readable returns a cell as the sheet shows it, unless its column holds a count or a flag.
func (t *tableReader) readable(key columnKey, g gridCell) (gridCell, error) {
	switch {
	case len(g.text) > maxCellBytes:
		return g, fmt.Errorf("is longer than %d bytes", maxCellBytes)
	case key == keyDPUCount || key == keyRetain || key == keyPaused:
		return g, nil
	}
	exact := slices.Contains(macColumns, key) || slices.Contains(serialColumns, key) || slices.Contains(loginColumns, key)
	shown, err := t.asShown(g, exact)
	if err != nil {
		return g, fmt.Errorf("%w%s", err, retype)
	}
	return shown, nil
}

// doubt says why a value cannot be trusted, or returns "". It shows no part of a login.
func (t *tableReader) doubt(key columnKey, f form, text string, password bool) string {
	mac, serial, login := slices.Contains(macColumns, key), slices.Contains(serialColumns, key), slices.Contains(loginColumns, key)
	switch {
	case f == asUncalculated:
		return "holds a formula with no stored result: open the file in a spreadsheet and save it"
	case f == asError || !password && spreadsheetError.MatchString(text):
		return "holds a spreadsheet's error in place of a value" + retype
	case f == asDate, (key == keySlot || key == keyRack) && textDate.MatchString(text):
		return "was turned into a date or time by a spreadsheet" + retype
	case !password && slices.Contains([]string{`"`, "''", "〃", "”", "„", "ditto"}, text):
		return "holds a ditto mark: write the value out"
	case f == asBoolean && (mac || serial || login):
		return "was turned into TRUE or FALSE by a spreadsheet" + retype
	case f == asNumber && login:
		return "was turned into a number by a spreadsheet, so what was typed is not known" + retype
	case f == asNumber && (mac || serial), (mac || serial) && strings.HasSuffix(text, ".0") && allDigits(strings.TrimSuffix(text, ".0")):
		return quote(text) + " was turned into a number by a spreadsheet" + retype
	case mac && allDigits(text) && len(text) < 12 && len(text) > 5:
		return quote(text) + " has fewer than 12 digits, so a spreadsheet may have turned it into a number and dropped its zeros" + retype
	case t.notUnicode && strings.ContainsRune(text, utf8.RuneError):
		return "is not UTF-8 text: save the file as UTF-8, or name its code page, as in --encoding windows-1252"
	case password && strings.ContainsAny(text, "\r\n"):
		return "holds a line break"
	}
	return ""
}

// unguarded tidies a value, and removes what keeps a spreadsheet from reading it as a number: ="0012" or '0012.
func unguarded(text string) string {
	text = input.Tidy(text)
	if len(text) >= len(`=""`) && strings.HasPrefix(text, `="`) && strings.HasSuffix(text, `"`) && strings.Count(text, `"`) == 2 {
		return text[2 : len(text)-1]
	}
	if len(text) > 1 && text[0] == '\'' && strings.Count(text, "'") == 1 && strings.ContainsRune("0123456789=+-@", rune(text[1])) {
		return text[1:]
	}
	return text
}
