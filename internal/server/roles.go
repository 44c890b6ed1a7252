package server

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/pkg/creator"
	"github.com/muster/muster/pkg/dhcp"
	"github.com/muster/muster/pkg/explorer"
	"github.com/muster/muster/pkg/identify"
	"github.com/muster/muster/pkg/initializer"
	"github.com/muster/muster/pkg/inspector"
	"github.com/muster/muster/pkg/preingest"
)

// Role is a stage that a replica can run.
type Role string

// The roles. Every replica serves the API; RoleAPI alone runs no stage.
const (
	RoleDHCP        Role = "dhcp"
	RoleExplorer    Role = "explorer"
	RolePreingest   Role = "preingest"
	RoleIdentify    Role = "identify"
	RoleCreator     Role = "creator"
	RoleInitializer Role = "initializer"
	RoleInspector   Role = "inspector"
	RoleAPI         Role = "api"
)

func Roles() []Role {
	return []Role{
		RoleDHCP, RoleExplorer, RolePreingest, RoleIdentify, RoleCreator, RoleInitializer, RoleInspector, RoleAPI,
	}
}

func ParseRoles(names []string) (roles []Role, _ error) {
	for _, name := range names {
		if !slices.Contains(Roles(), Role(name)) {
			return nil, fmt.Errorf("%q is not a role: want any of %v", name, Roles())
		}
		roles = append(roles, Role(name))
	}
	return roles, nil
}

// rolesToRun returns the roles that were asked for, or else all, less DHCP where that is turned off.
func rolesToRun(asked []Role, cfg *config.Config) []Role {
	return slices.DeleteFunc(Roles(), func(r Role) bool {
		return len(asked) > 0 && !slices.Contains(asked, r) || r == RoleDHCP && !cfg.DHCP.Enabled
	})
}

// run starts the stages, the background tasks and the relay of events.
func (s *Service) run(ctx context.Context, env *worker.Env, roles []Role) {
	stages := map[Role]func(context.Context, *worker.Env) error{
		RoleDHCP:     func(ctx context.Context, env *worker.Env) error { return dhcp.Run(ctx, env, s.dhcpConn) },
		RoleExplorer: explorer.Run, RolePreingest: preingest.Run, RoleIdentify: identify.Run,
		RoleCreator: creator.Run, RoleInitializer: initializer.Run, RoleInspector: inspector.Run,
	}
	if slices.Contains(roles, RolePreingest) {
		preingest.OfferShortcut(env)
	}
	if slices.Contains(roles, RoleInitializer) {
		initializer.OfferShortcut(env)
	}
	s.group, ctx = errgroup.WithContext(ctx)
	s.group.Go(func() error {
		<-ctx.Done()
		s.stopping.Store(true)
		env.Log.Info("stopping once the work in hand is stored")
		return nil
	})
	s.group.Go(func() error {
		worker.RunBackgroundTasks(ctx, env)
		return nil
	})
	s.group.Go(func() error {
		env.Bus.ApplyReplicas(ctx, func(refusal error) {
			note := ""
			if refusal != nil {
				note = refusal.Error()
			}
			env.Notes.Set("nats.replicas", note)
		})
		return nil
	})
	if env.Config.Firmware.Autoupdate && slices.Contains(roles, RolePreingest) {
		s.group.Go(func() error {
			watchImages(ctx, env)
			return nil
		})
	}
	for _, role := range roles {
		if run := stages[role]; run != nil {
			s.group.Go(func() error { return run(ctx, env) })
		}
	}
	// The relay outlasts the stages, to publish what they commit as they drain.
	relayCtx, stopRelay := context.WithCancel(context.WithoutCancel(ctx))
	var relay sync.WaitGroup
	relay.Go(func() { env.Bus.Relay(relayCtx, env.Store, env.Metrics.EventsPublished) })
	s.onClose(func() {
		stopRelay()
		relay.Wait()
	})
}
