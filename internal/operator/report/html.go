package report

import (
	"bufio"
	_ "embed"
	"html/template"
	"io"
	"strings"

	"github.com/muster/muster/internal/util/text"
)

const (
	// With more racks than this, elevations have no room for names.
	mostNamedRacks = 12
	// With more parts than this, which take some 40 pages, each rack's are folded away until the reader opens them.
	mostUnfoldedParts = 3000
	// A list that asks for no repair shows this many rows, or machines in a row, and folds the rest away.
	mostUnfoldedRows = 10
)

var (
	//go:embed report.html
	pageSource string
	//go:embed report.css
	pageStyle string
)

func pageTemplate() (*template.Template, error) {
	return template.New("report").Funcs(template.FuncMap{
		"number": number, "count": count, "capital": capital, "countParts": countParts,
		"style":       func() template.CSS { return template.CSS(pageStyle) },
		"signatories": func() []string { return signatories },
		"unfolded":    func(n int) bool { return n <= mostUnfoldedRows },
		"titles":      func(list []*machine) string { return some(list, len(list), (*machine).Title) },
		"someTitles":  func(list []*machine) string { return some(list, 3, (*machine).Title) },
		"keys": func(m *machine) string {
			return join(" · ", otherThanLabel(m, m.Serial), otherThanLabel(m, m.BMCMAC.String()))
		},
	}).Parse(withoutIndents(pageSource))
}

// withoutIndents takes out the template's own layout, which would be repeated for every machine.
func withoutIndents(source string) string {
	var b strings.Builder
	for line := range strings.Lines(source) {
		b.WriteString(strings.TrimSpace(line))
	}
	return b.String()
}

// HTML writes the whole report as one page, which has no script and loads nothing.
func HTML(w io.Writer, s Site) error {
	page, err := pageTemplate()
	if err != nil {
		return err
	}
	o, out := newOutline(s), bufio.NewWriterSize(w, 64<<10)
	// The template escapes markup. Escaping spells out what would reorder the text around it, or act on a terminal.
	err = page.Execute(text.Escaping(out), struct {
		*outline
		Dense, Folded bool
	}{o, len(o.Racks) > mostNamedRacks, countParts(o.Machines) > mostUnfoldedParts && len(o.Racks) > 1})
	if err != nil {
		return err
	}
	return out.Flush()
}
