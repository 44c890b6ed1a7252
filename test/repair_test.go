package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// repairSite has hosts 0 and 1 in rack a, and 2 and 3 in rack b. Host 0 lacks a DPU, and the others are ready.
func repairSite(t *testing.T) (*harness.Site, *harness.Shell, []*sim.BMC) {
	s := harness.New(t, sim.Options{Hosts: 4, DPUs: 2})
	hosts := s.Fleet.Hosts()
	hosts[0].DPUs[1].SetFaults(sim.Faults{Unplugged: true})
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		e["rack_id"], e["labels"] = []string{"a", "b"}[slices.Index(hosts, b)/2], map[string]string{"hall": "2"}
	})
	s.AwaitState(client.StateReady, hosts[1:]...)
	s.AwaitReason(hosts[0].DPUs[0], reason.AwaitingHost)
	s.AwaitReason(hosts[0], reason.DPUNotFound)
	// With no stage at work, what a command did stays to be seen.
	s.Restart(server.RoleAPI)
	sh := s.Shell()
	return s, sh, hosts
}

func wantRepaired(t *testing.T, what string, got []inventory.MAC, want ...*sim.BMC) {
	t.Helper()
	if len(got) != len(want) || slices.ContainsFunc(want, func(b *sim.BMC) bool {
		return !slices.Contains(got, b.MAC)
	}) {
		t.Errorf("%s: got %v, want %d others", what, got, len(want))
	}
}

