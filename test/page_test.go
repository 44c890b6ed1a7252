package test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

const (
	pageMarkup = `<img src=x onerror=alert(1)><b id=evil>`
	pageRack   = `row/1 #?%"<i id=evil>`
)

// pageSite has, by host: 0-2 ready in rack-2; 3 ready and 4 without a DPU in rack-10; 5 with an alert in
// pageRack; 6 never seen in rack-3; 7 ready in no rack; 8 unlisted. Every BMC's model and firmware hold markup.
func pageSite(t *testing.T) (*harness.Site, []*sim.BMC) {
	s := harness.New(t, sim.Options{Hosts: 9, DPUs: 2, Proxy: true})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: s.Settings.SiteExplorer.BMCProxy})
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	markUp := strings.NewReplacer(`"Model":"`, `"Model":"`+pageMarkup, `"Version":"`, `"Version":"`+pageMarkup)
	proxy.ModifyResponse = func(resp *http.Response) error {
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		resp.Header.Del("Content-Length")
		resp.Body = io.NopCloser(strings.NewReader(markUp.Replace(string(body))))
		return err
	}
	server := httptest.NewTLSServer(proxy)
	t.Cleanup(server.Close)
	s.Settings.SiteExplorer.BMCProxy = server.Listener.Addr().String()

	hosts := s.Fleet.Hosts()
	for _, b := range []*sim.BMC{hosts[4].DPUs[1], hosts[6], hosts[6].DPUs[0], hosts[6].DPUs[1]} {
		b.SetFaults(sim.Faults{Unplugged: true})
	}
	hosts[5].SetSerial(`<B ID=EVIL>`)
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		i := slices.Index(hosts, b)
		e["name"] = fmt.Sprint("Node-", i)
		e["rack_id"] = []string{"rack-2", "rack-2", "rack-2", "rack-10", "rack-10", pageRack, "rack-3", "", ""}[i]
		switch i {
		case 5:
			e["chassis_serial_number"] = "ON-THE-LABEL"
		case 8:
			clear(e)
		}
	})
	harness.Exec(t, s.SQL(), `UPDATE expected SET entry = entry || jsonb_build_object('slot', CASE name WHEN 'Node-0' THEN 'U10' ELSE 'U9' END)
		WHERE name IN ('Node-0', 'Node-2')`)
	s.Await("six hosts are ready", func() bool { return s.Now().Phases[inventory.PhaseInit].Done == 18 })
	s.AwaitReason(hosts[4], reason.DPUNotFound)
	s.AwaitReason(hosts[4].DPUs[0], reason.AwaitingHost)
	s.AwaitReason(hosts[8], reason.MissingCredentials)
	s.AwaitReason(hosts[8].DPUs[0], reason.DPUUnclaimed)
	s.AwaitReason(hosts[8].DPUs[1], reason.DPUUnclaimed)
	return s, hosts
}

func pageGet[T any](c apiClient, path string) (reply T) {
	c.t.Helper()
	c.s.Must(json.Unmarshal([]byte(c.do(200, "GET /api/v1"+path, "")), &reply))
	return reply
}

