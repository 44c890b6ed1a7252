// Package operator is what an operator asks of a site and does to it. The work is in three packages,
// each of which may import only those before it:
//
//   - query reads the stored state.
//   - diagnose says why something is stuck, and what to do.
//   - command changes the stored state.
//
// Site joins the three for the API, and for callers in the same process. The packages expected and export
// hold the formats of files, and adopt and discover run on the operator's own machine.
package operator

import (
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/operator/diagnose"
	"github.com/muster/muster/internal/operator/query"
)

// Site has every query, diagnosis and command of one site.
type Site struct {
	query.Reader
	diagnose.Diagnoser
	command.Runner
}

// NewSite returns the Site that works on env's database.
func NewSite(env *worker.Env) Site {
	reader := query.Reader{Env: env}
	return Site{reader, diagnose.Diagnoser{Reader: reader}, command.Runner{Reader: reader}}
}
