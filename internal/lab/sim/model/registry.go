package model

import (
	"maps"
	"slices"
)

var registry = map[string]*Model{}

// register adds a built-in model. Each model's file calls it from init.
func register(m *Model) {
	if registry[m.Name] != nil {
		panic("model: two models are named " + m.Name)
	}
	m.listVersions()
	registry[m.Name] = m
}

// Named returns a built-in model, or nil. All fleets share it, so it must not be changed.
func Named(name string) *Model { return registry[name] }

// Names returns the names of the built-in models, sorted.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// BuiltIn returns the models that need no capture, sorted by name.
func BuiltIn() []*Model {
	var all []*Model
	for _, name := range Names() {
		all = append(all, registry[name])
	}
	return all
}
