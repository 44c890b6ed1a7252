package api

import (
	"github.com/muster/muster/internal/operator/expected/parse"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// ImportRequest is now in pkg/client.
type ImportRequest client.ImportRequest

// Options returns what says how to read the file.
func (r *ImportRequest) Options() parse.Options {
	return parse.Options{
		Kind: inventory.Kind(r.Kind), Columns: r.Columns, Sheets: r.Sheets, Encoding: r.Encoding,
		Username: r.Username, Password: (*inventory.Password)(r.Password),
	}
}
