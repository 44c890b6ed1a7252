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
		if err := tx.Lock(ctx, store.ConfigureLock); err != nil {
			return err
		}
		for _, part := range slices.Concat(poolParts(ctx, tx, cfg), stageParts(ctx, tx, env)) {
			if err := part.update(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// part is some settings, and what must be done when they change.
type part struct {
	name, digest string
	apply        func() error
	// legacyDigest is what the first release stored for the same settings, where that differs.
	legacyDigest string
}

func digest(settings ...any) string {
	sum := sha256.Sum256(store.JSON(settings))
	return hex.EncodeToString(sum[:])
}

// update stores the part's digest, and applies the part if its settings have changed.
func (p part) update(ctx context.Context, tx *store.Tx) error {
	name := "configured/" + p.name
	stored, err := tx.SettingGet(ctx, name)
	if err != nil || stored == p.digest {
		return err
	}
	_, err = tx.SettingSet(ctx, name, p.digest)
	if err != nil || stored != "" && stored == p.legacyDigest {
		return err
	}
	return p.apply()
}

func poolParts(ctx context.Context, tx *store.Tx, cfg *config.Config) (parts []part) {
	// Names are part of each digest, so that a segment which was away for a while is counted afresh.
	names := slices.Sorted(maps.Keys(cfg.Networks))
	for _, name := range names {
		network := cfg.Networks[name]
		parts = append(parts, part{
			name:   string(store.SegmentPool(name)),
			digest: digest(names, network.Prefix, network.Spans()),
			apply: func() error {
				if err := tx.AddressRename(ctx, name, network.Prefix); err != nil {
					return err
				}
				return tx.ResetSegment(ctx, name, network)
			},
		})
	}
	for _, name := range []string{config.PoolASN, config.PoolLoopback, config.PoolSecondaryVTEP} {
		pool := cfg.Pools[name]
		parts = append(parts, part{
			name:   string(store.ValuePool(name)),
			digest: digest(pool),
			apply:  func() error { return tx.ResetPool(ctx, name, pool) },
		})
	}
	return parts
}

// stageParts wakes each stage whose settings have changed. The wakes tags in package config say which those are.
func stageParts(ctx context.Context, tx *store.Tx, env *worker.Env) (parts []part) {
	cfg := env.Config
	sitePassword := env.Key.Fingerprint(inventory.MAC{}, inventory.Login{Password: cfg.Credentials.SitePassword})
	legacy := legacyDigests(cfg, sitePassword)
	for _, stage := range []struct {
		phase       inventory.Phase
		finishedToo bool
	}{
		{inventory.PhaseExploration, cfg.Credentials.Rotate != config.RotateOff},
		{inventory.PhasePreingestion, true},
		{inventory.PhaseIdentification, true},
		{inventory.PhaseCreation, true},
		{inventory.PhaseInit, false},
		{inventory.PhaseInspection, true},
	} {
		name, settings := string(stage.phase), cfg.SettingsOf(stage.phase)
		if _, ok := settings["credentials.site_password"]; ok {
			settings["credentials.site_password"] = sitePassword // JSON redacts the password itself
		}
		wake := func() error { return tx.WakeAll(ctx, stage.phase, stage.finishedToo) }
		switch stage.phase {
		case inventory.PhaseIdentification:
			wake = func() error { return tx.WakePaired(ctx) }
		case inventory.PhaseInspection:
			wake = func() error { return tx.RejudgeAll(ctx) }
		default:
		}
		parts = append(parts, part{name: name, digest: digest(settings), legacyDigest: legacy[stage.phase], apply: wake})
	}
	return parts
}

// legacyDigests are those that the first release stored. Recognising them keeps an upgrade from waking
// every BMC. The lists are frozen: a new setting gets a wakes tag instead. Identification is left out,
// since it must look at every pairing again.
func legacyDigests(c *config.Config, sitePassword string) map[inventory.Phase]string {
	e := c.SiteExplorer
	return map[inventory.Phase]string{
		inventory.PhaseExploration: digest(c.Credentials, sitePassword, c.Changes.Racks, c.Changes.Labels,
			e.OverrideTargetPort, e.BMCProxy, e.AllowLegacyTLS, e.BMCCAFile, e.PinCertificates),
		inventory.PhasePreingestion: digest(c.Changes, c.Firmware, c.HostModels, e.DPUPolicy, c.Credentials.Rotate),
		inventory.PhaseCreation:     digest(c.Networks, c.Pools, c.DrawnPools(), e.MachinesCreatedPerRun, e.RunInterval),
		inventory.PhaseInit:         digest(c.Init, c.Changes, c.HostModels),
	}
}
