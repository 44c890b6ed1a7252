package main

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// allowLowPorts turns on CAP_NET_BIND_SERVICE if the binary is permitted it, as it is in the image. The file
// does not mark it effective, because the kernel would then refuse to start it where capabilities are dropped.
func allowLowPorts() {
	const bind = 1 << unix.CAP_NET_BIND_SERVICE
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if unix.Capget(&header, &sets[0]) != nil || sets[0].Permitted&^sets[0].Effective&bind == 0 {
		return
	}
	sets[0].Effective |= bind
	// If this fails, as it does with cgo, the bind fails later with an error that names the capability.
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_CAPSET,
		uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets[0])), 0)
}
