package parse

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
)

var (
	// rackPhrase finds "Rack A01", "Rack no. 7", "Cabinet: B" or "Rack12".
	rackPhrase = regexp.MustCompile(`(?i)(?:^|[^\pL\d])(?:rack|cabinet)` +
		`(?:(?:[ _](?:id|name|number|no)\b\.?)?([ _:#=-]+)([\pL\d]+(?:[-./][\pL\d]+)*)|(\d+))`)
	rackWord = regexp.MustCompile(`(?i)^(rack|cabinet)\b`)
	// furtherRack follows the first rack in "Rack 1 of 4" or "Rack A01 and A02".
	furtherRack = regexp.MustCompile(`(?i)^ *(and|to|of|through|[-–&+,/]) *\pL{0,2}-?\d+\b`)
	// rackModel is a rack's size or design, which names no rack.
	rackModel = regexp.MustCompile(`(?i)^(\d+r?u|nvl\d+\w*|g?b\d00|orv\d)$`)
	// bareRack is a sheet's name such as "A01". It is narrow, to leave out "Sheet1", "H100", "Q3" and "V02".
	bareRack = regexp.MustCompile(`(?i)^[a-uw-z]-?\d\d$`)
	// noRackTitle stands over devices that are in no rack.
	noRackTitle = regexp.MustCompile(`(?i)^(spares?|unracked|not racked|no rack|stock)\b`)
)

// rackIn returns the one rack that a title names, and the title's other words.
func rackIn(title string) (rack string, others []string) {
	if len(title) > expected.MaxText {
		return "", nil
	}
	title = input.Tidy(title)
	for _, m := range rackPhrase.FindAllStringSubmatchIndex(title, -1) {
		var name, separator string
		if m[4] >= 0 {
			name, separator = title[m[4]:m[5]], title[m[2]:m[3]]
		} else {
			name = title[m[6]:m[7]]
		}
		// In "Rack A01-Hosts", the last part is no part of the name.
		if i := strings.LastIndexByte(name, '-'); i > 0 && expected.KindNamed(name[i+1:]) != "" {
			name = name[:i]
		}
		if !looksLikeRack(name, strings.Contains(separator, ":")) {
			continue
		}
		if rack != "" || furtherRack.MatchString(title[m[1]:]) {
			return "", nil
		}
		rack, others = name, words(title[:m[0]]+" "+title[m[1]:])
	}
	return rack, others
}

// looksLikeRack tells the "A01" of "Rack A01" from the "layout" of "Rack layout".
func looksLikeRack(name string, afterColon bool) bool {
	if rackModel.MatchString(name) || expected.Awaited(name) {
		return false
	}
	return afterColon || strings.ContainsAny(name, "0123456789") || len(name) == 1 && name != "U" && name != "u"
}

// rackOfSheet returns the rack that a sheet's name gives, or "".
func rackOfSheet(name string) string {
	if rack, _ := rackIn(name); rack != "" {
		return rack
	}
	// "A01", or "A01 hosts".
	first, rest, _ := strings.Cut(input.Tidy(name), " ")
	if bareRack.MatchString(first) && (rest == "" || expected.KindNamed(rest) != "") {
		return first
	}
	return ""
}

// titleWords may stand beside a rack's name in a title between rows. With others, such as
// "moved to rack A02", it is a remark.
var titleWords = strings.Fields("of in hall row room site dc pod floor continued cont elevation layout " +
	"inventory list tray trays power nvlink gpu cpu psu storage bmc bmcs")

func isTitleWord(word string) bool {
	return len(word) == 1 || strings.ContainsAny(word, "0123456789") || expected.KindNamed(word) != "" ||
		slices.Contains(titleWords, strings.ToLower(word))
}

// noteRackTitle follows the racks that a sheet's titles name. It reports whether the row is such a title.
func (t *tableReader) noteRackTitle(r *sheet.Row) bool {
	title, column := t.titleOf(r)
	if title == "" {
		return false
	}
	rack, others := rackIn(title)
	plain := !slices.ContainsFunc(others, func(word string) bool { return !isTitleWord(word) })
	switch {
	case rack != "" && (plain || t.header == nil):
		t.rack = rack
		return true
	case rack != "":
		t.captionRack = rack // it counts if headings follow
	case t.header == nil:
	case t.header.holds(column, keyRack) && !strings.Contains(title, " ") && looksLikeRack(title, false):
		t.rack = title
		return true
	case rackWord.MatchString(title) || noRackTitle.MatchString(title):
		// The rows below are not plainly in the rack above.
		t.rack = ""
	}
	return false
}

// titleOf returns the text of a row that has one cell, or a label and its value such as "Rack:" and "A01".
// Above the headings, a row may have other notes beside its title.
func (t *tableReader) titleOf(r *sheet.Row) (title string, column int) {
	var filled []int
	for i, c := range r.Cells {
		if c.Filled() {
			filled = append(filled, i)
		}
		if len(filled) > 2 && t.header != nil {
			return "", 0
		}
	}
	text := func(n int) string { return input.Tidy(t.formats.ShownOrStored(r.Cells[filled[n]])) }
	if r.Fault != "" || len(filled) == 0 {
		return "", 0
	}
	if len(filled) == 1 {
		return text(0), filled[0]
	}
	var titles []string
	for n := range filled {
		candidate := text(n)
		if m, _ := readHeading(candidate); m.key == keyRack && n+1 < len(filled) {
			candidate = "Rack " + text(n+1)
		} else if t.header != nil {
			continue
		}
		if rack, _ := rackIn(candidate); rack != "" {
			titles = append(titles, candidate)
		}
	}
	if len(titles) != 1 {
		return "", 0
	}
	return titles[0], filled[0]
}
