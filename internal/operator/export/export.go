// Package export writes the inventory in the forms that other tools take, with a file for each tool.
// It does no I/O of its own. Begin at [Write].
package export

import (
	"bufio"
	"fmt"
	"io"
	"net/netip"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Format is one target, with its settings.
type Format interface {
	// Check says what is wrong with the settings.
	Check() error
	// lacks says what keeps a machine out, or returns "".
	lacks(*client.Asset) string
	write(*job) error
}

// Options hold for every format.
type Options struct {
	// Secrets says that the logins were asked for.
	Secrets bool
	// Verdicts adds a column to the tables, for an export that may hold machines which are not accepted.
	Verdicts bool
	// JSON asks for the target's JSON form in place of YAML or CSV.
	JSON bool
}

// Remark is something that the operator should know about one machine.
type Remark struct {
	Name   string
	BMCMAC inventory.MAC
	Text   string
}

type Result struct {
	Written int
	// LeftOut are machines that lack something that the target needs. Notes concern those written.
	LeftOut, Notes []Remark
	// Advice concerns the export as a whole.
	Advice []string
}

type job struct {
	Options
	Result

	site   *client.Handoff
	assets []*client.Asset
	out    *bufio.Writer
}

func (j *job) note(a *client.Asset, format string, args ...any) {
	j.Notes = append(j.Notes, Remark{a.Name, a.BMCMAC, fmt.Sprintf(format, args...)})
}

// Write writes each machine that the format can take, and accounts for the rest.
func Write(w io.Writer, f Format, h *client.Handoff, opts Options) (Result, error) {
	j := &job{Options: opts, site: h, out: bufio.NewWriterSize(w, 64<<10)}
	_, needsLogin := f.(interface{ holdsSecret() })
	for i := range h.Items {
		a := &h.Items[i]
		lacks := f.lacks(a)
		if lacks == "" && needsLogin {
			lacks = a.NoLogin
		}
		if lacks != "" {
			j.LeftOut = append(j.LeftOut, Remark{a.Name, a.BMCMAC, lacks})
			continue
		}
		j.assets = append(j.assets, a)
		if a.NoLogin != "" {
			j.note(a, "has no login here: %s", a.NoLogin)
		}
		if a.NameTaken != "" {
			j.note(a, "has a suffix, since an older machine is %s: give its entry a name of its own", a.NameTaken)
		}
	}
	j.Written = len(j.assets)
	if err := f.write(j); err != nil {
		return j.Result, err
	}
	return j.Result, j.out.Flush()
}

// addr is "" for an address that is not set.
func addr(a netip.Addr) string {
	if !a.IsValid() {
		return ""
	}
	return a.String()
}

// object is part of a document. Its values are objects, lists ([]any) and scalars.
type object map[string]any

// set leaves out a value that is empty.
func (o object) set(key, value string) {
	if value != "" {
		o[key] = value
	}
}
