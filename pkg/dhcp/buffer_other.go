//go:build !linux

package dhcp

import "net"

const bufferSysctl = "kern.ipc.maxsockbuf"

// growReadBuffer returns the size that the kernel granted. The BSDs refuse a size above their cap.
func growReadBuffer(conn *net.UDPConn, size int) (granted int, err error) {
	for granted = size; granted > 0; granted /= 2 {
		err = conn.SetReadBuffer(granted)
		if err == nil {
			break
		}
	}
	return granted, err
}
