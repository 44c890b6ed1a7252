package config

import _ "embed" // for the starting file

//go:embed starter.toml
var starter string

// Starter returns a commented file to start from. It loads as it is, and reaches only loopback.
func Starter() string { return starter }
