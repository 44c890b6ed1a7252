package cli

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// keysPerMend is the most keys that the service takes at once.
	keysPerMend = 250
	// previewed is how many are listed before a question.
	previewed = 20
)

// mender is a command that does one thing to the BMCs that keys or filters select.
type mender struct {
	// list is endpoints or machines, and verb the command's name.
	list, verb     string
	short, example string
	// would goes between "Would" and a count.
	would string
	// warning, if there is one, must be confirmed before a filter's selection is acted on.
	warning string
	// query has the command's own flags.
	query func() url.Values

	filter      filterFlags
	dryRun, yes bool
}

func (m mender) command() *cobra.Command {
	cmd := &cobra.Command{
		Use: m.verb + " [KEY...]", Short: m.short, Example: m.example,
		Long: m.short + "." + keyHelp + " Give keys, filters or both: a BMC must\nmatch all that is given. Those of a filter's BMCs that it cannot be done to are passed over.",
		Args: func(cmd *cobra.Command, keys []string) error {
			if len(keys) == 0 && !cmd.Flags().Changed("reason") && !cmd.Flags().Changed("rack") {
				return errors.New("give a KEY, --reason or --rack")
			}
			return noEmptyKey(cmd, keys)
		},
		RunE: func(cmd *cobra.Command, keys []string) error {
			if m.filter.IsZero() && !m.dryRun {
				return m.runEach(cmd, keys)
			}
			return m.runSelection(cmd, keys)
		},
	}
	m.filter.addTo(cmd)
	cmd.Flags().BoolVar(&m.dryRun, "dry-run", false, "only show what would be done")
	if m.warning != "" {
		cmd.Flags().BoolVarP(&m.yes, "yes", "y", false, "do not ask before acting on a filter's selection")
	}
	return cmd
}

func (m *mender) ownQuery() url.Values {
	if m.query == nil {
		return url.Values{}
	}
	return m.query()
}

// runEach sends one request for each key, so that one that is wrong does not hold up the others.
func (m *mender) runEach(cmd *cobra.Command, keys []string) error {
	var failures []error
	done := site.Result{MACs: []inventory.MAC{}}
	for _, key := range keys {
		c := call{method: http.MethodDelete, path: "/" + m.list + "/" + escapeKey(key), query: m.ownQuery()}
		if m.verb != "delete" {
			c.method, c.path = http.MethodPost, c.path+"/"+m.verb
		}
		result, err := send[site.Result](cmd, c)
		failures = append(failures, err)
		done.MACs, done.Message = append(done.MACs, result.MACs...), cmp.Or(result.Message, done.Message)
	}
	if len(done.MACs) > 0 {
		failures = append(failures, showResult(cmd, done))
	}
	return errors.Join(failures...)
}

func (m *mender) runSelection(cmd *cobra.Command, keys []string) error {
	ask := m.warning != "" && !m.yes && !m.dryRun
	result, err := m.sendAll(cmd, keys, m.dryRun || ask)
	if ask && err == nil && len(result.MACs) > 0 {
		if result, err = m.confirmed(cmd, result); result == nil {
			return err
		}
	}
	if err != nil && (result.DryRun || len(result.MACs) == 0) {
		return err
	}
	// After a failure in mid-way, the operator must still learn what was done.
	err = errors.Join(err, show(cmd, result, func(p *printer) { m.describe(p, result, len(result.Items)) }))
	if err == nil && len(result.Items) > 0 && len(result.MACs) == 0 {
		return errors.New("it can be done to none of them")
	}
	return err
}

// confirmed acts on those that it showed, and only if they still match. It returns no result if the answer is no.
func (m *mender) confirmed(cmd *cobra.Command, preview *site.Mended) (*site.Mended, error) {
	if err := printTo(cmd.ErrOrStderr(), func(p *printer) { m.describe(p, preview, previewed) }); err != nil {
		return nil, err
	}
	if err := confirm(cmd, m.warning); err != nil {
		return nil, err
	}
	var keys []string
	for _, item := range preview.Items {
		if item.Refusal == "" {
			keys = append(keys, item.MAC.String())
		}
	}
	return m.sendAll(cmd, keys, false)
}

// sendAll has the service work through the selection, a page at a time.
func (m *mender) sendAll(cmd *cobra.Command, keys []string, dryRun bool) (*site.Mended, error) {
	all := &site.Mended{Result: site.Result{MACs: []inventory.MAC{}}, Items: []site.MendedItem{}, DryRun: dryRun}
	chunks := [][]string{nil}
	if len(keys) > 0 {
		chunks = slices.Collect(slices.Chunk(keys, keysPerMend))
	}
	// A host comes again on each page that has one of its DPUs.
	listed, concerned := map[inventory.MAC]bool{}, map[inventory.MAC]bool{}
	for _, keys := range chunks {
		query := m.ownQuery()
		query.Set("dry_run", strconv.FormatBool(dryRun))
		body := store.JSON(site.MendSelection{Filter: m.filter.Filter, Keys: keys})
		for more := true; more; more = query.Get("cursor") != "" {
			page, err := send[site.Mended](cmd, call{http.MethodPost, "/" + m.list + "/" + m.verb, query, body})
			if err != nil {
				return all, err
			}
			for _, item := range page.Items {
				if !listed[item.MAC] {
					listed[item.MAC], all.Items = true, append(all.Items, item)
				}
			}
			for _, mac := range page.MACs {
				if !concerned[mac] {
					concerned[mac], all.MACs = true, append(all.MACs, mac)
				}
			}
			all.Message = page.Message
			query.Set("cursor", page.Next)
		}
	}
	return all, nil
}

func (m *mender) describe(p *printer, r *site.Mended, most int) {
	if len(r.Items) == 0 {
		p.line("Nothing matches.")
		return
	}
	p.header("BMC MAC,KIND,SERIAL,RACK,STATE,REASON,PASSED OVER")
	refused := 0
	for i, e := range r.Items {
		if e.Refusal != "" {
			refused++
		}
		if i < most {
			p.row(e.MAC, e.Kind, serialOf(e.Endpoint), e.Rack, e.State, e.Reason, e.Refusal)
		}
	}
	if more := len(r.Items) - most; more > 0 {
		p.line("… and %d more; --dry-run lists all.", more)
	}
	noun := "BMC"
	if m.list == "machines" {
		noun = "machine"
	}
	count := text.Count(len(r.Items)-refused, noun)
	if dpus := len(r.MACs) - (len(r.Items) - refused); dpus > 0 {
		count += " with " + text.Count(dpus, "DPU")
	}
	switch {
	case len(r.MACs) == 0:
	case r.DryRun:
		p.line("Would %s %s.", m.would, count)
	default:
		p.line("%s: %s.", count, r.Message)
	}
	if refused > 0 {
		p.line("Passed over: %d.", refused)
	}
}

// serialOf returns the serial that the operator knows a BMC by.
func serialOf(e site.Endpoint) string { return cmp.Or(e.ExpectedSerial, string(e.Serial)) }
