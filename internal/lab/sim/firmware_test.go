package sim_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/test/harness/poll"
)

// push uploads an image in the best way that the BMC offers, and returns the task's location.
func (c *client) push(status int, image []byte) string {
	c.t.Helper()
	service := c.get(root + "/UpdateService")
	uri := text(service, "MultipartHttpPushUri")
	if uri == "" {
		return c.want(status, "POST", text(service, "HttpPushUri"), image, "Content-Type", "application/octet-stream").header.Get("Location")
	}
	parameters := `{}`
	if uri == dellUpload {
		parameters = `{"Oem":{}}`
	}
	return c.sendForm(status, uri, "UpdateParameters", parameters, "UpdateFile", image).header.Get("Location")
}

// reportedVersions returns the version of each member of the firmware inventory whose id or name matches.
func (c *client) reportedVersions(pattern *regexp.Regexp) (versions []string) {
	for _, uri := range members(c.get(text(c.get(root+"/UpdateService"), "FirmwareInventory", "@odata.id"))) {
		if member := c.get(uri); pattern.MatchString(text(member, "Id")) || pattern.MatchString(text(member, "Name")) {
			versions = append(versions, text(member, "Version"))
		}
	}
	return versions
}

func TestWrittenBaselinesDescribeEveryModel(t *testing.T) {
	t.Parallel()
	tables, err := sim.WriteFirmware(t.TempDir())
	ok(t, err)
	cfg, err := config.Parse("site.toml", []byte(config.Starter()+"\n"+tables), nil)
	ok(t, err)
	s := newSite(t, sim.Options{Mixed: 1, OldFirmware: 1})

	for _, baseline := range model.BuiltIn() {
		b, wanted := s.ofModel(baseline.Name), cfg.HostModels[baseline.Name]
		c := s.client(b)
		for name, value := range baseline.WantedBIOS {
			if factory := b.BIOS()[name]; wanted.BIOS[name] != value || factory == nil || factory == value {
				t.Errorf("%s: %s is %v in the baseline, %v in the tables and %v at first",
					baseline.Name, name, value, wanted.BIOS[name], factory)
			}
		}
		equal(t, baseline.Name+" components", len(wanted.Components), b.Components())
		equal(t, baseline.Name+" is current", b.FirmwareCurrent(), false)
		for _, component := range baseline.Firmware {
			name, rule := baseline.Name+" "+component.Name, wanted.Components[component.Name]
			image, err := os.ReadFile(rule.Known[0].Filename)
			ok(t, err)
			equal(t, name+" checksum", fmt.Sprintf("%x", sha256.Sum256(image)), rule.Known[0].Checksum)
			equal(t, name+" needs a drain", rule.Known[0].PowerDrains == 1, component.Needs == model.ACCycle)
			versions := c.reportedVersions(rule.ReportedAs)
			equal(t, name+" members", len(versions), len(component.Parts()))
			for _, version := range versions {
				// As in their captures, an iLO and a Supermicro put a date and other words around the version.
				words := strings.Fields(strings.ReplaceAll(version, " v", " "))
				equal(t, name+" has "+component.Old+" in "+version, slices.Contains(words, component.Old), true)
			}
		}
	}
}

func TestTaskOutcomes(t *testing.T) {
	t.Parallel()
	good := sim.Image("r750", "bmc", "9.9")
	s := newSite(t, sim.Options{Hosts: 1})
	b := s.Hosts()[0]
	c := s.client(b)
	for name, tt := range map[string]struct {
		faults  sim.Faults
		image   []byte
		outcome string
		flashed bool
	}{
		"good":        {sim.Faults{}, good, "Completed OK", true},
		"critical":    {sim.Faults{TaskCritical: true}, good, "Completed Critical", true},
		"vanishes":    {sim.Faults{TaskVanishes: true}, good, "gone ", true},
		"fails":       {sim.Faults{FlashFails: true}, good, "Exception Critical", false},
		"cut short":   {sim.Faults{}, good[:len(good)-1], "Exception Critical", false},
		"wrong model": {sim.Faults{}, sim.Image("gb200", "bmc", "9.9"), "Exception Critical", false},
	} {
		b.SetOldFirmware()
		b.SetFaults(tt.faults)
		// The job outlives the iDRAC's restart, and its task does not.
		job, err := c.try("GET", root+"/JobService/Jobs/"+path.Base(c.push(202, tt.image)), nil)
		ok(t, err)
		equal(t, name, cmp.Or(text(job.body, "JobState"), "gone")+" "+text(job.body, "JobStatus"), tt.outcome)
		equal(t, name+" flashed", b.Firmware()["bmc"] == "9.9", tt.flashed)
	}
	c.want(400, "POST", root+"/UpdateService/MultipartUpload", good)
}

func TestWhileFlashing(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 2, FlashTime: time.Hour})
	host, image := s.Hosts()[0], sim.Image("bluefield3", "bmc", "9.9")
	s.client(host.DPUs[1]).push(202, image)
	c := s.client(host.DPUs[0])
	monitor := c.push(202, image)
	c.want(202, "GET", monitor, nil)
	equal(t, "state", text(c.get(tasks+"?$expand=."), "Members", "0", "TaskState"), "Running")
	c.push(400, image)
	s.client(host).reset(dellSystem, "ComputerSystem", "ForceRestart")
	equal(t, "power actions during a flash", host.Stats().PowerActionsDuringFlash, 1)

	c.reset(c.first("Managers"), "Manager", "ForceRestart")
	c.want(404, "GET", monitor, nil)
	equal(t, "an interrupted flash leaves the old version", host.DPUs[0].FirmwareCurrent(), true)
	c.push(202, image)
	equal(t, "repeats", s.Stats().RepeatFlashes, 1)
	equal(t, "peak", s.Stats().PeakFlashing, 2)
}

func TestSimpleUpdate(t *testing.T) {
	t.Parallel()
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/image" {
			http.Redirect(w, r, "/image", http.StatusFound)
			return
		}
		_, _ = w.Write(sim.Image("r750", "bmc", "9.9"))
	}))
	defer files.Close()
	s := newSite(t, sim.Options{Hosts: 1, FlashTime: time.Millisecond, ResetTime: time.Millisecond})
	b := s.Hosts()[0]
	pull := func(status int, uri string) string {
		return s.client(b).want(status, "POST", root+"/UpdateService/Actions/UpdateService.SimpleUpdate", object{"ImageURI": uri}).header.Get("Location")
	}
	pull(400, "http://:"+fmt.Sprint(s.Port())+"/image")
	pull(400, "file:///image")

	task := pull(202, files.URL+"/moved")
	poll.Until(t, "the transfer ends", func() bool { return !b.Flashing() })
	equal(t, "a redirected transfer", text(s.client(b).get(task), "TaskState"), "Exception")
	pull(202, files.URL+"/image")
	poll.Until(t, "the new version runs", func() bool { return b.Firmware()["bmc"] == "9.9" })
}

func TestBMCIsAwayDuringItsReset(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, Latency: time.Millisecond})
	b := s.Hosts()[0]
	b.SetFaults(sim.Faults{ResetTime: time.Hour})
	c, bystander := s.client(b), s.client(b)
	bystander.logIn(201)
	c.reset(c.first("Managers"), "Manager", "GracefulRestart")
	equal(t, "answers", c.answers() || bystander.answers(), false)
	equal(t, "host power", b.PoweredOn(), true)
	equal(t, "counts", b.Stats(), sim.Stats{Requests: 3, Connections: 2, Writes: 1, BMCResets: 1})
}
