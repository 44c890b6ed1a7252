package server

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/bmc/images"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/util/pace"
)

// imageInterval is the time between looks at the images. A file that has not changed is not read again.
const imageInterval = 10 * time.Second

// watchImages names each bad firmware image in the log and in the status, from start-up until it is put right.
// The service runs meanwhile: one stale file must not cost a site its DHCP, and each upload checks its own image.
func watchImages(ctx context.Context, env *worker.Env) {
	var store images.Store
	notes := map[string]string{}
	for {
		verdicts := store.Verify(ctx, env.Config)
		if ctx.Err() != nil {
			return
		}
		for _, v := range verdicts {
			note := ""
			if v.Err != nil {
				note = "a firmware image is bad, and goes to no BMC: " + v.String()
			}
			if note != "" && note != notes[v.Key] {
				env.Log.Error("a firmware image is bad, and goes to no BMC", zap.String("table", v.Key), zap.Error(v.Err))
			}
			notes[v.Key] = note
			env.Notes.Set(v.Key, note)
		}
		if !pace.Sleep(ctx, imageInterval) {
			return
		}
	}
}
