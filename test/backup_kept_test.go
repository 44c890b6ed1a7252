package test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

// keptDumps has a folder for each dump that every later version must open; see its README.
const keptDumps = "testdata/dumps"

// useKeptSettings gives the site the folder's settings and key, on the harness's servers and ports.
func useKeptSettings(s *harness.Site, dir string) {
	text, err := os.ReadFile(filepath.Join(dir, "muster.toml"))
	s.Must(err)
	cfg, err := config.Parse(filepath.Join(dir, "muster.toml"), text, nil)
	s.Must(err)
	own := s.Settings
	cfg.Database, cfg.NATS, cfg.API, cfg.DHCP = own.Database, own.NATS, own.API, own.DHCP
	cfg.SiteExplorer.OverrideTargetPort = own.SiteExplorer.OverrideTargetPort
	s.Settings = cfg
}

// openKeptDump loads the folder's dump into a new database, and starts a replica that runs no stage.
func openKeptDump(t *testing.T, s *harness.Site, dir string) {
	s.Settings.Database.URL, s.Settings.NATS.URL = testenv.Database(t), testenv.NATS(t)
	useKeptSettings(s, dir)
	dump, err := os.ReadFile(filepath.Join(dir, "dump.sql"))
	s.Must(err)
	_, err = s.SQL().Exec(t.Context(), string(dump))
	s.Must(err)
	s.Start(server.RoleAPI)
	s.MustVerify()
}

func TestBackupOfEveryEarlierVersionOpensWhole(t *testing.T) {
	t.Parallel()
	dumps, _ := filepath.Glob(filepath.Join(keptDumps, "*", "dump.sql")) // the pattern is well formed
	if len(dumps) == 0 {
		t.Fatal("no dump in " + keptDumps)
	}
	for _, dump := range dumps {
		dir := filepath.Dir(dump)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			s := harness.New(t, sim.Options{})
			openKeptDump(t, s, dir)
			var recorded answers
			text, err := os.ReadFile(filepath.Join(dir, "answers.json"))
			s.Must(err)
			s.Must(json.Unmarshal(text, &recorded))
			// The reads come first, since a reveal adds to the timeline.
			got := answers{}
			for _, method := range []string{"GET ", "POST "} {
				for request := range recorded {
					if strings.HasPrefix(request, method) {
						got[request] = apiClient{t, s}.object(http.StatusOK, request)
					}
				}
			}
			wantAsRecorded(t, recorded, got)

			// The hardware is gone, but each stage must be able to read the work that it left.
			logs := observeSiteLog(s)
			s.Restart()
			s.AwaitSQL(`NOT EXISTS (SELECT FROM outbox)`)
			s.AwaitQuiet()
			s.MustVerify()
			failed, err := s.Endpoints(t.Context(), client.Filter{Reason: reason.InternalError}, "", 10)
			s.Must(err)
			// A dump is kept without its firmware images, which start-up rightly misses.
			faults := logs.FilterLevelExact(zap.ErrorLevel).Filter(func(e observer.LoggedEntry) bool {
				return !strings.HasPrefix(e.Message, "a firmware image is bad")
			})
			if len(failed.Items) > 0 || faults.Len() > 0 {
				t.Errorf("the stages failed on %+v: %v", failed.Items, faults.All())
			}
		})
	}
}
