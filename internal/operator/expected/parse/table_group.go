package parse

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
)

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
