package dhcp

import (
	"fmt"

	"go.uber.org/zap"
)

// readBuffer holds the packets of a burst while the reader waits for a processor.
const readBuffer = 8 << 20

// sizeBuffer asks for the socket's buffer, and says so in the log and the status if it gets less.
func (s *server) sizeBuffer() {
	granted, err := growReadBuffer(s.conn, readBuffer)
	if err != nil {
		s.Log.Warn("cannot size the DHCP socket's buffer", zap.Error(err))
		return
	}
	if granted < readBuffer {
		note := fmt.Sprintf("the kernel capped the DHCP socket's buffer at %d KiB, so a burst may lose packets: "+
			"run `sysctl -w %s=%d` on this machine and restart Muster", granted>>10, bufferSysctl, readBuffer)
		s.Log.Warn(note)
		s.Notes.Set("dhcp buffer", note)
	}
}
