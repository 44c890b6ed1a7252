// Package report renders acceptance for the person who must sign: as text, HTML, a workbook or CSV.
// It decides no verdict, and does no I/O but to the writer that it is given.
//
// Begin at outline.go, which arranges the machines for every form. causes.go groups the findings,
// racks.go lays out the racks, and firmware.go and parts.go make the appendices. Each form has a file.
package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/muster/muster/pkg/client"
)

// Site is all that a report is made from.
type Site struct {
	// At is when the verdicts were read. Every time in the report is shown in its zone.
	At time.Time
	// Racks are the racks that were asked for. None means the whole site.
	Racks []string
	// Version is Muster's.
	Version string
	// Items may be in any order.
	Items []client.Assessment
}

// Form is a kind of file.
type Form struct {
	Write func(io.Writer, Site) error
	// NeedsParts says that the items must come with their parts and firmware.
	NeedsParts bool
}

// ForFile picks a form by the ending of a file's name.
func ForFile(name string) (Form, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".html", ".htm":
		return Form{HTML, true}, nil
	case ".xlsx":
		return Form{XLSX, true}, nil
	case ".csv":
		return Form{CSV, false}, nil
	}
	return Form{}, fmt.Errorf("cannot tell the report's form from %q: end the name in .html, .xlsx or .csv", name)
}
