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

// connectPostgres fills in the Env's store and key. Without database.url, it starts the embedded server.
func (s *Service) connectPostgres(ctx context.Context, env *worker.Env) (err error) {
	cfg := env.Config
	url := cfg.Database.URL
	if url == "" {
		own, err := embedded.StartPostgres(ctx, cfg.DataDir, env.Log)
		if err != nil {
			return err
		}
		s.onClose(func() {
			if err := own.Stop(); err != nil {
				env.Log.Error("cannot stop PostgreSQL", zap.Error(err))
			}
		})
		url = own.URL()
	} else {
		// A shared database needs the operator's key, and its absence should show before any wait for the database.
		env.Key, err = secrets.Load(cfg.Credentials.KeyFile)
		if err != nil {
			return err
		}
	}
	env.Store, err = store.Open(ctx, url, cfg.Database.MaxConnections, env.Metrics)
	if err != nil {
		return err
	}
	s.onClose(func() { env.Store.Close() }) // fitPool may yet replace the store.
	return prepareWhenUp(ctx, env, url)
}

// prepareWhenUp repeats prepare for as long as PostgreSQL is out of reach.
func prepareWhenUp(ctx context.Context, env *worker.Env, url string) error {
	trouble := pace.NewTrouble(env.Log, "reach PostgreSQL")
	for {
		err := prepare(ctx, env, url)
		switch {
		case err == nil:
			return nil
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
}

// prepare makes the database ready for work. Each step is safe to repeat.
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
	warn(env.Log, fitConnections(env.Config, allowance))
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
// It generates a key only for an embedded database that has never had a key.
func checkKey(ctx context.Context, env *worker.Env) error {
	path := cmp.Or(env.Config.Credentials.KeyFile, filepath.Join(env.Config.DataDir, "muster.key"))
	if env.Key == nil {
		stored, err := env.Store.SettingGet(ctx, keySetting)
		if err != nil {
			return err
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			if stored != "" {
				return fmt.Errorf("the key file %s is missing, and the database's BMC logins were sealed with it: "+
					"restore it from your backup", path)
			}
			if err := secrets.Generate(path); err != nil {
				return fmt.Errorf("generate the key for BMC logins: %w", err)
			}
			env.Log.Info("generated the key for BMC logins: back it up", zap.String("file", path))
		}
		env.Key, err = secrets.Load(path)
		if err != nil {
			return err
		}
	}
	stored, err := env.Store.SettingInit(ctx, keySetting, env.Key.Check())
	if err == nil && stored != env.Key.Check() {
		return fmt.Errorf("the key in %s is not the one that sealed this database's BMC logins: "+
			"set credentials.key_file to the right one", path)
	}
	return err
}

// connectNATS fills in the Env's bus. Without nats.url, it starts the embedded server.
func (s *Service) connectNATS(env *worker.Env) (err error) {
	cfg := env.Config
	options := bus.FileOptions(cfg.NATS)
	var own *embedded.NATS
	if cfg.NATS.URL == "" {
		own, err = embedded.StartNATS(cfg.DataDir, env.Log)
		if err != nil {
			return err
		}
		s.onClose(own.Stop)
		options = append(options, own.Option())
	}
	env.Bus, err = bus.Connect(cfg.NATS.URL, cfg.NATS.Replicas, env.Log, options...)
	if err != nil {
		return err
	}
	s.onClose(env.Bus.Close)
	if own != nil {
		env.Bus.Diagnose = own.DiskError
	}
	return nil
}
