package explorer

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

var (
	mac = inventory.MAC{2, 0, 0, 0, 0, 1}
	now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

const cooldown = time.Hour

// newProbe returns the first probe of a host whose entry has a login.
func newProbe(t *testing.T) *probe {
	t.Helper()
	key, err := secrets.New([]byte("0123456789abcdefghijklmnopqrstuv"))
	if err != nil {
		t.Fatal(err)
	}
	cfg := new(config.Config)
	cfg.Credentials.Rotate, cfg.Credentials.Cooldown.Duration = config.RotateOff, cooldown
	cfg.SiteExplorer.RetryInterval.Duration, cfg.SiteExplorer.MaxRetryInterval.Duration = time.Second, time.Minute
	entry := &inventory.Expected{Kind: inventory.KindHost, Login: inventory.Login{Username: "root", Password: "secret"}}
	return &probe{Logins: &credentials.Logins{Config: cfg, Key: key, MAC: mac, Entry: entry}}
}

// answer is a loginResult.
type answer struct {
	state        redfish.LoginState
	needsSession bool
}

func (a answer) LoginState() redfish.LoginState { return a.state }
func (a answer) LacksSessions() bool            { return false }
func (a answer) MayNeedSession() bool           { return a.needsSession }

func TestWhetherALoginIsSentAgain(t *testing.T) {
	t.Parallel()
	unsent, unknown := answer{state: redfish.LoginNotSent}, answer{state: redfish.LoginUnknown}
	for name, c := range map[string]struct {
		answers []answer
		held    string
	}{
		"never sent":         {answers: []answer{unsent, unsent, unsent}},
		"rejected":           {[]answer{{state: redfish.LoginRejected}}, "rejected the login"},
		"may need a session": {answers: []answer{{redfish.LoginRejected, true}}},
		"no verdict, once":   {answers: []answer{unknown}},
		"no verdict, twice":  {[]answer{unknown, unknown}, "without a verdict"},
	} {
		p := newProbe(t)
		for _, a := range c.answers {
			if ok, _, err := p.chooseLogin(now); !ok {
				t.Fatalf("%s: no login: %v", name, err)
			}
			p.settleLogin(a, nil, now)
		}
		ok, effects, err := p.chooseLogin(now)
		if err != nil || ok != (c.held == "") || !strings.Contains(fmt.Sprint(effects), c.held) {
			t.Errorf("%s: got %t, %v, %v", name, ok, effects, err)
		}
		if wakes := effect.Only[effect.Wake](effects); !ok && (len(wakes) != 1 || wakes[0].After != cooldown) {
			t.Errorf("%s: wakes %v, want one after the cool-down", name, wakes)
		}
	}
}

func TestOnlyADPUIsSentAFactoryLogin(t *testing.T) {
	t.Parallel()
	factory := inventory.Login{Username: "root", Password: "factory"}
	for name, c := range map[string]struct {
		login credentials.Candidate
		isDPU bool
		want  inventory.Login
		err   error
	}{
		"a DPU":          {credentials.Candidate{Source: credentials.FromFactory}, true, factory, nil},
		"another device": {credentials.Candidate{Source: credentials.FromFactory}, false, inventory.Login{}, errNoLogin},
		"a rotated DPU": {
			credentials.Candidate{Source: credentials.FromUnique, Login: inventory.Login{Password: "own"}},
			true, inventory.Login{Username: "root", Password: "own"}, nil,
		},
	} {
		p := &probe{login: c.login}
		if err := p.completeLogin(factory, c.isDPU); !errors.Is(err, c.err) || p.login.Login != c.want {
			t.Errorf("%s: got %v for %q", name, err, p.login.Username)
		}
	}
}

func TestOnlyAnotherEndpointsMACShowsTheWrongDevice(t *testing.T) {
	t.Parallel()
	own, other := []inventory.MAC{mac}, []inventory.MAC{{2, 0, 0, 0, 0, 2}}
	for name, c := range map[string]struct {
		shown, known []inventory.MAC
		before, want bool
	}{
		"its own MAC":              {shown: own},
		"no MAC":                   {},
		"a MAC of no endpoint":     {shown: other},
		"another endpoint's MAC":   {shown: other, known: other, want: true},
		"no MAC, after another's":  {before: true, want: true},
		"its own, after another's": {shown: own, before: true},
	} {
		p := newProbe(t)
		p.State.Misdirected = c.before
		if err := p.checkIdentity(c.shown, c.known); isWrongDevice(err) != c.want || p.State.Misdirected != c.want {
			t.Errorf("%s: got %v, misdirected %t", name, err, p.State.Misdirected)
		}
	}
}

func TestAPasswordMustFitTheBMCsLimits(t *testing.T) {
	t.Parallel()
	for limits, want := range map[[2]int]string{{0, 0}: "", {4, 4}: "", {5, 0}: "at least 5", {0, 3}: "at most 3"} {
		err := checkFit(credentials.Candidate{Login: inventory.Login{Password: "éééé"}}, limits[0], limits[1])
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("limits %v: got %v, want %q", limits, err, want)
		}
	}
}

func TestLeavingAPasswordAloneFailsOnlyABMCThatDemandsANewOne(t *testing.T) {
	t.Parallel()
	demand := &redfish.Error{Class: redfish.ClassPasswordChange}
	for name, c := range map[string]struct {
		rotate  config.Rotation
		demand  error
		changes bool
		fails   string
	}{
		"rotation on":       {rotate: config.RotateUnique, changes: true},
		"on, and demanded":  {rotate: config.RotateUnique, demand: demand, changes: true},
		"rotation off":      {rotate: config.RotateOff},
		"off, but demanded": {rotate: config.RotateOff, demand: demand, fails: "credentials.rotate is off"},
	} {
		p := newProbe(t)
		p.Config.Credentials.Rotate = c.rotate
		target, err := p.newPassword(c.demand)
		if (target != nil) != c.changes || (err == nil) != (c.fails == "") ||
			!strings.Contains(fmt.Sprint(err), c.fails) {
			t.Errorf("%s: got %v, %v", name, target, err)
		}
	}
}

func TestOnlyARefusalIsBlamedOnThePassword(t *testing.T) {
	t.Parallel()
	for class, want := range map[redfish.Class]bool{redfish.ClassRedfish: true, redfish.ClassBusy: false} {
		p := newProbe(t)
		err := p.passwordWritten(credentials.Candidate{Source: credentials.FromSite}, &redfish.Error{Class: class})
		if _, blamed := errors.AsType[*reasonError](err); blamed != want || err == nil || p.rotated != "" {
			t.Errorf("%s: got %v, rotated to %q", class, err, p.rotated)
		}
	}
}
