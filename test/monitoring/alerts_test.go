package monitoring

import (
	"fmt"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

// The rules' unit tests make up their series. This shows that a real fault gives the series that a rule looks for.
func TestRealFaultsMeetTheAlertsConditions(t *testing.T) {
	testenv.Program(t, "prometheus")
	var rules struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	harness.Must(t, yaml.Unmarshal([]byte(harness.ReadFile(t, chart+"rules/muster.yaml")), &rules))

	s := harness.New(t, sim.Options{Models: []string{"gb200"}})
	s.Start()
	s.Settings.API.Listen = s.Service.API.String()
	p := startPrometheus(t, fmt.Sprintf("[{targets: [%q]}]", s.Service.API))
	awaitOnly := func(want ...string) {
		t.Helper()
		s.Await(fmt.Sprint("the conditions that hold are those of ", want), func() bool {
			var got []string
			for _, group := range rules.Groups {
				for _, rule := range group.Rules {
					if len(p.now(rule.Expr)) > 0 {
						got = append(got, rule.Alert)
					}
				}
			}
			return slices.Equal(got, want)
		})
	}
	s.ImportFleet()
	s.PowerOn()
	s.AwaitReady()
	s.Await("the ready site is scraped", func() bool {
		return p.has(`muster_phase_items{phase="init", state="done"} == %d`, len(s.Fleet.BMCs()))
	})
	awaitOnly()

	host := s.Fleet.Hosts()[0]
	refresh := func() {
		_, err := s.Apply(t.Context(), host.MAC.String(), command.ActionRefresh)
		harness.Must(t, err)
	}
	_, err := host.Plant(sim.Leak)
	harness.Must(t, err)
	refresh()
	awaitOnly("MusterLeak")
	waiver := client.WaiverRequest{Check: inventory.CheckLeak, Who: "admin", Reason: "a faulty detector"}
	s.Await("the leak is waived", func() bool {
		_, err := s.Waive(t.Context(), host.MAC.String(), waiver)
		return err == nil
	})
	s.Await("the waiver is scraped", func() bool {
		return p.has(`muster_findings{check="leak", severity="waived"} == 1`)
	})
	awaitOnly("MusterLeak")
	host.Mend()
	refresh()
	awaitOnly()

	host.SetPassword("changed-elsewhere")
	refresh()
	awaitOnly("MusterLoginsLost")

	s.Restart(slices.DeleteFunc(server.Roles(), func(r server.Role) bool { return r == server.RoleDHCP })...)
	awaitOnly("MusterDHCPDown", "MusterLoginsLost")

	conn := s.SQL()
	for _, statement := range []string{
		`ALTER DATABASE ` + conn.Config().Database + ` SET default_transaction_read_only = on`,
		`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'muster'`,
	} {
		_, err := conn.Exec(t.Context(), statement)
		harness.Must(t, err)
	}
	// The figures can still be read, so the other alert stands.
	awaitOnly("MusterDatabaseDown", "MusterLoginsLost")

	s.Stop()
	awaitOnly("MusterDown")
}
