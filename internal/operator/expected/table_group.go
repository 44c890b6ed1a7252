package expected

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
)

// groupWord is a heading that stands over several columns, and tells whose they are.
var groupWord = regexp.MustCompile(`^(` + bmcWord.String() + `|` + managementWord.String() + `|dpu|bf[23]|bluefield[23]?)+\d{0,2}` +
	`(s|info|information|details|port|network|interface|access|credentials)?$`)

// joinHeadings makes one row of headings that take two, such as "BMC" and "Host OS" over "MAC, IP" each.
// The lower row alone would pass the host's address or login off as the BMC's.
func joinHeadings(s *sheet) {
	for i := 1; i < len(s.rows); i++ {
		upper, lower := &s.rows[i-1], &s.rows[i]
		if upper.number+1 != lower.number || !slices.ContainsFunc(lower.cells, isPlainMACHeading) || !holdsGroups(upper) {
			continue
		}
		cells, group := make([]gridCell, max(len(upper.cells), len(lower.cells))), ""
		for column := range cells {
			above, own := upper.at(column), lower.at(column)
			if above.filled() {
				group = above.text
			}
			if cells[column] = own; own.blank() {
				cells[column] = above
			} else if !own.merged {
				cells[column].text = headingUnder(group, own.text)
			}
		}
		lower.cells = cells
		s.rows = slices.Delete(s.rows, i-1, i)
	}
}

func isPlainMACHeading(c gridCell) bool {
	text := strings.TrimSpace(c.text)
	return len(text) >= len("mac") && strings.EqualFold(text[:len("mac")], "mac") && accessWords[input.Fold(text)] == keyMAC
}

// holdsGroups takes a word that is alone at the start of its row for a title.
func holdsGroups(r *row) bool {
	isGroup := func(c gridCell) bool { return groupWord.MatchString(input.Fold(c.text)) }
	return len(r.cells) > 1 && slices.ContainsFunc(r.cells[1:], gridCell.filled) && slices.ContainsFunc(r.cells, isGroup) &&
		!slices.ContainsFunc(r.cells, func(c gridCell) bool { return isMAC(c.text) })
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
