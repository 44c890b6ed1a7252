package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/server/embedded"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
)

// connect fills in the Env's store, key and bus, and starts the embedded servers that they need.
func (s *Service) connect(ctx context.Context, env *worker.Env) (err error) {
	cfg := env.Config
	url := cfg.Database.URL
	if url == "" {
		postgres, err := embedded.StartPostgres(ctx, cfg.DataDir, env.Log)
		if err != nil {
			return err
		}
		s.closers = append(s.closers, func() {
			if err := postgres.Stop(); err != nil {
				env.Log.Error("cannot stop PostgreSQL", zap.Error(err))
			}
		})
		url = postgres.URL()
	} else if env.Key, err = secrets.Load(cfg.Credentials.KeyFile); err != nil {
		return err // before any wait for the database
	}
	if env.Store, err = store.Open(ctx, url, cfg.Database.MaxConnections, env.Metrics); err != nil {
		return err
	}
	s.closers = append(s.closers, func() { env.Store.Close() })
	trouble := pace.NewTrouble(env.Log, "reach PostgreSQL")
	for {
		err := prepare(ctx, env, url)
		if err == nil {
			break
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case store.Refused(err):
			return fmt.Errorf("cannot use PostgreSQL: check database.url: %w", err)
		case !store.Unavailable(err):
			return err
		}
		trouble.OK(ctx, err)
		pace.Sleep(ctx, time.Second)
	}

	return s.connectNATS(env)
}

func (s *Service) connectNATS(env *worker.Env) (err error) {
	cfg := env.Config
	options := bus.FileOptions(cfg.NATS)
	var own *embedded.NATS
	if cfg.NATS.URL == "" {
		if own, err = embedded.StartNATS(cfg.DataDir, env.Log); err != nil {
			return err
		}
		s.closers = append(s.closers, own.Stop)
		options = append(options, own.Option())
	}
	if env.Bus, err = bus.Connect(cfg.NATS.URL, cfg.NATS.Replicas, env.Log, options...); err != nil {
		return err
	}
	s.closers = append(s.closers, env.Bus.Close)
	if own != nil {
		env.Bus.Diagnose(own.DiskError)
	}
	return nil
}

func prepare(ctx context.Context, env *worker.Env, url string) error {
	if err := env.Store.CheckSessions(ctx); err != nil {
		return err
	}
	if err := fitPool(ctx, env, url); err != nil {
		return err
	}
	env.Store.FollowPrimary(env.Log)
	if err := env.Store.Migrate(ctx); err != nil {
		return err
	}
	if err := checkKey(ctx, env); err != nil {
		return err
	}
	return configure(ctx, env)
}

// fitPool replaces a pool that is larger than the server would let it grow.
func fitPool(ctx context.Context, env *worker.Env, url string) error {
	allowance, err := env.Store.Allowance(ctx)
	if err != nil {
		return err
	}
	asked := env.Config.Database.MaxConnections
	for _, warning := range fitConnections(env.Config, allowance) {
		env.Log.Warn(warning)
	}
	if env.Config.Database.MaxConnections == asked {
		return nil
	}
	smaller, err := store.Open(ctx, url, env.Config.Database.MaxConnections, env.Metrics)
	if err == nil {
		env.Store.Close()
		env.Store = smaller
	}
	return err
}

const keySetting = "key_check"

// checkKey makes sure that the key is the one which sealed the database's passwords.
// It generates one only for an embedded database that has never had one.
func checkKey(ctx context.Context, env *worker.Env) error {
	path := cmp.Or(env.Config.Credentials.KeyFile, filepath.Join(env.Config.DataDir, "muster.key"))
	if env.Key == nil {
		stored, err := env.Store.SettingGet(ctx, keySetting)
		if err != nil {
			return err
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			if stored != "" {
				return fmt.Errorf("the key file %s is missing, and the database's BMC logins were sealed with it: restore it from your backup", path)
			}
			if err := secrets.Generate(path); err != nil {
				return fmt.Errorf("generate the key for BMC logins: %w", err)
			}
			env.Log.Info("generated the key for BMC logins: back it up", zap.String("file", path))
		}
		if env.Key, err = secrets.Load(path); err != nil {
			return err
		}
	}
	stored, err := env.Store.SettingInit(ctx, keySetting, env.Key.Check())
	if err == nil && stored != env.Key.Check() {
		return fmt.Errorf("the key in %s is not the one that sealed this database's BMC logins: set credentials.key_file to the right one", path)
	}
	return err
}