func TestRepairsAndListsTakeFilters(t *testing.T) {
	t.Parallel()
	s, sh, hosts := repairSite(t)
	conn := s.SQL()
	whole := func(host *sim.BMC) []*sim.BMC { return append([]*sim.BMC{host}, host.DPUs...) }
	rackA := append(whole(hosts[1]), hosts[0], hosts[0].DPUs[0])
	repair := func(line string, want ...*sim.BMC) {
		t.Helper()
		wantRepaired(t, line, harness.Printed[client.Mended](sh.Run(0, line+" -o json")).MACs, want...)
	}
	count := func(sql string) int { return harness.Scan[int](t, conn, "SELECT count(*) FROM "+sql) }

	c := apiClient{t, s}
	for query, want := range map[string]int{
		"endpoints?rack=a": 5, "endpoints?rack=a&rack=b": 11, "endpoints?rack=a&reason=awaiting_host": 1, "endpoints?rack=b&reason=awaiting_host": 0,
		"machines?rack=b": 6, "machines?reason=paused": 0,
	} {
		key := map[bool]string{true: "mac", false: "id"}[strings.HasPrefix(query, "endpoints")]
		wantCount(t, query, len(c.list("/api/v1/"+query+"&limit=2", key)), want)
	}
	c.do(404, "GET /api/v1/endpoints?rack=c", "")
	sh.Run(0, "endpoints list --rack a --reason dpu_not_found").Prints(hosts[0].MAC.String())

	repair("endpoints clear-error --rack a --dry-run", rackA...)
	wantCount(t, "cleared by a dry run", count("history WHERE what = 'cleared'"), 0)
	var paged []inventory.MAC
	for req, more := (command.BulkRequest{Limit: 2}), true; more; more = req.Cursor != "" {
		req.Racks = []string{"a"}
		page, err := s.ApplyToSelection(t.Context(), command.ActionClear, req)
		s.Must(err)
		paged, req.Cursor = append(paged, page.MACs...), page.Next
	}
	wantRepaired(t, "in pages of two", paged, rackA...)
	wantCount(t, "cleared", count("history WHERE what = 'cleared'"), len(rackA))
	repair("endpoints refresh --reason dpu_not_found", hosts[0])
	repair(fmt.Sprint("endpoints refresh --rack b ", hosts[1].Serial, " ", hosts[2].Serial), hosts[2])
	for _, command := range []string{
		"endpoints refresh", "endpoints clear-error", "endpoints accept-certificate", "endpoints delete --yes",
		"machines pause", "machines resume", "machines delete --yes", "machines reprocess --yes",
	} {
		sh.Run(1, command+" --rack b,c").Complains(`nothing is in rack "c"`)
		sh.Run(1, command+" 02:00:00:00:00:01").Complains("nothing has")
	}
	sh.Run(1, "machines pause --rack c "+hosts[1].Serial).Complains(`nothing is in rack "c"`)
	wantCount(t, "paused beside a misspelt rack", count("expected WHERE paused"), 0)
	sh.Run(1, "machines reprocess --label hall=3").Complains(`no machine has the label "hall=3"`)
	sh.Run(0, "machines reprocess --label hall=2 --dry-run").Prints("Would reprocess 3")
	sh.Run(0, "machines reprocess --rack b --reason clock_skew").Prints("No ready machine matches")
	sh.Run(0, "endpoints refresh --rack b --reason unreachable").Prints("Nothing matches")
	sh.Run(1, "machines list --rack c").Complains(`no rack "c"`)
	sh.Run(1, "endpoints refresh --dry-run nobody").Complains("nothing has")
	c.do(400, "POST /api/v1/endpoints/delete", "{}", "Content-Type", "application/json")

	repair("machines pause --rack b", hosts[2], hosts[3])
	repair("machines pause --reason awaiting_host", hosts[0])
	repair("machines resume --rack b", hosts[2], hosts[3])
	wantCount(t, "paused", count("expected WHERE paused"), 1)

	harness.Exec(t, conn, "UPDATE endpoints SET offered_certificate = 'new' WHERE mac = $1", hosts[2].MAC.String())
	sh.Run(1, "endpoints accept-certificate --rack b").Complains("Would trust the new certificate of 1 BMC")
	repair("endpoints accept-certificate --rack b --yes", hosts[2])
	wantCount(t, "accepted", count("endpoints WHERE certificate = 'new'"), 1)
	sh.Run(1, "endpoints accept-certificate --rack b --yes")

	for _, answer := range []string{"", "no\n"} {
		sh.Typed = answer
		sh.Run(1, "machines delete --rack b").Complains("Would delete 2 machines with 4 DPUs")
		sh.Run(1, "endpoints delete --rack a").Complains("Would forget 2 BMCs.\nPassed over: 3.")
	}
	wantCount(t, "machines after no", count("machines"), 9)
	wantCount(t, "endpoints after no", count("endpoints"), 11)

	// A DPU that matches must not take its host along.
	sh.Typed = "yes\n"
	detached := hosts[1].DPUs[1]
	harness.Exec(t, conn, "INSERT INTO alerts VALUES ($1, 'dpu_detached', 'gone', now())", detached.MAC.String())
	sh.Run(0, "machines list --reason dpu_detached").Prints(detached.MAC.String())
	repair("machines delete --reason dpu_detached", detached)
	repair("machines delete --rack b --endpoints", append(whole(hosts[2]), whole(hosts[3])...)...)
	repair("endpoints delete --reason awaiting_host", hosts[0].DPUs[0])
	wantCount(t, "machines", count("machines"), 2)
	wantCount(t, "endpoints", count("endpoints"), 4)
}

