// Package dashboards defines the Grafana dashboards. The binary does not import it:
// its test writes them into the Helm chart, and checks that they are current.
// Each dashboard has a file; panel.go says how panels are drawn, and query.go builds the PromQL.
package dashboards

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

type board struct {
	name, title, description string
	rows                     []row
}

// row is a heading, and lines of panels that share the width evenly.
type row struct {
	title string
	lines [][]panel
}

const gridWidth, tag = 24, "muster"

// Files returns each dashboard's JSON by the name of its file.
func Files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, b := range []board{ingestion(), acceptance(), linearity(), serviceHealth()} {
		built, buildErr := b.build()
		text, encodeErr := json.MarshalIndent(built, "", "  ")
		if err := cmp.Or(buildErr, encodeErr); err != nil {
			return nil, fmt.Errorf("%s: %w", b.title, err)
		}
		files[b.name+".json"] = append(text, '\n')
	}
	return files, nil
}

func dataSource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

// siteVariable takes one value and has no "All", since two sites' figures must never be added up.
func siteVariable(label, title, description, series string) *dashboard.QueryVariableBuilder {
	query := fmt.Sprintf("label_values(%s, %s)", series, label)
	return dashboard.NewQueryVariableBuilder(label).Label(title).Description(description).Datasource(dataSource()).
		Query(dashboard.StringOrMap{String: &query}).Definition(query).Multi(false).IncludeAll(false).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

//nolint:staticcheck // Grafana 11 does not know the schema that the SDK now prefers
func (b board) build() (dashboard.Dashboard, error) {
	builder := dashboard.NewDashboardBuilder("Muster / " + b.title)
	builder.Uid("muster-"+b.name).Description(b.description).Tags([]string{tag}).
		Time("now-1h", "now").Refresh("30s").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("Muster").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{tag}).IncludeVars(true).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(siteVariable("job", "Job", "The job that scrapes the site's replicas.", "muster_database_up")).
		WithVariable(siteVariable("namespace", "Namespace",
			"Tells apart sites whose jobs share a name. Empty outside Kubernetes.", `muster_database_up{job="$job"}`))
	var id uint32
	for _, r := range b.rows {
		id++
		builder.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		for _, line := range r.lines {
			for _, p := range line {
				id++
				p.id, p.width = id, gridWidth/uint32(len(line))
				builder.WithPanel(p)
			}
		}
	}
	built, err := builder.Build()
	for i := range built.Links {
		built.Links[i].Placement = nil // the SDK's default hides them in a menu
	}
	return built, err
}
