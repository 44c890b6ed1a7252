package redfish_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// rawReply writes text in place of a reply, and closes the connection.
func rawReply(text string) route {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			_, _ = io.WriteString(conn, text)
			_ = conn.Close()
		}
		return true
	}
}

const (
	systemsBody = `{"Members":[{"@odata.id":"/redfish/v1/Systems/s"}]}`
	longerThan  = "\r\nContent-Length: 9999\r\n\r\n"
)

func TestASloppyReplyToTheLoginKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	const accepted, rejected, unknown = redfish.LoginAccepted, redfish.LoginRejected, redfish.LoginUnknown
	for name, c := range map[string]struct {
		answer route
		want   redfish.LoginState
	}{
		"redirect":             {answer(308, "", "Location", v1+"/Systems/"), accepted},
		"relative redirect":    {answer(301, "", "Location", "Systems/"), accepted},
		"redirect to http":     {answer(302, "", "Location", "http://127.0.0.1"+v1+"/Systems/"), accepted},
		"redirect to the root": {answer(302, "", "Location", v1+"/"), unknown},
		"redirect elsewhere":   {answer(302, "", "Location", "https://127.0.0.2"+v1+"/Systems"), unknown},
		"wrong length":         {rawReply("HTTP/1.1 200 OK" + longerThan + systemsBody), accepted},
		"half a resource":      {rawReply("HTTP/1.1 200 OK" + longerThan + systemsBody[:20]), accepted},
		"half a web page":      {rawReply("HTTP/1.1 200 OK" + longerThan + "<html>"), unknown},
		"empty line first":     {rawReply("\r\nHTTP/1.1 200 OK\r\n\r\n" + systemsBody), accepted},
		"401, body cut":        {rawReply("HTTP/1.1 401 No" + longerThan + "{"), rejected},
		"401, headers cut":     {rawReply("HTTP/1.1 401 No\r\nContent-"), rejected},
		"403, body cut":        {rawReply("HTTP/1.1 403 No" + longerThan + `{"error":`), unknown},
		"503, body cut":        {rawReply("HTTP/1.1 503 Busy" + longerThan), redfish.LoginNotSent},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newHost(t)
			b.on("GET /Systems", inTurn(c.answer))
			client := b.client()
			err := client.Login(t.Context(), goodLogin)
			equal(t, fmt.Sprint("state after ", err), client.LoginState(), c.want)
			if c.want != accepted {
				equal(t, "logins", b.logins(), 1)
				return
			}
			must(t, err)
			report, err := client.Explore(t.Context())
			must(t, err)
			equal(t, "serial", report.Serial, "HOST-0001")
		})
	}
}

func TestOneSloppyResourceCostsAWarningAtMost(t *testing.T) {
	t.Parallel()
	const nic = `{"Id":"1","MACAddress":"00:00:5E:00:53:10"}`
	chunk := fmt.Sprintf("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", len(nic), nic)
	half := rawReply("HTTP/1.1 200 OK" + longerThan + nic[:9])
	for name, c := range map[string]struct {
		answer         route
		macs, warnings int
	}{
		"wrong length":     {rawReply("HTTP/1.1 200 OK" + longerThan + nic), 1, 0},
		"no last chunk":    {rawReply(chunk), 1, 0},
		"cut short once":   {inTurn(half), 1, 0},
		"always cut short": {half, 0, 1},
		"always hangs up":  {hangUp, 0, 1},
		"404, body cut":    {rawReply("HTTP/1.1 404 No" + longerThan), 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newHost(t)
			b.with(func() { b.inline = nil })
			b.on("GET /Systems/s/NICs/1", c.answer)
			report := b.explore()
			equal(t, "MACs and warnings", []int{len(report.HostMACs), len(report.Warnings)}, []int{c.macs, c.warnings})
		})
	}
}

func TestABMCThatHangsUpOnEverythingIsUnreachable(t *testing.T) {
	t.Parallel()
	b := newHost(t)
	c := b.loggedIn()
	b.on("*", hangUp)
	_, err := c.Explore(t.Context())
	wantClass(t, err, redfish.ClassUnreachable)
}

func TestAPasswordChangeWhoseReplyIsCutShortIsNotTakenForDone(t *testing.T) {
	t.Parallel()
	b := newHost(t)
	b.on("PATCH /AccountService/Accounts/7", rawReply("HTTP/1.1 200 OK"+longerThan+`{"Password@Message.Ext`))
	equal(t, "refused", refused(t, b.loggedIn().ChangePassword(t.Context(), newPassword)), false)
	equal(t, "changes", len(b.changes()), 1)
}

// serveOneReplyEach fronts b as an old iLO does: it answers one request on each connection, does not
// say that it will close it, and closes it only once the next request has been written.
func serveOneReplyEach(t *testing.T, b *bmc) (address string) {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", b.server.TLS)
	must(t, err)
	var serving sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() {
				defer conn.Close()
				reader := bufio.NewReader(conn)
				req, err := http.ReadRequest(reader)
				if err != nil {
					return
				}
				w := httptest.NewRecorder()
				b.ServeHTTP(w, req)
				_, _ = fmt.Fprintf(conn, "HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s", w.Code, w.Body.Len(), w.Body)
				_, _ = reader.Peek(1)
			})
		}
	})
	return listener.Addr().String()
}

func TestARequestLostToAClosingConnectionIsNoFailedLogin(t *testing.T) {
	t.Parallel()
	b := newHost(t)
	address := serveOneReplyEach(t, b)
	front := func(c *redfish.Config) { c.Address = address }

	c := b.client(front)
	wantClass(t, c.Login(t.Context(), inventory.Login{Username: "root", Password: "wrong"}), redfish.ClassUnauthorized)
	equal(t, "wrong logins that arrived", b.logins(), 1)

	equal(t, "report", b.explore(front), b.explore())
	must(t, b.loggedIn(front).ChangePassword(t.Context(), newPassword))
	if changes := b.changes(); len(changes) != 1 || !strings.Contains(changes[0].body, newPassword) {
		t.Errorf("got %v, want the password changed once", changes)
	}
}