func TestPageRoutes(t *testing.T) {
	t.Parallel()
	s, hosts := pageSite(t)
	c, conn := apiClient{t, s}, s.SQL()

	// A DPU's trouble counts for its host, and an entry that only holds a DPU's login is no unit.
	harness.Exec(t, conn, "INSERT INTO alerts VALUES ($1, 'clock_skew', '', now())", hosts[1].DPUs[0].MAC.String())
	harness.Exec(t, conn, "UPDATE machines SET ready_at = NULL WHERE bmc_mac = $1", hosts[2].DPUs[1].MAC.String())
	harness.Exec(t, conn, "INSERT INTO expected VALUES ($1, 'host', '', '', '', '{}', '', '')",
		hosts[0].DPUs[0].MAC.String())
	grid := pageGet[client.DatedGrid](c, "/grid")
	conditions := column.Of(grid.Racks, func(r client.GridRack) any { return []any{r.ID, r.Units} })
	if got, want := fmt.Sprint(conditions), "[[ map[ready:1]] [rack-2 map[alert:1 ready:1 working:1]] "+
		"[rack-3 map[unseen:1]] [rack-10 map[blocked:1 ready:1]] ["+pageRack+" map[alert:1]]]"; got != want {
		t.Errorf("the grid is %s, want %s", got, want)
	}
	for _, rack := range grid.Racks {
		listed := map[client.Condition]int64{}
		for cursor, more := "", true; more; more = cursor != "" {
			p := pageGet[client.Page[client.GridUnit]](c,
				"/grid/units?limit=2&rack="+url.QueryEscape(rack.ID)+"&cursor="+cursor)
			for _, u := range p.Items {
				listed[u.Condition]++
			}
			cursor = p.Next
		}
		if !maps.Equal(listed, rack.Units) {
			t.Errorf("rack %q lists %v, but counts %v", rack.ID, listed, rack.Units)
		}
	}
	c.do(400, "GET /api/v1/grid/units?cursor=-1", "")
	c.do(200, "GET /api/v1/grid/units?cursor=9223372036854775807&rack=rack-2", "")
	c.do(404, "GET /api/v1/grid/units?rack=%00", "")

	// The first lease is moved two days back.
	harness.Exec(t, conn, `UPDATE progress SET entered_at = entered_at - interval '48h', left_at = left_at - interval '47h'
		WHERE mac = $1 AND phase = 'dhcp'`, hosts[0].MAC.String())
	for window, want := range map[string]struct{ hours, first int64 }{"all": {48, 0}, "day": {24, 1}, "hour": {1, 1}} {
		curves := pageGet[client.DatedCurves](c, "/curves?window="+window)
		leases := curves.Done[inventory.PhaseDHCP]
		span := time.Duration(curves.StepSeconds * float64(len(leases)-1) * 1e9)
		if int64(span.Round(time.Hour).Hours()) != want.hours ||
			leases[0] != want.first || leases[len(leases)/2] != 1 {
			t.Errorf("%s: %s of leases, %v", window, span, leases)
		}
		for phase, counts := range s.Now().Phases {
			if curve := curves.Done[phase]; !slices.IsSorted(curve) || curve[len(curve)-1] != counts.Done {
				t.Errorf("%s: %s has %d done, and the curve %v", window, phase, counts.Done, curve)
			}
		}
	}

	host := s.Of(hosts[3])
	mac := host.MAC.String()
	bare := strings.ReplaceAll(mac, ":", "")
	for text, exact := range map[string]bool{
		mac: true, strings.ToUpper(bare): true, host.IP.String(): true, hosts[3].Serial: true,
		hosts[3].ServiceTag: true, "Node-3": true, host.MachineID.String(): true,
		mac[6:]: false, strings.ToUpper(strings.ReplaceAll(mac[6:], ":", "-")): false,
		bare[4:8] + "." + bare[8:]: false, bare[4:]: false,
		host.IP.String()[4:]: false, strings.ToLower(hosts[3].Serial[2:]): false, "node-3": false,
		host.MachineID.String()[:8]: false,
	} {
		if m := pageGet[client.Matches](c, "/search?q="+url.QueryEscape(text)); m.Exact != exact || len(m.Items) == 0 ||
			m.Items[0].MAC != host.MAC {
			t.Errorf("%q does not find %s first, with exact %t: %+v", text, mac, exact, m)
		}
	}
	for query, want := range map[string]int{
		"node-": 8, "node-&exact=true": 0, "%25": 0, "_": 0, "": 0, "%00%ff": 0, "%0a": 0,
	} {
		if m := pageGet[client.Matches](c, "/search?q="+query); m.Total != want || len(m.Items) != want {
			t.Errorf("%q finds %d, and lists %d, want %d", query, m.Total, len(m.Items), want)
		}
	}
	for _, path := range []string{"/nothing", "/assets/", "/assets/..%2findex.html", "/assets/%2e"} {
		c.do(404, "GET "+path, "")
	}
}

