package preingest

import (
	"context"
)

// recordModels stores the models that the batch's BMCs report, so that status can name a table
// of host_models that matches none of them.
func (b *batch) recordModels(ctx context.Context, visits []*visit) error {
	if len(b.env.Config.HostModels) == 0 {
		return nil
	}
	var vendors, models []string
	for _, v := range visits {
		vendors = append(vendors, v.Report.Vendor)
		models = append(models, v.Report.Model)
	}
	return b.tx.ModelsSeenAdd(ctx, vendors, models)
}
