package cli

import "runtime/debug"

// A plain `go install` passes nothing to the linker, but records the module's version.
func init() {
	if info, ok := debug.ReadBuildInfo(); ok && version == "dev" && info.Main.Version != "" && info.Main.Version != "(devel)" {
		version = info.Main.Version
	}
}
