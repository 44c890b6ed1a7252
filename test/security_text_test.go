package test

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

// A NUL, an escape sequence, a bell, DEL, C1, two direction controls and invalid UTF-8: raw, and in a JSON string.
const (
	hostileText = "EVIL\x00\x1b[2J\a\r\x7f\u009b\u202e\u2066\xff\xc0"
	hostileJSON = `EVIL\u0000\u001b[2J\u0007\r\ud800` + "\x7f\u009b\u202e\u2066\xff\xc0"
)

func wantHarmless(t *testing.T, what, output string) {
	t.Helper()
	i := strings.IndexFunc(output, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' })
	if i >= 0 || !utf8.ValidString(output) {
		t.Errorf("%s is not fit for a terminal: %.200q", what, output[max(i-50, 0):])
	}
}

// poisonReplies stands between the service and its fleet. It adds hostile text to what the
// BMCs say, and answers with nothing but that text while broken is set.
func poisonReplies(t *testing.T, s *harness.Site, broken *atomic.Bool) {
	var pairs []string
	for _, key := range []string{
		"Model", "Name", "FirmwareVersion", "Version", "BiosVersion", "PartNumber", "DisplayName", "Description",
	} {
		for _, colon := range []string{`":"`, `": "`} {
			pairs = append(pairs, `"`+key+colon, `"`+key+colon+hostileJSON)
		}
	}
	poison := strings.NewReplacer(pairs...)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: s.Settings.SiteExplorer.BMCProxy})
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	proxy.ModifyResponse = func(resp *http.Response) error {
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		resp.Header.Del("Content-Length")
		resp.Body = io.NopCloser(strings.NewReader(poison.Replace(string(body))))
		return err
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !broken.Load() {
			proxy.ServeHTTP(w, r)
		} else if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, hostileText+"\r\n\r\n") // the test waits for its effect
			_ = conn.Close()
		}
	}))
	t.Cleanup(server.Close)
	s.Settings.SiteExplorer.BMCProxy = server.Listener.Addr().String()
}

func TestSecurityControlCharactersReachNoTerminal(t *testing.T) {
	t.Parallel()
	r, sh := newDHCPRelay(t, harness.New(t, sim.Options{Hosts: 2, Proxy: true})), harness.NewShell(t)
	var (
		log    harness.Output
		broken atomic.Bool
	)
	r.Logger = server.NewLog(config.Log{Level: "debug"}, &log)
	broken.Store(true)
	poisonReplies(t, r.Site, &broken)
	r.Begin()
	sh.Set("MUSTER_SERVER", r.Service.API)
	host, sender := r.Fleet.Hosts()[0], dhcpMAC(1)
	// Each output must show what is wanted, lest it be harmless for being empty.
	check := func(line, want string) {
		t.Helper()
		for _, format := range []string{" -o text", " -o json"} {
			c := sh.Run(0, line+format)
			wantHarmless(t, line+format, c.Stdout.String()+c.Stderr.String())
			if !strings.Contains(c.Stdout.String(), want) {
				t.Errorf("%q is not shown: %s", want, c)
			}
		}
	}

	r.AwaitReason(host, reason.NotRedfish)
	check("explain "+host.MAC.String(), "not_redfish")
	broken.Store(false)
	r.AwaitState(client.StateReady, r.Fleet.Hosts()...)
	check("endpoints show "+host.MAC.String(), "EVIL")

	request := r.request(sender, dhcpOOB, r.offer(sender, dhcpOOB))
	for _, code := range []uint8{12, 60, 61, 77, 81} {
		request.Options[code] = []byte(hostileText)
	}
	request.Options[82] = append([]byte{19, 0, 1, byte(len(hostileText))}, hostileText...)
	r.exchange(dhcpv4.MessageTypeAck, request)
	check("endpoints show "+sender.String(), "0x4556494c00") // a circuit id that is not text is shown in hex

	// Even text that had got into the database would go no further.
	harness.Exec(t, r.SQL(), "UPDATE addresses SET circuit_id = $1", "EVIL\x1b[2J\x7f\u009b\u202e")
	check("endpoints show "+sender.String(), "EVIL")
	wantHarmless(t, "the API's answer", apiClient{t, r.Site}.do(200, "GET /api/v1/endpoints/"+sender.String(), ""))

	r.Logger.Info(hostileText, zap.String("field", hostileText))
	wantHarmless(t, "the log", log.String())
	if failed := r.counted("error"); failed > 0 || strings.Contains(log.String(), "\terror\t") {
		t.Errorf("%d packets failed, and the log is:\n%.4000s", failed, &log)
	}
}