func TestWaitAndCompletionKnowTheSite(t *testing.T) {
	t.Parallel()
	_, sh, hosts := repairSite(t)
	sh.Run(0, "wait --rack b").Prints("All 2 expected are ready")
	sh.Run(1, "wait --rack b,c --timeout 1ms").Complains(`no entry is in rack "c"`)
	left := harness.Printed[client.Outstanding](sh.Run(1, "wait --rack a --timeout 1ms -o json"))
	if left.Expected != 2 || left.Total != 1 || left.Reasons[reason.DPUNotFound] != 1 ||
		left.Items[0].MAC != hosts[0].MAC {
		t.Errorf("outstanding in rack a: %+v, want the host that lacks a DPU", left)
	}

	mac, serial := hosts[2].MAC.String(), hosts[2].DPUs[0].Serial
	for line, want := range map[string]string{
		"explain " + mac[:16]:                         mac,
		"machines pause x " + strings.ToLower(serial): serial,
		"expected set " + hosts[3].ServiceTag:         hosts[3].ServiceTag,
		"endpoints delete --reason=d":                 "dpu_not_found",
		"endpoints list --reason=pool":                "pool_empty",
		"wait --rack=a,b":                             "a,b",
		"wait --for=c":                                "created",
		"machines list --kind=host,s":                 "host,switch",
		fmt.Sprintf("endpoints list --server 127.0.0.1:%d --reason=clock_sk", harness.FreePort(t)): "clock_skew",
	} {
		c := sh.Run(0, "__completeNoDesc "+line)
		if got := c.Stdout.String(); got != want+"\n:4\n" {
			t.Errorf("want %s alone, and no files: %s", want, c)
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		sh.Run(0, "completion "+shell).Prints("__muster_")
	}
}

func TestExplainFollowsTheChainToAnUnreadableDPU(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 2})
	host := s.Fleet.Hosts()[0]
	sound, broken := host.DPUs[0], host.DPUs[1]
	broken.SetFaults(sim.Faults{Broken: map[string]int{"/redfish/v1/Systems": 500, "/redfish/v1/Managers": 500}})
	s.Begin()
	s.AwaitReason(broken, reason.RedfishError)
	s.AwaitReason(sound, reason.AwaitingHost)
	s.Await("the host lacks one DPU", func() bool { return len(s.Of(host).MissingDPUs) == 1 })
	x := s.Of(sound)
	if len(x.WaitsFor) != 1 || x.WaitsFor[0].MAC != host.MAC || x.RootCause != reason.DPUNotFound ||
		string(x.MissingDPUs[0].Serial) != broken.Serial {
		t.Errorf("it waits for %+v and %+v, want its host and the other DPU", x.WaitsFor, x.MissingDPUs)
	}
	// The DPU did take an address, so the cable is not the first thing to look at.
	if got := x.NextStep.Commands; len(got) != 2 || got[0].Line != "muster explain "+broken.MAC.String() ||
		got[1].Line != "muster expected set "+host.MAC.String()+" --dpu-count 1" {
		t.Fatalf("the next step is %q", x.Action)
	}
	sh := s.Shell()
	sh.Paste(x.NextStep.Commands[1].Line, "")
	s.AwaitState(client.StateReady, host, sound)
}

func TestExplainLeadsToAnEntryForAnUnlistedHostAndForADPU(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 1})
	host, unlisted, short := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1], s.Fleet.Hosts()[2]
	dpu := host.DPUs[0]
	dpu.SetPassword("Changed-by-hand-1")
	short.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		e["host_nics"] = []jsonObject{{"mac_address": b.DPUs[0].MAC, "nic_type": "bmc"}}
		if b == unlisted {
			clear(e)
		}
	})
	sh := s.Shell()
	s.AwaitReason(dpu, reason.Unauthorized)
	s.AwaitReason(host, reason.DPUNotFound)
	s.AwaitReason(short, reason.DPUNotFound)
	s.AwaitReason(unlisted, reason.MissingCredentials)
	sh.Run(0, "explain "+short.Serial).
		Prints(short.DPUs[0].MAC.String() + ", which the host's entry names, never asked")
	short.DPUs[0].SetFaults(sim.Faults{})

	for explained, culprit := range map[*sim.BMC]*sim.BMC{host: dpu, unlisted: unlisted} {
		line := printedCommand(sh.Run(0, "explain "+explained.MAC.String()),
			"expected \\w+ "+culprit.MAC.String()+" .*")
		sh.Set("MUSTER_BMC_PASSWORD", culprit.Password())
		sh.Paste(strings.Replace(line, "<username>", culprit.Username, 1), culprit.Password())
	}
	// The DPU's entry never becomes a host, which must not keep a script waiting.
	s.AwaitState(client.StateReady, host, unlisted, short)
	sh.Run(0, "wait").Prints("All 4 expected are ready")
}
