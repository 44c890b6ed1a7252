package bus

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	"go.uber.org/zap"
)

// greetAs listens as a NATS of some version, as far as the end of the handshake.
func greetAs(t *testing.T, version string) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		fmt.Fprintf(conn, "INFO {\"version\":%q,\"headers\":true,\"max_payload\":1048576}\r\n", version)
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				fmt.Fprint(conn, "PONG\r\n")
			}
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestANATSThatIsTooOldIsRefusedByName(t *testing.T) {
	t.Parallel()
	for version, tooOld := range map[string]bool{
		"1.14.0": true, "2.2.6": true, "2.9.25": true,
		"2.10.0": false, "2.10.0-RC.1": false, "2.15.3": false, "3.0.0": false, "": false, "custom": false,
	} {
		b, err := Connect(greetAs(t, version), 1, zap.NewNop())
		if err == nil {
			b.Close()
		}
		if refused := err != nil; refused != tooOld || refused && !strings.Contains(err.Error(), "2.10 or newer") {
			t.Errorf("version %q: %v", version, err)
		}
	}
}
