package server

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// configure brings the database in line with the configuration. It remembers a digest of
// each part, so that a restart with the same settings reads no table and wakes nothing.
func configure(ctx context.Context, env *worker.Env) error {
	cfg := env.Config
	return env.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.Lock(ctx, store.ChoreConfigure); err != nil {
			return err
		}
		for _, part := range slices.Concat(poolParts(ctx, tx, cfg), stageParts(ctx, tx, env)) {
			sum := sha256.Sum256(store.JSON(part.settings))
			changed, err := tx.SettingSet(ctx, "configured/"+part.name, hex.EncodeToString(sum[:]))
			if err == nil && changed > 0 {
				err = part.apply()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// part is some settings, and what must be done when they change.
type part struct {
	name     string
	settings []any
	apply    func() error
}

func poolParts(ctx context.Context, tx *store.Tx, cfg *config.Config) (parts []part) {
	// Names are part of each digest, so that a segment which was away for a while is counted afresh.
	names := slices.Sorted(maps.Keys(cfg.Networks))
	for _, name := range names {
		network := cfg.Networks[name]
		parts = append(parts, part{string(store.SegmentPool(name)), []any{names, network.Prefix, network.Spans()}, func() error {
			if err := tx.AddressRename(ctx, name, network.Prefix); err != nil {
				return err
			}
			return tx.ResetSegment(ctx, name, network)
		}})
	}
	for _, name := range []string{config.PoolASN, config.PoolLoopback, config.PoolSecondaryVTEP} {
		pool := cfg.Pools[name]
		parts = append(parts, part{string(store.ValuePool(name)), []any{pool}, func() error { return tx.ResetPool(ctx, name, pool) }})
	}
	return parts
}

func stageParts(ctx context.Context, tx *store.Tx, env *worker.Env) []part {
	cfg := env.Config
	explorer, creds := cfg.SiteExplorer, cfg.Credentials
	sitePassword := env.Key.Fingerprint(inventory.MAC{}, inventory.Login{Password: creds.SitePassword})
	wake := func(phase inventory.Phase, finishedToo bool, settings ...any) part {
		return part{string(phase), settings, func() error { return tx.DueAddAll(ctx, string(phase), finishedToo) }}
	}
	return []part{
		wake(inventory.PhaseExploration, creds.Rotate != config.RotateOff, creds, sitePassword, cfg.Changes.Racks, cfg.Changes.Labels,
			explorer.OverrideTargetPort, explorer.BMCProxy, explorer.AllowLegacyTLS, explorer.BMCCAFile, explorer.PinCertificates),
		wake(inventory.PhasePreingestion, true, cfg.Changes, cfg.Firmware, cfg.HostModels, explorer.DPUPolicy, creds.Rotate),
		{
			string(inventory.PhaseIdentification), []any{explorer.DPUPolicy, cfg.HostModels, cfg.Changes, cfg.Init.Power},
			func() error { return tx.SurveyFactsMarkDue(ctx) },
		},
		wake(inventory.PhaseCreation, true, cfg.Networks, cfg.Pools, cfg.DrawnPools(), explorer.MachinesCreatedPerRun, explorer.RunInterval),
		wake(inventory.PhaseInit, false, cfg.Init, cfg.Changes, cfg.HostModels),
	}
}
