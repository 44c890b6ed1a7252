package fleetcmd

import (
	"cmp"
	"errors"
	"path"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

// previewed is how many BMCs are listed before a question.
const previewed = 20

// actionCommand applies one action to the BMCs that keys or filters select.
type actionCommand struct {
	action         client.Action
	short, example string
	// would goes between "Would" and a count.
	would string
	// warning, if there is one, must be confirmed before a filter's selection is acted on.
	warning string

	filter      client.Filter
	dryRun, yes bool
}

func (a *actionCommand) command() *cobra.Command {
	cmd := &cobra.Command{
		Use: path.Base(string(a.action)) + " [KEY...]", Short: a.short, Example: a.example,
		Long: a.short + "." + kit.KeyHelp + " Give keys, filters or both: a BMC must\n" +
			"match all that is given. Those of a filter's BMCs that it cannot be done to are passed over.",
		Args: func(cmd *cobra.Command, keys []string) error {
			if len(keys) == 0 && !cmd.Flags().Changed("reason") && !cmd.Flags().Changed("rack") {
				return errors.New("give a KEY, --reason or --rack")
			}
			return kit.NoEmptyKey(cmd, keys)
		},
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, keys []string) error {
			if a.filter.IsZero() && !a.dryRun {
				return a.runEach(cmd, c, keys)
			}
			return a.runSelection(cmd, c, keys)
		}),
	}
	addFilterFlags(cmd, &a.filter)
	cmd.Flags().BoolVar(&a.dryRun, "dry-run", false, "only show what would be done")
	if a.warning != "" {
		cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask before acting on a filter's selection")
	}
	return cmd
}

func addFilterFlags(cmd *cobra.Command, f *client.Filter) {
	cmd.Flags().StringVar((*string)(&f.Reason), "reason", "", "only those with this `REASON` or alert")
	cmd.Flags().StringSliceVar(&f.Racks, "rack", nil, "only those in one of these `RACKS`")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return kit.CheckFilter(cmd, *f) }
}

// runEach sends one request for each key, so that a wrong key does not hold up the others.
func (a *actionCommand) runEach(cmd *cobra.Command, c *client.Client, keys []string) error {
	var done client.Result
	var failures []error
	for _, key := range keys {
		result, err := c.Apply(cmd.Context(), a.action, key)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		done.MACs = append(done.MACs, result.MACs...)
		done.Message = cmp.Or(result.Message, done.Message)
	}
	if len(done.MACs) > 0 {
		failures = append(failures, kit.Show(cmd, done, func(p *kit.Printer) { kit.DescribeResult(p, &done) }))
	}
	return errors.Join(failures...)
}

func (a *actionCommand) runSelection(cmd *cobra.Command, c *client.Client, keys []string) error {
	selection := client.MendSelection{Filter: a.filter, Keys: keys}
	ask := a.warning != "" && !a.yes && !a.dryRun
	result, err := c.ApplyToSelection(cmd.Context(), a.action, selection, a.dryRun || ask)
	if ask && err == nil && len(result.MACs) > 0 {
		if err := kit.Confirm(cmd, a.warning, func(p *kit.Printer) { a.describe(p, result, previewed) }); err != nil {
			return err
		}
		// The filter stays, so the action reaches only the BMCs that were shown and that still match.
		selection.Keys = nil
		for _, item := range result.Items {
			if item.Refusal == "" {
				selection.Keys = append(selection.Keys, item.MAC.String())
			}
		}
		result, err = c.ApplyToSelection(cmd.Context(), a.action, selection, false)
	}
	if err != nil && (result.DryRun || len(result.MACs) == 0) {
		return err
	}
	// After a failure midway, the operator must still learn what was done.
	err = errors.Join(err, kit.Show(cmd, result, func(p *kit.Printer) { a.describe(p, result, len(result.Items)) }))
	if err == nil && len(result.Items) > 0 && len(result.MACs) == 0 {
		return errors.New("it can be done to none of them")
	}
	return err
}

func (a *actionCommand) describe(p *kit.Printer, r *client.Mended, most int) {
	if len(r.Items) == 0 {
		p.Line("Nothing matches.")
		return
	}
	p.Header("BMC MAC,KIND,SERIAL,RACK,STATE,REASON,PASSED OVER")
	refused := 0
	for i, e := range r.Items {
		if e.Refusal != "" {
			refused++
		}
		if i < most {
			p.Row(e.MAC, e.Kind, kit.SerialOf(e.Endpoint), e.Rack, e.State, e.Reason, e.Refusal)
		}
	}
	if more := len(r.Items) - most; more > 0 {
		p.Line("… and %d more; --dry-run lists all.", more)
	}
	noun := "BMC"
	if path.Dir(string(a.action)) == "machines" {
		noun = "machine"
	}
	count := text.Count(len(r.Items)-refused, noun)
	if dpus := len(r.MACs) - (len(r.Items) - refused); dpus > 0 {
		count += " with " + text.Count(dpus, "DPU")
	}
	switch {
	case len(r.MACs) == 0:
	case r.DryRun:
		p.Line("Would %s %s.", a.would, count)
	default:
		p.Line("%s: %s.", count, r.Message)
	}
	if refused > 0 {
		p.Line("Passed over: %d.", refused)
	}
}
