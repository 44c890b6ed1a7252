// Package diagnose says what is wrong with a site and what to do about it. It changes nothing.
//
// Begin with explain.go, for one BMC: cause.go follows its waits to the root cause, and next_step.go words the advice.
// compare.go checks the hardware against the expected inventory, and hints.go guesses at mistakes in that inventory.
// verify.go checks the stored state against its invariants.
package diagnose

import "github.com/muster/muster/internal/operator/query"

type Diagnoser struct{ query.Reader }
