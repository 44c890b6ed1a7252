package api

import (
	"context"
	"net/http"

	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/pkg/client"
)

// addChanges registers the routes that govern changes to hardware.
func (s *server) addChanges() {
	survey(s, operation(http.MethodGet, "/plan", "list-plan", "What the settings would do to which hardware"),
		func(ctx context.Context, in *Paging) (client.PlanPage, error) {
			return s.site.PlanWithNotes(ctx, in.Cursor, in.Limit)
		})

	for verb, paused := range map[string]bool{"pause": true, "resume": false} {
		route(s, operation(http.MethodPost, "/changes/"+verb, verb+"-changes", "All changes to hardware: "+verb),
			func(ctx context.Context, _ *struct{}) (*client.Result, error) { return s.site.PauseAll(ctx, paused) })
		route(s, operation(http.MethodPost, "/machines/{key}/"+verb, verb+"-machine", "One machine and its DPUs: "+verb),
			func(ctx context.Context, in *Key) (*client.Result, error) { return s.site.Pause(ctx, in.Key, paused) })
		s.mendMany("/machines/"+verb, verb+"-machines", "A selection of machines and their DPUs: "+verb, command.ActionPause(paused))
	}

	const flashEnded = "Declare that an overdue flash is over"
	route(s, operation(http.MethodPost, "/endpoints/{key}/flash-ended", "flash-ended", flashEnded),
		func(ctx context.Context, in *Key) (*client.Result, error) { return s.site.FlashEnded(ctx, in.Key) })
	s.mendMany("/endpoints/flash-ended", "flashes-ended", flashEnded+", for a selection", command.ActionFlashEnded)

	reprocess := operation(http.MethodPost, "/machines/reprocess", "reprocess-machines", "Take ready machines through preingestion and init again")
	bulk(s, reprocess, selectionLimit, func(ctx context.Context, in *struct {
		DryRun bool `query:"dry_run"`
		Body   client.Selection
	}) (*client.Reprocessed, error) {
		return s.site.Reprocess(ctx, in.Body, in.DryRun)
	})

	route(s, operation(http.MethodGet, "/rollouts", "list-rollouts", "How each firmware image has fared"),
		func(ctx context.Context, in *Paging) (client.Page[client.Rollout], error) {
			all, err := s.site.Rollouts(ctx)
			if err != nil {
				return all, err
			}
			return query.PageOf(all.Items, in.Cursor, in.Limit)
		})
	route(s, operation(http.MethodPost, "/rollouts/{id}/resume", "resume-rollout", "Let a stopped image go on"),
		func(ctx context.Context, in *struct {
			ID string `path:"id" maxLength:"64"`
		}) (*client.Result, error) {
			return s.site.ResumeRollout(ctx, in.ID)
		})
}
