//go:build !linux

package dhcpload

import (
	"errors"
	"syscall"
)

func inNewNamespace() (*syscall.SysProcAttr, error) {
	return nil, errors.New("network namespaces need Linux")
}

func endingWithParent() *syscall.SysProcAttr { return nil }