func TestPageInABrowser(t *testing.T) {
	t.Parallel()
	s, hosts := pageSite(t)
	b := newPageBrowser(t, "http://"+s.Service.API.String())
	harmless := func() {
		t.Helper()
		if pageValue[bool](b, "Boolean(document.querySelector('#evil, #EVIL, main img'))") {
			t.Error("someone's text became markup")
		}
	}

	// Opened late, it has the history.
	b.open("")
	b.shows("h1", "6 of 8 ready")
	b.shows("[data-phase=init]", "18 done")
	b.shows("[data-reason=dpu_not_found]", "1 BMC", strings.Split(reason.DPUNotFound.Action(), "`")[0])
	b.shows("#racks .racked", pageRack)
	b.await("document.querySelector('#curves > svg .init')?.getAttribute('d').split('L').length > 20")
	b.look("overview")
	harmless()

	// The legend filters, and the keyboard leads to a rack, which is in order of slot.
	b.click("#racks button[value=blocked]")
	b.await("document.querySelector('#racks .racked').textContent == '✕rack-101 / 2 ready'")
	b.click("#racks button[value=blocked]")
	b.press(strings.Repeat(kb.Tab, 5) + kb.End + kb.Home + kb.ArrowRight + kb.ArrowLeft + kb.Enter)
	b.shows("h1", "rack-2")
	b.await("[...document.querySelectorAll('tbody tr')].map(r => r.cells[0].textContent + ' ' + r.cells[1].textContent) == 'U9 Node-2,U10 Node-0, Node-1'")
	b.look("rack")

	b.click("tbody a")
	b.shows("h1", "Node-2")
	b.shows(".heading", "Ready", pageMarkup)
	b.shows("table", hosts[2].DPUs[0].Serial, hosts[2].DPUs[1].Serial)
	b.shows(".facts .mono", pageMarkup)
	b.shows(".timeline", "Init: done")
	b.look("machine")
	harmless()
	b.click("table a")
	b.shows(".facts a", "Node-2")

	b.click(".brand")
	b.click("#racks .racked a:last-child")
	b.shows("h1", pageRack)
	b.shows("td", "serial_mismatch", "<B ID=EVIL>")
	harmless()
	b.click(".brand")
	b.click("#racks .loose a")
	b.shows("td", "Node-7")
	b.click(".brand")
	b.click("[data-reason=missing_credentials] .line a")
	b.shows("td", hosts[8].MAC.String())

	b.search("node-")
	b.shows(".heading", "8 matches")
	b.look("search")
	b.search("k-1")
	b.shows(".tile", "rack-10")
	b.search(pageMarkup)
	b.shows(".heading", pageMarkup, "0 matches")
	harmless()
	b.search(hosts[4].ServiceTag)
	b.shows("h1", "Node-4")
	for _, fragment := range []string{"#/constructor", "#/%zz"} {
		b.open(fragment)
		b.shows("h1", "No such page")
	}
	b.open("#/machine/nobody")
	b.shows("main", "Nothing has this")

	// A shared link shows a straggler, and then its cure, without taking the focus away.
	b.open("#/machine/" + hosts[4].DPUs[0].Serial)
	b.shows("#standing", "awaiting_host", "It waits for Host Node-4")
	b.open("#/machine/Node-4")
	b.shows("#standing", "dpu_not_found", "Next step")
	b.shows("#standing .command", "muster ")
	b.shows("tr", hosts[4].DPUs[1].Serial+"?Not seen")
	b.look("straggler")
	b.do(chromedp.Focus(chromedp.CSS("nav a")))
	hosts[4].DPUs[1].Plug()
	b.shows(".heading", "Ready")
	b.press(kb.Enter)
	b.shows("h1", "7 of 8 ready")
	b.shows("[data-rack=rack-10]", "2 / 2")
	b.await("document.querySelector('#curves > svg')?.ariaLabel.endsWith('Init 21')")

	// The browser itself would refuse markup.
	b.allowed = append(b.allowed, "TrustedHTML")
	if !pageValue[bool](b,
		"(() => { try { document.body.innerHTML = '<b>'; return false } catch { return true } })()") {
		t.Error("the policy lets a string become markup")
	}
}

func TestPageWithATokenAndAnOutage(t *testing.T) {
	t.Parallel()
	const token = "a-reader's-tökén-€-with-more-than-ascii"
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.Database.MaxConnections = 8 // The page sends several requests at once.
	s.Settings.API.TokenFile, s.Settings.API.ReadTokenFile = secretFile(t, adminToken), secretFile(t, token)
	s.Start(server.RoleAPI)
	// A proxy gives the page a prefix, and an address that outlasts a restart.
	var backend atomic.Pointer[server.Service]
	backend.Store(s.Service)
	proxy := httptest.NewServer(http.StripPrefix("/muster", &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: backend.Load().API.String()})
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}))
	t.Cleanup(proxy.Close)
	b := newPageBrowser(t, proxy.URL+"/muster")
	b.allowed = []string{"status of 401", "net::ERR_"}

	b.open("#/rack/")
	b.shows("#login", "needs a token")
	b.press("wrong" + kb.Enter)
	b.shows("#refusal", "refused")
	b.look("token")
	b.press(token + kb.Enter)
	b.shows("h1", "No rack")
	b.open("")
	b.shows("h1", "Nothing is expected yet")
	b.shows("#curves", "first lease")
	b.shows("#racks", "expected inventory")
	b.look("empty")
	if n := pageValue[int](b, "localStorage.length + document.cookie.length"); n > 0 || b.asked("reader") > 0 {
		t.Errorf("the token is kept beyond the tab, or is in a URL: %q", b.requests)
	}

	// A hidden page lets its timers run out, and sets no more.
	pageValue[bool](b, `(() => {
		const set = setTimeout, ask = fetch;
		window.started = 0;
		window.fetch = (...args) => { started++; return ask(...args) };
		Object.defineProperty(document, 'hidden', {value: true, configurable: true});
		return new Promise(done => set(() => done(true), 4500));
	})()`)
	if n := pageValue[int](b, "started"); n > 0 {
		t.Errorf("a hidden page made %d requests", n)
	}
	s.Stop()
	pageValue[bool](b, "delete document.hidden, document.dispatchEvent(new Event('visibilitychange'))")
	b.shows("#trouble", "Muster does not answer", "What you see is from")
	b.look("outage")
	s.Start(server.RoleAPI)
	s.ImportFleet()
	backend.Store(s.Service)
	b.shows("h1", "0 of 1 ready")
	b.await("document.querySelector('#trouble').hidden")

	b.click("#forget")
	b.shows("#login", "needs a token")
	b.await("sessionStorage.length == 0 && document.querySelector('main').textContent == ''")
}
