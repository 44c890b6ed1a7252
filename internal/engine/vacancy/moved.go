// Package vacancy has moved to internal/engine/addresscheck.
package vacancy

import "github.com/muster/muster/internal/engine/addresscheck"

// Checked is addresscheck.Checked.
var Checked = addresscheck.Checked
