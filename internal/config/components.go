package config

import "slices"

// ComponentNames returns the names that a component may have.
func ComponentNames() []string { return slices.Clone(componentNames) }
