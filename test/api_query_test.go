package test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness"
)

func TestAPIRefusesAQueryThatItCannotHonour(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start()
	s.ImportFleet(func(_ *sim.BMC, e harness.Entry) { e["rack_id"] = "A1" })
	c := apiClient{t, s}
	for _, test := range []struct {
		request string
		status  int
		names   string
	}{
		{"GET /endpoints?state=blocked", 400, "cursor, limit, rack, reason"},
		{"GET /status?rack=A1", 400, "takes no query"},
		{"GET /explain/a/b?verbose", 400, "takes no query"},
		{"GET /endpoints?reason=paused;limit=1", 400, "semicolon"},
		{"GET /endpoints?reason=%zz", 400, "%zz"},
		{"GET /endpoints?reason=paused&reason=unreachable", 400, "only once"},
		{"GET /machines?kind=host&kind=dpu", 400, "commas"},
		{"GET /endpoints?rack=&rack=A1", 400, "empty"},
		{"GET /endpoints?reason=blocked", 400, "bmc_unreachable"},
		{"GET /machines?kind=host,server", 422, "power_shelf"},
		{"GET /export?kind=server", 422, "power_shelf"},
		{"GET /outstanding?phase=ready", 422, "preingestion"},
		{"GET /export?include_not_ready=yes", 400, "true or false"},
		{"POST /machines/delete?dry_run=", 400, "true or false"},
		{"POST /machines/delete?dryrun=true", 400, "dry_run"},
		{"GET /endpoints?rack=A1&rack=Al", 404, "racks list"},
		{"GET /machines?rack=Al", 404, "racks list"},
		{"GET /grid/units?rack=Al", 404, "racks list"},
		{"GET /endpoints?rack=&reason=&cursor=", 200, "awaiting_dhcp"},
		{"GET /endpoints?rack=A1&rack=A1", 200, "awaiting_dhcp"},
		{"GET /machines?rack=A1&kind=host,dpu", 200, "items"},
		{"GET /export?include_not_ready", 200, "items"},
		{"GET /rollouts?limit=2000&cursor=", 200, "items"},
	} {
		reply := c.do(test.status, strings.Replace(test.request, " ", " /api/v1", 1), "")
		if !strings.Contains(reply, test.names) {
			t.Errorf("%s does not name %q: %s", test.request, test.names, reply)
		}
	}

	paths := gjson.Get(c.do(200, "GET /openapi.json", ""), "paths").Map()
	if len(paths) == 0 {
		t.Fatal("no route is described")
	}
	for path, methods := range paths {
		for method := range methods.Map() {
			request := strings.ToUpper(method) + " " + strings.NewReplacer("{", "", "}", "").Replace(path) +
				"?misspelt=1"
			if reply := c.do(400, request, ""); !strings.Contains(reply, "misspelt") {
				t.Errorf("%s answers %s", request, reply)
			}
		}
	}
}
