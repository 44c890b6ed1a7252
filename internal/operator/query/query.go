// Package query reads a site for its operator, and changes nothing. Its answers are the types of pkg/client.
//
// Each file answers one question and is named for it. Begin with resolve.go, which finds the BMC that a key
// names, and endpoints.go, which describes BMCs. status.go gathers `muster status`, and list.go pages and sorts.
package query

import "github.com/muster/muster/internal/engine/worker"

// Reader answers questions about one site.
type Reader struct{ *worker.Env }
