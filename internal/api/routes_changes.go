package api

import (
	"context"

	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
)

// addChanges registers the routes that govern changes to hardware.
func (s *server) addChanges() {
	survey(s, get("/plan", "list-plan", "What the settings would do to which hardware"), byPage(s.site.Plan))

	for verb, paused := range map[string]bool{"pause": true, "resume": false} {
		route(s, post("/changes/"+verb, verb+"-changes", "All changes to hardware: "+verb),
			func(ctx context.Context, _ *struct{}) (*client.Result, error) { return s.site.PauseAll(ctx, paused) })
		pause := command.ActionPause(paused)
		s.actOnOne(pause, post("/machines/{key}/"+verb, verb+"-machine", "One machine and its DPUs: "+verb))
		s.actOnMany(pause, post("/machines/"+verb, verb+"-machines", "A selection of machines and their DPUs: "+verb))
	}

	const ended = "Declare that an overdue flash is over"
	s.actOnOne(command.ActionFlashEnded, post("/endpoints/{key}/flash-ended", "flash-ended", ended))
	s.actOnMany(command.ActionFlashEnded, post("/endpoints/flash-ended", "flashes-ended", ended+", for a selection"))

	bulk(s, post("/machines/reprocess", "reprocess-machines",
		"Take ready machines through preingestion and init again"), selectionLimit, s.reprocess)
	route(s, get("/rollouts", "list-rollouts", "How each firmware image has fared"), pagesOf(s.site.Rollouts))
	route(s, post("/rollouts/{id}/resume", "resume-rollout", "Let a stopped image go on"), s.resumeRollout)
}

func (s *server) reprocess(ctx context.Context, in *struct {
	DryRun bool `query:"dry_run"`
	Body   client.Selection
}) (*client.Reprocessed, error) {
	return s.site.Reprocess(ctx, in.Body, in.DryRun)
}

func (s *server) resumeRollout(ctx context.Context, in *struct {
	ID string `path:"id" maxLength:"64"`
}) (*client.Result, error) {
	return s.site.ResumeRollout(ctx, in.ID)
}
