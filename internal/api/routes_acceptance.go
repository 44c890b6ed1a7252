package api

import (
	"context"
	"io"

	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

// addAcceptance registers the routes of verdicts, SKUs and waivers.
func (s *server) addAcceptance() {
	op := get("/acceptance", "get-acceptance", "The verdict and findings of all expected hardware, at one moment")
	stream[client.Acceptance](s, op, inLane(s.surveys, s.acceptance),
		func(w io.Writer, snap *query.AcceptanceSnapshot) error {
			return export.WriteAcceptance(w, snap.Acceptance, snap.WithHardware())
		})

	survey(s, get("/skus", "list-skus", "SKUs, by name"), pagesOf(s.site.SKUs))
	survey(s, get("/skus/{name}", "get-sku", "One SKU"),
		func(ctx context.Context, in *SKUName) (*client.StoredSKU, error) { return s.site.SKU(ctx, in.clean()) })
	bulk(s, post("/skus", "create-sku", "Make a SKU from a good machine"), entryLimit,
		func(ctx context.Context, in *struct{ Body client.SKUTemplate }) (*client.SKUChanges, error) {
			return s.site.CreateSKU(ctx, in.Body)
		})
	bulk(s, post("/skus/import", "import-skus", "Store SKUs, all or none"), selectionLimit, s.importSKUs)
	survey(s, remove("/skus/{name}", "delete-sku", "Delete a SKU"), s.deleteSKU)

	bulk(s, post("/machines/{key}/waivers", "waive", "Accept one finding of a machine, on the record"),
		entryLimit, s.waive)
	route(s, get("/waivers", "list-waivers", "Waivers, oldest first"), s.waivers)
	route(s, remove("/waivers/{id}", "withdraw-waiver", "End a waiver, which stays on the record"), s.withdrawWaiver)
}

func (s *server) acceptance(ctx context.Context, in *struct {
	InRacks
	OmitAccepted bool `query:"omit_accepted" doc:"Leave the accepted out of the items, and not out of the counts."`
	Parts        bool `query:"parts" doc:"Add each item's parts and firmware."`
}) (*query.AcceptanceSnapshot, error) {
	filter := client.AcceptanceFilter{Racks: in.racks(), OmitAccepted: in.OmitAccepted, Parts: in.Parts}
	return s.site.SnapshotAcceptance(ctx, filter)
}

// SKUName names one SKU.
type SKUName struct {
	Name string `path:"name" maxLength:"256"`
}

func (in SKUName) clean() string { return text.Clean(in.Name, len(in.Name)) }

func (s *server) importSKUs(ctx context.Context, in *struct {
	DryRun bool `query:"dry_run"`
	Body   client.SKUImport
}) (*client.SKUChanges, error) {
	return s.site.ImportSKUs(ctx, in.Body.Items, in.DryRun)
}

func (s *server) deleteSKU(ctx context.Context, in *struct {
	SKUName
	Force bool `query:"force" doc:"Delete it even if entries name it."`
}) (*client.SKUChanges, error) {
	return s.site.DeleteSKU(ctx, in.clean(), in.Force)
}

func (s *server) waive(ctx context.Context, in *struct {
	Key
	Body client.WaiverRequest
}) (*client.WaiverRecord, error) {
	return s.site.Waive(ctx, in.Key.Key, in.Body)
}

func (s *server) waivers(ctx context.Context, in *struct {
	Paging
	Ended bool `query:"include_ended" doc:"Also those that were withdrawn, or whose finding has gone."`
}) (client.Page[client.WaiverRecord], error) {
	return s.site.Waivers(ctx, in.Ended, in.Cursor, in.Limit)
}

func (s *server) withdrawWaiver(ctx context.Context, in *struct {
	ID  int64  `path:"id"`
	Who string `query:"who" required:"true" maxLength:"256" doc:"Who withdraws it, for the machine's history."`
}) (*client.WaiverRecord, error) {
	return s.site.WithdrawWaiver(ctx, in.ID, in.Who)
}
