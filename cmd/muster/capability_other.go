//go:build !linux

package main

// allowLowPorts has nothing to do where files carry no capabilities.
func allowLowPorts() {}
