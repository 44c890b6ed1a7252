//go:build !linux

package embedded

import "syscall"

const nobody = 1<<32 - 2

// dieWithParent has no kernel support here; the next start stops the orphan.
func dieWithParent(*syscall.SysProcAttr) {}

// reach has no way round closed parents here, so root needs a folder that the
// account can traverse.
func reach(_ account, folder string) string { return folder }
